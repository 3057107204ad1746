package spirv

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/spirv/spv"
)

var instructions = map[flat.Op]uint32{
	flat.Add: spv.OpIAdd, flat.Sub: spv.OpISub, flat.Mul: spv.OpIMul,
	flat.SDiv: spv.OpSDiv, flat.UDiv: spv.OpUDiv, flat.URem: spv.OpUMod,
	flat.And: spv.OpBitwiseAnd, flat.Or: spv.OpBitwiseOr, flat.Xor: spv.OpBitwiseXor,
	flat.Shl: spv.OpShiftLeftLogical, flat.LShr: spv.OpShiftRightLogical, flat.AShr: spv.OpShiftRightArithmetic,
	flat.Eq: spv.OpIEqual, flat.SLess: spv.OpSLessThan, flat.ULess: spv.OpULessThan,
	flat.Not: spv.OpLogicalNot, flat.Select: spv.OpSelect, flat.OnesCount: spv.OpBitCount, flat.Reverse: spv.OpBitReverse,

	flat.FAdd: spv.OpFAdd, flat.FSub: spv.OpFSub, flat.FMul: spv.OpFMul, flat.RoughDiv: spv.OpFDiv, flat.FNeg: spv.OpFNegate,
	flat.FEq: spv.OpFOrdEqual, flat.FLess: spv.OpFOrdLessThan, flat.FLessEq: spv.OpFOrdLessThanEqual,

	flat.SExt: spv.OpSConvert, flat.ZExt: spv.OpUConvert, flat.Narrow: spv.OpUConvert,
	flat.SToF: spv.OpConvertSToF, flat.UToF: spv.OpConvertUToF, flat.FToS: spv.OpConvertFToS, flat.FToU: spv.OpConvertFToU,
	flat.FToF: spv.OpFConvert, flat.Bitcast: spv.OpBitcast,
}

var logical = map[flat.Op]uint32{flat.And: spv.OpLogicalAnd, flat.Or: spv.OpLogicalOr, flat.Xor: spv.OpLogicalNotEqual}

var extended = map[flat.Op]uint32{
	flat.SMin: spv.GLSLSMin, flat.SMax: spv.GLSLSMax, flat.UMin: spv.GLSLUMin, flat.UMax: spv.GLSLUMax,
	flat.FMA: spv.GLSLFma, flat.MulAdd: spv.GLSLFma, flat.FAbs: spv.GLSLFAbs, flat.FMaxNumber: spv.GLSLNMax,
	flat.Floor: spv.GLSLFloor, flat.Ceil: spv.GLSLCeil, flat.Trunc: spv.GLSLTrunc, flat.RoundEven: spv.GLSLRoundEven,
	flat.RoughSqrt: spv.GLSLSqrt, flat.RoughRsqrt: spv.GLSLInverseSqrt,
	flat.RoughExp2: spv.GLSLExp2, flat.RoughLog2: spv.GLSLLog2, flat.RoughSin: spv.GLSLSin, flat.RoughCos: spv.GLSLCos,
}

func (e *emitter) compute(v *flat.Value) id {
	result := e.operation(v, e.typeOf(v.Type), e.operands(v.Args))
	switch v.Op {
	case flat.FAdd, flat.FSub, flat.FMul, flat.FMA, flat.MulAdd, flat.FNeg:
		e.decorations.Add(spv.OpDecorate, result, spv.DecorationNoContraction) // which forbids reordering too
	case flat.SToF, flat.UToF, flat.FToS, flat.FToU, flat.FToF:
		if !e.Target.NVIDIA { // Mesa would take a conversion there and back to change nothing
			e.decorations.Add(spv.OpDecorate, result, spv.DecorationNoContraction)
		}
	}
	return result
}

