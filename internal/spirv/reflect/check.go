package reflect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

// knownCapabilities are those whose instructions have rules here. A kernel's code
// keeps no others, so other stages of the same module may declare what they like.
var knownCapabilities = []string{
	"Matrix", "Shader", "Int8", "Int16", "Int64", "Float16", "Float64",
	"StorageBuffer8BitAccess", "UniformAndStorageBuffer8BitAccess", "StoragePushConstant8",
	"StorageBuffer16BitAccess", "UniformAndStorageBuffer16BitAccess", "StoragePushConstant16",
	"VariablePointersStorageBuffer", "VariablePointers", "PhysicalStorageBufferAddresses",
	"VulkanMemoryModel", "VulkanMemoryModelDeviceScope", "Int64Atomics", "AtomicFloat32AddEXT",
	"GroupNonUniform", "GroupNonUniformVote", "GroupNonUniformArithmetic", "GroupNonUniformBallot", "GroupNonUniformShuffle",
	"GroupNonUniformShuffleRelative", "GroupNonUniformClustered", "GroupNonUniformQuad",
	"DenormPreserve", "DenormFlushToZero", "SignedZeroInfNanPreserve", "RoundingModeRTE", "RoundingModeRTZ",
	"DotProduct", "DotProductInputAll", "DotProductInput4x8Bit", "DotProductInput4x8BitPacked",
}

// knownExtensions are those that the known capabilities come from.
var knownExtensions = []string{
	"SPV_KHR_storage_buffer_storage_class", "SPV_KHR_8bit_storage", "SPV_KHR_16bit_storage", "SPV_KHR_variable_pointers",
	"SPV_KHR_physical_storage_buffer", "SPV_EXT_physical_storage_buffer", "SPV_KHR_vulkan_memory_model",
	"SPV_EXT_shader_atomic_float_add", "SPV_KHR_float_controls", "SPV_KHR_integer_dot_product",
}

// checker holds one kernel to the rules that a driver's compiler counts on, and
// collects what a launch needs to know.
type checker struct {
	*extract
	in *instruction // being checked

	types     map[uint32]*typ
	unique    map[string]bool
	layouts   map[*typ]*Type
	values    map[uint32]*typ // of the ids that are in scope
	constants map[uint32]constant
	roots     map[uint32]*typ // of pointers: the type of the variable, where that is plain to see
	homes     map[uint32]*block
	block     *block
	returns   *typ

	imports, floatModes, annotations, variables []*instruction

	group                     [3]int
	groupIDs                  []uint32 // the constants that give it, if any do
	sharedBytes, privateBytes int
}

func (x *extract) check() *checker {
	c := &checker{
		extract: x, in: x.memoryModel, types: map[uint32]*typ{}, unique: map[string]bool{}, layouts: map[*typ]*Type{},
		values: map[uint32]*typ{}, constants: map[uint32]constant{}, roots: map[uint32]*typ{}, homes: map[uint32]*block{},
	}
	c.start(x.memoryModel)
	c.needs("a compute shader", "Shader")
	model := x.memoryModel.args[1]
	c.require((model == spv.MemoryModelVulkan) == x.capabilities["VulkanMemoryModel"], "disagrees with the capabilities")

	for _, in := range x.globals {
		c.start(in)
		switch {
		case in.typ == 0:
			c.declareType()
		case in.op == spv.OpVariable:
			c.variables = append(c.variables, in)
			c.globalVariable()
		default:
			c.declareConstant()
		}
		c.decorate()
	}
	for _, in := range x.globals {
		if t := c.types[in.id]; t != nil && t.isAddress() {
			c.in = in
			c.layout(t.elem, matrixLayout{})
		}
	}
	for _, f := range x.functions {
		c.function(f)
	}
	c.entryPoint()
	return c
}

