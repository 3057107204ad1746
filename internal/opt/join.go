package opt

import (
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// JoinCost is the size of a kernel that has been through the General stage, or 0 if it
// cannot be joined to others.
func JoinCost(f *flat.Func) int {
	if !reshapable(f) || f.Body.Find(keepsItemsApart) != nil {
		return 0
	}
	return size(f.Body)
}

// Part is a kernel within another.
type Part struct {
	*flat.Func
	Params []int // the other's parameter for each of its own
}

// Join returns the kernel whose items run those of some others in turn. They have the same
// axes, groups and math.
func Join(parts []Part) *flat.Func {
	first := parts[0].Func
	f := &flat.Func{
		Program: &abi.Program{Group: first.Group, SubgroupSize: first.SubgroupSize},
		Target:  first.Target, FastMath: first.FastMath, Axes: first.Axes, Where: first.Where,
	}
	var names []string
	for _, part := range parts {
		names = append(names, part.Kernel)
		for i, at := range part.Params {
			f.Params = append(f.Params, make([]abi.Access, max(0, at+1-len(f.Params)))...)
			use, own := &f.Params[at], part.Func.Params[i]
			use.Reads, use.Writes = use.Reads || own.Reads, use.Writes || own.Writes
		}
	}
	f.Kernel = strings.Join(slices.Compact(names), "+")
	buffers := map[int]*flat.Root{}
	flat.Build(f, func(b *flat.Builder) {
		for _, part := range parts {
			b.Scope(func(self *flat.Value) { part.copyInto(b, self, buffers) })
		}
	})
	return f
}

// copyInto gives parts that share a buffer one root for it, so that what one stores the next need not load.
func (p Part) copyInto(b *flat.Builder, end *flat.Value, buffers map[int]*flat.Root) {
	r, roots := b.From(p.Func), map[*flat.Root]*flat.Root{}
	rootFor := func(old *flat.Root) *flat.Root {
		if roots[old] != nil {
			return roots[old]
		}
		root := *old
		if root.Space == flat.Buffer || root.Space == flat.Argument {
			root.Param = p.Params[root.Param]
		}
		if root.Space != flat.Buffer {
			roots[old] = b.NewRoot(root)
			return roots[old]
		}
		if buffers[root.Param] == nil {
			buffers[root.Param] = b.NewRoot(root)
		}
		return buffers[root.Param]
	}
	r.Hook = func(v *flat.Value) *flat.Value {
		switch {
		case v.Op == flat.Arg && v.Input.Source == abi.ParamLen:
			return r.Arg(v.Type, abi.ParamLen, p.Params[v.Input.Index])
		case v.Op.Accesses():
			at, operands := r.Operands(v)
			return r.Access(v.Op, v.Type, v.Attr, flat.Pointer{Tag: r.Tag(rootFor(v.Root)), Offset: at.Offset}, operands...)
		}
		return nil
	}
	r.Set(p.Body, end)
	r.Instrs(p.Body.Blocks[0].Instrs)
}
