package vulkan

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// encoder records command buffers, one at a time.
type encoder struct {
	layout  vk.PipelineLayout
	buffer  vk.CommandBuffer // 0 unless one is open
	bound   vk.Pipeline
	hazards hazards

	// Arguments live here so that recording allocates nothing.
	beginInfo vk.CommandBufferBeginInfo
	barrier   vk.MemoryBarrier
	region    vk.BufferCopy
}

// begin replaces the contents of buffer.
func (e *encoder) begin(buffer vk.CommandBuffer, usage uint32) error {
	e.beginInfo = vk.CommandBufferBeginInfo{SType: vk.StructureTypeCommandBufferBeginInfo, Flags: usage}
	err := vk.BeginCommandBuffer(buffer, &e.beginInfo)
	if err == nil {
		e.buffer, e.bound = buffer, 0
	}
	return err
}

// end closes the open buffer, if there is one.
func (e *encoder) end() error {
	buffer := e.buffer
	if buffer == 0 {
		return nil
	}
	e.buffer = 0
	return vk.EndCommandBuffer(buffer)
}

// encode records any command but a Replay.
func (e *encoder) encode(c *driver.Command) {
	switch offset, size := uint64(c.Dst.Offset), uint64(c.Dst.Size); c.Action {
	case driver.Dispatch:
		e.dispatch(c)
	case driver.Copy:
		e.region = vk.BufferCopy{SrcOffset: uint64(c.Src.Offset), DstOffset: offset, Size: size}
		vk.CmdCopyBuffer(e.buffer, allocationOf(c.Src.Memory).buffer, allocationOf(c.Dst.Memory).buffer, 1, &e.region)
	case driver.Fill:
		vk.CmdFillBuffer(e.buffer, allocationOf(c.Dst.Memory).buffer, offset, size, c.Word)
	case driver.Update:
		vk.CmdUpdateBuffer(e.buffer, allocationOf(c.Dst.Memory).buffer, offset, size, unsafe.Pointer(&c.Bytes[0]))
	}
}

func (e *encoder) dispatch(c *driver.Command) {
	pipeline, layout := e.bind(c)
	if pipeline != e.bound {
		vk.CmdBindPipeline(e.buffer, vk.PipelineBindPointCompute, pipeline)
		e.bound = pipeline
	}
	if len(c.Bytes) > 0 {
		vk.CmdPushConstants(e.buffer, layout, vk.ShaderStageComputeBit, 0, uint32(len(c.Bytes)), unsafe.Pointer(&c.Bytes[0]))
	}
	vk.CmdDispatch(e.buffer, uint32(c.Groups[0]), uint32(c.Groups[1]), uint32(c.Groups[2]))
}

// order records a barrier, unless there is nothing to wait for.
func (e *encoder) order(before, after stages) {
	if before == 0 {
		return
	}
	_, written := before.accesses()
	reads, writes := after.accesses()
	e.barrier = vk.MemoryBarrier{SType: vk.StructureTypeMemoryBarrier, SrcAccessMask: written, DstAccessMask: reads | writes}
	vk.CmdPipelineBarrier(e.buffer, uint32(before), uint32(after), 0, 1, &e.barrier, 0, nil, 0, nil)
}
