package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// This file lets loads overlap. A driver's compiler moves none across a store, since
// it does not know which buffers are apart, nor across the branch of a check.

// maxHoisted bounds the registers that early loads take.
const maxHoisted = 16

// eachBlock visits every list of instructions.
func eachBlock(f *flat.Func, visit func(instrs []*flat.Value)) {
	f.Body.Walk(func(v *flat.Value) {
		for _, b := range v.Blocks {
			visit(b.Instrs)
		}
	})
}

// hoistLoads moves loads of buffers that the launch does not write before the stores above them.
func hoistLoads(f *flat.Func) {
	if !f.Apart {
		return
	}
	f.Link()
	before, moved := map[*flat.Value][]*flat.Value{}, map[*flat.Value]bool{}
	eachBlock(f, func(instrs []*flat.Value) {
		var store *flat.Value
		var early []*flat.Value // what can be computed before it
		stuck, loads := map[*flat.Value]bool{}, 0
		for _, v := range instrs {
			free := store != nil && !slices.ContainsFunc(v.Args, func(a *flat.Value) bool { return stuck[a] || stuck[a.Target] })
			switch {
			case v.Op.Writes() && (store == nil || loads == maxHoisted):
				store, early, loads = v, nil, 0
				clear(stuck)
				stuck[v] = true
			case free && v.Op.Pure():
				early = append(early, v)
			case free && v.Op == flat.Load && v.Root.Space == flat.Buffer && !f.Params[v.Root.Param].Writes && loads < maxHoisted:
				before[store], moved[v], early, loads = append(append(before[store], early...), v), true, nil, loads+1
			case v.Op.Pure() || v.Op == flat.Load || v.Op.Writes() || inert(v):
				stuck[v] = true
			default:
				store = nil
			}
		}
	})
	if len(moved) == 0 {
		return
	}
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		for _, early := range before[v] {
			r.Set(early, r.Copy(early))
		}
		if moved[v] {
			return flat.Done
		}
		return nil
	})
}

// deferChecks gives the checks in a stretch without effects one branch, at its end.
// Meanwhile, a load that a failed check would have stopped gives any value.
func deferChecks(f *flat.Func) {
	deferred, ends := map[*flat.Value]bool{}, map[*flat.Value]bool{}
	eachBlock(f, func(instrs []*flat.Value) {
		start, checked, rounds := -1, false, 0 // a round is some checks and then a load
		for i, v := range instrs {
			switch {
			case v.Op == flat.Check && v.Site != followSite:
				if checked = true; start < 0 {
					start = i
				}
			case isBufferLoad(v):
				if checked {
					checked, rounds = false, rounds+1
				}
			case v.Op == flat.Load && (v.Root.Space != flat.Argument || v.Args[0].Op == flat.Const), v.Op.Pure() && !v.Op.Divides():
			default:
				if rounds > 1 {
					for _, inner := range instrs[start:i] {
						deferred[inner] = true
					}
					ends[v] = true
				}
				start, checked, rounds = -1, false, 0
			}
		}
	})
	if len(ends) == 0 {
		return
	}
	var pending []*flat.Value
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		switch {
		case ends[v]:
			settle(r, pending)
			if pending, r.Here = nil, v.Where; r.Ended() {
				return flat.Done
			}
		case deferred[v] && v.Op == flat.Check:
			pending = append(pending, v)
			return flat.Done
		case deferred[v] && v.Op == flat.Load:
			return loadSafely(r, v)
		}
		return nil
	})
}

func isBufferLoad(v *flat.Value) bool { return v.Op == flat.Load && v.Root.Space == flat.Buffer }

// settle reports the first of some checks that fails.
func settle(r *flat.Rewriter, checks []*flat.Value) {
	all := r.Truth(true)
	for _, check := range checks {
		all = r.Op(flat.And, all, r.Get(check.Args[0]))
	}
	r.When(r.Op(flat.Not, all), func() {
		for _, check := range checks {
			r.Here = check.Where
			r.Copy(check)
		}
		r.Do(flat.Unreachable, flat.Void)
	})
}

// loadSafely copies a load that may be out of bounds, in which case it gives any value.
func loadSafely(r *flat.Rewriter, load *flat.Value) *flat.Value {
	root, offset := load.Root, r.Get(load.Args[0])
	if root.Space != flat.Buffer {
		return loadIf(r, r.With(flat.ULess, offset, root.Type.Size), load)
	}
	length, sum, size := r.Arg(flat.I64, abi.ParamLen, root.Param), flat.SumOf(offset), int64(root.Type.Size)
	ok := r.Op(flat.ULess, offset, r.With(flat.Mul, length, root.Type.Size))
	if r.Short>>root.Param&1 == 0 || len(sum.Terms) != 1 || sum.Constant < 0 || sum.Constant >= 1<<30 {
		return loadIf(r, ok, load)
	}
	t := sum.Terms[0]
	if t.K != size || t.Y != nil || t.X.Op != flat.SExt && (t.X.Op != flat.ZExt || !t.X.Args[0].NonNegative()) {
		return loadIf(r, ok, load)
	}
	// This is how the load's own check reads, if it has one.
	index := r.With(flat.Add, t.X.Args[0], int(sum.Constant/size))
	if ok = r.Op(flat.ULess, index, r.Convert(flat.Narrow, flat.I32, length)); int64(load.Size) != size || load.Align != 0 || r.Cooperative {
		return loadIf(r, ok, load)
	}
	// Reading the first element instead needs no branch, even in an empty buffer. But there
	// another op may be writing it, and a group must agree on what steers it.
	offset = r.With(flat.Mul, r.Convert(flat.SExt, flat.I64, r.Op(flat.Select, ok, index, r.Int(flat.I32, 0))), int(size))
	return r.Access(flat.Load, load.Type, load.Attr, flat.Pointer{Tag: r.Tag(root), Offset: offset})
}

// loadIf copies a load that gives zero unless ok.
func loadIf(r *flat.Rewriter, ok, load *flat.Value) *flat.Value {
	return r.If(ok,
		func(self *flat.Value) { r.Exit(self, r.Copy(load)) },
		func(self *flat.Value) { r.Exit(self, r.Const(load.Type, 0)) })[0]
}
