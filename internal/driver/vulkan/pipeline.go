package vulkan

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

func (d *device) createLayout(sets []vk.DescriptorSetLayout) (layout vk.PipelineLayout, err error) {
	info := vk.PipelineLayoutCreateInfo{
		SType:                  vk.StructureTypePipelineLayoutCreateInfo,
		PushConstantRangeCount: 1,
		PPushConstantRanges: &vk.PushConstantRange{
			StageFlags: vk.ShaderStageComputeBit,
			Size:       uint32(d.limits.Target.MaxArgBytes),
		},
	}
	info.SetLayoutCount, info.PSetLayouts = array(sets)
	err = vk.CreatePipelineLayout(d.handle, &info, nil, &layout)
	return layout, err
}

// Load returns a vk.Pipeline.
func (d *device) Load(p *abi.Program) (driver.Kernel, error) {
	if p.UsesSubgroups {
		return d.createPipeline(p.Code, d.layout, p.GroupItems())
	}
	return d.createPipeline(p.Code, d.layout, 0)
}

// createPipeline takes the items in a group if the code counts on the target's subgroups, and else 0.
func (d *device) createPipeline(code []byte, layout vk.PipelineLayout, groupItems int) (vk.Pipeline, error) {
	module, err := d.createModule(code)
	if err != nil {
		return 0, err
	}
	defer vk.DestroyShaderModule(d.handle, module, nil)

	info := vk.ComputePipelineCreateInfo{
		SType: vk.StructureTypeComputePipelineCreateInfo,
		Stage: vk.PipelineShaderStageCreateInfo{
			SType:  vk.StructureTypePipelineShaderStageCreateInfo,
			Stage:  vk.ShaderStageComputeBit,
			Module: module,
			PName:  vk.CString(abi.Entry),
		},
		Layout: layout,
	}
	if groupItems > 0 {
		d.physical.subgroups().require(&info.Stage, groupItems)
	}
	return d.compile(&info, code)
}

func (d *device) Unload(k driver.Kernel) { vk.DestroyPipeline(d.handle, k.(vk.Pipeline), nil) }

func (d *device) createModule(code []byte) (vk.ShaderModule, error) {
	const headerBytes = 20
	if len(code) < headerBytes || len(code)%4 != 0 {
		return 0, fmt.Errorf("%d bytes are not a SPIR-V module", len(code))
	}
	words := make([]uint32, len(code)/4) // code need not be aligned
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(code[4*i:])
	}
	var module vk.ShaderModule
	err := vk.CreateShaderModule(d.handle, &vk.ShaderModuleCreateInfo{
		SType:    vk.StructureTypeShaderModuleCreateInfo,
		CodeSize: uintptr(len(code)),
		PCode:    &words[0],
	}, nil, &module)
	return module, err
}

// require makes stage divide its groups into subgroups of s.size.
func (s subgroups) require(stage *vk.PipelineShaderStageCreateInfo, groupItems int) {
	if s.pinned {
		stage.PNext = unsafe.Pointer(&vk.PipelineShaderStageRequiredSubgroupSizeCreateInfo{
			SType:                vk.StructureTypePipelineShaderStageRequiredSubgroupSizeCreateInfo,
			RequiredSubgroupSize: uint32(s.size),
		})
	}
	if s.full && groupItems%s.size == 0 {
		stage.Flags |= vk.PipelineShaderStageCreateRequireFullSubgroupsBit
	}
}
