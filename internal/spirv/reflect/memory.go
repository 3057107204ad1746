package reflect

import (
	"github.com/weft-gpu/weft/internal/spirv/spv"
)

// maxPrivate bounds each item's own variables. Vulkan names no limit, and a software
// driver puts them on its stack.
const maxPrivate = 256 << 10

func (c *checker) variable() *typ {
	in, t := c.in, c.typeOf(c.in.typ)
	c.require(t.isPointer() && t.class == in.args[0] && !t.isAddress(), "disagrees with its type")
	isOwn := t.class == spv.StorageClassFunction || t.class == spv.StorageClassPrivate
	if isOwn {
		c.privateBytes += t.elem.size
		c.require(!t.elem.unsized && c.privateBytes <= maxPrivate, "takes an item's variables over %d bytes", maxPrivate)
	}
	if len(in.ids) > 0 {
		if t.class == spv.StorageClassWorkgroup {
			unsupported("shared memory with an initializer")
		}
		c.require(isOwn && c.constantType(in.ids[0]) == t.elem, "has an invalid initializer")
	}
	c.values[in.id], c.roots[in.id] = t, t.elem
	return t
}

func (c *checker) globalVariable() {
	t, at := c.variable(), whole(c.in.id)
	switch t.class {
	case spv.StorageClassFunction:
		c.require(false, "is outside any function")
	case spv.StorageClassInput:
		c.require(c.has(at, spv.DecorationBuiltIn), "is an input, but no built-in")
	case spv.StorageClassWorkgroup:
		if c.isBlock(t.elem) {
			unsupported("shared memory with an explicit layout")
		}
		c.sharedBytes += t.elem.size
		c.require(!t.elem.unsized && c.sharedBytes <= maxSize, "has no size, or is too large")
	case spv.StorageClassUniform, spv.StorageClassStorageBuffer, spv.StorageClassPushConstant:
		c.require(c.isBlock(t.elem) && (t.class == spv.StorageClassUniform || c.has(whole(t.elem.id), spv.DecorationBlock)), "is not a block")
		c.require(len(t.elem.members) > 0 && (!t.elem.unsized || c.isStorage(t.class, t.elem)), "has no size")
		c.require(t.class == spv.StorageClassPushConstant || c.has(at, spv.DecorationDescriptorSet) && c.has(at, spv.DecorationBinding),
			"lacks a descriptor set or a binding")
		c.layout(t.elem, matrixLayout{})
	}
}

// isStorage tells a storage buffer, in either of its spellings, from other blocks.
func (c *checker) isStorage(class uint32, block *typ) bool {
	return class == spv.StorageClassStorageBuffer || class == spv.StorageClassUniform && c.has(whole(block.id), spv.DecorationBufferBlock)
}

func (c *checker) isWritable(pointer uint32) bool {
	switch class := c.values[pointer].class; class {
	case spv.StorageClassInput, spv.StorageClassPushConstant:
		return false
	case spv.StorageClassUniform:
		return c.roots[pointer] == nil || c.isStorage(class, c.roots[pointer])
	}
	return true
}

// accessFrom checks the memory operands, which start at args[first].
func (c *checker) accessFrom(first int, pointers ...*typ) bool {
	operands := c.in.args[first:]
	if len(operands) > 0 && operands[0]&spv.MemoryAccessAligned != 0 {
		alignment, scalar := int(operands[1]), pointers[0].elem.bits()/8
		return alignment > 0 && alignment&(alignment-1) == 0 && (alignment >= scalar || !pointers[0].isAddress())
	}
	return !pointers[0].isAddress() && !pointers[len(pointers)-1].isAddress()
}

func (c *checker) load(result *typ, operands []*typ) bool {
	return operands[0].elem == result && c.accessFrom(1, operands[0])
}

func (c *checker) store(_ *typ, operands []*typ) bool {
	return operands[0].elem == operands[1] && c.isWritable(c.in.ids[0]) && c.accessFrom(2, operands[0])
}

func (c *checker) copyMemory(_ *typ, operands []*typ) bool {
	return operands[0].elem == operands[1].elem && operands[0].elem.isValue() && c.isWritable(c.in.ids[0]) && c.accessFrom(2, operands[:2]...)
}

func (c *checker) accessChain(result *typ, operands []*typ) bool {
	base, indexes := operands[0], c.in.ids[1:]
	if c.in.op == spv.OpPtrAccessChain {
		hasStride := c.has(whole(base.id), spv.DecorationArrayStride) || base.class == spv.StorageClassWorkgroup
		if indexes = indexes[1:]; !hasStride || !c.isVariablePointer(base) {
			return false
		}
	}
	t := base.elem
	for _, id := range indexes {
		switch {
		case t.op == spv.OpTypeStruct && c.defs[id].op == spv.OpConstant:
			t = t.part(c.number(id))
		case t.count > 0 || t.op == spv.OpTypeRuntimeArray:
			t = t.elem
		default:
			t = nil
		}
		if t == nil {
			return false
		}
	}
	c.roots[c.in.id] = c.roots[c.in.ids[0]]
	return result.elem == t && result.class == base.class
}

func (c *checker) arrayLength(_ *typ, operands []*typ) bool {
	block := operands[0].elem
	return block.op == spv.OpTypeStruct && block.unsized && int(c.in.args[1]) == len(block.members)-1 && !operands[0].isAddress()
}

func (c *checker) comparePointers(_ *typ, operands []*typ) bool {
	return c.isVariablePointer(operands[0]) && !operands[0].isAddress()
}

func (c *checker) atomic(result *typ, operands []*typ) bool {
	pointer := operands[0]
	t := pointer.elem
	if t.isInt() && t.width == 64 {
		c.needs("a 64-bit atomic", "Int64Atomics")
	} else if t.isNumber() && t.width != 32 {
		unsupported("an atomic of %d bits", t.width)
	}
	isShared := pointer.isAddress() || pointer.class == spv.StorageClassWorkgroup ||
		pointer.class == spv.StorageClassStorageBuffer || pointer.class == spv.StorageClassUniform
	return isShared && c.isWritable(c.in.ids[0]) && (result == t || result == nil && operands[1] == t)
}
