package flat

import "math/bits"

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
