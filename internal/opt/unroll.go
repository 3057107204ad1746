package opt

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/flat"
)

// Sizes, in instructions, up to which loops are unrolled.
const (
	wholeBudget = 256
	// Unrolling that lets an array live in registers is worth far more code.
	wholeBudgetForArrays = 4096
	partBudget           = 320
	maxFactor            = 8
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
				if v.Find(indexesLocalArray) != nil {
					budget = wholeBudgetForArrays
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

// counter is a loop of the form for ; i < limit; i += step, or with <=.
type counter struct {
	header
	index int // among the loop's parameters
	less  flat.Op
	limit *flat.Value
	step  int64
}

func counterOf(loop *flat.Value) (counter, bool) {
	h, ok := headerOf(loop)
	if !ok || h.test.Args[0].Op != flat.SLess && h.test.Args[0].Op != flat.ULess {
		return counter{}, false
	}
	cond := h.test.Args[0]
	i, limit := cond.Args[0], cond.Args[1]
	if !h.goesOn {
		i, limit = limit, i
	}
	if i.Op != flat.Param || i.Target != loop || !invariant(limit, loop) {
		return counter{}, false
	}
	from, step := i.Sources()[1].SplitConstant()
	return counter{h, int(i.Imm), cond.Op, limit, step}, from == i && step > 0 && step < 1<<20
}

// invariant tells whether v can be computed before a loop.
func invariant(v, loop *flat.Value) bool {
	if v.Op == flat.Param || v.Op == flat.Result {
		return !v.Target.Within(loop)
	}
	return !v.Within(loop) || v.Op.Pure() && !v.Op.Divides() && !slices.ContainsFunc(v.Args, func(a *flat.Value) bool { return !invariant(a, loop) })
}

// unrollPartly has counted loops do several iterations for each test, so that their
// loads can overlap.
func unrollPartly(f *flat.Func) {
	f.Link()
	outcomes := map[*flat.Value]bool{} // of tests, in the copy being made
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		if outcome, known := outcomes[v]; known {
			r.SetAll(v.Results, r.Construct(v, []*flat.Value{r.Truth(outcome)}, func(b *flat.Block, _ []*flat.Value) { r.Instrs(b.Instrs) }))
			return flat.Done
		}
		c, ok := counterOf(v)
		if !ok || inFallback(f, v) || !innermost(v) || v.Find(func(v *flat.Value) bool { return v.Op.WholeGroup() || v.Op == flat.Print }) != nil {
			return nil
		}
		factor := maxFactor
		for factor*size(v) > partBudget {
			factor /= 2
		}
		if factor < 2 {
			return nil
		}
		r.SetAll(v.Results, r.Scope(func(self *flat.Value) {
			r.Set(v, self)
			limit := c.roomFor(r, factor)
			rest := r.Loop(r.All(v.Args), func(main *flat.Value) []*flat.Value {
				params := main.Params
				r.ExitIf(r.Op(flat.Not, r.Op(c.less, params[c.index], limit)), main, params...)
				outcomes[c.test] = c.goesOn
				for range factor {
					params = iterate(r, v, params)
				}
				delete(outcomes, c.test)
				return params
			})
			if r.Ended() {
				return
			}
			if c.leavesNoRemainder(factor) {
				outcomes[c.test] = false
				iterate(r, v, rest)
				return
			}
			r.Loop(rest, func(remainder *flat.Value) []*flat.Value { return iterate(r, v, remainder.Params) })
		}))
		return flat.Done
	})
	prune(f)
}

func inFallback(f *flat.Func, v *flat.Value) bool {
	return v != nil && (v.Op == flat.Loop && v.Imm == f.Fallback || inFallback(f, v.Parent))
}

func (c *counter) leavesNoRemainder(factor int) bool {
	start := c.loop.Args[c.index]
	return c.goesOn && start.Op == flat.Const && c.limit.Op == flat.Const && start.NonNegative() && c.limit.NonNegative() &&
		(c.limit.Int()-start.Int())%(c.step*int64(factor)) == 0
}

// roomFor returns the limit below which n more iterations are certain.
func (c *counter) roomFor(r *flat.Rewriter, n int) *flat.Value {
	var hoist func(v *flat.Value) *flat.Value
	hoist = func(v *flat.Value) *flat.Value {
		if v.Op.Pure() && v.Within(c.loop) {
			for _, a := range v.Args {
				hoist(a)
			}
			r.Set(v, r.Copy(v))
		}
		return r.Get(v)
	}
	limit, reach := hoist(c.limit), (n-1)*int(c.step)
	if c.less == flat.ULess {
		return r.With(flat.Sub, r.With(flat.UMax, limit, reach), reach)
	}
	lowest := math.MinInt64 >> (64 - 8*limit.Type.Size())
	return r.With(flat.Sub, r.With(flat.SMax, limit, lowest+reach), reach)
}
