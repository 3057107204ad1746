package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// lowerFaults turns checks into branches to code that reports them.
//
// An item that faults cannot simply end if others will wait for it. So a kernel is
// cut into its spine, which every item runs, and the stretches between, which only
// living items do; a failed check leaves its stretch. The spine's loops take a vote
// each time round, and all leave together if one has died. A stretch that holds
// subgroup operations is cut up again in the same way. A kernel without group
// operations is a single stretch, and all that remains of this is the branches.
func lowerFaults(f *flat.Func) {
	limit := guardLoopLimit(f)
	if !contains(f.Body, flat.Check) {
		return
	}
	m := &masker{uniformity: analyse(f), limit: limit}
	m.noteLastUses(f)
	flat.RewriteBody(f, func(r *flat.Rewriter, old *flat.Value) {
		m.Rewriter = r
		m.alive = r.Variable(r.Truth(true))
		// No item can have died before the first check.
		safe := slices.IndexFunc(old.Blocks[0].Instrs, func(v *flat.Value) bool { return contains(v, flat.Check) })
		r.Instrs(old.Blocks[0].Instrs[:safe])
		code := old.Blocks[0].Instrs[safe:]
		m.mask(&team{m.spineOf(group, code), func() { r.Exit(f.Body) }}, code)
	})
	promoteAll(f)
}

type masker struct {
	*flat.Rewriter
	*uniformity
	alive flat.Pointer
	limit *abi.Site
	// order and lastUse count old instructions in the order of Walk, by ID.
	order, lastUse []int
}

// team is the group or subgroup that runs a spine.
type team struct {
	*spine
	leave func()
}

func (m *masker) noteLastUses(f *flat.Func) {
	m.order, m.lastUse = make([]int, f.NumValues()), make([]int, f.NumValues())
	n := 0
	f.Body.Walk(func(v *flat.Value) {
		n++
		m.order[v.ID] = n
		for _, a := range v.Args {
			m.lastUse[a.ID] = n
		}
	})
}

func (m *masker) dead() *flat.Value { return m.Op(flat.Not, m.Load(flat.Bool, m.alive)) }

// vote tells whether any of the team has died.
func (m *masker) vote(l level) *flat.Value {
	if l == group {
		return m.Do(flat.BarrierAny, flat.Bool, m.dead())
	}
	return m.Op(flat.Not, m.With(flat.Eq, m.Do(flat.Ballot, flat.I64, m.dead()), 0))
}

// mask rewrites a list of instructions that the whole team reaches.
func (m *masker) mask(t *team, code []*flat.Value) {
	var stretch []*flat.Value
	inStretch := map[*flat.Value]bool{}
	flush := func() {
		m.stretch(t.level, stretch)
		stretch = nil
		clear(inStretch)
	}
	voted := false
	for _, v := range code {
		independent := v.Op.Pure() && !slices.ContainsFunc(v.Args, func(a *flat.Value) bool { return inStretch[a] || inStretch[a.Target] })
		switch {
		case independent && (t.marked[v] || len(stretch) == 0 && !v.Op.Divides()):
		case t.marked[v] || v.Op.Ends():
			flush()
		default:
			stretch, inStretch[v] = append(stretch, v), true
			continue
		}
		if m.Ended() {
			return
		}
		m.Here = v.Where
		if v.Parent.Op == flat.Loop && t.marked[v.Parent] && !voted && (v.Op == flat.Barrier || v.Op == flat.Repeat) {
			voted = true
			if m.When(m.vote(t.level), t.leave); v.Op == flat.Barrier {
				continue // the vote is one
			}
		}
		m.Set(v, m.onSpine(t, v))
	}
	flush()
}

// onSpine rewrites an instruction so that it is safe even after a failed check.
func (m *masker) onSpine(t *team, v *flat.Value) *flat.Value {
	switch {
	case v.Blocks != nil:
		m.SetAll(v.Results, m.Construct(v, m.All(v.Args), func(b *flat.Block, params []*flat.Value) {
			m.SetAll(v.Params, params)
			m.mask(t, b.Instrs)
		}))
		return flat.Done
	case v.Op == flat.Unreachable:
		m.Exit(m.Get(v.Parent), m.zeros(v.Parent.Results)...)
		return flat.Done
	case v.Op == flat.Load:
		return loadSafely(m.Rewriter, v)
	case v.Op.OnTiles() && v.Op.Accesses(): // which takes every lane's word for where the tile lies
		results := m.If(m.vote(subgroup),
			func(self *flat.Value) { m.Exit(self, m.zeros(outputsOf(v))...) },
			func(self *flat.Value) { m.Exit(self, outputsOf(m.Copy(v))...) })
		m.SetAll(outputsOf(v), results)
		return m.Get(v)
	case v.Op.Divides():
		y := m.Get(v.Args[1])
		return m.Op(v.Op, m.Get(v.Args[0]), m.Op(flat.Select, m.With(flat.Eq, y, 0), m.Int(y.Type, 1), y))
	case v.Op == flat.SameInSubgroup && t.steering[v]:
		return m.Do(flat.Shuffle, v.Type, m.Get(v.Args[0]), m.Int(flat.I32, 0))
	}
	return m.Copy(v)
}

