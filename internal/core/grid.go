package core

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/weft-gpu/weft/internal/abi"
)

// maxGroupSide is beyond any device, and keeps a group's volume from overflowing.
const maxGroupSide = 1 << 16

// Range is a grid as the user wrote it. It is checked when it is launched.
type Range struct {
	axes, offsetAxes int
	size, offset     [3]int

	grouped   bool
	groupAxes int
	group     [3]int // zero unless grouped

	inMemory bool
	sizes    span
}

// Grid returns the range with the given sizes.
func Grid(size []int) Range {
	r := Range{axes: len(size), size: [3]int{1, 1, 1}}
	copy(r.size[:], size)
	return r
}

// GridFrom returns the range whose sizes are read from a buffer.
func GridFrom(sizes Buffer[int]) Range {
	return Range{axes: sizes.Len(), size: [3]int{1, 1, 1}, inMemory: true, sizes: sizes.span}
}

// Group returns r with groups of the given shape.
func (r Range) Group(size []int) Range {
	r.grouped, r.groupAxes, r.group = true, len(size), [3]int{1, 1, 1}
	copy(r.group[:], size)
	return r
}

// Offset returns r starting at the given position.
func (r Range) Offset(start []int) Range {
	r.offsetAxes, r.offset = len(start), [3]int{}
	copy(r.offset[:], start)
	return r
}

// box returns the range's positions: all that are possible, if its sizes are in memory.
func (r *Range) box() (box abi.Box, empty bool, err error) {
	switch {
	case r.axes < 1 || r.axes > 3:
		return box, false, fmt.Errorf("a grid needs 1 to 3 sizes, not %d", r.axes)
	case r.offsetAxes > r.axes:
		return box, false, fmt.Errorf("the grid's offset has %d axes, but the grid has %d", r.offsetAxes, r.axes)
	case r.grouped && (r.groupAxes < 1 || r.groupAxes > 3):
		return box, false, fmt.Errorf("a group needs 1 to 3 sizes, not %d", r.groupAxes)
	case r.grouped && (min(r.group[0], r.group[1], r.group[2]) < 1 || max(r.group[0], r.group[1], r.group[2]) > maxGroupSide):
		return box, false, fmt.Errorf("a group's sizes must be from 1 to %d, not %v", maxGroupSide, r.group)
	}
	for axis, size := range r.size {
		switch {
		case size < 0:
			return box, false, fmt.Errorf("the grid's size is %d along axis %d", size, axis)
		case r.offset[axis] > math.MaxInt-size:
			return box, false, fmt.Errorf("the grid's positions overflow int along axis %d", axis)
		}
		box.Min[axis], box.Max[axis] = r.offset[axis], r.offset[axis]+size
	}
	items, err := volume(box)
	if err != nil {
		return box, false, fmt.Errorf("the grid %w", err)
	}
	for axis := 0; r.inMemory && axis < r.axes; axis++ {
		box.Max[axis] = math.MaxInt
	}
	return box, items == 0, nil
}

// volume counts a box's positions. Its errors continue a sentence about the box.
func volume(box abi.Box) (int, error) {
	count, overflows, empty := uint(1), false, false
	for axis, lo := range box.Min {
		if box.Max[axis] < lo {
			return 0, fmt.Errorf("ends before it starts along axis %d", axis)
		}
		var high uint
		extent := uint(box.Max[axis] - lo)
		high, count = bits.Mul(count, extent)
		overflows = overflows || high != 0 || count > math.MaxInt
		empty = empty || extent == 0
	}
	if overflows && !empty {
		return 0, errors.New("has more positions than an int can count")
	}
	return int(count), nil
}
