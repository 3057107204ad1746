package core

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/driver"
)

type direction bool

const (
	toDevice direction = true
	toHost   direction = false
)

func (dir direction) String() string {
	if dir == toDevice {
		return "Write"
	}
	return "Read"
}

// transferStep copies between a buffer and a Go slice.
type transferStep struct {
	dir    direction
	buffer span
	slice  driver.Memory // only its Host
	len    int
	// alone means that no other op of the submission can use the slice. Otherwise
	// the order of the host's lane is all that protects it.
	alone bool
}

func transferOf[T any](dir direction, b Buffer[T], slice []T) *transferStep {
	return &transferStep{dir: dir, buffer: b.span, slice: driver.Memory{Host: bytesOf(slice)}, len: len(slice)}
}

func (t *transferStep) run() error {
	if t.buffer.owner == nil {
		return describe(fmt.Errorf("%v: %w", t.dir, errZeroBuffer))
	}
	t.alone = true
	return t.buffer.owner.device.Run([]Op{{t}})
}

func (t *transferStep) plan(s *submission) error {
	e, err := s.use(t.buffer)
	if err != nil {
		return fmt.Errorf("%v: %w", t.dir, err)
	}
	dst, src := e, extent{Region: driver.Region{Memory: &t.slice, Size: e.Size}}
	if t.dir == toHost {
		dst, src = src, dst
	}
	switch {
	case t.len != t.buffer.len:
		err = fmt.Errorf("the slice has %d elements, but the buffer has %d", t.len, t.buffer.len)
	case e.Size == 0:
	case t.alone && s.device.native():
		s.copy(dst, src)
	default:
		err = s.relay(dst, src)
	}
	if err != nil {
		s.spoil(dst)
		return fmt.Errorf("%v: %w", t.dir, err)
	}
	return nil
}
