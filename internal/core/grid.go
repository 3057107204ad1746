package core

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/weft-gpu/weft/internal/abi"
)

// Range is a grid as the user wrote it. It is checked when it is launched.
type Range struct {
	axes, offsetAxes int
	size, offset     [3]int
}

// Grid returns the range with the given sizes.
func Grid(size []int) Range {
	r := Range{axes: len(size), size: [3]int{1, 1, 1}}
	copy(r.size[:], size)
	return r
}

// Offset returns r starting at the given position.
func (r Range) Offset(start []int) Range {
	r.offsetAxes, r.offset = len(start), [3]int{}
	copy(r.offset[:], start)
	return r
}

// box returns the range's positions and their number.
func (r Range) box() (box abi.Box, items int, err error) {
	switch {
	case r.axes < 1 || r.axes > 3:
		return box, 0, fmt.Errorf("a grid needs 1 to 3 sizes, not %d", r.axes)
	case r.offsetAxes > r.axes:
		return box, 0, fmt.Errorf("the grid's offset has %d axes, but the grid has %d", r.offsetAxes, r.axes)
	}
	for axis, size := range r.size {
		switch {
		case size < 0:
			return box, 0, fmt.Errorf("the grid's size is %d along axis %d", size, axis)
		case r.offset[axis] > math.MaxInt-size:
			return box, 0, fmt.Errorf("the grid's positions overflow int along axis %d", axis)
		}
		box.Min[axis], box.Max[axis] = r.offset[axis], r.offset[axis]+size
	}
	if items, err = volume(box); err != nil {
		err = fmt.Errorf("the grid %w", err)
	}
	return box, items, err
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
