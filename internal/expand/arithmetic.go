package expand

import (
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
)

var floatOps = map[ir.Op]flat.Op{
	ir.Add: flat.FAdd, ir.Sub: flat.FSub, ir.Mul: flat.FMul, ir.Div: flat.FDiv,
	ir.Min: flat.FMin, ir.Max: flat.FMax, ir.Less: flat.FLess, ir.LessEqual: flat.FLessEq,
}

func (e *expander) floatOp(op ir.Op, x, y *flat.Value) *flat.Value {
	if op == ir.Neg {
		return e.Op(flat.FNeg, x)
	}
	return e.Op(floatOps[op], x, y)
}

// integerOps holds the signed and the unsigned form of each operation that has one instruction.
var integerOps = map[ir.Op][2]flat.Op{
	ir.Add: {flat.Add, flat.Add}, ir.Sub: {flat.Sub, flat.Sub}, ir.Mul: {flat.Mul, flat.Mul},
	ir.And: {flat.And, flat.And}, ir.Or: {flat.Or, flat.Or}, ir.Xor: {flat.Xor, flat.Xor},
	ir.Min: {flat.SMin, flat.UMin}, ir.Max: {flat.SMax, flat.UMax}, ir.Less: {flat.SLess, flat.ULess},
}

func integerOpFor(op ir.Op, t *ir.Type) flat.Op { return integerOps[op][pick(t.Signed(), 0, 1)] }

func (e *expander) integerOp(op ir.Op, left, right value) *flat.Value {
	t, x, y := left.typ, left.scalar, right.scalar
	switch op {
	case ir.Add, ir.Sub, ir.Mul:
		return e.wrap(t, e.Op(integerOpFor(op, t), x, y))
	case ir.Neg:
		return e.wrap(t, e.negate(x))
	case ir.Not:
		return e.wrap(t, e.With(flat.Xor, x, -1))
	case ir.AndNot:
		return e.Op(flat.And, x, e.With(flat.Xor, y, -1))
	case ir.LessEqual:
		return e.Op(flat.Not, e.Op(integerOpFor(ir.Less, t), y, x))
	case ir.Div, ir.Rem:
		return e.wrap(t, e.divide(op, t, x, y))
	case ir.Shl, ir.Shr:
		return e.shift(op, left, right)
	}
	return e.Op(integerOpFor(op, t), x, y)
}

func (e *expander) negate(x *flat.Value) *flat.Value { return e.Op(flat.Sub, e.Int(x.Type, 0), x) }

// wrap brings the result of 32-bit arithmetic back into the range of a narrower type.
func (e *expander) wrap(t *ir.Type, x *flat.Value) *flat.Value {
	switch unused := 32 - 8*t.Size; {
	case unused <= 0:
		return x
	case t.Signed():
		return e.With(flat.AShr, e.With(flat.Shl, x, unused), unused)
	}
	return e.With(flat.And, x, 1<<(8*t.Size)-1)
}

func (e *expander) resize(x value, to *ir.Type) *flat.Value {
	if to.Size == 8 {
		return e.Convert(pick(x.typ.Signed(), flat.SExt, flat.ZExt), flat.I64, x.scalar)
	}
	return e.wrap(to, e.Convert(flat.Narrow, flat.I32, x.scalar))
}

func (e *expander) divide(op ir.Op, t *ir.Type, x, y *flat.Value) *flat.Value {
	e.Check(e.Op(flat.Not, e.With(flat.Eq, y, 0)), divideSite)
	if t.Signed() {
		return e.Op(pick(op == ir.Div, flat.SDiv, flat.SRem), x, y)
	}
	return e.Op(pick(op == ir.Div, flat.UDiv, flat.URem), x, y)
}

func (e *expander) shift(op ir.Op, left, count value) *flat.Value {
	x, n := left.scalar, count.scalar
	if count.typ.Signed() {
		e.Check(e.Op(flat.Not, e.With(flat.SLess, n, 0)), shiftSite)
	}
	width := 8 * x.Type.Size()
	if op == ir.Shr && left.typ.Signed() {
		return e.Op(flat.AShr, x, e.Convert(flat.Narrow, flat.I32, e.With(flat.UMin, n, width-1)))
	}
	shifted := e.Op(pick(op == ir.Shl, flat.Shl, flat.LShr), x, e.With(flat.And, e.Convert(flat.Narrow, flat.I32, n), width-1))
	return e.wrap(left.typ, e.Op(flat.Select, e.With(flat.ULess, n, width), shifted, e.Int(x.Type, 0)))
}