// start turns to an instruction, and checks what any can have.
func (c *checker) start(in *instruction) {
	c.in = in
	for _, f := range in.forms {
		if f.capabilities != "" {
			c.needs(f.name, strings.Fields(f.capabilities)...)
		}
	}
	for _, id := range in.scopes {
		scope := c.number(id)
		c.require(scope >= spv.ScopeDevice && scope <= spv.ScopeQueueFamily, "has an invalid scope")
		if scope == spv.ScopeQueueFamily {
			c.needs("its scope", "VulkanMemoryModel")
		} else if scope == spv.ScopeDevice && c.capabilities["VulkanMemoryModel"] {
			c.needs("its scope", "VulkanMemoryModelDeviceScope")
		}
	}
	for _, id := range in.semantics {
		const orders, classes, newer = 0x1e, 0xfc0, 0xf000
		semantics := c.number(id)
		order := semantics & orders
		c.require(semantics&^(orders|classes|newer) == 0 && order&(order-1) == 0, "has invalid memory semantics")
		if semantics&newer != 0 {
			c.needs("its memory semantics", "VulkanMemoryModel")
		}
	}
}

func (c *checker) require(ok bool, format string, args ...any) { c.in.require(ok, format, args...) }

// needs requires one of the capabilities.
func (c *checker) needs(what string, capabilities ...string) {
	unknown := ""
	for _, name := range capabilities {
		if c.capabilities[name] && slices.Contains(knownCapabilities, name) {
			return
		} else if c.capabilities[name] {
			unknown = name
		}
	}
	c.require(unknown != "", "lacks capability %s for %s", capabilities[0], what)
	unsupported("capability %s, for %s", unknown, what)
}

// entryPoint checks the kernel's function and its execution modes.
func (c *checker) entryPoint() {
	c.in = c.entry
	signature := c.typeOf(c.defs[c.entry.ids[0]].ids[0])
	c.require(signature.elem.op == spv.OpTypeVoid && len(signature.members) == 0, "names a function with parameters or a result")

	seen := map[string]bool{}
	for _, in := range c.modes {
		c.start(in)
		mode := in.args[1]
		c.require((in.op == spv.OpExecutionModeId) == (len(in.ids) > 1), "is the wrong instruction for its mode")
		switch mode {
		case spv.ExecutionModeLocalSize:
			c.group = [3]int{int(in.args[2]), int(in.args[3]), int(in.args[4])}
		case spv.ExecutionModeLocalSizeId:
			c.groupIDs = in.ids[1:]
		case spv.ExecutionModeDenormPreserve, spv.ExecutionModeDenormFlushToZero, spv.ExecutionModeSignedZeroInfNanPreserve,
			spv.ExecutionModeRoundingModeRTE, spv.ExecutionModeRoundingModeRTZ:
			// The two modes of a pair share their first letters.
			width, subject := in.args[2], fmt.Sprint(in.forms[1].name[:6], in.args[2])
			c.require((width == 16 || width == 32 || width == 64) && !seen[subject], "has a bad width, or contradicts another")
			c.floatModes, seen[subject] = append(c.floatModes, in), true
		default:
			unsupported("execution mode %s", in.forms[1].name)
		}
	}
	for _, in := range c.globals {
		if c.isGroupSize(in.id) {
			c.groupIDs = c.constants[in.id].parts
		}
	}
	c.in = c.entry
	for axis, id := range c.groupIDs {
		c.group[axis] = c.size(id)
	}
	c.require(min(c.group[0], c.group[1], c.group[2]) > 0 && max(c.group[0], c.group[1], c.group[2]) <= 1<<16,
		"has groups of %v items", c.group)
}

// features lists what the device must offer: capabilities, float modes with their
// widths, and the version if not every device has it.
func (c *checker) features() (names []string) {
	for _, name := range knownCapabilities {
		if c.capabilities[name] {
			names = append(names, name)
		}
	}
	for _, in := range c.floatModes {
		names = append(names, fmt.Sprint(in.forms[1].name, in.args[2]))
	}
	if c.version == version16 {
		names = append(names, "SPIR-V 1.6")
	}
	return names
}
