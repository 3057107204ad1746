package vulkan

import (
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// stages is a set of pipeline stages.
type stages uint32

const (
	compute  stages = vk.PipelineStageComputeShaderBit
	transfer stages = vk.PipelineStageTransferBit
	host     stages = vk.PipelineStageHostBit
)

func stagesOf(c *driver.Command) stages {
	switch c.Action {
	case driver.Dispatch:
		return compute
	case driver.Replay:
		return c.Recording.(*recording).stages
	}
	return transfer
}

// hostVisibleStages is where c may write something that the host reads in place.
// For a kernel that includes its report.
func hostVisibleStages(c *driver.Command) stages {
	if c.Action == driver.Dispatch || c.Dst.Memory != nil && c.Dst.Memory.Host != nil {
		return stagesOf(c)
	}
	return 0
}

func (s stages) accesses() (reads, writes uint32) {
	if s&compute != 0 {
		reads, writes = vk.AccessShaderReadBit, vk.AccessShaderWriteBit
	}
	if s&transfer != 0 {
		reads, writes = reads|vk.AccessTransferReadBit, writes|vk.AccessTransferWriteBit
	}
	if s&host != 0 {
		reads, writes = reads|vk.AccessHostReadBit, writes|vk.AccessHostWriteBit
	}
	return reads, writes
}

// hazards turns the seam's barriers, which order everything, into the narrowest of
// Vulkan's. Each stage pays what it owes only when a command next uses it.
type hazards struct {
	used                          stages // since the last Barrier
	owedByCompute, owedByTransfer stages
}

// before returns the stages that the next command must wait for.
func (h *hazards) before(next stages, barrier bool) (wait stages) {
	if barrier {
		h.owedByCompute |= h.used
		h.owedByTransfer |= h.used
		h.used = 0
	}
	h.used |= next
	if next&compute != 0 {
		wait, h.owedByCompute = h.owedByCompute, 0
	}
	if next&transfer != 0 {
		wait, h.owedByTransfer = wait|h.owedByTransfer, 0
	}
	return wait
}
