package core

import (
	"errors"
	"fmt"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/order"
)

// Copy returns an op that acts as Go's copy on buffers of one length.
func Copy[T any](dst, src Buffer[T]) Op { return Op{&copyStep{dst.span, src.span}} }

type copyStep struct{ dst, src span }

func (c *copyStep) plan(s *submission) error {
	dst, src, err := s.useEnds(c.dst, c.src)
	switch {
	case err != nil:
	case c.dst.len != c.src.len:
		err = fmt.Errorf("the copy's destination has %d elements, but its source has %d", c.dst.len, c.src.len)
	case s.device.copiesSlowly(dst, src):
		err = c.planAsKernel(s, dst, src)
	default:
		err = s.copyLinear(dst, src)
	}
	if err != nil {
		s.spoil(dst)
	}
	return err
}

// copiesSlowly tells whether a copy gains enough from a kernel to be worth compiling one. NVIDIA's
// Vulkan driver copies within a card at a fifth of the speed of its memory.
func (d *Device) copiesSlowly(dst, src extent) bool {
	const long, word = 16 << 20, 16
	within := func(e extent) bool { return e.store.device == d && !e.pinned() && e.Offset%word == 0 }
	return dst.Size >= long && d.limits.Target.NVIDIA && d.limits.Target.Format == abi.SPIRV &&
		within(dst) && within(src) && !dst.Overlaps(src.Region)
}

func (c *copyStep) planAsKernel(s *submission, dst, src extent) error {
	const row = 4096
	shape, rest := [3]int{row, dst.Size / row, 1}, dst.Size%row
	if rest > 0 {
		s.copy(dst.slice(dst.Size-rest, rest), src.slice(dst.Size-rest, rest))
	}
	return s.launchCopyRows(packed(c.dst.owner, c.dst.offset, shape), packed(c.src.owner, c.src.offset, shape), shape)
}

// useEnds is use for a copy's buffers, one of which may be another device's. After an
// error, dst is empty unless it can be spoilt.
func (s *submission) useEnds(to, from span) (dst, src extent, err error) {
	if dst, err = s.useAnywhere(to); err != nil {
		return extent{}, extent{}, fmt.Errorf("the copy's destination: %w", err)
	}
	if src, err = s.useAnywhere(from); err != nil {
		err = fmt.Errorf("the copy's source: %w", err)
	} else if dst.store.device != s.device && src.store.device != s.device {
		err = errors.New("neither of the copy's buffers belongs to this Device")
	}
	return dst, src, err
}

// copyLinear chooses the way for extents of one size, of which one is s's device's.
func (s *submission) copyLinear(dst, src extent) error {
	switch {
	case dst.Size == 0 || dst == src:
	case dst.Overlaps(src.Region):
		return s.move(dst, src)
	case dst.pinned() && src.pinned(), !s.device.copies(dst), !s.device.copies(src):
		return s.relay(dst, src)
	default:
		s.copy(dst, src)
	}
	return nil
}

// copies tells whether e can be in d's Copy commands.
func (d *Device) copies(e extent) bool { return e.store.device == d || d.driver.Reaches(e.Memory) }

func (s *submission) copy(dst, src extent) { s.copyOn(s.device, dst, src) }

func (s *submission) copyOn(d *Device, dst, src extent) {
	s.add(driver.Command{Action: driver.Copy, Label: "copy", Dst: dst.Region, Src: src.Region},
		dst.as(order.Overwrite), src.as(order.Read)).device = d
}

// moveChunk bounds the memory that an overlapping copy borrows.
const moveChunk = 16 << 20

// move copies between extents that overlap, which no driver does. It starts at
// the end that the data moves towards.
func (s *submission) move(dst, src extent) error {
	spare, err := s.scratch(driver.DeviceLocal, min(dst.Size, moveChunk))
	if err != nil {
		return err
	}
	for done := 0; done < dst.Size; done += spare.Size {
		at, n := done, min(spare.Size, dst.Size-done)
		if dst.Offset > src.Offset {
			at = dst.Size - done - n
		}
		s.copy(spare.slice(0, n), src.slice(at, n))
		s.copy(dst.slice(at, n), spare.slice(0, n))
	}
	return nil
}
