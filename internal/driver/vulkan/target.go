package vulkan

import (
	"math"
	"runtime"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

func (p *physicalDevice) limits() driver.Limits {
	limits := driver.Limits{
		Target: p.target(), ComputeUnits: p.computeUnits(),
		ForwardProgress: p.driver.DriverID == vk.DriverIdNvidiaProprietary,
	}
	limits.MaxAlloc, _ = p.maxAlloc()
	for axis, n := range p.properties.Limits.MaxComputeWorkGroupCount {
		limits.MaxGroups[axis] = int(n)
	}
	return limits
}

// computeUnits guesses where no vendor's extension gives the number.
func (p *physicalDevice) computeUnits() int {
	amd := &p.amdCores
	stated := max(p.nvidiaCores.ShaderSMCount, amd.ShaderEngineCount*amd.ShaderArraysPerEngineCount*amd.ComputeUnitsPerShaderArray)
	switch {
	case stated > 0:
		return int(stated)
	case p.kind() == driver.Software:
		return runtime.NumCPU()
	case p.kind() == driver.Discrete:
		return 32
	}
	return 8
}

// maxAlloc returns the largest size of a Memory and the limit that sets it.
func (p *physicalDevice) maxAlloc() (size int, limit string) {
	most, limit := p.maintenance3.MaxMemoryAllocationSize, "maxMemoryAllocationSize"
	if buffer := p.maintenance4.MaxBufferSize; buffer != 0 && buffer < most {
		most, limit = buffer, "maxBufferSize"
	}
	return int(min(most, math.MaxInt)) &^ (driver.Alignment - 1), limit
}

func (p *physicalDevice) target() abi.Target {
	limits, f, subgroups := &p.properties.Limits, &p.features, p.subgroups()
	t := abi.Target{
		Format:         abi.SPIRV,
		MaxGroupItems:  int(min(limits.MaxComputeWorkGroupInvocations, limits.MaxComputeWorkGroupSize[0])),
		MaxSharedBytes: int(limits.MaxComputeSharedMemorySize),
		MaxArgBytes:    int(limits.MaxPushConstantsSize) &^ 7,
		SubgroupSize:   subgroups.size,
		Float64:        f.core.Features.ShaderFloat64.True(),
		Bytes: f.narrowTypes.ShaderInt8.True() && f.core.Features.ShaderInt16.True() &&
			f.storage8.StorageBuffer8BitAccess.True() && f.storage16.StorageBuffer16BitAccess.True(),
		Atomic64:       f.atomic64.ShaderBufferInt64Atomics.True(),
		SharedAtomic64: f.atomic64.ShaderSharedInt64Atomics.True(),
		AtomicAddF32:   f.atomicFloat.ShaderBufferFloat32AtomicAdd.True(),
		MemoryModel:    f.memoryModel.VulkanMemoryModel.True() && f.memoryModel.VulkanMemoryModelDeviceScope.True(),
		FusedFMA:       p.driver.DriverID == vk.DriverIdNvidiaProprietary,
		NVIDIA:         p.driver.DriverID == vk.DriverIdNvidiaProprietary,
	}
	t.Dot4, t.HalfPairs, t.Matrices = f.foreign.dotProduct.ShaderIntegerDotProduct.True(), p.halfPairs(), p.matrixShapes(&t)
	t.Controls32, t.Controls64 = floatControls(&p.floats)
	if !t.Float64 {
		t.Controls64 = abi.FloatControls{}
	}
	if subgroups.pinned {
		t.MaxGroupItems = min(t.MaxGroupItems, subgroups.size*int(p.sizeControl.MaxComputeWorkgroupSubgroups))
	}
	if p.driver.DriverID == vk.DriverIdMESALlvmpipe {
		t.LoopLimit = 65535
	}
	return t
}

// floatControls offers a mode for a width only where it can be set for that width
// alone, since the compiler may set none for 16 bits.
func floatControls(f *vk.PhysicalDeviceFloatControlsProperties) (controls32, controls64 abi.FloatControls) {
	const all, none = vk.ShaderFloatControlsIndependenceAll, vk.ShaderFloatControlsIndependenceNone
	controls32 = abi.FloatControls{
		KeepSpecials:   f.ShaderSignedZeroInfNanPreserveFloat32.True(),
		KeepSubnormals: f.ShaderDenormPreserveFloat32.True() && f.DenormBehaviorIndependence != none,
		RoundToEven:    f.ShaderRoundingModeRTEFloat32.True() && f.RoundingModeIndependence != none,
	}
	controls64 = abi.FloatControls{
		KeepSpecials:   f.ShaderSignedZeroInfNanPreserveFloat64.True(),
		KeepSubnormals: f.ShaderDenormPreserveFloat64.True() && f.DenormBehaviorIndependence == all,
		RoundToEven:    f.ShaderRoundingModeRTEFloat64.True() && f.RoundingModeIndependence == all,
	}
	return controls32, controls64
}

// subgroups is how pipelines get subgroups of one known size.
type subgroups struct {
	size   int  // 0 if they cannot
	pinned bool // they must ask for that size, or the driver picks one
	full   bool // they can ask that no lane be left empty
}

func (p *physicalDevice) subgroups() subgroups {
	const (
		widest     = 64 // a ballot is one word
		operations = vk.SubgroupFeatureBasicBit | vk.SubgroupFeatureVoteBit | vk.SubgroupFeatureBallotBit |
			vk.SubgroupFeatureShuffleBit | vk.SubgroupFeatureArithmeticBit
	)
	if p.subgroup.SupportedOperations&operations != operations ||
		p.subgroup.SupportedStages&vk.ShaderStageComputeBit == 0 ||
		!p.features.subgroupTypes.ShaderSubgroupExtendedTypes.True() {
		return subgroups{}
	}
	s := subgroups{size: int(p.subgroup.SubgroupSize), full: p.features.sizeControl.ComputeFullSubgroups.True()}
	// A fixed size is left unpinned, because pinning caps the subgroups in a group.
	if control := &p.sizeControl; control.MinSubgroupSize != control.MaxSubgroupSize {
		if !p.features.sizeControl.SubgroupSizeControl.True() ||
			control.RequiredSubgroupSizeStages&vk.ShaderStageComputeBit == 0 {
			return subgroups{}
		}
		s.size, s.pinned = max(min(s.size, widest), int(control.MinSubgroupSize)), true
	}
	if s.size > widest {
		return subgroups{}
	}
	return s
}
