package spirv

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/spirv/spv"
)

func (e *emitter) half() id {
	e.require(spv.CapabilityFloat16, "")
	return e.global(spv.OpTypeFloat, 0, 16)
}

func (e *emitter) matrixType(t flat.Type) id {
	e.require(spv.CapabilityCooperativeMatrixKHR, "SPV_KHR_cooperative_matrix")
	role, format := t.Tile()
	shape := e.Target.Matrices[format]
	sides := [...][2]int{flat.Left: {shape.M, shape.K}, flat.Right: {shape.K, shape.N}, flat.Sums: {shape.M, shape.N}}[role]
	return e.global(spv.OpTypeCooperativeMatrixKHR, 0, e.componentType(t), e.word(spv.ScopeSubgroup), e.word(uint32(sides[0])), e.word(uint32(sides[1])), e.word(uint32(role)))
}

func (e *emitter) componentType(matrix flat.Type) id {
	switch role, format := matrix.Tile(); {
	case format == abi.ByteTiles && role == flat.Sums:
		return e.global(spv.OpTypeInt, 0, 32, 1)
	case format == abi.ByteTiles:
		e.require(spv.CapabilityInt8, "")
		return e.global(spv.OpTypeInt, 0, 8, 1)
	case role == flat.Sums:
		return e.typeOf(flat.F32)
	case format == abi.HalfTiles:
		return e.half()
	}
	e.require(spv.CapabilityBFloat16TypeKHR, "SPV_KHR_bfloat16")
	e.require(spv.CapabilityBFloat16CooperativeMatrixKHR, "")
	return e.global(spv.OpTypeFloat, 0, 16, spv.FPEncodingBFloat16KHR)
}

// component reads one of the item's own.
func (e *emitter) component(v *flat.Value, typ, matrix id) id {
	component := e.componentType(v.Args[0].Type)
	x := e.do(spv.OpCompositeExtract, component, matrix, uint32(v.Args[1].Imm))
	if role, _ := v.Args[0].Type.Tile(); role != flat.Sums {
		return e.do(spv.OpUConvert, typ, e.do(spv.OpBitcast, e.integer(2), x))
	} else if component != typ {
		return e.do(spv.OpBitcast, typ, x)
	}
	return x
}

// matrixOf puts the item's own components together.
func (e *emitter) matrixOf(v *flat.Value, typ id, components []id) id {
	matrix, component := e.constant(v.Type, 0), e.componentType(v.Type)
	for i, x := range components {
		if role, _ := v.Type.Tile(); role != flat.Sums {
			x = e.do(spv.OpUConvert, e.integer(2), x)
		}
		if !v.Args[i].Type.Float() {
			x = e.do(spv.OpBitcast, component, x)
		}
		matrix = e.do(spv.OpCompositeInsert, typ, x, matrix, uint32(i))
	}
	return matrix
}

// accessMatrix is given a place as for one element, which must lie in an array.
func (e *emitter) accessMatrix(v *flat.Value) id {
	unit, stride := flat.I32, e.operand(v.Args[1])
	if v.Root.Space == flat.Shared && e.vectored[v.Root] {
		if unit = flat.Quad; v.Args[1].Op == flat.Const {
			stride = e.word(uint32(int(v.Args[1].Imm) * v.Size / flat.MaxAccess))
		} else {
			stride = e.inVectors(v.Root, stride)
		}
	}
	p := e.locate(v, unit)
	if v.Root.Space != flat.Shared {
		block := e.once(fmt.Sprint("elements", v.Size), func() id {
			array := e.define(&e.globals, spv.OpTypeRuntimeArray, 0, p.typ)
			block := e.define(&e.globals, spv.OpTypeStruct, 0, array)
			e.decorations.Add(spv.OpDecorate, array, spv.DecorationArrayStride, uint32(v.Size))
			e.decorations.Add(spv.OpDecorate, block, spv.DecorationBlock)
			e.decorations.Add(spv.OpMemberDecorate, block, 0, spv.DecorationOffset, 0)
			return block
		})
		const class = spv.StorageClassPhysicalStorageBuffer
		start := e.do(spv.OpConvertUToPtr, e.pointerTo(class, block), e.operand(v.Args[0]))
		p.pointer = e.do(spv.OpAccessChain, e.pointerTo(class, p.typ), start, e.word(0), e.word(0))
	}
	const byRows, byColumns = 0, 1
	if v.Op == flat.TileStore {
		e.code.Add(spv.OpCooperativeMatrixStoreKHR, append([]id{p.pointer, e.operand(v.Args[2]), e.word(byRows), stride}, p.operands...)...)
		return 0
	}
	layout := e.word(byRows)
	if role, _ := v.Type.Tile(); (role == flat.Right) != (v.Imm == 1) {
		layout = e.word(byColumns)
	}
	return e.do(spv.OpCooperativeMatrixLoadKHR, e.typeOf(v.Type), append([]id{p.pointer, layout, stride}, p.operands...)...)
}

func (e *emitter) mulAddMatrices(v *flat.Value, typ id, args []id) id {
	if abi.TileFormat(v.Imm) == abi.ByteTiles {
		args = append(args, spv.CooperativeMatrixOperandsMatrixASignedComponentsKHR|spv.CooperativeMatrixOperandsMatrixBSignedComponentsKHR|
			spv.CooperativeMatrixOperandsMatrixCSignedComponentsKHR|spv.CooperativeMatrixOperandsMatrixResultSignedComponentsKHR)
	}
	return e.do(spv.OpCooperativeMatrixMulAddKHR, typ, args...)
}

// selectMatrix goes through a variable, since OpSelect takes none.
func (e *emitter) selectMatrix(typ id, args []id) id {
	chosen, first, merge := e.variable(spv.StorageClassFunction, typ), e.newID(), e.newID()
	e.code.Add(spv.OpStore, chosen, args[2])
	e.code.Add(spv.OpSelectionMerge, merge, 0)
	e.code.Add(spv.OpBranchConditional, args[0], first, merge)
	e.label(first)
	e.code.Add(spv.OpStore, chosen, args[1])
	e.code.Add(spv.OpBranch, merge)
	e.label(merge)
	return e.do(spv.OpLoad, typ, chosen)
}

var dots = map[flat.Op]uint32{flat.SDot: spv.OpSDot, flat.UDot: spv.OpUDot, flat.SUDot: spv.OpSUDot}

func (e *emitter) dot(v *flat.Value, typ id, args []id) id {
	e.require(spv.CapabilityDotProduct, "SPV_KHR_integer_dot_product")
	e.require(spv.CapabilityDotProductInput4x8BitPacked, "")
	return e.do(spv.OpIAdd, typ, e.do(dots[v.Op], typ, args[0], args[1], spv.PackedVectorFormatPackedVectorFormat4x8Bit), args[2])
}

func (e *emitter) onPairs(v *flat.Value, typ id, args []id) id {
	pair := e.global(spv.OpTypeVector, 0, e.half(), 2)
	for i, word := range args {
		args[i] = e.do(spv.OpBitcast, pair, word)
	}
	op := uint32(spv.OpFAdd)
	switch v.Op {
	case flat.PairMul:
		op = spv.OpFMul
	case flat.PairFMA:
		op, args = spv.OpExtInst, append([]id{e.glsl, spv.GLSLFma}, args...)
	}
	result := e.do(op, pair, args...)
	e.decorations.Add(spv.OpDecorate, result, spv.DecorationNoContraction)
	return e.do(spv.OpBitcast, typ, result)
}
