package gpu

import "github.com/weft-gpu/weft/internal/native"

// View is a kernel parameter that holds a box of a larger array of 1 to 3
// dimensions, and is indexed by positions in that array. A position outside the
// box is a fault. Launchers take a weft.Viewer for it.
type View[T any] native.View[T]

// At returns the element at x of a one-dimensional view.
func (v View[T]) At(x int) *T { return native.View[T](v).At1(x) }

// At2 returns the element at x, y of a two-dimensional view.
func (v View[T]) At2(x, y int) *T { return native.View[T](v).At2(x, y) }

// At3 returns the element at x, y, z.
func (v View[T]) At3(x, y, z int) *T { return native.View[T](v).At3(x, y, z) }

// Bounds returns the positions that the view holds: from lo up to, but not
// including, hi. In a chunk of a cluster's launch, they are the whole buffer's.
func (v View[T]) Bounds() (lo, hi [3]int) {
	box := native.View[T](v).Box()
	return box.Min, box.Max
}
