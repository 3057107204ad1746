package spirv

import (
	"math/bits"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/spirv/spv"
)

var updates = map[flat.Op]uint32{
	flat.Add: spv.OpAtomicIAdd, flat.FAdd: spv.OpAtomicFAddEXT, flat.And: spv.OpAtomicAnd, flat.Or: spv.OpAtomicOr,
	flat.SMin: spv.OpAtomicSMin, flat.SMax: spv.OpAtomicSMax, flat.UMin: spv.OpAtomicUMin, flat.UMax: spv.OpAtomicUMax,
}

// ordering is the semantics of a barrier or a fence.
func (e *emitter) ordering() id {
	s := uint32(spv.MemorySemanticsAcquireRelease | spv.MemorySemanticsWorkgroupMemory | spv.MemorySemanticsUniformMemory)
	if e.Target.MemoryModel {
		s |= spv.MemorySemanticsMakeAvailable | spv.MemorySemanticsMakeVisible
	}
	return e.word(s)
}

func (e *emitter) argument(v *flat.Value) id {
	block := e.once("arguments", func() id {
		var members []id
		for _, slot := range e.Args.Slots {
			members = append(members, e.integer(slot.Size))
		}
		typ := e.global(spv.OpTypeStruct, 0, members...)
		e.decorations.Add(spv.OpDecorate, typ, spv.DecorationBlock)
		for i, slot := range e.Args.Slots {
			e.decorations.Add(spv.OpMemberDecorate, typ, uint32(i), spv.DecorationOffset, uint32(slot.At))
		}
		return e.variable(spv.StorageClassPushConstant, typ)
	})
	member := slices.IndexFunc(e.Args.Slots, func(s abi.Slot) bool { return s.At == int(v.Imm) })
	typ := e.typeOf(v.Type)
	return e.do(spv.OpLoad, typ, e.do(spv.OpAccessChain, e.pointerTo(spv.StorageClassPushConstant, typ), block, e.word(uint32(member))))
}

// place is what an access works on.
type place struct {
	pointer, typ id
	scope        uint32
	operands     []uint32 // for a load or a store
}

func (e *emitter) locate(v *flat.Value, t flat.Type) place {
	p := place{scope: spv.ScopeDevice}
	if t.Wide() {
		p.typ = e.typeOf(t)
	} else {
		p.typ = e.integer(v.Size)
	}
	var flags uint32
	if e.shares && e.Target.MemoryModel {
		flags = spv.MemoryAccessNonPrivatePointer
	}
	if e.volatile {
		flags |= spv.MemoryAccessVolatile
	}
	class := uint32(spv.StorageClassFunction)
	switch v.Root.Space {
	case flat.Shared:
		class, p.scope, p.operands = spv.StorageClassWorkgroup, spv.ScopeWorkgroup, []uint32{flags}
	case flat.Local:
	default:
		switch {
		case t.Float():
			p.typ = e.typeOf(t)
		case v.Size == 1:
			e.require(spv.CapabilityStorageBuffer8BitAccess, "SPV_KHR_8bit_storage")
		case v.Size == 2:
			e.require(spv.CapabilityStorageBuffer16BitAccess, "")
		}
		if v.Root.Space != flat.Buffer {
			flags = 0
		} else if e.shares && !e.Target.MemoryModel {
			flags = spv.MemoryAccessVolatile
		}
		p.operands = []uint32{flags | spv.MemoryAccessAligned, uint32(v.Size)}
		p.pointer = e.do(spv.OpConvertUToPtr, e.pointerTo(spv.StorageClassPhysicalStorageBuffer, p.typ), e.address(v))
		return p
	}
	p.pointer = e.element(v, class, p.typ)
	return p
}

// address makes that of a load seem to differ between lanes on lavapipe. Version 26 otherwise
// loads once for all of them even if none is active, and so passes a failed check.
func (e *emitter) address(access *flat.Value) id {
	address := e.operand(access.Args[0])
	if !e.Target.Lavapipe() || access.Op != flat.Load {
		return address
	}
	e.require(spv.CapabilityGroupNonUniform, "")
	word, wide := e.typeOf(flat.I32), e.typeOf(flat.I64)
	lane := e.do(spv.OpLoad, word, e.input(spv.BuiltInSubgroupLocalInvocationId, word))
	never := e.compareGroups(spv.OpIEqual)
	return e.do(spv.OpIAdd, wide, address, e.do(spv.OpUConvert, wide, e.do(spv.OpSelect, word, never, lane, e.word(0))))
}

