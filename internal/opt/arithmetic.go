package opt

import (
	"errors"
	"strconv"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/expand"
	"github.com/weft-gpu/weft/internal/flat"
)

// lowerArithmetic replaces what the device lacks, or does less exactly than Go.
func lowerArithmetic(f *flat.Func) (err error) {
	spirv := f.Target.Format == abi.SPIRV
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		call := func(name string) *flat.Value {
			result, failed := expand.Call(r.Builder, name, r.All(v.Args)...)
			if err = errors.Join(err, failed); failed != nil {
				return nil
			}
			return r.Op(flat.Round, result)
		}
		exact := func(name string, rough flat.Op) *flat.Value {
			switch {
			case f.FastMath && v.Type == flat.F32:
				return r.Op(rough, r.All(v.Args)...)
			case !spirv:
				return nil
			case f.Target.FusedFMA:
				name = "Fused" + name
			}
			return call(name + strconv.Itoa(8*v.Type.Size()))
		}
		hasMinMax := !spirv && f.Target.SM >= 80 && v.Type == flat.F32
		switch {
		case v.Op == flat.FDiv:
			return exact("Div", flat.RoughDiv)
		case v.Op == flat.Sqrt:
			return exact("Sqrt", flat.RoughSqrt)
		case v.Op == flat.FMin && !hasMinMax:
			return call("Min")
		case v.Op == flat.FMax && !hasMinMax:
			return call("Max")
		case roundings[v.Op] != "" && v.Type == flat.F64 && f.Target.Lavapipe(): // which gets these wrong
			return call(roundings[v.Op])
		case v.Op == flat.SDiv, v.Op == flat.SRem:
			return divideSigned(r.Builder, v.Op, r.Get(v.Args[0]), r.Get(v.Args[1]))
		case v.Op == flat.MulHigh && spirv && v.Type == flat.I64:
			return mulHigh(r.Builder, r.Get(v.Args[0]), r.Get(v.Args[1]))
		}
		return nil
	})
	promoteAll(f)
	return err
}

var roundings = map[flat.Op]string{flat.Floor: "Floor", flat.Ceil: "Ceil", flat.Trunc: "Trunc", flat.RoundEven: "RoundToEven"}

// divideSigned avoids MinInt / -1, which the hardware leaves undefined, and the
// remainder of negatives, which SPIR-V does.
func divideSigned(b *flat.Builder, op flat.Op, x, y *flat.Value) *flat.Value {
	negate := func(v *flat.Value) *flat.Value { return b.Op(flat.Sub, b.Int(v.Type, 0), v) }
	byMinusOne := b.With(flat.Eq, y, -1)
	quotient := b.Op(flat.SDiv, x, b.Op(flat.Select, byMinusOne, b.Int(y.Type, 1), y))
	if quotient = b.Op(flat.Select, byMinusOne, negate(x), quotient); op == flat.SDiv {
		return quotient
	}
	return b.Op(flat.Add, x, b.Op(flat.Mul, quotient, negate(y))) // a Sub would fold back into SRem
}

// mulHigh is long multiplication in base 2^32.
func mulHigh(b *flat.Builder, x, y *flat.Value) *flat.Value {
	low := func(v *flat.Value) *flat.Value {
		return b.Convert(flat.ZExt, flat.I64, b.Convert(flat.Narrow, flat.I32, v))
	}
	high := func(v *flat.Value) *flat.Value { return b.With(flat.LShr, v, 32) }
	mulAdd := func(p, q, carry *flat.Value) *flat.Value { return b.Op(flat.Add, b.Op(flat.Mul, p, q), carry) }
	first := mulAdd(high(x), low(y), high(b.Op(flat.Mul, low(x), low(y))))
	second := mulAdd(low(x), high(y), low(first))
	return mulAdd(high(x), high(y), b.Op(flat.Add, high(first), high(second)))
}

// fuse joins a product to the sum that alone uses it, where Go allows. Emitters
// forbid the driver to fuse or reorder anything else.
func fuse(f *flat.Func) {
	uses := f.Uses()
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		if v.Op == flat.Round {
			return r.Get(v.Args[0])
		} else if v.Op != flat.FAdd && v.Op != flat.FSub {
			return nil
		}
		for _, i := range []int{1, 0} {
			product := v.Args[i]
			if product.Op != flat.FMul || uses[product.ID] != 1 {
				continue
			}
			x, y, z := r.Get(product.Args[0]), r.Get(product.Args[1]), r.Get(v.Args[1-i])
			if v.Op == flat.FSub && i == 0 {
				z = r.Op(flat.FNeg, z)
			} else if v.Op == flat.FSub {
				x = r.Op(flat.FNeg, x)
			}
			return r.Op(flat.MulAdd, x, y, z)
		}
		return nil
	})
}
