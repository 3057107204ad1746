package flat

import (
	"cmp"
	"math"
	"math/bits"
)

// fold returns a simpler form of a pure operation, or nil. It leaves to the
// driver's compiler whatever does not help to settle a pointer or a check.
func (b *Builder) fold(op Op, t Type, x, y, z *Value) *Value {
	switch {
	case x == nil:
		return nil
	case op == Select:
		return b.foldSelect(x, y, z)
	case op.has(converts):
		return b.foldConversion(op, t, x)
	case x.Type.Float():
		return b.foldFloat(op, x, y)
	}
	if x.Op == Const && z == nil && (y == nil || y.Op == Const) {
		if n, ok := Evaluate(op, t, x.Type, x.Int(), cmp.Or(y, x).Int()); ok {
			return b.Const(t, uint64(n))
		}
	}
	if op.has(compares) {
		return b.foldComparison(op, x, y)
	}
	if y != nil && y.Op == Const {
		if v := b.foldWithConstant(op, x, y); v != nil {
			return v
		}
	}
	return b.foldInteger(op, x, y)
}

func powerOfTwo(n uint64) bool { return bits.OnesCount64(n) == 1 }

// constantOperand returns x's second operand if x is op with a constant.
func constantOperand(op Op, x *Value) *Value {
	if x.Op == op && x.Args[1].Op == Const {
		return x.Args[1]
	}
	return nil
}

// addend is the constant that x adds to another value, or 0.
func addend(x *Value) uint64 {
	if c := constantOperand(Add, x); c != nil {
		return c.Imm
	}
	return 0
}

func (b *Builder) foldWithConstant(op Op, x, c *Value) *Value {
	switch op {
	case Add, Or, Xor, Shl, LShr, AShr:
		if c.Is(0) {
			return x
		}
	case Mul, UDiv, SDiv:
		if c.Is(1) {
			return x
		}
	}
	if inner := constantOperand(op, x); inner != nil && (op == Add || op == Mul || op == And) {
		return b.Op(op, x.Args[0], b.Op(op, inner, c))
	}
	switch {
	case op == Sub:
		return b.Op(Add, x, b.Const(c.Type, -c.Imm))
	case op == Shl:
		return b.Op(Mul, x, b.Const(x.Type, 1<<c.Imm)) // one form for offsets
	case op == UDiv && powerOfTwo(c.Imm):
		return b.With(LShr, x, bits.TrailingZeros64(c.Imm))
	case op == URem && x.Max < c.Imm:
		return x
	case op == URem && powerOfTwo(c.Imm):
		return b.Op(And, x, b.Const(x.Type, c.Imm-1))
	case op == And && (1<<bits.Len64(x.Max)-1)&^c.Imm == 0, op == UMin && x.Max <= c.Imm:
		return x
	case op == And && addend(x) != 0 && addend(x)&(1<<bits.Len64(c.Imm)-1) == 0: // as in (i + k*256) % 64
		return b.Op(And, x.Args[0], c)
	case op == LShr && addend(x) != 0 && addend(x)&(1<<c.Imm-1) == 0 && x.Args[0].Max <= x.Type.mask()-addend(x):
		return b.Op(Add, b.Op(LShr, x.Args[0], c), b.Const(x.Type, addend(x)>>c.Imm))
	case op == And && c.Is(0), op == Or && c.Is(-1):
		return c
	case op == Xor && x.Type == Bool:
		return b.Op(Not, x)
	}
	return nil
}

func (b *Builder) foldInteger(op Op, x, y *Value) *Value {
	switch {
	case op == Not && x.Op == Not:
		return x.Args[0]
	case x == y && (op == Sub || op == Xor):
		return b.Const(x.Type, 0)
	case x == y && (op == And || op == Or):
		return x
	case op == Or && x.Type == I32:
		return b.foldPieces(x, y)
	case op == Sub && x.Op == Add && x.Args[0] == y:
		return x.Args[1]
	case op == Sub && x.Op == Add && x.Args[1] == y:
		return x.Args[0]
	case op == AShr && x.NonNegative():
		return b.Op(LShr, x, y)
	case op == SDiv && x.NonNegative() && y.NonNegative():
		return b.Op(UDiv, x, y)
	case op == SRem && x.NonNegative() && y.NonNegative():
		return b.Op(URem, x, y)
	case (op == UDiv || op == URem) && x.Type == I64 && max(x.Max, y.Max) <= math.MaxUint32:
		return b.Convert(ZExt, I64, b.Op(op, b.Convert(Narrow, I32, x), b.Convert(Narrow, I32, y)))
	case op == Sub && y.Op == Mul:
		return cmp.Or(b.foldRemainder(x, y.Args[0], y.Args[1]), b.foldRemainder(x, y.Args[1], y.Args[0]))
	}
	return nil
}

