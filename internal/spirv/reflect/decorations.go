package reflect

import (
	"slices"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

type decoration struct {
	*instruction
	kind   uint32
	values []uint32
}

// decoration returns the first value of a decoration, and whether it is there.
func (m *module) decoration(at place, kind uint32) (uint32, bool) {
	for _, d := range m.decorations[at] {
		if d.kind == kind && len(d.values) > 0 {
			return d.values[0], true
		} else if d.kind == kind {
			return 0, true
		}
	}
	return 0, false
}

func (m *module) has(at place, kind uint32) bool {
	_, ok := m.decoration(at, kind)
	return ok
}

func (m *module) specID(id uint32) (uint32, bool) {
	return m.decoration(whole(id), spv.DecorationSpecId)
}

func (m *module) isBlock(t *typ) bool {
	return m.has(whole(t.id), spv.DecorationBlock) || m.has(whole(t.id), spv.DecorationBufferBlock)
}

func (m *module) isGroupSize(id uint32) bool {
	builtIn, ok := m.decoration(whole(id), spv.DecorationBuiltIn)
	return ok && builtIn == spv.BuiltInWorkgroupSize
}

// decorate checks the decorations of what the instruction defines, and keeps those
// that a driver needs.
func (c *checker) decorate() {
	in := c.in
	c.decoratePlace(in, whole(in.id))
	if in.op == spv.OpTypeStruct {
		for i := range in.ids {
			c.decoratePlace(in, memberOf(in.id, i))
		}
	}
	c.in = in
}

func (c *checker) decoratePlace(target *instruction, at place) {
	list := c.decorations[at]
	for i, d := range list {
		c.in = d.instruction
		switch d.kind {
		case spv.DecorationSpecId: // encoded code has its constants' values as their defaults
			c.require(target.op == spv.OpSpecConstant || target.op == spv.OpSpecConstantTrue || target.op == spv.OpSpecConstantFalse, "is misplaced")
			continue
		case spv.DecorationUserSemantic, spv.DecorationUserTypeGOOGLE, spv.DecorationCounterBuffer, spv.DecorationGLSLShared,
			spv.DecorationGLSLPacked, spv.DecorationUniform, spv.DecorationUniformId, spv.DecorationNonUniform,
			spv.DecorationNoSignedWrap, spv.DecorationNoUnsignedWrap, spv.DecorationFPFastMathMode, spv.DecorationAlignment:
			continue // only hints
		}
		if first := slices.IndexFunc(list, func(e decoration) bool { return e.kind == d.kind }); first < i {
			c.require(slices.Equal(d.values, list[first].values), "contradicts another")
			continue
		}
		c.start(d.instruction)
		c.require((d.op == spv.OpDecorate || d.op == spv.OpMemberDecorate) && c.suits(d, target, at), "is misplaced")
		c.annotations = append(c.annotations, d.instruction)
	}
}

func (c *checker) suits(d decoration, target *instruction, at place) bool {
	isMember := at.member >= 0
	isVariable := target.op == spv.OpVariable
	isObject := isVariable || target.op == spv.OpFunctionParameter
	switch d.kind {
	case spv.DecorationRelaxedPrecision:
		return isMember || target.typ != 0
	case spv.DecorationNoContraction:
		return target.typ != 0
	case spv.DecorationFPRoundingMode:
		return target.op == spv.OpFConvert && d.values[0] <= spv.FPRoundingModeRTZ && c.values[target.id].bits() == 16
	case spv.DecorationBlock:
		return target.op == spv.OpTypeStruct && !isMember && !c.has(at, spv.DecorationBufferBlock)
	case spv.DecorationBufferBlock:
		return target.op == spv.OpTypeStruct && !isMember
	case spv.DecorationArrayStride:
		return d.values[0] > 0 && (target.op == spv.OpTypeArray || target.op == spv.OpTypeRuntimeArray || target.op == spv.OpTypePointer)
	case spv.DecorationOffset:
		return isMember
	case spv.DecorationRowMajor:
		return isMember && c.types[at.id].members[at.member].holdsMatrix() && !c.has(at, spv.DecorationColMajor)
	case spv.DecorationColMajor:
		return isMember && c.types[at.id].members[at.member].holdsMatrix()
	case spv.DecorationMatrixStride:
		return isMember && c.types[at.id].members[at.member].holdsMatrix() && d.values[0] > 0
	case spv.DecorationNonWritable, spv.DecorationNonReadable, spv.DecorationCoherent, spv.DecorationVolatile,
		spv.DecorationRestrict, spv.DecorationAliased:
		return isMember || isObject
	case spv.DecorationRestrictPointer, spv.DecorationAliasedPointer:
		return isMember || isObject
	case spv.DecorationBinding, spv.DecorationDescriptorSet:
		return isVariable && (target.args[0] == spv.StorageClassUniform || target.args[0] == spv.StorageClassStorageBuffer)
	case spv.DecorationBuiltIn:
		if d.values[0] == spv.BuiltInWorkgroupSize {
			return len(c.constants[target.id].parts) == 3 && isWords(c.values[target.id], 3)
		}
		return isVariable && target.args[0] == spv.StorageClassInput && isWords(c.values[target.id].elem, builtInLanes(d.values[0]))
	}
	unsupported("decoration %s", nameOf("Decoration", d.kind))
	return false
}

func (t *typ) holdsMatrix() bool {
	for t.op == spv.OpTypeArray || t.op == spv.OpTypeRuntimeArray {
		t = t.elem
	}
	return t.op == spv.OpTypeMatrix
}

func isWords(t *typ, lanes int) bool { return t.isInt() && t.bits() == 32 && t.lanes() == lanes }

func builtInLanes(builtIn uint32) int {
	switch builtIn {
	case spv.BuiltInLocalInvocationIndex, spv.BuiltInSubgroupSize, spv.BuiltInNumSubgroups, spv.BuiltInSubgroupId,
		spv.BuiltInSubgroupLocalInvocationId:
		return 1
	case spv.BuiltInNumWorkgroups, spv.BuiltInWorkgroupId, spv.BuiltInLocalInvocationId, spv.BuiltInGlobalInvocationId:
		return 3
	case spv.BuiltInSubgroupEqMask, spv.BuiltInSubgroupGeMask, spv.BuiltInSubgroupGtMask, spv.BuiltInSubgroupLeMask,
		spv.BuiltInSubgroupLtMask:
		return 4
	}
	unsupported("built-in %s", nameOf("BuiltIn", builtIn))
	return 0
}
