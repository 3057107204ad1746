package vulkan

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

var _ driver.Foreign = (*device)(nil)

type foreignKernel struct {
	pipeline vk.Pipeline
	layout   vk.PipelineLayout
	uniforms bool
}

func (d *device) BindingLimits() (storage, uniform driver.BindingLimit) {
	limit := func(alignment uint64, size uint32) driver.BindingLimit {
		return driver.BindingLimit{Alignment: int(alignment), MaxSize: int(min(uint64(size), math.MaxInt))}
	}
	l := &d.physical.properties.Limits
	return limit(l.MinStorageBufferOffsetAlignment, l.MaxStorageBufferRange), limit(l.MinUniformBufferOffsetAlignment, l.MaxUniformBufferRange)
}

// need is how much of something a kernel takes, and how much the device has.
type need struct {
	what  string
	count int
	limit uint32
}

func withinLimits(needs ...need) error {
	for _, n := range needs {
		if uint64(n.count) > uint64(n.limit) {
			return fmt.Errorf("it needs %d %s, and the device's limit is %d", n.count, n.what, n.limit)
		}
	}
	return nil
}

func (d *device) LoadForeign(p *driver.ForeignProgram) (driver.Kernel, error) {
	limits := &d.physical.properties.Limits
	if err := withinLimits(
		need{"items in a group", p.Group[0] * p.Group[1] * p.Group[2], limits.MaxComputeWorkGroupInvocations},
		need{"items along a group's axis 0", p.Group[0], limits.MaxComputeWorkGroupSize[0]},
		need{"items along a group's axis 1", p.Group[1], limits.MaxComputeWorkGroupSize[1]},
		need{"items along a group's axis 2", p.Group[2], limits.MaxComputeWorkGroupSize[2]},
		need{"bytes of shared memory", p.SharedBytes, limits.MaxComputeSharedMemorySize},
		need{"bytes of push constants", p.PushBytes, uint32(d.limits.Target.MaxArgBytes)},
	); err != nil {
		return nil, err
	}
	layout, err := d.layoutOf(p.Layout)
	if err != nil {
		return nil, err
	}
	pipeline, err := d.createPipeline(p.Code, layout.handle, 0)
	if err != nil {
		return nil, err
	}
	return &foreignKernel{pipeline, layout.handle, slices.ContainsFunc(p.Layout, func(s driver.Slot) bool { return s.Uniform })}, nil
}

func (d *device) UnloadForeign(k driver.Kernel) { d.Unload(k.(*foreignKernel).pipeline) }

// bind binds a dispatch's descriptors, if it has any, and returns its pipeline and layout.
func (e *encoder) bind(c *driver.Command) (vk.Pipeline, vk.PipelineLayout) {
	k, ok := c.Kernel.(*foreignKernel)
	if !ok {
		return c.Kernel.(vk.Pipeline), e.layout
	}
	// Other barriers leave uniform reads out, which no Go kernel makes.
	if k.uniforms {
		e.barrier = vk.MemoryBarrier{SType: vk.StructureTypeMemoryBarrier, DstAccessMask: vk.AccessUniformReadBit}
		vk.CmdPipelineBarrier(e.buffer, uint32(compute), uint32(compute), 0, 1, &e.barrier, 0, nil, 0, nil)
	}
	sets, _ := c.Set.(boundSets)
	for i := range sets {
		vk.CmdBindDescriptorSets(e.buffer, vk.PipelineBindPointCompute, k.layout, sets[i].number, 1, &sets[i].handle, 0, nil)
	}
	return k.pipeline, k.layout
}

// foreignFeatures is those that only other compilers' code uses.
type foreignFeatures struct {
	pointers      vk.PhysicalDeviceVariablePointersFeatures
	scalarLayout  vk.PhysicalDeviceScalarBlockLayoutFeatures
	uniformLayout vk.PhysicalDeviceUniformBufferStandardLayoutFeatures
	robustness    vk.PhysicalDeviceRobustness2FeaturesKHR
	dotProduct    vk.PhysicalDeviceShaderIntegerDotProductFeatures
}

func (f *foreignFeatures) links(p *physicalDevice) []unsafe.Pointer {
	links := []unsafe.Pointer{
		typed(&f.pointers.SType, vk.StructureTypePhysicalDeviceVariablePointersFeatures),
		typed(&f.scalarLayout.SType, vk.StructureTypePhysicalDeviceScalarBlockLayoutFeatures),
		typed(&f.uniformLayout.SType, vk.StructureTypePhysicalDeviceUniformBufferStandardLayoutFeatures),
	}
	if p.extensions[vk.EXTRobustness2ExtensionName] {
		links = append(links, typed(&f.robustness.SType, vk.StructureTypePhysicalDeviceRobustness2FeaturesKHR))
	}
	if p.version() >= vulkan13 {
		links = append(links, typed(&f.dotProduct.SType, vk.StructureTypePhysicalDeviceShaderIntegerDotProductFeatures))
	}
	return links
}

