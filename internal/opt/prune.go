package opt

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/flat"
)

// prune drops what nothing needs, and loop parameters that never change.
func prune(f *flat.Func) {
	// Folding can leave dead values of its own, so go on only while the code shrinks.
	for before := math.MaxInt; pruneOnce(f) && f.NumValues() < before; {
		before = f.NumValues()
	}
}

type pruner struct {
	*flat.Rewriter
	live   []bool
	stores map[*flat.Root][]*flat.Value // to locals that nothing is known to read yet
}

// pruneOnce tells whether there was anything to drop.
func pruneOnce(f *flat.Func) bool {
	f.Link()
	p := &pruner{live: make([]bool, f.NumValues()), stores: map[*flat.Root][]*flat.Value{}}
	var needed []*flat.Value
	f.Body.Walk(func(v *flat.Value) {
		switch {
		case v.Op == flat.Store && v.Root != nil && v.Root.Space == flat.Local:
			p.stores[v.Root] = append(p.stores[v.Root], v)
		case v.Op.Effect(), v.Op == flat.Loop && len(v.Exits) == 0, v == f.Body:
			needed = append(needed, v)
		}
	})
	for _, v := range needed {
		p.need(v)
	}
	dropped := func(v *flat.Value) bool { return !p.kept(v) }
	if f.Body.Find(func(v *flat.Value) bool {
		return dropped(v) || slices.ContainsFunc(v.Params, dropped) || slices.ContainsFunc(v.Results, dropped)
	}) == nil {
		return false
	}
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		p.Rewriter = r
		return p.rewrite(v)
	})
	return true
}

func (p *pruner) need(v *flat.Value) {
	if v == nil || p.live[v.ID] {
		return
	}
	p.live[v.ID] = true
	p.need(v.Parent)
	operands := v.Args
	switch v.Op {
	case flat.Param, flat.Result:
		p.need(v.Target)
		operands = v.Sources()
	case flat.Exit, flat.Loop:
		operands = nil // needed only for the results and parameters that are
	case flat.Load, flat.Tag:
		operands = slices.Concat(operands, p.stores[v.Root])
		delete(p.stores, v.Root)
	}
	for _, a := range operands {
		p.need(a)
	}
	for _, exit := range v.Exits {
		p.need(exit)
	}
}

func (p *pruner) kept(v *flat.Value) bool {
	if v.Op == flat.Param {
		sources := v.Sources()
		next := sources[len(sources)-1]
		return p.live[v.ID] && next != v && next != sources[0]
	}
	return p.live[v.ID] || v.Op.Ends()
}

// keptFor picks the values that go to kept parameters or results.
func (p *pruner) keptFor(receivers, values []*flat.Value) (kept []*flat.Value) {
	for i, r := range receivers {
		if p.kept(r) {
			kept = append(kept, values[i])
		}
	}
	return kept
}

func (p *pruner) rewrite(v *flat.Value) *flat.Value {
	switch {
	case !p.kept(v):
	case v.Op == flat.Exit:
		p.Exit(p.Get(v.Target), p.All(p.keptFor(v.Target.Results, v.Args))...)
	case v.Op == flat.Repeat:
		p.Repeat(v, p.All(p.keptFor(v.Target.Params, v.Args)))
	case v.Blocks != nil:
		args := v.Args
		if v.Op == flat.Loop {
			args = p.keptFor(v.Params, args)
			p.SetAll(v.Params, p.All(v.Args))
		}
		p.SetAll(p.keptFor(v.Results, v.Results), p.Construct(v, p.All(args), func(b *flat.Block, params []*flat.Value) {
			p.SetAll(p.keptFor(v.Params, v.Params), params)
			p.Instrs(b.Instrs)
		}))
	default:
		return nil
	}
	return flat.Done
}
