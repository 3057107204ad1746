package core

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/order"
)

// Copy returns an op that acts as Go's copy on buffers of one length.
func Copy[T any](dst, src Buffer[T]) Op { return Op{&copyStep{dst.span, src.span}} }

type copyStep struct{ dst, src span }

func (c *copyStep) plan(s *submission) error {
	dst, err := s.use(c.dst)
	if err != nil {
		return fmt.Errorf("the copy's destination: %w", err)
	}
	src, err := s.use(c.src)
	switch {
	case err != nil:
		err = fmt.Errorf("the copy's source: %w", err)
	case c.dst.len != c.src.len:
		err = fmt.Errorf("the copy's destination has %d elements, but its source has %d", c.dst.len, c.src.len)
	case dst.Size == 0 || dst == src:
	case dst.Overlaps(src.Region):
		err = s.move(dst, src)
	default:
		s.copy(dst, src)
	}
	if err != nil {
		s.spoil(dst)
	}
	return err
}

func (s *submission) copy(dst, src extent) {
	s.add(driver.Command{Action: driver.Copy, Label: "copy", Dst: dst.Region, Src: src.Region},
		dst.as(order.Overwrite), src.as(order.Read))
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
