package randkernel

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Shrink removes statements and helpers from p for as long as it goes on failing.
// Building is slow, so fails gets many programs at a time, with distinct names.
func Shrink(p Program, fails func([]Program) []bool) Program {
	untried := slices.Clone(p.spans)
	for {
		next := p.outermostRemovable(untried)
		if len(next) == 0 {
			return p
		}
		var each, together []Program
		for _, s := range next {
			each = append(each, p.without(s))
		}
		var needless []span
		smaller := p
		for i, failed := range fails(renamed(each)) {
			if failed {
				smaller = smaller.without(next[i])
				needless, together = append(needless, next[i]), append(together, smaller)
			}
		}
		// Removals that are harmless apart may not be so together.
		removed := min(len(together), 1)
		if len(together) > 1 {
			if removed = slices.Index(fails(renamed(together)), false); removed < 0 {
				removed = len(together)
			}
			removed = max(removed, 1)
		}
		if removed > 0 {
			p = together[removed-1]
		}
		untried = filter(untried, func(s span) bool { return !slices.Contains(next, s) || slices.Contains(needless[removed:], s) })
	}
}

// Removals returns p without each of its statements and helpers in turn, for finding
// those that a failure needs on a machine that cannot build programs.
func Removals(p Program) (each []Program) {
	for _, s := range p.spans {
		if smaller := p.without(s); !smaller.uses(s) {
			smaller.Name += fmt.Sprintf("without%dto%d", s.firstLine, s.endLine)
			each = append(each, smaller)
		}
	}
	return slices.CompactFunc(each, func(a, b Program) bool { return a.Name == b.Name })
}

func renamed(programs []Program) []Program {
	programs = slices.Clone(programs)
	for i := range programs {
		programs[i].Name += fmt.Sprint("try", i)
	}
	return programs
}

func (p Program) without(s span) Program {
	p.lines = slices.Clone(p.lines)
	clear(p.lines[s.firstLine:s.endLine])
	return p
}

func (p Program) outermostRemovable(spans []span) []span {
	spans = filter(spans, func(s span) bool { return p.lines[s.firstLine] != "" && !p.without(s).uses(s) })
	return filter(spans, func(s span) bool {
		return !slices.ContainsFunc(spans, func(outer span) bool {
			return outer != s && outer.firstLine <= s.firstLine && s.endLine <= outer.endLine
		})
	})
}

// removableName matches the names that a span can leave in scope.
var removableName = regexp.MustCompile(`\b(?:v|uniform|closure|helper|table)(\d+)`)

// uses tells whether p mentions a name that s made.
func (p Program) uses(s span) bool {
	return slices.ContainsFunc(removableName.FindAllStringSubmatch(strings.Join(p.lines, "\n"), -1), func(match []string) bool {
		n, _ := strconv.Atoi(match[1])
		return s.firstName <= n && n < s.endName
	})
}