// element points into a shared or local array. One that has wide accesses is made of vectors.
func (e *emitter) element(v *flat.Value, class uint32, typ id) id {
	elem, n, indexes := typ, v.Root.Type.Len, []id{e.operand(v.Args[0])}
	if e.vectored[v.Root] {
		word := e.typeOf(flat.I32)
		elem, n = e.typeOf(flat.Quad), (v.Root.Type.Size+flat.MaxAccess-1)/flat.MaxAccess
		if indexes = []id{e.inVectors(v.Root, indexes[0])}; typ != elem {
			indexes = append(indexes, e.do(spv.OpBitwiseAnd, word, e.operand(v.Args[0]), e.word(3)))
		}
	}
	if e.arrays[v.Root] == 0 {
		e.arrays[v.Root] = e.variable(class, e.global(spv.OpTypeArray, 0, elem, e.word(uint32(n))))
	}
	return e.do(spv.OpAccessChain, e.pointerTo(class, typ), append([]id{e.arrays[v.Root]}, indexes...)...)
}

// inVectors converts a number of an array's elements.
func (e *emitter) inVectors(array *flat.Root, n id) id {
	return e.do(spv.OpShiftRightLogical, e.typeOf(flat.I32), n, e.word(uint32(bits.TrailingZeros(uint(flat.MaxAccess/array.Type.Elem.Size)))))
}

// convert changes between a value's type and the one that it is stored as.
func (e *emitter) convert(v *flat.Value, x, from, to id) id {
	switch {
	case from == to:
		return x
	case v.Size >= 4:
		return e.do(spv.OpBitcast, to, x)
	case v.Signed:
		return e.do(spv.OpSConvert, to, x)
	}
	return e.do(spv.OpUConvert, to, x)
}

func (e *emitter) access(v *flat.Value) id {
	if v.Op.OnTiles() {
		return e.accessMatrix(v)
	}
	t, args := v.Type, e.operands(v.Args[1:])
	if v.Op == flat.Store && v.Wide() {
		t = flat.WideType(v.Size)
		args = []id{e.do(spv.OpCompositeConstruct, e.typeOf(t), args...)}
	} else if t == flat.Void {
		t = v.Args[1].Type
	}
	p, typ := e.locate(v, t), e.typeOf(t)
	switch v.Op {
	case flat.Load:
		return e.convert(v, e.do(spv.OpLoad, p.typ, append([]id{p.pointer}, p.operands...)...), p.typ, typ)
	case flat.Store:
		e.code.Add(spv.OpStore, append([]id{p.pointer, e.convert(v, args[0], typ, p.typ)}, p.operands...)...)
		return 0
	}
	switch t {
	case flat.I64:
		e.require(spv.CapabilityInt64Atomics, "")
	case flat.F32:
		e.require(spv.CapabilityAtomicFloat32AddEXT, "SPV_EXT_shader_atomic_float_add")
	}
	scope, relaxed := e.word(p.scope), e.word(0)
	switch {
	case v.Op == flat.AtomicLoad && e.volatile:
		return e.do(spv.OpAtomicOr, typ, p.pointer, scope, relaxed, e.constant(t, 0))
	case v.Op == flat.AtomicLoad:
		return e.do(spv.OpAtomicLoad, typ, p.pointer, scope, relaxed)
	case v.Op == flat.AtomicStore && !e.volatile:
		e.code.Add(spv.OpAtomicStore, p.pointer, scope, relaxed, args[0])
		return 0
	case v.Op == flat.AtomicSwap, v.Op == flat.AtomicStore:
		return e.do(spv.OpAtomicExchange, typ, p.pointer, scope, relaxed, args[0])
	case v.Op == flat.AtomicCAS:
		return e.do(spv.OpAtomicCompareExchange, typ, p.pointer, scope, relaxed, relaxed, args[1], args[0])
	}
	return e.do(updates[flat.Op(v.Imm)], typ, p.pointer, scope, relaxed, args[0])
}
