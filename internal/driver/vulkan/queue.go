package vulkan

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// hardwareQueue is a Vulkan queue. Several queues share one when there are too few.
type hardwareQueue struct {
	mu     sync.Mutex // Vulkan allows one caller at a time
	handle vk.Queue
	users  atomic.Int32
}

func (h *hardwareQueue) submit(info *vk.SubmitInfo, fence vk.Fence) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return vk.QueueSubmit(h.handle, 1, info, fence)
}

// settle follows a failure, so that the caller may free what the work was using.
// If it fails too, there is no other way to wait.
func (h *hardwareQueue) settle() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return vk.QueueWaitIdle(h.handle)
}

type queue struct {
	device   *device
	hardware *hardwareQueue

	// Only Submit and Close use these, and they never overlap.
	pool    vk.CommandPool
	encoder encoder

	mu   sync.Mutex
	idle []*submission
	made int
}

func (d *device) NewQueue() (driver.Queue, error) {
	q := &queue{device: d, hardware: &d.queues[0], encoder: encoder{layout: d.layout}}
	var err error
	if q.pool, err = d.createPool(); err != nil {
		return nil, err
	}
	for i := range d.queues {
		if h := &d.queues[i]; h.users.Load() < q.hardware.users.Load() {
			q.hardware = h
		}
	}
	q.hardware.users.Add(1)
	return q, nil
}

func (q *queue) Submit(commands []driver.Command, ends []time.Duration) (driver.Fence, error) {
	if err := q.device.orLoss(nil); err != nil {
		return nil, err
	}
	s, err := q.take()
	if err != nil {
		return nil, err
	}
	if err := s.start(commands, ends); err != nil {
		q.recycle(s)
		return nil, q.fail(err)
	}
	return s, nil
}

// fail returns err once nothing on the queue is running.
func (q *queue) fail(err error) error {
	_ = q.device.orLoss(q.hardware.settle()) // err is the cause; a loss is kept for later calls
	return q.device.orLoss(err)
}

func (q *queue) take() (*submission, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.idle) == q.made {
		q.encoder.hazards = hazards{} // nothing is in flight to be ordered against
	}
	last := len(q.idle) - 1
	if last < 0 {
		return q.newSubmission()
	}
	s := q.idle[last]
	q.idle = q.idle[:last]
	return s, nil
}

func (q *queue) recycle(s *submission) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.idle = append(q.idle, s)
}

func (q *queue) Close() {
	for _, s := range q.idle {
		vk.DestroyFence(q.device.handle, s.fence, nil)
		s.clock.destroy(q.device)
	}
	vk.DestroyCommandPool(q.device.handle, q.pool, nil) // and its buffers
	q.hardware.users.Add(-1)
}

func (d *device) createPool() (vk.CommandPool, error) {
	var pool vk.CommandPool
	err := vk.CreateCommandPool(d.handle, &vk.CommandPoolCreateInfo{
		SType:            vk.StructureTypeCommandPoolCreateInfo,
		Flags:            vk.CommandPoolCreateResetCommandBufferBit,
		QueueFamilyIndex: d.family,
	}, nil, &pool)
	return pool, err
}

func (d *device) allocateBuffer(pool vk.CommandPool) (vk.CommandBuffer, error) {
	var buffer vk.CommandBuffer
	err := vk.AllocateCommandBuffers(d.handle, &vk.CommandBufferAllocateInfo{
		SType:              vk.StructureTypeCommandBufferAllocateInfo,
		CommandPool:        pool,
		Level:              vk.CommandBufferLevelPrimary,
		CommandBufferCount: 1,
	}, &buffer)
	return buffer, err
}
