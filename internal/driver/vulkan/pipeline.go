package vulkan

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

func (d *device) createLayout() error {
	return vk.CreatePipelineLayout(d.handle, &vk.PipelineLayoutCreateInfo{
		SType:                  vk.StructureTypePipelineLayoutCreateInfo,
		PushConstantRangeCount: 1,
		PPushConstantRanges: &vk.PushConstantRange{
			StageFlags: vk.ShaderStageComputeBit,
			Size:       uint32(d.limits.Target.MaxArgBytes),
		},
	}, nil, &d.layout)
}

// Load returns a vk.Pipeline.
func (d *device) Load(p *abi.Program) (driver.Kernel, error) {
	module, err := d.createModule(p.Code)
	if err != nil {
		return nil, err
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
		Layout: d.layout,
	}
	if p.UsesSubgroups {
		d.physical.subgroups().require(&info.Stage, p.GroupItems())
	}
	var pipeline vk.Pipeline
	if _, err := vk.CreateComputePipelines(d.handle, 0, 1, &info, nil, &pipeline); err != nil {
		return nil, err
	}
	return pipeline, nil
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
