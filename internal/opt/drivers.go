package opt

import (
	"math/bits"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// hideOperands keeps a driver's compiler from seeing what it is known to get wrong.
// To hide a value costs one instruction, or none if it is a constant.
func hideOperands(f *flat.Func) {
	var misleads func(v *flat.Value, operand int) bool
	switch t := &f.Target; {
	case t.Lavapipe():
		misleads = misleadsLavapipe
	case t.Format == abi.SPIRV && t.NVIDIA:
		rounds := contains(f.Body, flat.ToHalf)
		misleads = func(v *flat.Value, operand int) bool {
			return misleadsNVIDIA(v, operand) || rounds && mayUndoRounding(f, v)
		}
	case t.Format == abi.PTX && f.Body.Find(func(v *flat.Value) bool { return comparesClamped(v, 0) || comparesClamped(v, 1) }) != nil:
		misleads = comparesClamped
	default:
		return
	}
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		var seen, plain []*flat.Value
		for i, a := range v.Args {
			if misleads(v, i) && !slices.Contains(seen, a) {
				seen, plain = append(seen, a), append(plain, r.Get(a))
			}
		}
		if seen == nil {
			return nil
		}
		for i, a := range seen {
			r.Set(a, hide(r.Builder, plain[i]))
		}
		defer r.SetAll(seen, plain)
		return r.Copy(v)
	})
}

func hide(b *flat.Builder, v *flat.Value) *flat.Value {
	zero := b.Convert(flat.SExt, v.Type.Bits(), b.With(flat.Sub, b.Arg(flat.I32, abi.Two, 0), 2))
	return b.FromBits(v.Type, b.Op(flat.Xor, b.ToBits(v), zero))
}

// misleadsLavapipe picks float zeros, since it takes x*0 to be 0 and x+0 to be x.
func misleadsLavapipe(v *flat.Value, operand int) bool {
	a := v.Args[operand]
	return a.Type.Float() && a.Op == flat.Const && a.Imm<<(65-8*a.Type.Size()) == 0
}

// misleadsNVIDIA picks a part of each of the patterns that driver 580 miscompiles.
func misleadsNVIDIA(v *flat.Value, operand int) bool {
	a := v.Args[operand]
	switch {
	case v.Op == flat.Mul && mayBeLowBit(a): // (x&1) * y, which it takes for y unless an int64 x is 0
		other := v.Args[1-operand]
		return other.Op != flat.Const || bits.OnesCount64(other.Imm) > 1
	case a.Op == flat.SDiv: // such as x/-37 + 1
		return a.Args[1].Op == flat.Const
	case v.Op == flat.Or, v.Op == flat.Xor, v.Op == flat.Add: // swapping two bytes
		up := unmasked(v.Args[1-operand])
		return a.Max <= 0xff && unmasked(a).Op == flat.LShr && up.Op == flat.Mul && up.Args[1].Is(256)
	}
	return comparesClamped(v, operand)
}

// mayUndoRounding picks conversions that the driver could merge with another, and so round less often.
func mayUndoRounding(f *flat.Func, v *flat.Value) bool {
	if v.Op != flat.FromHalf {
		return v.Op == flat.ToHalf && v.Args[0].Op == flat.FToF
	}
	from := unmasked(v.Args[0])
	for from.Op == flat.LShr || from.Op == flat.Part {
		from = unmasked(from.Args[0])
	}
	// What a kernel has stored, the driver may not load again.
	return from.Op != flat.Load || from.Root.Space == flat.Shared || from.Root.Space == flat.Local ||
		from.Root.Space == flat.Buffer && f.Params[from.Root.Param].Writes
}

// comparesClamped picks what may be the left of max(min(x, n), 0) == x. From compute capability 9.0,
// ptxas 13.0 makes one instruction of all three, whose result is not that of the comparison.
func comparesClamped(v *flat.Value, operand int) bool {
	if v.Op != flat.Eq || v.Args[0].Type == flat.Bool || v.Args[1].Is(0) {
		return false
	}
	a := unconverted(v.Args[operand])
	return a.Op == flat.SMax || a.Op == flat.SMin || a.Op == flat.Select || a.Op == flat.Result
}

func unconverted(v *flat.Value) *flat.Value {
	for v.Op == flat.ZExt || v.Op == flat.SExt || v.Op == flat.Narrow {
		v = v.Args[0]
	}
	return v
}

// mayBeLowBit tells whether a compiler that knows more than we do could find v to be x&1.
func mayBeLowBit(v *flat.Value) bool {
	v = unconverted(v)
	return v.Op != flat.Const && v.Max == 1 || v.Op == flat.And && (v.Args[1].Op != flat.Const || v.Args[1].Imm&1 == 1)
}

func unmasked(v *flat.Value) *flat.Value {
	for v.Op == flat.ZExt || v.Op == flat.Narrow || v.Op == flat.And && v.Args[1].Op == flat.Const {
		v = v.Args[0]
	}
	return v
}
