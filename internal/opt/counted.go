package opt

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

const (
	partBudget = 320 // instructions in a loop that has been unrolled in part
	maxFactor  = 8
	maxStep    = 1 << 24
)

// counter is a loop of the form for ; i < limit; i += step, or with <=.
type counter struct {
	header
	i, limit, step *flat.Value
	less           flat.Op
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
	next := i.Sources()[1]
	if next.Op != flat.Add || !slices.Contains(next.Args, i) {
		return counter{}, false
	}
	step := next.Args[1-slices.Index(next.Args, i)]
	return counter{h, i, limit, step, cond.Op}, invariant(step, loop) && (step.Op != flat.Const || step.Imm < maxStep)
}

// invariant tells whether v can be computed before a loop.
func invariant(v, loop *flat.Value) bool {
	if v.Op == flat.Param || v.Op == flat.Result {
		return !v.Target.Within(loop)
	}
	return !v.Within(loop) || v.Op.Pure() && !v.Op.Divides() && !slices.ContainsFunc(v.Args, func(a *flat.Value) bool { return !invariant(a, loop) })
}

// unrollPartly has counted loops do several iterations for each test, so that their
// loads can overlap. The loop as it was does the rest, which includes any that fault.
func unrollPartly(f *flat.Func) {
	f.Link()
	outcomes := map[*flat.Value]bool{}   // of tests, in the copy being made
	var done map[*flat.Value]*flat.Value // checks and loads that it need not do
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		if done[v] != nil {
			return done[v]
		} else if outcome, known := outcomes[v]; known {
			return r.Decide(v, outcome)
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
			checks := c.movableChecks()
			limit := c.roomFor(r, factor, checks)
			rest := r.Loop(r.All(v.Args), func(main *flat.Value) []*flat.Value {
				params := main.Params
				r.ExitIf(r.Op(flat.Not, r.Op(c.less, params[c.i.Imm], limit)), main, params...)
				outcomes[c.test] = c.goesOn
				for _, done = range c.loadAhead(r, params[c.i.Imm], factor, checks) {
					params = iterate(r, v, params)
				}
				delete(outcomes, c.test)
				done = nil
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

func (c *counter) start() *flat.Value { return c.loop.Args[c.i.Imm] }

func (c *counter) leavesNoRemainder(factor int) bool {
	known := func(v *flat.Value) bool { return v.Op == flat.Const && v.NonNegative() }
	return c.goesOn && known(c.start()) && known(c.limit) && known(c.step) && !c.step.Is(0) &&
		(c.limit.Int()-c.start().Int())%(c.step.Int()*int64(factor)) == 0
}

// before computes a value of the loop ahead of its place.
func (c *counter) before(r *flat.Rewriter, v *flat.Value) *flat.Value {
	if v.Op.Pure() && v.Within(c.loop) {
		for _, a := range v.Args {
			c.before(r, a)
		}
		r.Set(v, r.Copy(v))
	}
	return r.Get(v)
}

// roomFor returns the limit below which n more iterations are certain, and pass some checks.
func (c *counter) roomFor(r *flat.Rewriter, n int, checks []*flat.Value) *flat.Value {
	limit, step := c.before(r, c.limit), c.before(r, c.step)
	lowest, least, most := r.Int(limit.Type, math.MinInt64>>(64-8*limit.Type.Size())), flat.SMin, flat.SMax
	if c.less == flat.ULess {
		lowest, least, most = r.Int(limit.Type, 0), flat.UMin, flat.UMax
	}
	for _, check := range checks {
		limit = r.Op(least, limit, c.firstToFail(r, check))
	}
	reach := r.With(flat.Mul, step, n-1)
	limit = r.Op(flat.Sub, r.Op(most, limit, r.Op(flat.Add, lowest, reach)), reach)
	return r.Op(flat.Select, r.With(flat.ULess, step, maxStep), limit, lowest)
}

// wide is the counter as an index uses it.
func (c *counter) wide(v *flat.Value) bool {
	return v == c.i || v.Op == c.widening() && v.Args[0] == c.i
}

func (c *counter) widening() flat.Op {
	if c.less == flat.ULess {
		return flat.ZExt
	}
	return flat.SExt
}

// movableChecks lists those of the counter plus an invariant against an invariant
// length, if no launch could settle them because the loop's range comes from memory.
func (c *counter) movableChecks() (checks []*flat.Value) {
	if !fromMemory(c.start(), maxTestDepth) && !fromMemory(c.limit, maxTestDepth) {
		return nil
	}
	for _, v := range c.loop.Blocks[0].Instrs {
		if v.Op != flat.Check || v.Args[0].Op != flat.ULess || v.Args[0].Args[0].Type != flat.I64 || !invariant(v.Args[0].Args[1], c.loop) {
			continue
		}
		varying := slices.DeleteFunc(flat.SumOf(v.Args[0].Args[0]).Terms, func(t flat.Term) bool {
			return invariant(t.X, c.loop) && (t.Y == nil || invariant(t.Y, c.loop))
		})
		if len(varying) == 1 && varying[0].K == 1 && varying[0].Y == nil && c.wide(varying[0].X) {
			checks = append(checks, v)
		}
	}
	return checks
}

func fromMemory(v *flat.Value, depth int) bool {
	return v.Op == flat.Load && (v.Root.Space != flat.Argument || v.Root.InMemory) ||
		v.Op.Pure() && depth > 0 && slices.ContainsFunc(v.Args, func(a *flat.Value) bool { return fromMemory(a, depth-1) })
}

// firstToFail returns a value of the counter below which a movable check passes. If that
// wraps round, it is below the start.
func (c *counter) firstToFail(r *flat.Rewriter, check *flat.Value) *flat.Value {
	start, sum := r.Get(c.start()), flat.SumOf(check.Args[0].Args[0])
	index := r.Const(flat.I64, uint64(sum.Constant))
	for _, t := range sum.Terms {
		term := r.Convert(c.widening(), flat.I64, start)
		if !c.wide(t.X) {
			term = r.With(flat.Mul, c.before(r, t.X), int(t.K))
		}
		if t.Y != nil {
			term = r.Op(flat.Mul, term, c.before(r, t.Y))
		}
		index = r.Op(flat.Add, index, term)
	}
	length := c.before(r, check.Args[0].Args[1])
	room := r.With(flat.UMin, r.Op(flat.Sub, length, r.Op(flat.UMin, index, length)), math.MaxInt32)
	return r.Op(flat.Add, start, r.Convert(flat.Narrow, start.Type, room))
}

// loadAhead does, for n iterations from i, the loads that some moved checks have made
// safe. It returns each iteration's values for those loads and checks.
func (c *counter) loadAhead(r *flat.Rewriter, i *flat.Value, n int, checks []*flat.Value) (iterations []map[*flat.Value]*flat.Value) {
	var loads []*flat.Value
	if newLifter(r.Func, c.loop).quiet {
		loads = slices.DeleteFunc(slices.Clone(c.loop.Blocks[0].Instrs), func(v *flat.Value) bool {
			return !isBufferLoad(v) || !c.follows(v.Args[0]) || !slices.ContainsFunc(checks, func(check *flat.Value) bool { return covers(check, v) })
		})
	}
	for k := range n {
		done := map[*flat.Value]*flat.Value{}
		for _, check := range checks {
			done[check] = flat.Done
		}
		r.Set(c.i, i)
		for _, load := range loads {
			offset := c.before(r, load.Args[0])
			if k > 0 && c.step.Op == flat.Const { // which an address can absorb
				offset = r.With(flat.Add, iterations[0][load].Args[0], k*int(c.step.Int())*load.Root.Type.Size)
			}
			done[load] = r.Access(flat.Load, load.Type, load.Attr, flat.Pointer{Tag: r.Tag(load.Root), Offset: offset})
		}
		iterations, i = append(iterations, done), r.Op(flat.Add, i, c.before(r, c.step))
	}
	return iterations
}

// follows tells whether v can be computed from the counter alone.
func (c *counter) follows(v *flat.Value) bool {
	return v == c.i || invariant(v, c.loop) ||
		v.Op.Pure() && !v.Op.Divides() && !slices.ContainsFunc(v.Args, func(a *flat.Value) bool { return !c.follows(a) })
}

// covers tells whether a movable check is that of a load's index.
func covers(check, load *flat.Value) bool {
	index, length, size := check.Args[0].Args[0], check.Args[0].Args[1], int64(load.Root.Type.Size)
	within := flat.SumOf(load.Args[0]).Plus(-size, flat.SumOf(index))
	return length.Op == flat.Arg && length.Input == abi.Input{Source: abi.ParamLen, Index: load.Root.Param} &&
		len(within.Terms) == 0 && within.Constant >= 0 && within.Constant < size
}
