package vulkan

import (
	"math"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// submission is a command buffer and its fence, used again and again.
type submission struct {
	queue  *queue
	buffer vk.CommandBuffer
	fence  vk.Fence
	info   vk.SubmitInfo
}

func (q *queue) newSubmission() (*submission, error) {
	s, device := &submission{queue: q}, q.device.handle
	s.info = vk.SubmitInfo{SType: vk.StructureTypeSubmitInfo, CommandBufferCount: 1, PCommandBuffers: &s.buffer}
	if err := vk.CreateFence(device, &vk.FenceCreateInfo{SType: vk.StructureTypeFenceCreateInfo}, nil, &s.fence); err != nil {
		return nil, err
	}
	err := vk.AllocateCommandBuffers(device, &vk.CommandBufferAllocateInfo{
		SType:              vk.StructureTypeCommandBufferAllocateInfo,
		CommandPool:        q.pool,
		Level:              vk.CommandBufferLevelPrimary,
		CommandBufferCount: 1,
	}, &s.buffer)
	if err != nil {
		vk.DestroyFence(device, s.fence, nil)
		return nil, err
	}
	return s, nil
}

func (s *submission) start(commands []driver.Command) error {
	q := s.queue
	if err := vk.ResetFences(q.device.handle, 1, &s.fence); err != nil {
		return err
	}
	if err := q.encoder.record(s.buffer, commands); err != nil {
		return err
	}
	return q.hardware.submit(&s.info, s.fence)
}

func (s *submission) Done() bool {
	d := s.queue.device
	status, err := vk.GetFenceStatus(d.handle, s.fence)
	return d.orLoss(err) != nil || status == vk.Success
}

func (s *submission) Wait() error {
	q := s.queue
	defer q.recycle(s)
	for {
		status, err := vk.WaitForFences(q.device.handle, 1, &s.fence, vk.True, math.MaxUint64)
		if err != nil {
			return q.fail(err)
		}
		if status != vk.Timeout {
			return q.device.orLoss(nil)
		}
	}
}
