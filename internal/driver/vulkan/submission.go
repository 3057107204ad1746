package vulkan

import (
	"cmp"
	"math"
	"time"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// submission is command buffers and their fence, used again and again.
type submission struct {
	queue *queue
	fence vk.Fence
	clock clock
	info  vk.SubmitInfo

	own     []vk.CommandBuffer // one for each run of commands between replays
	ownUsed int
	buffers []vk.CommandBuffer // to submit: its own and those of recordings
}

func (q *queue) newSubmission() (*submission, error) {
	s := &submission{queue: q}
	if err := vk.CreateFence(q.device.handle, &vk.FenceCreateInfo{SType: vk.StructureTypeFenceCreateInfo}, nil, &s.fence); err != nil {
		return nil, err
	}
	q.made++
	return s, nil
}

func (s *submission) start(commands []driver.Command, ends []time.Duration) error {
	q := s.queue
	if err := s.clock.prepare(q.device, ends); err != nil {
		return err
	}
	if err := vk.ResetFences(q.device.handle, 1, &s.fence); err != nil {
		return err
	}
	s.ownUsed, s.buffers = 0, s.buffers[:0]
	if err := cmp.Or(s.record(commands), q.encoder.end()); err != nil {
		return err
	}
	s.info = vk.SubmitInfo{SType: vk.StructureTypeSubmitInfo, CommandBufferCount: uint32(len(s.buffers)), PCommandBuffers: &s.buffers[0]}
	return q.hardware.submit(&s.info, s.fence)
}

// record may leave a buffer open. It adds no barrier for what the host or ended
// submissions wrote, because submitting shows that to the device.
func (s *submission) record(commands []driver.Command) error {
	e := &s.queue.encoder
	if err := s.stamp(0); err != nil {
		return err
	}
	var forHost stages
	for i := range commands {
		if err := s.add(&commands[i]); err != nil {
			return err
		}
		if err := s.stamp(i + 1); err != nil {
			return err
		}
		forHost |= hostVisibleStages(&commands[i])
	}
	if forHost == 0 {
		return nil
	}
	err := s.open()
	if err == nil {
		e.order(forHost, host)
	}
	return err
}

func (s *submission) add(c *driver.Command) error {
	e, next := &s.queue.encoder, stagesOf(c)
	wait := e.hazards.before(next, c.Barrier)
	r, _ := c.Recording.(*recording)
	recorded := c.Action == driver.Replay && r.sections != nil
	if wait != 0 || !recorded {
		if err := s.open(); err != nil {
			return err
		}
		e.order(wait, next)
	}
	switch {
	case recorded:
		s.buffers = r.appendBuffers(s.buffers)
		return e.end()
	case c.Action == driver.Replay:
		e.encodeAll(new(hazards), r.commands, r.forHost)
	default:
		e.encode(c)
	}
	return nil
}

// open makes sure that the encoder has a buffer.
func (s *submission) open() error {
	q := s.queue
	if q.encoder.buffer != 0 {
		return nil
	}
	if s.ownUsed == len(s.own) {
		buffer, err := q.device.allocateBuffer(q.pool)
		if err != nil {
			return err
		}
		s.own = append(s.own, buffer)
	}
	buffer := s.own[s.ownUsed]
	s.ownUsed, s.buffers = s.ownUsed+1, append(s.buffers, buffer)
	return q.encoder.begin(buffer, vk.CommandBufferUsageOneTimeSubmitBit)
}

// stamp takes the nth reading of the clock, if the submission is timed.
func (s *submission) stamp(n int) error {
	if s.clock.ends == nil {
		return nil
	}
	err := s.open()
	if err == nil {
		s.clock.stamp(s.queue.encoder.buffer, n)
	}
	return err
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
			return q.device.orLoss(s.clock.read(q.device))
		}
	}
}