// foldPieces puts together two parts of one word, as when neighbouring bytes have become
// one load and the program joins them. Drivers' compilers miss that.
func (b *Builder) foldPieces(x, y *Value) *Value {
	word, xMask := asMasked(x)
	if other, yMask := asMasked(y); other == word {
		return b.Op(And, word, b.Const(I32, uint64(xMask|yMask)))
	}
	return nil
}

// asMasked writes an I32 as word&mask, also where a field is shifted down and back.
func asMasked(v *Value) (word *Value, mask uint32) {
	if c := constantOperand(And, v); c != nil {
		return v.Args[0], uint32(c.Imm)
	}
	if up := constantOperand(Mul, v); up != nil {
		field, mask := asMasked(v.Args[0])
		if down := constantOperand(LShr, field); down != nil && uint32(up.Imm) == 1<<down.Imm {
			return field.Args[0], mask << down.Imm
		}
	}
	return v, math.MaxUint32
}

// foldRemainder recognises x - x/y*y, whose range is far tighter than that of its parts.
func (b *Builder) foldRemainder(x, quotient, y *Value) *Value {
	switch {
	case quotient.Op != SDiv && quotient.Op != UDiv, quotient.Args[0] != x, quotient.Args[1] != y:
		return nil
	case quotient.Op == SDiv:
		return b.Op(SRem, x, y)
	}
	return b.Op(URem, x, y)
}

func (b *Builder) foldComparison(op Op, x, y *Value) *Value {
	switch {
	case x == y:
		return b.Truth(op == Eq)
	case x.Op == Tag && y.Op == Tag:
		return b.Truth(false)
	case x.Type == Bool:
		return b.Op(Not, b.Op(Xor, x, y))
	case op == Eq && y.Op == Const && x.Max < y.Imm:
		return b.Truth(false)
	case op == Eq && isLiteral(y) && x.Op == Select && isLiteral(x.Args[1]) && isLiteral(x.Args[2]):
		return b.Op(Select, x.Args[0], b.Op(Eq, x.Args[1], y), b.Op(Eq, x.Args[2], y))
	case op == SLess && x.NonNegative() && y.NonNegative():
		return b.Op(ULess, x, y)
	case op == ULess && x.NonNegative() && b.known[b.available[keyOf(SLess, Bool, &Attr{}, x, y)]]:
		return b.Truth(true)
	case op == ULess && y.Op == Const && x.Max < y.Imm:
		return b.Truth(true)
	case op == ULess && (y.Is(0) || x.Op == Const && y.Max <= x.Imm):
		return b.Truth(false)
	case x.Type == I64 && (op != SLess && max(x.Max, y.Max) <= math.MaxUint32 || isInt32(x) && isInt32(y)):
		return b.Op(op, b.Convert(Narrow, I32, x), b.Convert(Narrow, I32, y))
	case op == SLess && x.Op == SExt && y.Op == Const: // lavapipe gets this and the next wrong
		return b.Truth(y.Int() > 0)
	case op == SLess && x.Op == Const && y.Op == SExt:
		return b.Truth(x.Int() < 0)
	}
	return nil
}

// isInt32 tells whether an I64 is plainly in the range of an int32.
func isInt32(v *Value) bool {
	return v.Op == SExt || v.Max <= math.MaxInt32 || v.Op == Const && v.Int() == int64(int32(v.Imm))
}

func isLiteral(v *Value) bool { return v.Op == Const || v.Op == Tag }

