// Package region does arithmetic on boxes, and on sets of positions made of them.
package region

import (
	"fmt"
	"strings"
)

// Box is the positions from Min up to, but not including, Max. Axis 0 varies fastest.
type Box struct{ Min, Max [3]int }

// Empty tells whether b has no position.
func (b Box) Empty() bool {
	return b.Max[0] <= b.Min[0] || b.Max[1] <= b.Min[1] || b.Max[2] <= b.Min[2]
}

// Side is b's length along an axis.
func (b Box) Side(axis int) int { return b.Max[axis] - b.Min[axis] }

// Volume counts b's positions.
func (b Box) Volume() int {
	if b.Empty() {
		return 0
	}
	return b.Side(0) * b.Side(1) * b.Side(2)
}

// Index is a position's place among b's, packed.
func (b Box) Index(at [3]int) int {
	return at[0] - b.Min[0] + b.Side(0)*(at[1]-b.Min[1]+b.Side(1)*(at[2]-b.Min[2]))
}

// Meet returns the positions in both boxes, or the zero Box if there are none.
func (b Box) Meet(c Box) Box {
	for axis := range b.Min {
		b.Min[axis], b.Max[axis] = max(b.Min[axis], c.Min[axis]), min(b.Max[axis], c.Max[axis])
	}
	if b.Empty() {
		return Box{}
	}
	return b
}

// Join returns the least box that holds both.
func (b Box) Join(c Box) Box {
	switch {
	case c.Empty():
		return b
	case b.Empty():
		return c
	}
	for axis := range b.Min {
		b.Min[axis], b.Max[axis] = min(b.Min[axis], c.Min[axis]), max(b.Max[axis], c.Max[axis])
	}
	return b
}

// Overlaps tells whether the boxes share a position.
func (b Box) Overlaps(c Box) bool { return !b.Meet(c).Empty() }

// Holds tells whether all of c is in b.
func (b Box) Holds(c Box) bool { return c.Empty() || b.Meet(c) == c }

// String returns the like of [0,4)x[2,3). It leaves out the last axes if they are unused.
func (b Box) String() string {
	axes := 3
	for axes > 1 && b.Min[axes-1] == 0 && b.Max[axes-1] == 1 {
		axes--
	}
	sides := make([]string, axes)
	for axis := range sides {
		sides[axis] = fmt.Sprintf("[%d,%d)", b.Min[axis], b.Max[axis])
	}
	return strings.Join(sides, "x")
}