// capabilities finds the feature behind each of SPIR-V's capabilities that has one.
func (f *features) capabilities() map[string]*vk.Bool32 {
	dot := &f.foreign.dotProduct.ShaderIntegerDotProduct
	return map[string]*vk.Bool32{
		"Int8": &f.narrowTypes.ShaderInt8, "Int16": &f.core.Features.ShaderInt16, "Int64": &f.core.Features.ShaderInt64,
		"Float16": &f.narrowTypes.ShaderFloat16, "Float64": &f.core.Features.ShaderFloat64,
		"DotProduct": dot, "DotProductInputAll": dot, "DotProductInput4x8Bit": dot, "DotProductInput4x8BitPacked": dot,

		"StorageBuffer8BitAccess":            &f.storage8.StorageBuffer8BitAccess,
		"UniformAndStorageBuffer8BitAccess":  &f.storage8.UniformAndStorageBuffer8BitAccess,
		"StoragePushConstant8":               &f.storage8.StoragePushConstant8,
		"StorageBuffer16BitAccess":           &f.storage16.StorageBuffer16BitAccess,
		"UniformAndStorageBuffer16BitAccess": &f.storage16.UniformAndStorageBuffer16BitAccess,
		"StoragePushConstant16":              &f.storage16.StoragePushConstant16,
		"VariablePointersStorageBuffer":      &f.foreign.pointers.VariablePointersStorageBuffer,
		"VariablePointers":                   &f.foreign.pointers.VariablePointers,
		"PhysicalStorageBufferAddresses":     &f.address.BufferDeviceAddress,
		"VulkanMemoryModel":                  &f.memoryModel.VulkanMemoryModel,
		"VulkanMemoryModelDeviceScope":       &f.memoryModel.VulkanMemoryModelDeviceScope,
		"Int64Atomics":                       &f.atomic64.ShaderBufferInt64Atomics,
		"AtomicFloat32AddEXT":                &f.atomicFloat.ShaderBufferFloat32AtomicAdd,
	}
}

// enableForeign asks for all that is offered of what foreign code may use, since that
// arrives after the device is made. Buffers share allocations, so robust access is what
// keeps a shader that runs past one of them out of the next.
func (f *features) enableForeign(offered *features) {
	has := offered.capabilities()
	for name, feature := range f.capabilities() {
		*feature = *has[name]
	}
	f.atomicFloat.ShaderBufferFloat32Atomics = offered.atomicFloat.ShaderBufferFloat32Atomics
	f.atomicFloat.ShaderSharedFloat32Atomics = offered.atomicFloat.ShaderSharedFloat32Atomics
	f.atomicFloat.ShaderSharedFloat32AtomicAdd = offered.atomicFloat.ShaderSharedFloat32AtomicAdd
	f.subgroupTypes.ShaderSubgroupExtendedTypes = offered.subgroupTypes.ShaderSubgroupExtendedTypes
	f.foreign.scalarLayout.ScalarBlockLayout = offered.foreign.scalarLayout.ScalarBlockLayout
	f.foreign.uniformLayout.UniformBufferStandardLayout = offered.foreign.uniformLayout.UniformBufferStandardLayout
	f.core.Features.RobustBufferAccess = offered.core.Features.RobustBufferAccess
	f.foreign.robustness.RobustBufferAccess2 = offered.foreign.robustness.RobustBufferAccess2
}

func (d *device) Supports(feature string) bool {
	p := d.physical
	if offered, ok := p.features.capabilities()[feature]; ok {
		return offered.True()
	}
	subgroups := func(bit uint32) bool {
		return p.subgroup.SupportedStages&vk.ShaderStageComputeBit != 0 && p.subgroup.SupportedOperations&bit != 0
	}
	has := map[string]bool{
		"Matrix": true, "Shader": true, "SPIR-V 1.6": p.version() >= vulkan13,

		"GroupNonUniform":                subgroups(vk.SubgroupFeatureBasicBit),
		"GroupNonUniformVote":            subgroups(vk.SubgroupFeatureVoteBit),
		"GroupNonUniformArithmetic":      subgroups(vk.SubgroupFeatureArithmeticBit),
		"GroupNonUniformBallot":          subgroups(vk.SubgroupFeatureBallotBit),
		"GroupNonUniformShuffle":         subgroups(vk.SubgroupFeatureShuffleBit),
		"GroupNonUniformShuffleRelative": subgroups(vk.SubgroupFeatureShuffleRelativeBit),
		"GroupNonUniformClustered":       subgroups(vk.SubgroupFeatureClusteredBit),
		"GroupNonUniformQuad":            subgroups(vk.SubgroupFeatureQuadBit),
	}
	f := &p.floats
	for mode, widths := range map[string][3]vk.Bool32{
		"DenormPreserve":           {f.ShaderDenormPreserveFloat16, f.ShaderDenormPreserveFloat32, f.ShaderDenormPreserveFloat64},
		"DenormFlushToZero":        {f.ShaderDenormFlushToZeroFloat16, f.ShaderDenormFlushToZeroFloat32, f.ShaderDenormFlushToZeroFloat64},
		"SignedZeroInfNanPreserve": {f.ShaderSignedZeroInfNanPreserveFloat16, f.ShaderSignedZeroInfNanPreserveFloat32, f.ShaderSignedZeroInfNanPreserveFloat64},
		"RoundingModeRTE":          {f.ShaderRoundingModeRTEFloat16, f.ShaderRoundingModeRTEFloat32, f.ShaderRoundingModeRTEFloat64},
		"RoundingModeRTZ":          {f.ShaderRoundingModeRTZFloat16, f.ShaderRoundingModeRTZFloat32, f.ShaderRoundingModeRTZFloat64},
	} {
		for i, offered := range widths {
			has[fmt.Sprint(mode, 16<<i)], has[mode] = offered.True(), has[mode] || offered.True()
		}
	}
	return has[feature]
}
