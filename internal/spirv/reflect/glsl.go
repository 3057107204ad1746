package reflect

import (
	"slices"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

// extended checks an instruction of GLSL.std.450, whose operands the grammar does not count.
func (c *checker) extended() {
	set := c.defs[c.in.ids[0]]
	if set.text != "GLSL.std.450" {
		unsupported("the instruction set %q", set.text)
	}
	if !slices.Contains(c.imports, set) {
		c.imports = append(c.imports, set)
	}
	r, operands := glslRule(c.in.args[1]), c.in.ids[1:]
	c.require(len(operands) == len(r.operands), "has the wrong number of operands")
	c.apply(r, operands)
}

func glslRule(op uint32) rule {
	narrow := all(floats, is(func(t *typ) bool { return t.bits() <= 32 }))
	likeInts := all(ints, asLong, asWide)
	square := all(matrix, is(func(t *typ) bool { return t.count == t.elem.count }))
	vec2, vec4 := all(floats, width(32), lanes(2)), all(floats, width(32), lanes(4))
	double, words2 := all(oneFloat, width(64)), all(ints, width(32), lanes(2))
	switch op {
	case spv.GLSLRound, spv.GLSLRoundEven, spv.GLSLTrunc, spv.GLSLFAbs, spv.GLSLFSign, spv.GLSLFloor, spv.GLSLCeil, spv.GLSLFract,
		spv.GLSLSqrt, spv.GLSLInverseSqrt, spv.GLSLNormalize:
		return takes(floats, same)
	case spv.GLSLRadians, spv.GLSLDegrees, spv.GLSLSin, spv.GLSLCos, spv.GLSLTan, spv.GLSLAsin, spv.GLSLAcos, spv.GLSLAtan,
		spv.GLSLSinh, spv.GLSLCosh, spv.GLSLTanh, spv.GLSLAsinh, spv.GLSLAcosh, spv.GLSLAtanh,
		spv.GLSLExp, spv.GLSLLog, spv.GLSLExp2, spv.GLSLLog2:
		return takes(narrow, same)
	case spv.GLSLAtan2, spv.GLSLPow:
		return takes(narrow, same, same)
	case spv.GLSLFMin, spv.GLSLFMax, spv.GLSLNMin, spv.GLSLNMax, spv.GLSLStep, spv.GLSLReflect:
		return takes(floats, same, same)
	case spv.GLSLFClamp, spv.GLSLNClamp, spv.GLSLFMix, spv.GLSLSmoothStep, spv.GLSLFma, spv.GLSLFaceForward:
		return takes(floats, same, same, same)
	case spv.GLSLSAbs, spv.GLSLSSign:
		return takes(ints, likeInts)
	case spv.GLSLFindILsb, spv.GLSLFindSMsb, spv.GLSLFindUMsb:
		return takes(ints, all(ints, asLong))
	case spv.GLSLUMin, spv.GLSLSMin, spv.GLSLUMax, spv.GLSLSMax:
		return takes(ints, likeInts, likeInts)
	case spv.GLSLUClamp, spv.GLSLSClamp:
		return takes(ints, likeInts, likeInts, likeInts)
	case spv.GLSLLength:
		return takes(oneFloat, ofResults)
	case spv.GLSLDistance:
		return takes(oneFloat, ofResults, asFirst)
	case spv.GLSLCross:
		return takes(all(floats, lanes(3)), same, same)
	case spv.GLSLRefract:
		return takes(floats, same, same, oneFloat)
	case spv.GLSLDeterminant:
		return takes(oneFloat, all(square, func(t, result, _ *typ) bool { return t.elem.elem == result }))
	case spv.GLSLMatrixInverse:
		return takes(square, same)
	case spv.GLSLLdexp:
		return takes(floats, same, all(ints, asLong))
	case spv.GLSLModf, spv.GLSLFrexp:
		return takes(floats, same, pointer).and(func(c *checker, result *typ, operands []*typ) bool {
			return c.isWritable(c.in.ids[2]) && isSecondResult(op == spv.GLSLModf, result, operands[1].elem)
		})
	case spv.GLSLModfStruct, spv.GLSLFrexpStruct:
		return takes(all(pair, is(func(t *typ) bool { return isSecondResult(op == spv.GLSLModfStruct, t.members[0], t.members[1]) })), all(floats, firstOfPair))
	case spv.GLSLPackSnorm4x8, spv.GLSLPackUnorm4x8:
		return takes(oneWord, vec4)
	case spv.GLSLPackSnorm2x16, spv.GLSLPackUnorm2x16, spv.GLSLPackHalf2x16:
		return takes(oneWord, vec2)
	case spv.GLSLUnpackSnorm4x8, spv.GLSLUnpackUnorm4x8:
		return takes(vec4, oneWord)
	case spv.GLSLUnpackSnorm2x16, spv.GLSLUnpackUnorm2x16, spv.GLSLUnpackHalf2x16:
		return takes(vec2, oneWord)
	case spv.GLSLPackDouble2x32:
		return takes(double, words2)
	case spv.GLSLUnpackDouble2x32:
		return takes(words2, double)
	}
	unsupported("instruction %d of GLSL.std.450", op)
	return rule{}
}

// isSecondResult accepts Modf's whole part, or else Frexp's exponent.
func isSecondResult(isModf bool, first, second *typ) bool {
	if isModf {
		return second == first
	}
	return isWords(second, first.lanes())
}
