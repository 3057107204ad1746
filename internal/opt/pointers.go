package opt

import (
	"maps"
	"slices"

	"github.com/weft-gpu/weft/internal/flat"
)

type rootSet map[*flat.Root]bool

// anywhere is the offset of an access that is not constant.
const anywhere = -1

// pointsTo finds the roots, nil among them, that each tag can stand for, ignoring the order in
// which things happen.
type pointsTo struct {
	values  map[*flat.Value]rootSet
	stored  map[*flat.Root]map[int64]rootSet
	changed bool
}

// resolvePointers turns an access through a tag into a choice among roots, because
// SPIR-V cannot choose between pointers, and then turns tags into numbers.
func resolvePointers(f *flat.Func) error {
	if f.Body.Find(func(v *flat.Value) bool {
		return slices.ContainsFunc(v.Args, func(a *flat.Value) bool { return a.Op == flat.Tag })
	}) == nil {
		return nil
	}
	p := &pointsTo{values: map[*flat.Value]rootSet{}, stored: map[*flat.Root]map[int64]rootSet{}, changed: true}
	for p.changed {
		p.changed = false
		f.Body.Walk(p.visit)
	}
	if root := p.outliving(f); root != nil {
		return root.Where.Refuse("a pointer to this variable outlives its loop iteration, so each iteration would allocate one",
			"declare it before the loop, or keep a copy of its value")
	}
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		for _, a := range v.Args {
			if a.Op == flat.Tag {
				r.Set(a, tagNumber(r.Builder, a.Root))
			}
		}
		if v.Op == flat.Eq && p.of(v.Args[0]) != nil && p.of(v.Args[1]) != nil && (!p.of(v.Args[0])[nil] || !p.of(v.Args[1])[nil]) {
			return r.Truth(false) // tags are compared only with nil
		}
		if !v.Op.Accesses() || v.Root != nil {
			return nil
		}
		roots := slices.SortedFunc(maps.Keys(p.targets(v)), func(a, b *flat.Root) int { return a.ID - b.ID })
		return chooseRoot(r, v, roots)
	})
	return nil
}

func tagNumber(b *flat.Builder, root *flat.Root) *flat.Value {
	if root == nil {
		return b.Int(flat.I32, 0)
	}
	return b.Int(flat.I32, root.ID)
}

func chooseRoot(r *flat.Rewriter, access *flat.Value, roots []*flat.Root) *flat.Value {
	p, operands := r.Operands(access)
	through := func(root *flat.Root) *flat.Value {
		return r.Access(access.Op, access.Type, access.Attr, flat.Pointer{Tag: r.Tag(root), Offset: p.Offset}, operands...)
	}
	switch {
	case len(roots) == 0:
		return through(nil)
	case len(roots) == 1 && access.Op != flat.Address:
		return through(roots[0])
	}
	leave := func(self, v *flat.Value) {
		if access.Type != flat.Void {
			r.Exit(self, v)
		}
	}
	results := r.If(r.Op(flat.Eq, p.Tag, tagNumber(r.Builder, roots[0])),
		func(self *flat.Value) { leave(self, through(roots[0])) },
		func(self *flat.Value) { leave(self, chooseRoot(r, access, roots[1:])) })
	if len(results) == 0 {
		return flat.Done
	}
	return results[0]
}

func (p *pointsTo) of(v *flat.Value) rootSet {
	if v.Op == flat.Tag {
		return rootSet{v.Root: true}
	}
	return p.values[v]
}

func (p *pointsTo) targets(access *flat.Value) rootSet {
	if access.Root != nil {
		return rootSet{access.Root: true}
	}
	roots := maps.Clone(p.of(access.Args[len(access.Args)-1]))
	delete(roots, nil)
	return roots
}

func (p *pointsTo) union(set, more rootSet) rootSet {
	for root := range more {
		if set == nil {
			set = rootSet{}
		}
		p.changed = p.changed || !set[root]
		set[root] = true
	}
	return set
}

func (p *pointsTo) flow(to *flat.Value, from ...*flat.Value) {
	for _, v := range from {
		if more := p.of(v); more != nil {
			p.values[to] = p.union(p.values[to], more)
		}
	}
}

func (p *pointsTo) visit(v *flat.Value) {
	for _, phi := range slices.Concat(v.Params, v.Results) {
		p.flow(phi, phi.Sources()...)
	}
	if v.Op == flat.Select {
		p.flow(v, v.Args[1:]...)
	}
	if !v.IsTag {
		return
	}
	offset := int64(anywhere)
	if v.Args[0].Op == flat.Const {
		offset = v.Args[0].Int()
	}
	for root := range p.targets(v) {
		if p.stored[root] == nil {
			p.stored[root] = map[int64]rootSet{}
		}
		if v.Op == flat.Store {
			p.stored[root][offset] = p.union(p.stored[root][offset], p.of(v.Args[1]))
			continue
		}
		for at, roots := range p.stored[root] {
			if at == offset || at == anywhere || offset == anywhere {
				p.values[v] = p.union(p.values[v], roots)
			}
		}
	}
}

// outliving returns a variable whose address can reach a later iteration of a loop
// that declares it. All iterations share its memory, where Go gives each its own.
func (p *pointsTo) outliving(f *flat.Func) (first *flat.Root) {
	check := func(tag *flat.Value, outlives func(loop uint64) bool) {
		for root := range p.of(tag) {
			if root != nil && slices.ContainsFunc(root.Loops, outlives) && (first == nil || root.ID < first.ID) {
				first = root
			}
		}
	}
	f.Body.Walk(func(v *flat.Value) {
		switch {
		case v.Op == flat.Repeat:
			for _, a := range v.Args {
				check(a, func(loop uint64) bool { return loop == v.Target.Imm })
			}
		case v.Op == flat.Store && v.IsTag:
			for holder := range p.targets(v) {
				check(v.Args[1], func(loop uint64) bool { return holder.Space == flat.Local && !slices.Contains(holder.Loops, loop) })
			}
		}
	})
	return first
}

// noteAccess records what the kernel does to its buffers.
func noteAccess(f *flat.Func) (err error) {
	f.Body.Walk(func(v *flat.Value) {
		switch {
		case !v.Op.Accesses() || v.Op == flat.Address:
		case v.Root.Space == flat.Buffer:
			access := &f.Params[v.Root.Param]
			access.Writes = access.Writes || v.Op.Writes()
			access.Reads = access.Reads || v.Op.Reads()
		case v.Root.ReadOnly() && v.Op.Writes() && err == nil:
			err = v.Where.Refuse("this writes to a package-level variable, which kernels can only read", "pass a buffer to the kernel")
		}
	})
	return err
}
