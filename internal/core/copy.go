package core

import (
	"errors"
	"fmt"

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
	default:
		err = s.copyLinear(dst, src)
	}
	if err != nil {
		s.spoil(dst)
	}
	return err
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