func (b *Builder) foldSelect(cond, x, y *Value) *Value {
	switch {
	case cond.Is(1), x == y:
		return x
	case cond.Is(0):
		return y
	case cond.Op == Not:
		return b.Op(Select, cond.Args[0], y, x)
	case x.Type != Bool:
		return nil
	case x.Is(1):
		return b.Op(Or, cond, y)
	case y.Is(1):
		return b.Op(Or, b.Op(Not, cond), x)
	}
	return b.Op(Or, b.Op(And, cond, x), b.Op(And, b.Op(Not, cond), y))
}

func (b *Builder) foldConversion(op Op, to Type, x *Value) *Value {
	if x.Type == to && (op == SExt || op == ZExt || op == Narrow || op == Bitcast) {
		return x
	}
	isConst := x.Op == Const
	switch op {
	case SExt:
		if isConst {
			return b.Const(to, uint64(x.Int()))
		} else if x.NonNegative() {
			return b.Convert(ZExt, to, x)
		}
	case ZExt, Bitcast:
		if isConst {
			return b.Const(to, x.Imm)
		} else if op == Bitcast && x.Op == Bitcast && !to.Float() {
			return x.Args[0]
		}
	case Narrow:
		return b.foldNarrow(x)
	case Part:
		if isConst {
			return b.Const(to, 0)
		}
	case SToF, UToF:
		switch {
		case x.Op == ZExt:
			return b.Convert(UToF, to, x.Args[0])
		case op == SToF && x.Op == SExt:
			return b.Convert(SToF, to, x.Args[0])
		case isConst && x.Max < 1<<24:
			return b.Real(to, float64(x.Imm))
		}
	case FToF:
		return b.foldFloatWidth(to, x)
	}
	return nil
}

// foldNarrow does arithmetic in 32 bits when only those are wanted.
func (b *Builder) foldNarrow(x *Value) *Value {
	switch x.Op {
	case Const:
		return b.Const(I32, x.Imm)
	case ZExt, SExt:
		return x.Args[0]
	case LShr:
		if _, high := x.Args[0].Joined(); high != nil && x.Args[1].Is(32) {
			return high
		}
	case Add, Sub, Mul, And, Or, Xor:
		// Remembering the answer keeps a shared operand from being walked twice.
		k := keyOf(Narrow, I32, &Attr{}, x)
		v := b.Op(x.Op, b.Convert(Narrow, I32, x.Args[0]), b.Convert(Narrow, I32, x.Args[1]))
		b.remember(k, v)
		return v
	}
	return nil
}

// foldFloatWidth keeps float32(math.Sqrt(float64(x))) and its like in float32,
// where the result is the same.
func (b *Builder) foldFloatWidth(to Type, x *Value) *Value {
	if x.Op == Const {
		return b.Real(to, x.real())
	}
	switch x.Op {
	case FToF:
		if to == F32 {
			return b.Op(Round, x.Args[0])
		}
	case Sqrt, FAbs, FNeg, Floor, Ceil, Trunc, RoundEven:
		if wide := x.Args[0]; to == F32 && wide.Op == FToF {
			return b.Op(x.Op, b.Op(Round, wide.Args[0]))
		}
	}
	return nil
}

func (v *Value) real() float64 {
	if v.Type == F32 {
		return float64(math.Float32frombits(uint32(v.Imm)))
	}
	return math.Float64frombits(v.Imm)
}

func (b *Builder) foldFloat(op Op, x, y *Value) *Value {
	switch {
	case op.has(compares) && x.Op == Const && y.Op == Const:
		p, q := x.real(), y.real()
		return b.Truth(op != FLess && p == q || op != FEq && p < q)
	case op == FLess && y.Op == Const && x.least(leastDepth) >= y.real():
		return b.Truth(false)
	case op == FMul && y.Op == Const && y.real() == 1:
		return b.Op(Round, x)
	case op == FMul && x.Op == Const && x.real() == 1:
		return b.Op(Round, y)
	case op == Round && (x.Op == Round || x.Op == Const || x.Op == FToF):
		return x
	case op == FDiv && y.Op == Const:
		if fraction, exponent := math.Frexp(y.real()); math.Abs(fraction) == 0.5 && max(exponent, -exponent) < 100 {
			return b.Op(Round, b.Op(FMul, x, b.Real(x.Type, 1/y.real())))
		}
	}
	return nil
}
