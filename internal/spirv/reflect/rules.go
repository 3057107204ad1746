package reflect

import (
	"slices"
	"sync"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

// rule gives the types of an instruction's result and of its operands that are ids.
type rule struct {
	result   test
	operands []test // the last stands for any further ones
	also     func(c *checker, result *typ, operands []*typ) bool
}

// test accepts a type, knowing those of the result and of the first operand.
type test func(t, result, first *typ) bool

func takes(result test, operands ...test) rule { return rule{result: result, operands: operands} }

func (r rule) and(also func(*checker, *typ, []*typ) bool) rule {
	r.also = also
	return r
}

func (c *checker) apply(r rule, ids []uint32) {
	var result *typ
	if c.in.typ != 0 {
		result = c.typeOf(c.in.typ)
		c.require(r.result(result, result, nil), "has a result of the wrong type")
	}
	var operands []*typ
	for i := 0; i < len(ids) && r.operands != nil; i++ {
		operands = append(operands, c.value(ids[i]))
		if !r.operands[min(i, len(r.operands)-1)](operands[i], result, operands[0]) {
			damaged("%v has an operand of the wrong type, %%%d", c.in, ids[i])
		}
	}
	c.require(r.also == nil || r.also(c, result, operands), "has operands that do not suit it")
}

func is(holds func(*typ) bool) test { return func(t, _, _ *typ) bool { return holds(t) } }

func all(tests ...test) test {
	return func(t, result, first *typ) bool {
		return !slices.ContainsFunc(tests, func(holds test) bool { return !holds(t, result, first) })
	}
}

func lanes(n int) test { return func(t, _, _ *typ) bool { return t.lanes() == n } }
func width(n int) test { return func(t, _, _ *typ) bool { return t.bits() == n } }

func anyType(_, _, _ *typ) bool        { return true }
func anyValue(t, _, _ *typ) bool       { return t.isValue() }
func ints(t, _, _ *typ) bool           { return t.isInt() }
func floats(t, _, _ *typ) bool         { return t.isFloat() }
func bools(t, _, _ *typ) bool          { return t.isBool() }
func plain(t, _, _ *typ) bool          { return t.isPlain() }
func pointer(t, _, _ *typ) bool        { return t.isPointer() }
func vector(t, _, _ *typ) bool         { return t.op == spv.OpTypeVector }
func matrix(t, _, _ *typ) bool         { return t.op == spv.OpTypeMatrix }
func oneInt(t, _, _ *typ) bool         { return t.op == spv.OpTypeInt }
func oneFloat(t, _, _ *typ) bool       { return t.op == spv.OpTypeFloat }
func oneBool(t, _, _ *typ) bool        { return t.op == spv.OpTypeBool }
func oneWord(t, _, _ *typ) bool        { return isWords(t, 1) }
func ballot(t, _, _ *typ) bool         { return isWords(t, 4) }
func same(t, result, _ *typ) bool      { return t == result }
func asFirst(t, _, first *typ) bool    { return t == first }
func asLong(t, result, _ *typ) bool    { return t.lanes() == result.lanes() }
func asWide(t, result, _ *typ) bool    { return t.bits() == result.bits() }
func asWideAsFirst(t, _, f *typ) bool  { return t.bits() == f.bits() }
func otherWidth(t, r, _ *typ) bool     { return t.bits() != r.bits() }
func ofResults(t, result, _ *typ) bool { return t.scalar() == result.scalar() }
func pair(t, _, _ *typ) bool           { return t.op == spv.OpTypeStruct && len(t.members) == 2 }
func firstOfPair(t, r, _ *typ) bool    { return t == r.members[0] }

// rules has every instruction that a function may hold, but for those of control flow.
func rules() map[uint32]rule {
	ruleTable.Do(func() { ruleTable.byOp = makeRules() })
	return ruleTable.byOp
}

// ruleTable has no initializer, which would link the rules into every program.
var ruleTable struct {
	sync.Once
	byOp map[uint32]rule
}

func makeRules() map[uint32]rule {
	table := map[uint32]rule{}
	add := func(r rule, ops ...uint32) {
		for _, op := range ops {
			table[op] = r
		}
	}
	addArithmetic(add)
	addComposites(add)
	addMemory(add)
	addSubgroups(add)
	return table
}

func addArithmetic(add func(rule, ...uint32)) {
	likeInts := all(ints, asLong, asWide)
	add(takes(floats, same), spv.OpFNegate, spv.OpFAdd, spv.OpFSub, spv.OpFMul, spv.OpFDiv, spv.OpFRem, spv.OpFMod)
	add(takes(all(floats, width(32)), same), spv.OpQuantizeToF16)
	add(takes(ints, likeInts), spv.OpSNegate, spv.OpIAdd, spv.OpISub, spv.OpIMul, spv.OpUDiv, spv.OpSDiv, spv.OpUMod, spv.OpSRem, spv.OpSMod,
		spv.OpNot, spv.OpBitwiseOr, spv.OpBitwiseXor, spv.OpBitwiseAnd, spv.OpBitReverse)
	add(takes(ints, likeInts, all(ints, asLong)), spv.OpShiftLeftLogical, spv.OpShiftRightLogical, spv.OpShiftRightArithmetic)
	add(takes(ints, same, same, oneInt), spv.OpBitFieldInsert)
	add(takes(ints, same, oneInt), spv.OpBitFieldSExtract, spv.OpBitFieldUExtract)
	add(takes(ints, all(ints, asLong)), spv.OpBitCount)
	add(takes(all(pair, is(func(t *typ) bool { return t.members[0] == t.members[1] })), all(ints, firstOfPair)),
		spv.OpIAddCarry, spv.OpISubBorrow, spv.OpUMulExtended, spv.OpSMulExtended)
	add(takes(oneInt, ints).and((*checker).integerDot),
		spv.OpSDot, spv.OpUDot, spv.OpSUDot, spv.OpSDotAccSat, spv.OpUDotAccSat, spv.OpSUDotAccSat)

	add(takes(bools, same), spv.OpLogicalEqual, spv.OpLogicalNotEqual, spv.OpLogicalOr, spv.OpLogicalAnd, spv.OpLogicalNot)
	add(takes(oneBool, all(bools, vector)), spv.OpAny, spv.OpAll)
	add(takes(bools, all(ints, asLong, asWideAsFirst)), spv.OpIEqual, spv.OpINotEqual,
		spv.OpUGreaterThan, spv.OpUGreaterThanEqual, spv.OpULessThan, spv.OpULessThanEqual,
		spv.OpSGreaterThan, spv.OpSGreaterThanEqual, spv.OpSLessThan, spv.OpSLessThanEqual)
	add(takes(bools, all(floats, asLong), asFirst), spv.OpIsNan, spv.OpIsInf,
		spv.OpFOrdEqual, spv.OpFOrdNotEqual, spv.OpFOrdLessThan, spv.OpFOrdGreaterThan, spv.OpFOrdLessThanEqual, spv.OpFOrdGreaterThanEqual,
		spv.OpFUnordEqual, spv.OpFUnordNotEqual, spv.OpFUnordLessThan, spv.OpFUnordGreaterThan, spv.OpFUnordLessThanEqual, spv.OpFUnordGreaterThanEqual)
	add(takes(anyValue, bools, same).and(func(c *checker, result *typ, operands []*typ) bool {
		isWhole := operands[0].lanes() == 1 && c.version >= version14
		return c.isChoosable(result) && (isWhole || (result.isPlain() || result.isPointer()) && operands[0].lanes() == result.lanes())
	}), spv.OpSelect)

	add(takes(ints, all(floats, asLong)), spv.OpConvertFToU, spv.OpConvertFToS)
	add(takes(floats, all(ints, asLong)), spv.OpConvertSToF, spv.OpConvertUToF)
	add(takes(ints, all(ints, asLong, otherWidth)), spv.OpUConvert, spv.OpSConvert)
	add(takes(floats, all(floats, asLong, otherWidth)), spv.OpFConvert)
	add(takes(all(oneInt, width(64)), is((*typ).isAddress)), spv.OpConvertPtrToU)
	add(takes(is((*typ).isAddress), all(oneInt, width(64))), spv.OpConvertUToPtr)
	bits := is(func(t *typ) bool { return t.isNumber() || t.isAddress() })
	add(takes(bits, bits).and(func(_ *checker, result *typ, operands []*typ) bool { return result.size == operands[0].size }), spv.OpBitcast)
}

func (c *checker) integerDot(result *typ, operands []*typ) bool {
	a, b := operands[0], operands[1]
	isPacked := len(c.in.args) > len(operands)
	return a.lanes() == b.lanes() && a.bits() == b.bits() && (len(operands) == 2 || operands[2] == result) &&
		(isPacked && isWords(a, 1) || !isPacked && a.lanes() > 1 && a.bits() <= result.width)
}

func addComposites(add func(rule, ...uint32)) {
	with := func(r rule, holds func(result, a, b *typ) bool) rule {
		return r.and(func(_ *checker, result *typ, operands []*typ) bool {
			return holds(result, operands[0], operands[len(operands)-1])
		})
	}
	floatVector := all(floats, vector)
	add(takes(floatVector, same, all(oneFloat, ofResults)), spv.OpVectorTimesScalar)
	add(takes(oneFloat, all(vector, ofResults), asFirst), spv.OpDot)
	add(with(takes(matrix, same, oneFloat), func(r, _, s *typ) bool { return s == r.elem.elem }), spv.OpMatrixTimesScalar)
	add(with(takes(floatVector, all(vector, ofResults), matrix), func(r, v, m *typ) bool { return m.elem == v && m.count == r.count }), spv.OpVectorTimesMatrix)
	add(with(takes(floatVector, matrix, all(vector, ofResults)), func(r, m, v *typ) bool { return m.elem == r && m.count == v.count }), spv.OpMatrixTimesVector)
	add(with(takes(matrix, matrix), func(r, a, b *typ) bool {
		return a.elem == r.elem && b.count == r.count && b.elem.count == a.count && b.elem.elem == r.elem.elem
	}), spv.OpMatrixTimesMatrix)
	add(with(takes(matrix, floatVector), func(r, a, b *typ) bool { return a == r.elem && b.count == r.count && b.elem == a.elem }), spv.OpOuterProduct)
	add(with(takes(matrix, matrix), func(r, m, _ *typ) bool {
		return m.count == r.elem.count && m.elem.count == r.count && m.elem.elem == r.elem.elem
	}), spv.OpTranspose)

	add(takes(all(plain, lanes(1)), all(vector, ofResults), oneInt), spv.OpVectorExtractDynamic)
	add(takes(vector, same, all(lanes(1), ofResults), oneInt), spv.OpVectorInsertDynamic)
	add(takes(vector, all(vector, ofResults)).and((*checker).shuffle), spv.OpVectorShuffle)
	add(takes(anyValue, anyValue).and((*checker).construct), spv.OpCompositeConstruct)
	add(takes(anyValue, anyValue).and(func(c *checker, result *typ, operands []*typ) bool {
		return partAt(operands[0], c.in.args[1:]) == result
	}), spv.OpCompositeExtract)
	add(takes(anyValue, anyValue, same).and(func(c *checker, result *typ, operands []*typ) bool {
		return partAt(result, c.in.args[2:]) == operands[0]
	}), spv.OpCompositeInsert)
	add(takes(anyValue, same), spv.OpCopyObject)
	add(with(takes(anyValue, anyValue), func(r, from, _ *typ) bool { return r != from && isAlike(r, from) }), spv.OpCopyLogical)
	add(takes(anyValue).and(func(c *checker, result *typ, _ []*typ) bool { return c.isChoosable(result) }), spv.OpUndef)
	add(takes(anyType).and((*checker).call), spv.OpFunctionCall)
}

func (c *checker) shuffle(result *typ, operands []*typ) bool {
	const undefined = 1<<32 - 1
	picks := c.in.args[2:]
	return len(picks) == result.count &&
		!slices.ContainsFunc(picks, func(i uint32) bool { return i != undefined && i >= uint32(operands[0].count+operands[1].count) })
}

func (c *checker) construct(result *typ, operands []*typ) bool {
	parts := 0
	for _, t := range operands {
		switch {
		case result.op == spv.OpTypeVector && t.scalar() == result.elem && len(operands) > 1:
			parts += t.lanes()
		case t == result.part(parts):
			parts++
		default:
			return false
		}
	}
	return parts == result.parts() && (parts > 0 || result.op == spv.OpTypeStruct)
}

func partAt(t *typ, indexes []uint32) *typ {
	for _, i := range indexes {
		if t = t.part(int(i)); t == nil {
			break
		}
	}
	if len(indexes) == 0 {
		return nil
	}
	return t
}

// isAlike tells whether two types differ only in layout.
func isAlike(a, b *typ) bool {
	switch {
	case a == b || a.op != b.op:
		return a == b
	case a.op == spv.OpTypeArray:
		return a.count == b.count && isAlike(a.elem, b.elem)
	}
	return a.op == spv.OpTypeStruct && slices.EqualFunc(a.members, b.members, isAlike)
}

func addMemory(add func(rule, ...uint32)) {
	add(takes(is(func(t *typ) bool { return t.isValue() && t.size <= maxPrivate }), pointer).and((*checker).load), spv.OpLoad)
	add(takes(nil, pointer, anyValue).and((*checker).store), spv.OpStore)
	add(takes(nil, pointer).and((*checker).copyMemory), spv.OpCopyMemory)
	add(takes(pointer, pointer, oneInt).and((*checker).accessChain), spv.OpAccessChain, spv.OpInBoundsAccessChain, spv.OpPtrAccessChain)
	add(takes(oneWord, pointer).and((*checker).arrayLength), spv.OpArrayLength)
	add(takes(oneBool, pointer, asFirst).and((*checker).comparePointers), spv.OpPtrEqual, spv.OpPtrNotEqual)
	add(takes(oneInt, pointer, asFirst).and((*checker).comparePointers), spv.OpPtrDiff)

	oneNumber := all(is((*typ).isNumber), lanes(1))
	add(takes(oneNumber, pointer, same).and((*checker).atomic), spv.OpAtomicLoad, spv.OpAtomicExchange)
	add(takes(nil, pointer, oneNumber).and((*checker).atomic), spv.OpAtomicStore)
	add(takes(oneFloat, pointer, same).and((*checker).atomic), spv.OpAtomicFAddEXT)
	add(takes(oneInt, pointer, same).and((*checker).atomic), spv.OpAtomicCompareExchange, spv.OpAtomicIIncrement, spv.OpAtomicIDecrement,
		spv.OpAtomicIAdd, spv.OpAtomicISub, spv.OpAtomicSMin, spv.OpAtomicUMin, spv.OpAtomicSMax, spv.OpAtomicUMax,
		spv.OpAtomicAnd, spv.OpAtomicOr, spv.OpAtomicXor)
	add(rule{}, spv.OpMemoryBarrier)
	add(rule{}.and(func(c *checker, _ *typ, _ []*typ) bool {
		scope := c.number(c.in.scopes[0])
		return scope == spv.ScopeWorkgroup || scope == spv.ScopeSubgroup
	}), spv.OpControlBarrier)
}

func addSubgroups(addRule func(rule, ...uint32)) {
	add := func(r rule, ops ...uint32) { addRule(r.and((*checker).subgroup), ops...) }
	add(takes(oneBool, oneBool), spv.OpGroupNonUniformElect, spv.OpGroupNonUniformAll, spv.OpGroupNonUniformAny)
	add(takes(oneBool, plain), spv.OpGroupNonUniformAllEqual)
	add(takes(ballot, oneBool), spv.OpGroupNonUniformBallot)
	add(takes(oneBool, ballot, oneInt), spv.OpGroupNonUniformInverseBallot, spv.OpGroupNonUniformBallotBitExtract)
	add(takes(oneInt, ballot), spv.OpGroupNonUniformBallotBitCount, spv.OpGroupNonUniformBallotFindLSB, spv.OpGroupNonUniformBallotFindMSB)
	add(takes(plain, same, oneInt), spv.OpGroupNonUniformBroadcast, spv.OpGroupNonUniformBroadcastFirst,
		spv.OpGroupNonUniformShuffle, spv.OpGroupNonUniformShuffleXor, spv.OpGroupNonUniformShuffleUp, spv.OpGroupNonUniformShuffleDown,
		spv.OpGroupNonUniformQuadBroadcast, spv.OpGroupNonUniformQuadSwap)
	add(takes(ints, same, oneInt), spv.OpGroupNonUniformIAdd, spv.OpGroupNonUniformIMul,
		spv.OpGroupNonUniformSMin, spv.OpGroupNonUniformUMin, spv.OpGroupNonUniformSMax, spv.OpGroupNonUniformUMax,
		spv.OpGroupNonUniformBitwiseAnd, spv.OpGroupNonUniformBitwiseOr, spv.OpGroupNonUniformBitwiseXor)
	add(takes(floats, same, oneInt), spv.OpGroupNonUniformFAdd, spv.OpGroupNonUniformFMul, spv.OpGroupNonUniformFMin, spv.OpGroupNonUniformFMax)
	add(takes(bools, same, oneInt), spv.OpGroupNonUniformLogicalAnd, spv.OpGroupNonUniformLogicalOr, spv.OpGroupNonUniformLogicalXor)
}

func (c *checker) subgroup(_ *typ, operands []*typ) bool {
	in := c.in
	switch hasOperation := len(in.forms) > 1; {
	case c.number(in.scopes[0]) != spv.ScopeSubgroup:
		return false
	case in.op == spv.OpGroupNonUniformQuadSwap:
		return c.number(in.ids[1]) <= 2
	case hasOperation && in.args[1] == spv.GroupOperationClusteredReduce:
		return len(operands) == 2 && c.number(in.ids[1]) > 0 && c.number(in.ids[1])&(c.number(in.ids[1])-1) == 0
	case hasOperation:
		return len(operands) == 1
	}
	return true
}
