package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/flat"
)

// settleVariables turns variables into values and gives every access its root.
// Each feeds the other: a pointer is known once the variable that held it is gone,
// and then what it pointed to can go too.
func settleVariables(f *flat.Func) error {
	promoteAll(f)
	if err := resolvePointers(f); err != nil {
		return err
	}
	promoteAll(f)
	return nil
}

func promoteAll(f *flat.Func) {
	prune(f)
	for promote(f) {
		prune(f)
	}
}

// cell is one scalar of a variable.
type cell struct {
	root   *flat.Root
	offset uint64
	size   int
	isBool bool
}

func cellOf(access *flat.Value) cell {
	return cell{access.Root, access.Args[0].Imm, access.Size, accessType(access) == flat.Bool}
}

// accessType is the type of what an access moves.
func accessType(access *flat.Value) flat.Type {
	if access.Type == flat.Void {
		return access.Args[1].Type
	}
	return access.Type
}

// span is a range of instructions, counted in the order of Walk.
type span struct{ first, last int }

type promoter struct {
	*flat.Rewriter
	spans   map[*flat.Root]span // of the accesses to each root that can be promoted
	cells   map[cell]int
	types   []flat.Type
	roots   []*flat.Root
	carried map[*flat.Value][]int // the cells that become each construct's results
	current []*flat.Value
}

// promote replaces the variables that are only accessed at constant offsets, and
// tells whether there were any.
func promote(f *flat.Func) bool {
	p := &promoter{spans: promotable(f), cells: map[cell]int{}, carried: map[*flat.Value][]int{}}
	if len(p.spans) == 0 {
		return false
	}
	p.findCarried(f.Body, new(int))
	p.current = make([]*flat.Value, len(p.types))
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		p.Rewriter = r
		return p.rewrite(v)
	})
	return true
}

func promotable(f *flat.Func) map[*flat.Root]span {
	spans, pinned, at := map[*flat.Root]span{}, map[*flat.Root]bool{}, 0
	f.Body.Walk(func(v *flat.Value) {
		at++
		for _, a := range v.Args {
			if a.Op == flat.Tag {
				pinned[a.Root] = true
			}
		}
		if v.Root == nil || v.Root.Space != flat.Local {
			return
		}
		if v.Args[0].Op != flat.Const {
			pinned[v.Root] = true
		}
		s, seen := spans[v.Root]
		if !seen {
			s.first = at
		}
		spans[v.Root] = span{s.first, at}
	})
	for root := range pinned {
		delete(spans, root)
	}
	return spans
}

// findCarried returns the cells that v stores to and that exist outside it. A
// variable is written whole where it is declared, so one whose accesses all lie in
// a construct was declared there.
func (p *promoter) findCarried(v *flat.Value, at *int) (stored []int) {
	*at++
	if _, ok := p.spans[v.Root]; ok {
		c := cellOf(v)
		if _, seen := p.cells[c]; !seen {
			p.cells[c] = len(p.types)
			p.types, p.roots = append(p.types, accessType(v)), append(p.roots, v.Root)
		}
		if v.Op == flat.Store {
			return []int{p.cells[c]}
		}
	}
	if v.Blocks == nil {
		return nil
	}
	first := *at
	for _, b := range v.Blocks {
		for _, inner := range b.Instrs {
			stored = append(stored, p.findCarried(inner, at)...)
		}
	}
	slices.Sort(stored)
	p.carried[v] = slices.DeleteFunc(slices.Compact(stored), func(c int) bool {
		s := p.spans[p.roots[c]]
		return s.first > first && s.last <= *at
	})
	return p.carried[v]
}

func (p *promoter) get(cells []int) (values []*flat.Value) {
	for _, c := range cells {
		v := p.current[c]
		if v == nil {
			v = p.Const(p.types[c], 0)
		}
		values = append(values, v)
	}
	return values
}

func (p *promoter) set(cells []int, values []*flat.Value) {
	for i, v := range values {
		p.current[cells[i]] = v
	}
}

// as views a float as its bits, or the reverse, for atomics.
func (p *promoter) as(t flat.Type, v *flat.Value) *flat.Value { return p.Convert(flat.Bitcast, t, v) }

func (p *promoter) rewrite(v *flat.Value) *flat.Value {
	if _, ok := p.spans[v.Root]; ok {
		c := p.cells[cellOf(v)]
		if v.Op == flat.Load {
			return p.as(v.Type, p.get([]int{c})[0])
		}
		p.current[c] = p.as(p.types[c], p.Get(v.Args[1]))
		return flat.Done
	}
	switch {
	case v.Op == flat.Exit:
		p.Exit(p.Get(v.Target), append(p.All(v.Args), p.get(p.carried[v.Target])...)...)
	case v.Op == flat.Repeat:
		p.Repeat(v, append(p.All(v.Args), p.get(p.carried[v.Target])...))
	case v.Blocks != nil:
		p.construct(v)
	default:
		return nil
	}
	return flat.Done
}

func (p *promoter) construct(v *flat.Value) {
	carried, args := p.carried[v], p.All(v.Args)
	before := p.get(carried)
	if v.Op == flat.Loop {
		args = append(args, before...)
	}
	results := p.Construct(v, args, func(b *flat.Block, params []*flat.Value) {
		p.SetAll(v.Params, params)
		if v.Op == flat.Loop {
			before = params[len(v.Params):]
		}
		p.set(carried, before)
		p.Instrs(b.Instrs)
	})
	if !p.Ended() {
		p.SetAll(v.Results, results)
		p.set(carried, results[len(v.Results):])
	}
}
