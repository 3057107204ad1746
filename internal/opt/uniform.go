package opt

import (
	"fmt"
	"slices"

	"github.com/weft-gpu/weft/internal/flat"
)

// level is the widest set of items that is known to agree on something.
type level uint8

const (
	group level = iota
	subgroup
	item
)

// needs returns how many items must reach v together.
func needs(v *flat.Value) level {
	switch {
	case v.Op.WholeGroup():
		return group
	case v.Op.WholeSubgroup():
		return subgroup
	}
	return item
}

// control says how many items reach a place together.
type control struct {
	level level
	cause *flat.Value // the If that parts them
}

func (c control) or(d control) control {
	if d.level > c.level {
		return d
	}
	return c
}

type uniformity struct {
	f        *flat.Func
	values   []level
	controls []control
	loops    []control // the worst under which each loop is left
	changed  bool
	source   func(*uniformity, *flat.Value) level // of an instruction that is not a construct
}

func analyse(f *flat.Func) *uniformity { return analyseBy(f, (*uniformity).levelOf) }

func analyseBy(f *flat.Func, source func(*uniformity, *flat.Value) level) *uniformity {
	f.Link()
	n := f.NumValues()
	u := &uniformity{f: f, values: make([]level, n), controls: make([]control, n), loops: make([]control, n), changed: true, source: source}
	for u.changed {
		u.changed = false
		u.construct(f.Body, control{})
	}
	return u
}

func (u *uniformity) raise(v *flat.Value, l level) {
	if l > u.values[v.ID] {
		u.values[v.ID], u.changed = l, true
	}
}

// construct returns the exits that leave c for somewhere beyond it. Items that take
// one are missing until its target ends.
func (u *uniformity) construct(c *flat.Value, entry control) (escapes []*flat.Value) {
	if c.Op == flat.If {
		entry = entry.or(control{u.values[c.Args[0].ID], c})
	}
	entry = entry.or(u.loops[c.ID])
	for _, p := range c.Params {
		u.raise(p, max(entry.level, u.worst(p.Sources())))
	}
	var exits []*flat.Value
	for _, b := range c.Blocks {
		here := entry
		for _, v := range b.Instrs {
			u.controls[v.ID] = here
			switch {
			case v.Blocks != nil:
				for _, exit := range u.construct(v, here) {
					here, exits = here.or(u.controls[exit.ID]), append(exits, exit)
				}
			case v.Op == flat.Exit:
				exits = append(exits, v)
			default:
				u.raise(v, u.source(u, v))
			}
		}
	}
	for _, exit := range exits {
		taken := u.controls[exit.ID]
		if c.Op == flat.Loop && taken.level > u.loops[c.ID].level {
			u.loops[c.ID], u.changed = taken, true
		}
		if exit.Target == c {
			for i, r := range c.Results {
				u.raise(r, max(taken.level, u.values[exit.Args[i].ID]))
			}
		}
	}
	return slices.DeleteFunc(exits, func(exit *flat.Value) bool { return exit.Target == c })
}

func (u *uniformity) worst(values []*flat.Value) (l level) {
	for _, v := range values {
		l = max(l, u.values[v.ID])
	}
	return l
}

func (u *uniformity) levelOf(v *flat.Value) level {
	switch v.Op {
	case flat.Broadcast:
		return group
	case flat.SubgroupID, flat.Ballot, flat.SameInSubgroup, flat.TileLoad, flat.TileMulAdd, flat.TileOf:
		return subgroup
	case flat.LocalIndex:
		return item
	case flat.Position:
		if u.f.Group[v.Imm] > 1 {
			return item
		}
	case flat.Load:
		if !v.Root.ReadOnly() && (v.Root.Space != flat.Buffer || u.f.Params[v.Root.Param].Writes) {
			return item
		}
	case flat.Address:
	default:
		if !v.Op.Pure() {
			return item
		}
	}
	return u.worst(v.Args)
}

// checkUniformity refuses barriers and subgroup operations that only some items reach.
func checkUniformity(f *flat.Func) error {
	if !f.Cooperative {
		return nil
	}
	u := analyse(f)
	if v := f.Body.Find(func(v *flat.Value) bool { return u.controls[v.ID].level > needs(v) }); v != nil {
		what, whole, remedy := "barrier", "group", "gpu.Uniform"
		if needs(v) == subgroup {
			what, whole, remedy = "subgroup operation", "subgroup", "gpu.SubgroupFirst"
		}
		return v.Where.Refuse(
			fmt.Sprintf("only some of a %s's items may reach this %s, because the condition at %v can differ between them",
				whole, what, u.controls[v.ID].cause.Where.At),
			fmt.Sprintf("move it to where all of them pass, or put the condition through %s if they do agree", remedy))
	}
	for v := range u.spineOf(subgroup, f.Body.Blocks[0].Instrs).marked {
		if v.Op == flat.Load && v.Root.Space == flat.Buffer {
			f.Params[v.Root.Param].Steers = true
		}
	}
	return u.checkTileOperands()
}

// spine is the part of some code that a whole group or subgroup must run, even its
// items that have faulted: the operations that they reach together, the control
// flow that leads there, and the values that steer it. Those values are all uniform.
type spine struct {
	*uniformity
	level    level
	marked   map[*flat.Value]bool
	steering map[*flat.Value]bool // marked for their values
	within   map[*flat.Value]bool
}

func (u *uniformity) spineOf(l level, code []*flat.Value) *spine {
	s := &spine{u, l, map[*flat.Value]bool{}, map[*flat.Value]bool{}, map[*flat.Value]bool{}}
	var together, exits []*flat.Value
	for _, top := range code {
		top.Walk(func(v *flat.Value) {
			s.within[v] = true
			if needs(v) <= l {
				together = append(together, v)
			} else if v.Op == flat.Exit && !s.within[v.Target] {
				exits = append(exits, v)
			}
		})
	}
	if len(together) > 0 {
		for _, v := range together {
			s.mark(v)
		}
		s.markExits(exits)
	}
	return s
}

// markExits skips those that items take one by one: nothing that needs them
// together can depend on it.
func (s *spine) markExits(exits []*flat.Value) {
	for _, exit := range exits {
		if s.controls[exit.ID].level <= s.level {
			s.mark(exit)
		}
	}
}

func (s *spine) mark(v *flat.Value) {
	if !s.within[v] || s.marked[v] {
		return
	}
	s.marked[v] = true
	s.mark(v.Parent)
	s.markExits(v.Exits)
	if v.Op == flat.If || v.Op.Pure() || v.Op.Accesses() && !v.Op.OnTiles() {
		s.steer(v.Args)
	}
}

func (s *spine) steer(values []*flat.Value) {
	for _, v := range values {
		if s.steering[v] {
			continue
		}
		s.steering[v] = true
		if v.Op != flat.Param && v.Op != flat.Result {
			s.mark(v)
		} else if s.within[v.Target] {
			s.mark(v.Target)
			s.steer(v.Sources())
		}
	}
}
