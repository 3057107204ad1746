package vulkan

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// features is what a device offers, or what is asked of it.
type features struct {
	core          vk.PhysicalDeviceFeatures2
	address       vk.PhysicalDeviceBufferDeviceAddressFeatures
	narrowTypes   vk.PhysicalDeviceShaderFloat16Int8Features
	storage8      vk.PhysicalDevice8BitStorageFeatures
	storage16     vk.PhysicalDevice16BitStorageFeatures
	atomic64      vk.PhysicalDeviceShaderAtomicInt64Features
	atomicFloat   vk.PhysicalDeviceShaderAtomicFloatFeaturesEXT
	memoryModel   vk.PhysicalDeviceVulkanMemoryModelFeatures
	subgroupTypes vk.PhysicalDeviceShaderSubgroupExtendedTypesFeatures
	sizeControl   vk.PhysicalDeviceSubgroupSizeControlFeatures
	matrices      vk.PhysicalDeviceCooperativeMatrixFeaturesKHR
	bfloat16      vk.PhysicalDeviceShaderBfloat16FeaturesKHR
	foreign       foreignFeatures
}

// chain links those of f's structs that p knows.
func (f *features) chain(p *physicalDevice) *vk.PhysicalDeviceFeatures2 {
	links := []unsafe.Pointer{
		typed(&f.core.SType, vk.StructureTypePhysicalDeviceFeatures2),
		typed(&f.address.SType, vk.StructureTypePhysicalDeviceBufferDeviceAddressFeatures),
		typed(&f.narrowTypes.SType, vk.StructureTypePhysicalDeviceShaderFloat16Int8Features),
		typed(&f.storage8.SType, vk.StructureTypePhysicalDevice8bitStorageFeatures),
		typed(&f.storage16.SType, vk.StructureTypePhysicalDevice16bitStorageFeatures),
		typed(&f.atomic64.SType, vk.StructureTypePhysicalDeviceShaderAtomicInt64Features),
		typed(&f.memoryModel.SType, vk.StructureTypePhysicalDeviceVulkanMemoryModelFeatures),
		typed(&f.subgroupTypes.SType, vk.StructureTypePhysicalDeviceShaderSubgroupExtendedTypesFeatures),
	}
	if p.extensions[vk.EXTShaderAtomicFloatExtensionName] {
		links = append(links, typed(&f.atomicFloat.SType, vk.StructureTypePhysicalDeviceShaderAtomicFloatFeaturesEXT))
	}
	if p.hasSizeControl() {
		links = append(links, typed(&f.sizeControl.SType, vk.StructureTypePhysicalDeviceSubgroupSizeControlFeatures))
	}
	if p.extensions[vk.KHRCooperativeMatrixExtensionName] {
		links = append(links, typed(&f.matrices.SType, vk.StructureTypePhysicalDeviceCooperativeMatrixFeaturesKHR))
	}
	if p.extensions[vk.KHRShaderBfloat16ExtensionName] {
		links = append(links, typed(&f.bfloat16.SType, vk.StructureTypePhysicalDeviceShaderBfloat16FeaturesKHR))
	}
	return (*vk.PhysicalDeviceFeatures2)(vk.Chain(append(links, f.foreign.links(p)...)...))
}

// enabledFeatures is what the target promises the compiler, and what foreign code may use.
func (p *physicalDevice) enabledFeatures() *features {
	t, f := p.target(), new(features)
	f.address.BufferDeviceAddress = vk.True
	f.core.Features.ShaderInt64 = vk.True
	f.core.Features.ShaderFloat64 = vk.Bool(t.Float64)
	f.core.Features.ShaderInt16 = vk.Bool(t.Bytes)
	f.narrowTypes.ShaderInt8 = vk.Bool(t.Bytes)
	f.storage8.StorageBuffer8BitAccess = vk.Bool(t.Bytes)
	f.storage16.StorageBuffer16BitAccess = vk.Bool(t.Bytes)
	f.atomic64.ShaderBufferInt64Atomics = vk.Bool(t.Atomic64)
	f.atomic64.ShaderSharedInt64Atomics = vk.Bool(t.SharedAtomic64)
	f.atomicFloat.ShaderBufferFloat32AtomicAdd = vk.Bool(t.AtomicAddF32)
	f.memoryModel.VulkanMemoryModel = vk.Bool(t.MemoryModel)
	f.memoryModel.VulkanMemoryModelDeviceScope = vk.Bool(t.MemoryModel)
	f.subgroupTypes.ShaderSubgroupExtendedTypes = vk.Bool(t.SubgroupSize != 0)
	f.matrices.CooperativeMatrix = vk.Bool(t.Matrices != [3]abi.MatrixShape{})
	f.bfloat16.ShaderBFloat16Type = vk.Bool(t.Matrices[abi.BrainTiles].K != 0)
	f.bfloat16.ShaderBFloat16CooperativeMatrix = f.bfloat16.ShaderBFloat16Type
	s := p.subgroups()
	f.sizeControl.SubgroupSizeControl = vk.Bool(s.pinned)
	f.sizeControl.ComputeFullSubgroups = vk.Bool(s.full)
	f.enableForeign(&p.features)
	return f
}

func (p *physicalDevice) enabledExtensions() []string {
	var names []string
	for _, name := range []string{
		vk.EXTShaderAtomicFloatExtensionName, vk.EXTRobustness2ExtensionName, vk.KHRCooperativeMatrixExtensionName, vk.KHRShaderBfloat16ExtensionName,
	} {
		if p.extensions[name] {
			names = append(names, name)
		}
	}
	if p.hasSizeControl() && p.version() < vulkan13 {
		names = append(names, vk.EXTSubgroupSizeControlExtensionName)
	}
	return names
}
