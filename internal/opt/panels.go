package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// findPanels lists the shared variables whose tiles all have a panel's stride.
func findPanels(f *flat.Func) {
	if !f.Target.HasPanels() || !hasTiles(f) {
		return
	} else if _, inHardware := chooseTiler(f).(warpTiler); !inHardware {
		return
	}
	var panels, others []*flat.Root
	f.Body.Walk(func(v *flat.Value) {
		switch {
		case !v.Op.OnTiles() || v.Root == nil || v.Root.Space != flat.Shared:
		case v.Size != 2 || !v.Args[1].Is(abi.PanelRow/2):
			others = append(others, v.Root)
		case !slices.Contains(panels, v.Root):
			panels = append(panels, v.Root)
		}
	})
	f.Panels = slices.DeleteFunc(panels, func(r *flat.Root) bool { return slices.Contains(others, r) })
}

// swizzle moves the index of a panel's element to where that lies: the number of its piece of
// 16 bytes is xored with that of its row. Whole periods are kept out of it, so that the rest
// is the same for many accesses.
func swizzle(b *flat.Builder, index *flat.Value) *flat.Value {
	const period, piece = abi.PanelPeriod / 2, flat.MaxAccess / 2
	sum := flat.SumOf(index)
	within := sum.Constant & (period - 1)
	whole, rest := b.Int(flat.I32, 0), b.Int(flat.I32, 0)
	for _, t := range sum.Terms {
		if t.K%period == 0 {
			whole = b.Op(flat.Add, whole, termOf(b, t))
		} else {
			rest = b.Op(flat.Add, rest, termOf(b, t))
		}
	}
	rest = b.With(flat.Add, rest, int(within))
	moved := b.Op(flat.Xor, rest, b.With(flat.And, b.With(flat.LShr, rest, 3), 7*piece))
	return b.With(flat.Add, b.Op(flat.Add, moved, whole), int(sum.Constant-within))
}

func termOf(b *flat.Builder, t flat.Term) *flat.Value {
	if t.Y != nil {
		return b.With(flat.Mul, b.Op(flat.Mul, t.X, t.Y), int(t.K))
	}
	return b.With(flat.Mul, t.X, int(t.K))
}
