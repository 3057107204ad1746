package core

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/ints"
	"github.com/weft-gpu/weft/internal/order"
)

// Fill returns the op that sets each of b's elements to value.
func Fill[T any](b Buffer[T], value T) Op {
	return Op{&fillStep{b.span, shortestPeriod(bytesOf(unsafe.Slice(&value, 1)))}}
}

type fillStep struct {
	buffer  span
	pattern []byte
}

// shortestPeriod returns the start of value if the rest repeats it within a word.
func shortestPeriod(value []byte) []byte {
	for n := 1; n <= 4 && n < len(value) && len(value)%n == 0; n *= 2 {
		if bytes.Equal(value[n:], value[:len(value)-n]) {
			return value[:n]
		}
	}
	return value
}

func (f *fillStep) plan(s *submission) error {
	e, err := s.use(f.buffer)
	switch period := len(f.pattern); {
	case err != nil:
		return fmt.Errorf("Fill: %w", err)
	case e.Size == 0:
	case 4%period == 0 && (e.Offset|e.Size)%4 == 0:
		word := binary.NativeEndian.Uint32(bytes.Repeat(f.pattern, 4/period))
		s.add(driver.Command{Action: driver.Fill, Label: "fill", Dst: e.Region, Word: word}, e.as(order.Overwrite))
	default:
		if err = f.copyPattern(s); err != nil {
			s.spoil(e)
			return fmt.Errorf("Fill: %w", err)
		}
	}
	return nil
}

// copyPattern puts the pattern on the device, and copies it with a stride of 0.
func (f *fillStep) copyPattern(s *submission) error {
	image := s.bytes(ints.RoundUp(len(f.pattern), 4))
	copy(image, f.pattern)
	pattern, err := s.temporary(len(image))
	if err != nil {
		return err
	}
	pattern.owesFill = false // a batch writes it before its first use
	e := span{owner: pattern, size: len(image)}.extent()
	if s.purpose == toRecord {
		s.setup = appendUpdates(s.setup, e.Region, image)
	} else {
		for _, c := range appendUpdates(nil, e.Region, image) {
			s.add(c, extent{c.Dst, e.store}.as(order.Overwrite))
		}
	}
	shape := [3]int{len(f.pattern), f.buffer.size / len(f.pattern), 1}
	return s.copyStrided(packed(f.buffer.owner, f.buffer.offset, shape), strided{pattern, 0, [3]int{1}}, shape)
}
