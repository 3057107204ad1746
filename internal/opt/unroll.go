package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/flat"
)

// Sizes, in instructions, up to which loops are unrolled.
const (
	wholeBudget = 256
	// Unrolling that lets an array live in registers is worth far more code.
	wholeBudgetForArrays = 4096
	// So is one whose loads may be shared between a thread's items.
	wholeBudgetForLoads = 1024
	wholeBudgetIfAsked  = 1 << 18
)

// header is a loop's first branch, if it is the one that can end the loop.
type header struct {
	loop, test *flat.Value
	goesOn     bool // the condition's value that does not
}

func headerOf(loop *flat.Value) (header, bool) {
	if loop.Op != flat.Loop || loop.Blocks[0].Last().Op != flat.Repeat {
		return header{}, false
	}
	instrs := loop.Blocks[0].Instrs
	test := instrs[slices.IndexFunc(instrs, func(v *flat.Value) bool { return !v.Op.Pure() })]
	if test.Op != flat.If || len(test.Exits) != 1 || test.Exits[0].Parent != test {
		return header{}, false
	}
	goesOn := test.Exits[0] == test.Blocks[0].Last()
	return header{loop, test, goesOn}, true
}

// trips counts the iterations if constants settle them, up to a limit; or it is -1.
func (h header) trips(limit int) (n int) {
	flat.Build(&flat.Func{}, func(b *flat.Builder) {
		known := map[*flat.Value]*flat.Value{}
		var value func(v *flat.Value) *flat.Value
		value = func(v *flat.Value) *flat.Value {
			if v.Op == flat.Const {
				return b.Const(v.Type, v.Imm)
			} else if c, ok := known[v]; ok || !v.Op.Pure() || len(v.Args) == 0 {
				return c
			}
			known[v] = nil
			args := make([]*flat.Value, len(v.Args))
			for i, a := range v.Args {
				if args[i] = value(a); args[i] == nil {
					return nil
				}
			}
			if c := b.Pure(v.Op, v.Type, v.Attr, args...); c.Op == flat.Const {
				known[v] = c
			}
			return known[v]
		}
		for next := h.loop.Args; n <= limit; n, next = n+1, h.loop.Blocks[0].Last().Args {
			params := map[*flat.Value]*flat.Value{}
			for i, p := range h.loop.Params {
				params[p] = value(next[i])
			}
			known = params
			if cond := value(h.test.Args[0]); cond == nil {
				break
			} else if cond.Is(1) != h.goesOn {
				return
			}
		}
		n = -1
	})
	return n
}

func size(v *flat.Value) (n int) {
	v.Walk(func(v *flat.Value) {
		if !v.Op.Ends() {
			n++
		}
	})
	return n
}

func innermost(loop *flat.Value) bool {
	return loop.Find(func(v *flat.Value) bool { return v != loop && v.Op == flat.Loop }) == nil
}

// iterate copies a loop's body once, and returns the next iteration's parameters.
func iterate(r *flat.Rewriter, loop *flat.Value, params []*flat.Value) []*flat.Value {
	body := loop.Blocks[0]
	r.SetAll(loop.Params, params)
	if r.Instrs(body.Instrs[:len(body.Instrs)-1]); r.Ended() {
		return params
	}
	return r.All(body.Last().Args)
}

// unrollWhole writes out short loops of known length, from the inside outwards.
func unrollWhole(f *flat.Func) {
	for {
		f.Link()
		trips := map[*flat.Value]int{}
		f.Body.Walk(func(v *flat.Value) {
			if h, ok := headerOf(v); ok && innermost(v) {
				budget := wholeBudget
				switch {
				case slices.Contains(f.Unrolled, v.Imm):
					budget = wholeBudgetIfAsked
				case v.Find(indexesLocalArray) != nil:
					budget = wholeBudgetForArrays
				case v.Find(isBufferLoad) != nil && h.trips(maxFactor) >= 0:
					budget = wholeBudgetForLoads
				}
				if n := h.trips(min(budget/size(v), flat.MaxUnrolled)); n >= 0 {
					trips[v] = n
				}
			}
		})
		if len(trips) == 0 {
			return
		}
		flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
			n, ok := trips[v]
			if !ok {
				return nil
			}
			r.SetAll(v.Results, r.Scope(func(self *flat.Value) {
				r.Set(v, self)
				params := r.All(v.Args)
				for range n + 1 {
					params = iterate(r, v, params)
				}
				r.Do(flat.Unreachable, flat.Void)
			}))
			return flat.Done
		})
		promoteAll(f)
	}
}

func indexesLocalArray(v *flat.Value) bool {
	return v.Root != nil && (v.Root.Space == flat.Local || v.Root.Space == flat.Argument) &&
		v.Args[0].Op != flat.Const && v.Root.Type.Size <= 8*flat.MaxUnrolled
}
