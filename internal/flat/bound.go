package flat

import (
	"math"
	"math/bits"
)

// bound works out the Max of a pure value from those of its operands.
func (b *Builder) bound(v *Value) uint64 {
	all := v.Type.mask()
	if len(v.Args) == 0 {
		return b.inputBound(v)
	}
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	switch v.Op {
	case Add:
		if sum, carry := bits.Add64(x.Max, y.Max, 0); carry == 0 {
			return min(sum, all)
		}
	case Sub:
		if x.Op == Const && y.Max <= x.Imm {
			return x.Imm
		}
	case Mul:
		if high, low := bits.Mul64(x.Max, y.Max); high == 0 {
			return min(low, all)
		}
	case UDiv:
		if y.Op == Const && y.Imm != 0 {
			return x.Max / y.Imm
		}
		return x.Max
	case URem:
		if y.Op == Const && y.Imm != 0 {
			return min(x.Max, y.Imm-1)
		}
	case LShr:
		if y.Op == Const {
			return x.Max >> y.Imm
		}
		return x.Max
	case And, UMin:
		return min(x.Max, y.Max)
	case Or, Xor:
		return 1<<bits.Len64(x.Max|y.Max) - 1
	case UMax:
		return max(x.Max, y.Max)
	case SMax:
		if x.NonNegative() || y.NonNegative() {
			return all >> 1
		}
	case SMin:
		if x.NonNegative() && y.NonNegative() {
			return min(x.Max, y.Max)
		}
	case Select:
		return max(v.Args[1].Max, y.Max)
	case ZExt, Narrow:
		return min(x.Max, all)
	case BitLen, OnesCount:
		return 32
	case ToHalf:
		return 0xffff
	}
	return all
}

const leastDepth = 6

// least is a bound that a float is not below: a number that is not negative, or else -Inf.
func (v *Value) least(depth int) float64 {
	of := func(i int) float64 { return v.Args[i].least(depth - 1) }
	product := func() float64 {
		if v.Args[0] == v.Args[1] {
			return 0
		}
		return min(of(0), of(1), 0)
	}
	sum := func(x, y float64) float64 { return max(x, y) + min(x, y, 0) }
	switch {
	case v.Op == Const && v.real() >= 0x1p-126 && v.real() <= math.MaxFloat64: // which no device flushes
		return v.real()
	case depth == 0:
	case v.Op == FAbs:
		return 0
	case v.Op == Round:
		return of(0)
	case v.Op == FMul:
		return product()
	case v.Op == FAdd:
		return sum(of(0), of(1))
	case v.Op == MulAdd, v.Op == FMA:
		return sum(product(), of(2))
	}
	return math.Inf(-1)
}
