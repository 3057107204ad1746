package core

import (
	"errors"
	"fmt"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
)

// Op is something for a device to do. It never changes, and holds nothing that
// needs releasing.
type Op struct{ step step }

type step interface {
	// plan checks the step and adds its commands to s.
	plan(s *submission) error
}

// Run runs ops in order and waits for them. If any cannot be planned, none runs.
func (d *Device) Run(ops []Op) error {
	var fault abi.Fault
	var faulted bool
	err := d.use(func() error {
		s := d.newSubmission()
		defer s.release()
		if err := s.plan(ops); err != nil || len(s.commands) == 0 {
			return err
		}
		if err := s.run(); err != nil {
			return err
		}
		fault, faulted = s.collect()
		return nil
	})
	if faulted {
		return d.config.Fault(fault)
	}
	return describe(err)
}

func (s *submission) plan(ops []Op) error {
	for i, op := range ops {
		if err := op.plan(s); err != nil {
			if len(ops) > 1 {
				err = fmt.Errorf("op %d: %w", i, err)
			}
			return err
		}
	}
	return nil
}

func (op Op) plan(s *submission) error {
	if op.step == nil {
		return errors.New("the zero Op cannot run")
	}
	return op.step.plan(s)
}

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
		return fmt.Errorf("the copy's source: %w", err)
	case c.dst.len != c.src.len:
		return fmt.Errorf("the copy's destination has %d elements, but its source has %d", c.dst.len, c.src.len)
	case dst.Size == 0 || dst == src:
		return nil
	case dst.Overlaps(src):
		return s.move(dst, src)
	}
	s.copy(dst, src)
	return nil
}

// moveChunk bounds the memory that an overlapping copy borrows.
const moveChunk = 16 << 20

// move copies between regions that overlap, which no driver does. It starts at
// the end that the data moves towards.
func (s *submission) move(dst, src driver.Region) error {
	spare, err := s.scratch(driver.DeviceLocal, min(dst.Size, moveChunk))
	if err != nil {
		return err
	}
	for done := 0; done < dst.Size; done += spare.Size {
		at, n := done, min(spare.Size, dst.Size-done)
		if dst.Offset > src.Offset {
			at = dst.Size - done - n
		}
		s.copy(spare.Slice(0, n), src.Slice(at, n))
		s.copy(dst.Slice(at, n), spare.Slice(0, n))
	}
	return nil
}
