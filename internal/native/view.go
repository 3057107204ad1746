package native

import "github.com/weft-gpu/weft/internal/abi"

// View is the elements of a box, packed with axis 0 varying fastest.
type View[T any] struct {
	data []T
	box  abi.Box
	_    int // Go copies it 16 bytes at a time, and pieces that overlap stall the processor
}

// NewView returns the view of data, which holds exactly the elements of box.
func NewView[T any](data []T, box abi.Box) View[T] { return View[T]{data: data, box: box} }

// Box returns the positions that v holds.
func (v View[T]) Box() abi.Box { return v.box }

// At returns the element at a position.
func (v View[T]) At(x, y, z int) *T {
	lo, hi := v.box.Min, v.box.Max
	Require(x >= lo[0] && x < hi[0], "view index out of range: x is %d, outside [%d,%d)", x, lo[0], hi[0])
	Require(y >= lo[1] && y < hi[1], "view index out of range: y is %d, outside [%d,%d)", y, lo[1], hi[1])
	Require(z >= lo[2] && z < hi[2], "view index out of range: z is %d, outside [%d,%d)", z, lo[2], hi[2])
	return Element(v.data, x-lo[0]+(hi[0]-lo[0])*(y-lo[1]+(hi[1]-lo[1])*(z-lo[2])))
}
