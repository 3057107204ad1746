package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/flat"
)

// This file moves loads out of loops. A driver's compiler moves the arithmetic.

// lifter finds what a loop does the same each time round.
type lifter struct {
	f      *flat.Func
	loop   *flat.Value
	quiet  bool // nothing in the loop lets a buffer be seen to change
	lifted map[*flat.Value]bool
}

func newLifter(f *flat.Func, loop *flat.Value) *lifter {
	return &lifter{f: f, loop: loop, lifted: map[*flat.Value]bool{}, quiet: loop.Find(func(v *flat.Value) bool {
		return v.Op.WholeGroup() || v.Op.Atomic() || v.Op == flat.Fence || v.Op.Writes() && v.Root.Space == flat.Buffer
	}) == nil}
}

func (l *lifter) available(v *flat.Value) bool {
	if v.Op == flat.Param || v.Op == flat.Result {
		v = v.Target
	}
	return l.lifted[v] || !v.Within(l.loop)
}

func (l *lifter) canLift(v *flat.Value) bool {
	switch {
	case slices.ContainsFunc(v.Args, func(a *flat.Value) bool { return !l.available(a) }):
		return false
	case isBufferLoad(v):
		return l.quiet || l.f.Apart && !l.f.Params[v.Root.Param].Writes
	}
	return v.Op.Pure() || v.Op == flat.Check || v.Op == flat.Load && v.Root.ReadOnly()
}

// lift rewrites f with the instructions that choose picks for each loop put before it, by move.
func lift(f *flat.Func, choose func(*lifter) []*flat.Value, move func(*flat.Rewriter, *flat.Value) *flat.Value) {
	f.Link()
	before, moved := map[*flat.Value][]*flat.Value{}, map[*flat.Value]bool{}
	f.Body.Walk(func(loop *flat.Value) {
		if loop.Op != flat.Loop {
			return
		}
		if chosen := choose(newLifter(f, loop)); slices.ContainsFunc(chosen, func(v *flat.Value) bool { return v.Op == flat.Load }) {
			before[loop] = chosen
			for _, v := range chosen {
				moved[v] = true
			}
		}
	})
	if len(before) == 0 {
		return
	}
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		for _, early := range before[v] {
			r.Here = early.Where
			r.Set(early, move(r, early))
		}
		if r.Here = v.Where; moved[v] {
			return flat.Done
		}
		return nil
	})
}

// liftHeaders moves what comes before a loop's first branch, which is sure to run.
// That makes a counted loop of one whose limit is in a buffer.
func liftHeaders(f *flat.Func) {
	lift(f, func(l *lifter) (chosen []*flat.Value) {
		for _, v := range l.loop.Blocks[0].Instrs {
			if l.canLift(v) {
				chosen, l.lifted[v] = append(chosen, v), true
			} else if !v.Op.Pure() {
				break
			}
		}
		return chosen
	}, (*flat.Rewriter).Copy)
}

// liftLoads moves others, which may not have run, and so may be out of bounds.
func liftLoads(f *flat.Func) {
	lift(f, func(l *lifter) (chosen []*flat.Value) {
		loads := 0
		for _, v := range l.loop.Blocks[0].Instrs {
			if (v.Op.Pure() && !v.Op.Divides() || isBufferLoad(v) && loads < maxHoisted) && l.canLift(v) {
				if chosen, l.lifted[v] = append(chosen, v), true; v.Op == flat.Load {
					loads++
				}
			}
		}
		return chosen
	}, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		if v.Op == flat.Load {
			return loadSafely(r, v)
		}
		return r.Copy(v)
	})
}
