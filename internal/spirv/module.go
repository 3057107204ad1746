// Package spirv spells a lowered kernel in SPIR-V for Vulkan.
package spirv

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/spirv/spv"
	"github.com/weft-gpu/weft/internal/spirv/wire"
)

const version = 1<<16 | 3<<8

// id names a result.
type id = uint32

type emitter struct {
	*flat.Func
	last         id
	capabilities []uint32
	extensions   []string
	inputs       []id
	glsl         id

	decorations, globals, variables, code wire.Section

	interned map[string]id
	values   []id // by ID
	arrays   map[*flat.Root]id
	vectored map[*flat.Root]bool
	// shares means that items may read each other's writes to buffers.
	shares bool
	// volatile accesses stand in for fences on lavapipe, which takes a fence for a
	// barrier. Its atomics are the CPU's, and order memory themselves.
	volatile bool
	flow
}

// Emit returns a module whose one entry point is f.
func Emit(f *flat.Func) ([]byte, error) {
	e := &emitter{Func: f, interned: map[string]id{}, values: make([]id, f.NumValues()), arrays: map[*flat.Root]id{}}
	e.shares = f.Body.Find(func(v *flat.Value) bool { return v.Op.WholeGroup() || v.Op == flat.LaneBarrier || v.Op == flat.Fence }) != nil
	e.volatile = f.Target.Lavapipe() && f.Body.Find(func(v *flat.Value) bool { return v.Op == flat.Fence }) != nil
	e.vectored = map[*flat.Root]bool{}
	f.Body.Walk(func(v *flat.Value) {
		if v.Op.Accesses() && v.Wide() {
			e.vectored[v.Root] = true
		}
	})
	e.require(spv.CapabilityShader, "")
	e.require(spv.CapabilityPhysicalStorageBufferAddresses, "SPV_KHR_physical_storage_buffer")
	e.glsl = e.newID()
	main, start := e.newID(), e.newID()
	void := e.typeOf(flat.Void)
	signature := e.global(spv.OpTypeFunction, 0, void)
	e.body()

	var modes wire.Section
	modes.Add(spv.OpExecutionMode, main, spv.ExecutionModeLocalSize, uint32(f.GroupItems()), 1, 1)
	e.floatModes(&modes, main, 32, f.Target.Controls32)
	if f.Target.HalfPairs && slices.Contains(e.capabilities, spv.CapabilityFloat16) {
		e.floatModes(&modes, main, 16, abi.FloatControls{KeepSpecials: true, KeepSubnormals: true, RoundToEven: true})
	}
	if slices.Contains(e.capabilities, spv.CapabilityFloat64) {
		e.floatModes(&modes, main, 64, f.Target.Controls64)
	}
	model := uint32(spv.MemoryModelGLSL450)
	if f.Target.MemoryModel {
		model = spv.MemoryModelVulkan
		e.require(spv.CapabilityVulkanMemoryModel, "SPV_KHR_vulkan_memory_model")
		e.require(spv.CapabilityVulkanMemoryModelDeviceScope, "")
	}

	out := wire.Section{wire.Magic, version, 0, e.last + 1, 0}
	for _, c := range e.capabilities {
		out.Add(spv.OpCapability, c)
	}
	for _, name := range e.extensions {
		out.Add(spv.OpExtension, wire.Text(name)...)
	}
	out.Add(spv.OpExtInstImport, append([]uint32{e.glsl}, wire.Text("GLSL.std.450")...)...)
	out.Add(spv.OpMemoryModel, spv.AddressingModelPhysicalStorageBuffer64, model)
	out.Add(spv.OpEntryPoint, slices.Concat([]uint32{spv.ExecutionModelGLCompute, main}, wire.Text(abi.Entry), e.inputs)...)
	out = append(out, modes...)
	out.Add(spv.OpName, append([]uint32{main}, wire.Text(f.Kernel)...)...)
	out = slices.Concat(out, e.decorations, e.globals)
	out.Add(spv.OpFunction, void, main, 0, signature)
	out.Add(spv.OpLabel, start)
	out = slices.Concat(out, e.variables, e.code)
	out.Add(spv.OpFunctionEnd)
	limit := maxNesting
	if f.Target.Lavapipe() {
		limit = maxLavapipeNesting
	}
	if e.deepest >= limit {
		return nil, f.Where.Refuse(fmt.Sprintf("control flow is nested %d deep, and this driver's limit is %d", e.deepest+1, limit), "flatten it")
	}
	return binary.Append(nil, binary.LittleEndian, []uint32(out))
}

