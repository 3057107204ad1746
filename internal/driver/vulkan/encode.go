package vulkan

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// encoder records command buffers, one at a time.
type encoder struct {
	layout vk.PipelineLayout
	buffer vk.CommandBuffer
	bound  vk.Pipeline

	// Arguments live here so that recording allocates nothing.
	begin   vk.CommandBufferBeginInfo
	barrier vk.MemoryBarrier
	region  vk.BufferCopy
}

// scope is one side of a barrier.
type scope struct{ stages, reads, writes uint32 }

var (
	computeScope  = scope{vk.PipelineStageComputeShaderBit, vk.AccessShaderReadBit, vk.AccessShaderWriteBit}
	transferScope = scope{vk.PipelineStageTransferBit, vk.AccessTransferReadBit, vk.AccessTransferWriteBit}
	hostScope     = scope{vk.PipelineStageHostBit, vk.AccessHostReadBit, vk.AccessHostWriteBit}
	deviceScope   = computeScope.and(transferScope)
)

func (s scope) and(t scope) scope {
	return scope{s.stages | t.stages, s.reads | t.reads, s.writes | t.writes}
}

func scopeOf(c *driver.Command) scope {
	if c.Action == driver.Dispatch {
		return computeScope
	}
	return transferScope
}

// record replaces the contents of buffer.
//
// Barriers chain, so each need only join two neighbours. None comes first: the
// last one of the previous submission reaches into this one, and submitting shows
// the device what the host and finished submissions on other queues wrote.
func (e *encoder) record(buffer vk.CommandBuffer, commands []driver.Command) error {
	e.buffer, e.bound = buffer, 0
	e.begin = vk.CommandBufferBeginInfo{
		SType: vk.StructureTypeCommandBufferBeginInfo,
		Flags: vk.CommandBufferUsageOneTimeSubmitBit,
	}
	if err := vk.BeginCommandBuffer(buffer, &e.begin); err != nil {
		return err
	}
	for i := range commands {
		c := &commands[i]
		e.encode(c)
		if i+1 < len(commands) {
			e.order(scopeOf(c), scopeOf(&commands[i+1]))
		} else {
			e.order(deviceScope, deviceScope.and(hostScope))
		}
	}
	return vk.EndCommandBuffer(buffer)
}

func (e *encoder) encode(c *driver.Command) {
	switch c.Action {
	case driver.Dispatch:
		e.dispatch(c)
	case driver.Copy:
		e.region = vk.BufferCopy{SrcOffset: uint64(c.Src.Offset), DstOffset: uint64(c.Dst.Offset), Size: uint64(c.Dst.Size)}
		vk.CmdCopyBuffer(e.buffer, allocationOf(c.Src.Memory).buffer, allocationOf(c.Dst.Memory).buffer, 1, &e.region)
	case driver.Fill:
		word := uint32(c.Value) * 0x01010101
		vk.CmdFillBuffer(e.buffer, allocationOf(c.Dst.Memory).buffer, uint64(c.Dst.Offset), uint64(c.Dst.Size), word)
	}
}

func (e *encoder) dispatch(c *driver.Command) {
	if pipeline := c.Kernel.(vk.Pipeline); pipeline != e.bound {
		vk.CmdBindPipeline(e.buffer, vk.PipelineBindPointCompute, pipeline)
		e.bound = pipeline
	}
	if len(c.Args) > 0 {
		vk.CmdPushConstants(e.buffer, e.layout, vk.ShaderStageComputeBit, 0, uint32(len(c.Args)), unsafe.Pointer(&c.Args[0]))
	}
	vk.CmdDispatch(e.buffer, uint32(c.Groups[0]), uint32(c.Groups[1]), uint32(c.Groups[2]))
}

func (e *encoder) order(before, after scope) {
	e.barrier = vk.MemoryBarrier{
		SType:         vk.StructureTypeMemoryBarrier,
		SrcAccessMask: before.writes,
		DstAccessMask: after.reads | after.writes,
	}
	vk.CmdPipelineBarrier(e.buffer, before.stages, after.stages, 0, 1, &e.barrier, 0, nil, 0, nil)
}