func outputsOf(v *flat.Value) []*flat.Value {
	if v.Type == flat.Void {
		return nil
	}
	return []*flat.Value{v}
}

func (m *masker) zeros(like []*flat.Value) (values []*flat.Value) {
	for _, v := range like {
		values = append(values, m.Const(v.Type, 0))
	}
	return values
}

// stretch rewrites instructions that only living items run. For the others, the
// values that it defines are zero.
func (m *masker) stretch(l level, code []*flat.Value) {
	if len(code) == 0 || m.Ended() {
		return
	}
	outputs := m.usedAfter(code)
	skipped := func(guard *flat.Value) {
		m.Store(m.alive, m.Truth(false))
		m.Exit(guard, m.zeros(outputs)...)
	}
	finished := func(guard *flat.Value) {
		if !m.Ended() {
			m.Exit(guard, m.All(outputs)...)
		}
	}
	if l == group {
		if inner := m.spineOf(subgroup, code); len(inner.marked) > 0 {
			m.SetAll(outputs, m.If(m.vote(subgroup), skipped, func(guard *flat.Value) {
				m.mask(&team{inner, func() { skipped(guard) }}, code)
				finished(guard)
			}))
			return
		}
	}
	m.SetAll(outputs, m.If(m.dead(), skipped, func(guard *flat.Value) {
		fault := m.Scope(func(handler *flat.Value) {
			m.Hook = func(v *flat.Value) *flat.Value { return m.branchToHandler(v, handler) }
			m.Instrs(code)
			m.Hook = nil
			finished(guard)
		})
		if !m.Ended() {
			m.handle(fault[0], fault[1], fault[2:])
			skipped(guard)
		}
	}))
}

func (m *masker) usedAfter(code []*flat.Value) (outputs []*flat.Value) {
	end := 0
	code[len(code)-1].Walk(func(v *flat.Value) { end = m.order[v.ID] })
	for _, v := range code {
		for _, defined := range append([]*flat.Value{v}, v.Results...) {
			if m.lastUse[defined.ID] > end {
				outputs = append(outputs, defined)
			}
		}
	}
	return outputs
}

func (m *masker) branchToHandler(v, handler *flat.Value) *flat.Value {
	if v.Op != flat.Check {
		return nil
	}
	m.When(m.Op(flat.Not, m.Get(v.Args[0])), func() {
		fault := append([]*flat.Value{m.Int(flat.I32, 0)}, m.All(v.Args[1:])...)
		for len(fault) < 2+abi.MaxValues {
			fault = append(fault, m.Int(flat.I64, 0))
		}
		if v.Site != followSite {
			fault[0] = siteNumber(m.Builder, v.Site, v.Where)
			if m.Spins { // the handler may have to wait for items that spin, until this stops them
				raise(m.Builder, failing)
			}
		}
		m.Exit(handler, fault...)
	})
	return flat.Done
}

func (m *masker) handle(site, beyond *flat.Value, values []*flat.Value) {
	// The host hands over a zeroed Report.
	for len(values) > 0 && values[len(values)-1].Is(0) {
		values = values[:len(values)-1]
	}
	own := m.Truth(true)
	if m.Spins {
		own = m.Op(flat.Not, m.With(flat.Eq, site, 0))
	}
	m.When(own, func() {
		if m.limit != nil { // a loop that was cut short can cause any fault
			site = m.Op(flat.Select, loopsStillRun(m.Builder), site, siteNumber(m.Builder, m.limit, m.Where))
		}
		report(m.Builder, site, values, func(axis int) *flat.Value {
			if axis == m.Shape.Axis {
				return m.Op(flat.Add, m.Position(axis), beyond)
			}
			return m.Position(axis)
		})
	})
}
