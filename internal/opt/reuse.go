package opt

import "github.com/weft-gpu/weft/internal/flat"

// stretch holds a buffer's loads since the last instruction that was more than arithmetic or a check.
type stretch map[loadKey]*flat.Value

type loadKey struct {
	root   *flat.Root
	offset *flat.Value
	typ    flat.Type
	size   int
	signed bool
}

// visit returns where v's value is kept, if it is such a load. at gives the value that stands for its offset.
func (s stretch) visit(v *flat.Value, at func(*flat.Value) *flat.Value) (_ loadKey, isLoad bool) {
	if isBufferLoad(v) {
		return loadKey{v.Root, at(v.Args[0]), v.Type, v.Size, v.Signed}, true
	}
	if !v.Op.Pure() && v.Op != flat.Check {
		clear(s)
	}
	return loadKey{}, false
}

// reuseLoads drops a load that repeats one in its stretch, as inlined calls often do. What is
// computed from it and checked about it is then shared too.
func reuseLoads(f *flat.Func) {
	loads, repeats := stretch{}, false
	eachBlock(f, func(instrs []*flat.Value) {
		for _, v := range instrs {
			if key, isLoad := loads.visit(v, func(v *flat.Value) *flat.Value { return v }); isLoad {
				repeats, loads[key] = repeats || loads[key] != nil, v
			}
		}
	})
	if !repeats {
		return
	}
	clear(loads)
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		key, isLoad := loads.visit(v, r.Get)
		if isLoad && loads[key] == nil {
			loads[key] = r.Copy(v)
		}
		return loads[key]
	})
}
