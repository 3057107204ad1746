package weft

// Box is the positions from Min up to, but not including, Max. Axis 0 varies
// fastest in memory. An axis that is not used runs from 0 to 1.
type Box struct{ Min, Max [3]int }

// Viewer is what a launcher takes for a parameter of type gpu.View[T]: an array of
// which a device holds some box. A [Buffer] is one, and so is what [Buffer.Over]
// returns.
type Viewer[T any] interface {
	// View is called each time that the launch is submitted or recorded, before any
	// op of that call starts. It returns a buffer on d for the items of grid to use,
	// and the box whose elements that buffer holds, packed. With [GridFrom], grid
	// runs to math.MaxInt.
	View(d *Device, grid Box) (Buffer[T], Box, error)
}

// View makes b a one-dimensional [Viewer] of the positions from 0 to b.Len().
func (b Buffer[T]) View(*Device, Box) (Buffer[T], Box, error) {
	return b, Box{Max: [3]int{b.Len(), 1, 1}}, nil
}

// Over returns a [Viewer] in which b holds the elements of box. Unless box has
// exactly b.Len() positions, running a launch with it is an error.
func (b Buffer[T]) Over(box Box) Viewer[T] { return boxed[T]{b, box} }

type boxed[T any] struct {
	buffer Buffer[T]
	box    Box
}

func (v boxed[T]) View(*Device, Box) (Buffer[T], Box, error) { return v.buffer, v.box, nil }
