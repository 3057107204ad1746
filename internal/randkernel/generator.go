package randkernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	// maxLength bounds every array, and every slice that is looped over.
	maxLength = 16
	// maxRepeats bounds how often one item runs any statement, which keeps programs
	// within lavapipe's limit on loop iterations.
	maxRepeats = 96
	maxNesting = 4
)

type generator struct {
	Program
	context

	rand        *rand.Rand
	names       int // made so far
	expressions int // how deeply expressions nest in this program
	faultsLeft  int // statements that may fault, yet to be written
	cooperative bool
}

// context is what depends on the point in the program. Blocks restore it.
type context struct {
	fn        *function
	types     []*typ
	variables []variable
	callees   []*function
	targets   []target
	leave     func() // writes a return; nil where there may be none
	hash      string // the variable that makes values observable
	repeats   int    // the most times that this point runs in one call
	nesting   int
	risky     bool // statements here may fault
	uniform   bool // expressions here must be provably the same for a whole group
}

// emit writes a line.
func (g *generator) emit(format string, args ...any) {
	g.lines = append(g.lines, fmt.Sprintf(format, args...))
}

// removable marks what write emits as something for Shrink to try without.
func (g *generator) removable(write func()) {
	line, name := len(g.lines), g.names
	write()
	if len(g.lines) > line {
		g.spans = append(g.spans, span{line, len(g.lines), name, g.names})
	}
}

// name returns a local name whose number no other name has.
func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names-1)
}

func (g *generator) globalName(prefix string) string {
	return g.name(prefix) + "_" + namePlaceholder
}

// scoped undoes what write does to the context.
func (g *generator) scoped(write func()) {
	outer := g.context
	g.variables = slices.Clone(g.variables)
	write()
	g.context = outer
}

// chance is true one time in n.
func (g *generator) chance(n int) bool { return g.rand.IntN(n) == 0 }

// between includes both ends.
func (g *generator) between(lo, hi int) int { return lo + g.rand.IntN(hi-lo+1) }

func oneOf[T any](g *generator, choices ...T) T { return choices[g.rand.IntN(len(choices))] }

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return !keep(x) })
}

func list[T any](items []T, text func(T) string) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, text(item))
	}
	return strings.Join(texts, ", ")
}

// option is a kind of statement. Its write emits nothing where it does not apply.
type option struct {
	weight int
	write  func()
}

// choose writes one of the options, of which at least one always applies.
func (g *generator) choose(options ...option) {
	var lots []func()
	for _, o := range options {
		lots = append(lots, slices.Repeat([]func(){o.write}, o.weight)...)
	}
	for before := len(g.lines); len(g.lines) == before; {
		oneOf(g, lots...)()
	}
}
