package vulkan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// physicalDevice is all that a device says about itself. Every decision is made
// from this copy, so it can be tested by editing one.
type physicalDevice struct {
	handle     vk.PhysicalDevice
	extensions map[string]bool
	features   features
	matrices   []vk.CooperativeMatrixPropertiesKHR
	families   []vk.QueueFamilyProperties
	memory     vk.PhysicalDeviceMemoryProperties

	properties   vk.PhysicalDeviceProperties
	driver       vk.PhysicalDeviceDriverProperties
	subgroup     vk.PhysicalDeviceSubgroupProperties
	sizeControl  vk.PhysicalDeviceSubgroupSizeControlProperties // zero if it has none
	floats       vk.PhysicalDeviceFloatControlsProperties
	maintenance3 vk.PhysicalDeviceMaintenance3Properties
	maintenance4 vk.PhysicalDeviceMaintenance4Properties       // zero if it has none
	nvidiaCores  vk.PhysicalDeviceShaderSMBuiltinsPropertiesNV // likewise
	amdCores     vk.PhysicalDeviceShaderCorePropertiesAMD      // likewise
}

func queryPhysicalDevice(handle vk.PhysicalDevice) (*physicalDevice, error) {
	p := &physicalDevice{handle: handle, extensions: map[string]bool{}}
	vk.GetPhysicalDeviceProperties(handle, &p.properties)
	vk.GetPhysicalDeviceMemoryProperties(handle, &p.memory)
	if p.version() < oldestVersion {
		return p, nil // it may not understand the other questions
	}

	extensions, err := enumerate(func(count *uint32, list *vk.ExtensionProperties) (vk.Result, error) {
		return vk.EnumerateDeviceExtensionProperties(handle, nil, count, list)
	})
	if err != nil {
		return nil, err
	}
	for i := range extensions {
		p.extensions[vk.GoString(&extensions[i].ExtensionName[0])] = true
	}
	p.families, err = enumerate(func(count *uint32, list *vk.QueueFamilyProperties) (vk.Result, error) {
		vk.GetPhysicalDeviceQueueFamilyProperties(handle, count, list)
		return vk.Success, nil
	})
	vk.GetPhysicalDeviceFeatures2(handle, p.features.chain(p))
	vk.GetPhysicalDeviceProperties2(handle, p.propertyChain())
	return p, errors.Join(err, p.queryMatrices())
}

func (p *physicalDevice) propertyChain() *vk.PhysicalDeviceProperties2 {
	links := []unsafe.Pointer{
		typed(&p.driver.SType, vk.StructureTypePhysicalDeviceDriverProperties),
		typed(&p.subgroup.SType, vk.StructureTypePhysicalDeviceSubgroupProperties),
		typed(&p.floats.SType, vk.StructureTypePhysicalDeviceFloatControlsProperties),
		typed(&p.maintenance3.SType, vk.StructureTypePhysicalDeviceMaintenance3Properties),
	}
	if p.hasSizeControl() {
		links = append(links, typed(&p.sizeControl.SType, vk.StructureTypePhysicalDeviceSubgroupSizeControlProperties))
	}
	if p.version() >= vulkan13 || p.extensions[vk.KHRMaintenance4ExtensionName] {
		links = append(links, typed(&p.maintenance4.SType, vk.StructureTypePhysicalDeviceMaintenance4Properties))
	}
	if p.extensions[vk.NVShaderSmBuiltinsExtensionName] {
		links = append(links, typed(&p.nvidiaCores.SType, vk.StructureTypePhysicalDeviceShaderSmBuiltinsPropertiesNV))
	}
	if p.extensions[vk.AMDShaderCorePropertiesExtensionName] {
		links = append(links, typed(&p.amdCores.SType, vk.StructureTypePhysicalDeviceShaderCorePropertiesAMD))
	}
	return &vk.PhysicalDeviceProperties2{SType: vk.StructureTypePhysicalDeviceProperties2, PNext: vk.Chain(links...)}
}

// typed sets a struct's first field, its type, and returns the struct for vk.Chain.
func typed(field *uint32, sType uint32) unsafe.Pointer {
	*field = sType
	return unsafe.Pointer(field)
}

func (p *physicalDevice) version() version { return version(p.properties.ApiVersion) }

func (p *physicalDevice) hasSizeControl() bool {
	return p.version() >= vulkan13 || p.extensions[vk.EXTSubgroupSizeControlExtensionName]
}

func (p *physicalDevice) info() driver.Info {
	info := driver.Info{Backend: "vulkan", Model: vk.GoString(&p.properties.DeviceName[0]), Kind: p.kind()}
	info.Driver = strings.TrimSpace(fmt.Sprintf("%s %s (Vulkan %v)",
		vk.GoString(&p.driver.DriverName[0]), vk.GoString(&p.driver.DriverInfo[0]), p.version()))
	for _, heap := range p.memory.MemoryHeaps[:p.memory.MemoryHeapCount] {
		if heap.Flags&vk.MemoryHeapDeviceLocalBit != 0 {
			info.Memory = max(info.Memory, int64(heap.Size))
		}
	}
	return info
}

func (p *physicalDevice) kind() driver.Kind {
	switch p.properties.DeviceType {
	case vk.PhysicalDeviceTypeDiscreteGpu:
		return driver.Discrete
	case vk.PhysicalDeviceTypeIntegratedGpu:
		return driver.Integrated
	case vk.PhysicalDeviceTypeCpu:
		return driver.Software
	}
	return driver.OtherGPU
}

// unusable says what the device lacks, or returns nil.
func (p *physicalDevice) unusable() error {
	if p.version() < oldestVersion {
		return fmt.Errorf("it has Vulkan %v; Weft needs %v", p.version(), oldestVersion)
	}
	var missing []string
	if !p.features.address.BufferDeviceAddress.True() {
		missing = append(missing, "bufferDeviceAddress")
	}
	if !p.features.core.Features.ShaderInt64.True() {
		missing = append(missing, "shaderInt64")
	}
	if p.computeFamily() < 0 {
		missing = append(missing, "a compute queue")
	}
	if missing == nil {
		return nil
	}
	return errors.New("it lacks " + strings.Join(missing, " and "))
}

// computeFamily returns the index of the queue family to use, or -1. One without
// graphics does not wait behind the desktop's drawing.
func (p *physicalDevice) computeFamily() int {
	computeWithout := func(unwanted uint32) int {
		return slices.IndexFunc(p.families, func(f vk.QueueFamilyProperties) bool {
			return f.QueueFlags&(vk.QueueComputeBit|unwanted) == vk.QueueComputeBit
		})
	}
	if dedicated := computeWithout(vk.QueueGraphicsBit); dedicated >= 0 {
		return dedicated
	}
	return computeWithout(0)
}