func (e *emitter) operation(v *flat.Value, typ id, args []id) id {
	if v.Op == flat.Select && v.Type.IsTile() {
		return e.selectMatrix(typ, args)
	}
	if op, ok := logical[v.Op]; ok && v.Type == flat.Bool {
		return e.do(op, typ, args...)
	} else if op, ok := instructions[v.Op]; ok {
		return e.do(op, typ, args...)
	} else if op, ok := extended[v.Op]; ok {
		return e.do(spv.OpExtInst, typ, append([]uint32{e.glsl, op}, args...)...)
	}
	switch v.Op {
	case flat.Arg:
		return e.argument(v)
	case flat.LocalIndex:
		return e.builtIn(spv.BuiltInLocalInvocationId, 0)
	case flat.GroupID:
		return e.builtIn(spv.BuiltInWorkgroupId, uint32(v.Imm))
	case flat.MulHigh:
		halves := e.do(spv.OpUMulExtended, e.global(spv.OpTypeStruct, 0, typ, typ), args...)
		return e.do(spv.OpCompositeExtract, typ, halves, 1)
	case flat.TileMulAdd:
		return e.mulAddMatrices(v, typ, args)
	case flat.TileElement:
		return e.component(v, typ, args[0])
	case flat.TileOf:
		return e.matrixOf(v, typ, args)
	case flat.SDot, flat.UDot, flat.SUDot:
		return e.dot(v, typ, args)
	case flat.PairAdd, flat.PairMul, flat.PairFMA:
		return e.onPairs(v, typ, args)
	case flat.ToHalf:
		return e.do(spv.OpUConvert, typ, e.do(spv.OpBitcast, e.integer(2), e.do(spv.OpFConvert, e.half(), args[0])))
	case flat.FromHalf:
		if e.Target.NVIDIA && e.Target.HalfPairs {
			return e.do(spv.OpFConvert, typ, e.do(spv.OpBitcast, e.half(), e.do(spv.OpUConvert, e.integer(2), args[0])))
		}
		both := e.do(spv.OpExtInst, e.global(spv.OpTypeVector, 0, typ, 2), e.glsl, spv.GLSLUnpackHalf2x16, args[0])
		return e.do(spv.OpCompositeExtract, typ, both, 0)
	case flat.Part:
		return e.do(spv.OpCompositeExtract, typ, args[0], uint32(v.Imm))
	case flat.BitLen:
		return e.do(spv.OpIAdd, typ, e.do(spv.OpExtInst, typ, e.glsl, spv.GLSLFindUMsb, args[0]), e.word(1))
	case flat.Barrier:
		e.code.Add(spv.OpControlBarrier, e.word(spv.ScopeWorkgroup), e.word(spv.ScopeWorkgroup), e.ordering())
	case flat.LaneBarrier:
		e.code.Add(spv.OpControlBarrier, e.word(spv.ScopeSubgroup), e.word(spv.ScopeSubgroup), e.ordering())
	case flat.Fence:
		if !e.volatile {
			e.code.Add(spv.OpMemoryBarrier, e.word(spv.ScopeDevice), e.ordering())
		}
	case flat.LaneShuffle:
		e.require(spv.CapabilityGroupNonUniformShuffle, "")
		return e.do(spv.OpGroupNonUniformShuffle, typ, e.word(spv.ScopeSubgroup), args[0], args[1])
	case flat.LaneBallot:
		e.require(spv.CapabilityGroupNonUniformBallot, "")
		words := e.do(spv.OpGroupNonUniformBallot, e.vector(4), e.word(spv.ScopeSubgroup), args[0])
		return e.do(spv.OpBitcast, typ, e.do(spv.OpVectorShuffle, e.vector(2), words, words, 0, 1))
	default:
		panic("spirv: " + v.Op.String() + " was not lowered")
	}
	return 0
}

func (e *emitter) vector(words uint32) id {
	return e.global(spv.OpTypeVector, 0, e.typeOf(flat.I32), words)
}

func (e *emitter) input(builtIn uint32, typ id) id {
	return e.once(fmt.Sprint("builtin", builtIn), func() id {
		variable := e.variable(spv.StorageClassInput, typ)
		e.decorations.Add(spv.OpDecorate, variable, spv.DecorationBuiltIn, builtIn)
		e.inputs = append(e.inputs, variable)
		return variable
	})
}

func (e *emitter) builtIn(which, axis uint32) id {
	return e.do(spv.OpCompositeExtract, e.typeOf(flat.I32), e.do(spv.OpLoad, e.vector(3), e.input(which, e.vector(3))), axis)
}
