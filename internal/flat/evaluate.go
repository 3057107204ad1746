package flat

import "math/bits"

// Evaluate computes an operation of type t on integers or bools of type from, which
// like the result have their signs extended. It tells whether it knows how.
func Evaluate(op Op, t, from Type, x, y int64) (result int64, ok bool) {
	p, q := uint64(x)&from.mask(), uint64(y)&from.mask()
	switch {
	case from.Float() || t.Float():
		return 0, false
	case q == 0 && op.Divides():
		return 0, true // only behind a failed check
	}
	var r uint64
	switch op {
	case Add:
		r = p + q
	case Sub:
		r = p - q
	case Mul:
		r = p * q
	case MulHigh:
		if r = p * q >> 32; from == I64 {
			r, _ = bits.Mul64(p, q)
		}
	case Reverse:
		r = uint64(bits.Reverse32(uint32(p)))
	case SDiv:
		r = uint64(x / y)
	case SRem:
		r = uint64(x % y)
	case UDiv:
		r = p / q
	case URem:
		r = p % q
	case And:
		r = p & q
	case Or:
		r = p | q
	case Xor:
		r = p ^ q
	case Shl:
		r = p << q
	case LShr:
		r = p >> q
	case AShr:
		r = uint64(x >> q)
	case SMin:
		r = uint64(min(x, y))
	case SMax:
		r = uint64(max(x, y))
	case UMin:
		r = min(p, q)
	case UMax:
		r = max(p, q)
	case BitLen:
		r = uint64(bits.Len64(p))
	case OnesCount:
		r = uint64(bits.OnesCount64(p))
	case SExt, Narrow:
		r = uint64(x)
	case ZExt:
		r = p
	case Not, Eq, SLess, ULess:
		if op == Not && p == 0 || op == Eq && p == q || op == SLess && x < y || op == ULess && p < q {
			r = 1
		}
	default:
		return 0, false
	}
	return signed(t, r&t.mask()), true
}
