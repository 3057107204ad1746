package reflect

import (
	"math"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

// constant is what is known of a constant's value, which sizes of arrays and groups need.
type constant struct {
	known bool
	bits  uint64   // of a scalar, with zeros above its width
	parts []uint32 // of a composite
}

func (c *checker) declareConstant() {
	in, t := c.in, c.typeOf(c.in.typ)
	var value constant
	switch in.op {
	case spv.OpConstantTrue, spv.OpSpecConstantTrue, spv.OpConstantFalse, spv.OpSpecConstantFalse:
		c.require(t.op == spv.OpTypeBool, "is not a bool")
		value = truth(in.op == spv.OpConstantTrue || in.op == spv.OpSpecConstantTrue)
	case spv.OpConstant, spv.OpSpecConstant:
		c.require(t.width != 0 && len(in.args) == (t.width+31)/32, "does not fit its type")
		value = scalar(uint64(in.args[0])|uint64(in.args[len(in.args)-1])<<32, t)
	case spv.OpConstantComposite, spv.OpSpecConstantComposite:
		c.require(t.isValue() && t.parts() == len(in.ids) && (t.op == spv.OpTypeStruct || t.count > 0), "does not fit its type")
		for i, id := range in.ids {
			c.require(c.constantType(id) == t.part(i), "has a part of the wrong type")
		}
		value.parts = in.ids
	case spv.OpConstantNull, spv.OpUndef:
		c.require(c.isChoosable(t) && t.size <= maxPrivate, "has an invalid type")
		value.known = in.op == spv.OpConstantNull && t.isPlain() && t.lanes() == 1
	case spv.OpSpecConstantOp:
		value = c.compute(t)
	default:
		unsupported("%s", in.forms[0].name)
	}
	c.values[in.id], c.constants[in.id] = t, value
}

func (c *checker) constantType(id uint32) *typ {
	_, ok := c.constants[id]
	c.require(ok, "uses %%%d, which is not a constant declared before it", id)
	return c.values[id]
}

// number returns the value of an integer constant that is not negative.
func (c *checker) number(id uint32) int {
	t, value := c.constantType(id), c.constants[id]
	c.require(t.op == spv.OpTypeInt && value.known, "uses %%%d, which is not an integer of known value", id)
	c.require(value.bits <= math.MaxInt && (!t.signed || signExtend(value.bits, t) >= 0), "uses the number %d", signExtend(value.bits, t))
	return int(value.bits)
}

// size is number for the length of an array or a group. Some modules leave those invalid
// until they are given constants, so while only defaults are known, such a length is 1.
func (c *checker) size(id uint32) int {
	t, value, op := c.constantType(id), c.constants[id], c.defs[id].op
	if c.byDefault && t.op == spv.OpTypeInt && (op == spv.OpSpecConstant || op == spv.OpSpecConstantOp) && signExtend(value.bits, t) <= 0 {
		return 1
	}
	return c.number(id)
}

func scalar(bits uint64, t *typ) constant {
	return constant{known: true, bits: bits & (1<<t.width - 1)}
}

func truth(b bool) constant {
	if b {
		return constant{known: true, bits: 1}
	}
	return constant{known: true}
}

func signExtend(bits uint64, t *typ) int64 { return int64(bits<<(64-t.width)) >> (64 - t.width) }

// compute checks an OpSpecConstantOp as the instruction that it stands for.
func (c *checker) compute(t *typ) constant {
	outer, in := c.in, *c.in
	in.op, in.args = in.args[0], in.args[1:]
	known := t.lanes() == 1
	for _, id := range in.ids {
		c.constantType(id)
		known = known && c.constants[id].known
	}
	c.in = &in
	defer func() { c.in = outer }()
	_, isArithmetic := arithmetic(in.op, 1, 1, 1, 1)
	isSelect, isExtract := in.op == spv.OpSelect, in.op == spv.OpCompositeExtract
	c.require(isArithmetic || isSelect || isExtract || in.op == spv.OpVectorShuffle || in.op == spv.OpCompositeInsert ||
		in.op == spv.OpFConvert || in.op == spv.OpQuantizeToF16, "cannot compute a constant so")
	c.apply(rules()[in.op], in.ids)

	first := c.constants[in.ids[0]]
	switch {
	case isExtract:
		for _, i := range in.args[1:] {
			if first.parts == nil {
				return constant{}
			}
			first = c.constants[first.parts[i]]
		}
		return first
	case isSelect && first.known:
		return c.constants[in.ids[2-first.bits]]
	case isArithmetic && known:
		last := in.ids[len(in.ids)-1]
		a, b := first.bits, c.constants[last].bits
		value, _ := arithmetic(in.op, a, b, signExtend(a, c.values[in.ids[0]]), signExtend(b, c.values[last]))
		if value.known && !t.isBool() {
			return scalar(value.bits, t)
		}
		return value
	}
	return constant{}
}

// arithmetic is given its operands both unsigned and signed. It tells whether it knows op.
func arithmetic(op uint32, a, b uint64, x, y int64) (constant, bool) {
	var bits uint64
	switch op {
	case spv.OpUConvert:
		bits = a
	case spv.OpSConvert:
		bits = uint64(x)
	case spv.OpSNegate:
		bits = -a
	case spv.OpNot:
		bits = ^a
	case spv.OpIAdd:
		bits = a + b
	case spv.OpISub:
		bits = a - b
	case spv.OpIMul:
		bits = a * b
	case spv.OpUDiv, spv.OpUMod, spv.OpSDiv, spv.OpSRem, spv.OpSMod:
		if b == 0 {
			return constant{}, true
		}
		bits = map[uint32]uint64{
			spv.OpUDiv: a / b, spv.OpUMod: a % b, spv.OpSDiv: uint64(x / y), spv.OpSRem: uint64(x % y), spv.OpSMod: uint64((x%y + y) % y),
		}[op]
	case spv.OpShiftLeftLogical:
		bits = a << b
	case spv.OpShiftRightLogical:
		bits = a >> b
	case spv.OpShiftRightArithmetic:
		bits = uint64(x >> b)
	case spv.OpBitwiseAnd, spv.OpLogicalAnd:
		bits = a & b
	case spv.OpBitwiseOr, spv.OpLogicalOr:
		bits = a | b
	case spv.OpBitwiseXor:
		bits = a ^ b
	default:
		holds, ok := map[uint32]bool{
			spv.OpLogicalNot: a == 0, spv.OpLogicalEqual: a == b, spv.OpLogicalNotEqual: a != b, spv.OpIEqual: a == b, spv.OpINotEqual: a != b,
			spv.OpULessThan: a < b, spv.OpULessThanEqual: a <= b, spv.OpUGreaterThan: a > b, spv.OpUGreaterThanEqual: a >= b,
			spv.OpSLessThan: x < y, spv.OpSLessThanEqual: x <= y, spv.OpSGreaterThan: x > y, spv.OpSGreaterThanEqual: x >= y,
		}[op]
		return truth(holds), ok
	}
	return constant{known: true, bits: bits}, true
}