func (e *emitter) floatModes(modes *wire.Section, main id, width uint32, c abi.FloatControls) {
	set := func(available bool, capability, mode uint32) {
		if available {
			e.require(capability, "SPV_KHR_float_controls")
			modes.Add(spv.OpExecutionMode, main, mode, width)
		}
	}
	set(c.KeepSpecials, spv.CapabilitySignedZeroInfNanPreserve, spv.ExecutionModeSignedZeroInfNanPreserve)
	set(c.KeepSubnormals && !e.FastMath, spv.CapabilityDenormPreserve, spv.ExecutionModeDenormPreserve)
	set(c.RoundToEven, spv.CapabilityRoundingModeRTE, spv.ExecutionModeRoundingModeRTE)
}

func (e *emitter) newID() id {
	e.last++
	return e.last
}

func (e *emitter) require(capability uint32, extension string) {
	if !slices.Contains(e.capabilities, capability) {
		e.capabilities = append(e.capabilities, capability)
	}
	if extension != "" && !slices.Contains(e.extensions, extension) {
		e.extensions = append(e.extensions, extension)
	}
}

// once returns the id that define returned the first time for this key.
func (e *emitter) once(key string, define func() id) id {
	if e.interned[key] == 0 {
		e.interned[key] = define()
	}
	return e.interned[key]
}

// global declares a constant of some type, or with no type a type, once.
func (e *emitter) global(op uint32, typ id, operands ...uint32) id {
	key := binary.LittleEndian.AppendUint64(nil, uint64(op)<<32|uint64(typ))
	for _, word := range operands {
		key = binary.LittleEndian.AppendUint32(key, word)
	}
	return e.once(string(key), func() id { return e.define(&e.globals, op, typ, operands...) })
}

func (e *emitter) define(s *wire.Section, op uint32, typ id, operands ...uint32) id {
	result := e.newID()
	head := []uint32{typ, result}
	if typ == 0 {
		head = head[1:]
	}
	s.Add(op, append(head, operands...)...)
	return result
}

// do appends an instruction with a result.
func (e *emitter) do(op uint32, typ id, operands ...uint32) id {
	return e.define(&e.code, op, typ, operands...)
}

func (e *emitter) typeOf(t flat.Type) id {
	if t.IsTile() {
		return e.matrixType(t)
	}
	switch t {
	case flat.Void:
		return e.global(spv.OpTypeVoid, 0)
	case flat.Bool:
		return e.global(spv.OpTypeBool, 0)
	case flat.Pair, flat.Quad:
		return e.vector(uint32(t.Size() / 4))
	case flat.F32:
		return e.global(spv.OpTypeFloat, 0, 32)
	case flat.F64:
		e.require(spv.CapabilityFloat64, "")
		return e.global(spv.OpTypeFloat, 0, 64)
	}
	return e.integer(t.Size())
}

func (e *emitter) integer(size int) id {
	switch size {
	case 1:
		e.require(spv.CapabilityInt8, "")
	case 2:
		e.require(spv.CapabilityInt16, "")
	case 8:
		e.require(spv.CapabilityInt64, "")
	}
	return e.global(spv.OpTypeInt, 0, uint32(8*size), 0)
}

func (e *emitter) pointerTo(class uint32, typ id) id {
	return e.global(spv.OpTypePointer, 0, class, typ)
}

func (e *emitter) constant(t flat.Type, bits uint64) id {
	switch {
	case t.Wide(), t.IsTile():
		return e.global(spv.OpConstantNull, e.typeOf(t))
	case t == flat.Bool && bits != 0:
		return e.global(spv.OpConstantTrue, e.typeOf(t))
	case t == flat.Bool:
		return e.global(spv.OpConstantFalse, e.typeOf(t))
	case t.Size() == 8:
		return e.global(spv.OpConstant, e.typeOf(t), uint32(bits), uint32(bits>>32))
	}
	return e.global(spv.OpConstant, e.typeOf(t), uint32(bits))
}

func (e *emitter) word(n uint32) id { return e.constant(flat.I32, uint64(n)) }

func (e *emitter) variable(class uint32, typ id) id {
	s := &e.globals
	if class == spv.StorageClassFunction {
		s = &e.variables
	}
	return e.define(s, spv.OpVariable, e.pointerTo(class, typ), class)
}

func (e *emitter) operand(v *flat.Value) id {
	if v.Op == flat.Const {
		return e.constant(v.Type, v.Imm)
	}
	return e.values[v.ID]
}

func (e *emitter) operands(values []*flat.Value) []id {
	ids := make([]id, len(values))
	for i, v := range values {
		ids[i] = e.operand(v)
	}
	return ids
}
