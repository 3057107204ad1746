package native

import (
	"fmt"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
)

// View is the elements of a box, with axis 0 varying fastest. It is one word, and
// its At methods are just within Go's budget for inlining; without either, access is many times slower.
type View[T any] struct {
	_ [0][]T // like a slice, it cannot be compared
	w *Window
}

// Window is a view of any type, in the form that is quickest to index.
type Window struct {
	array      abi.Box
	x, y, z    int  // the first position
	nx, ny, nz uint // the sizes
	row, area  uint // the elements in a step along y and z
	skew       uint // the index that the first position would have in a box at 0
	// The same data, from where z is 0, and from where y is too. If the box lacks
	// those positions, there are no rows or no columns.
	data, plane, line unsafe.Pointer
	rows, columns     uint
}

// NewWindow takes the elements of a view, each of size bytes.
func NewWindow(data unsafe.Pointer, size int, view abi.View) *Window {
	lo, hi := view.Box.Min, view.Box.Max
	w := &Window{array: view.Array, data: data, x: lo[0], y: lo[1], z: lo[2], nx: uint(hi[0] - lo[0]), ny: uint(hi[1] - lo[1]), nz: uint(hi[2] - lo[2])}
	w.row, w.area = uint(view.Row), uint(view.Plane)
	w.skew = uint(w.x) + uint(w.y)*w.row + uint(w.z)*w.area
	if uint(-w.z) < w.nz {
		w.plane, w.rows = unsafe.Add(data, uint(-w.z*size)*w.area), w.ny
	}
	if uint(-w.y) < w.rows {
		w.line, w.columns = unsafe.Add(w.plane, uint(-w.y*size)*w.row), w.nx
	}
	return w
}

// NewView gives w its type of element.
func NewView[T any](w *Window) View[T] { return View[T]{w: w} }

// Box returns the bounds that a kernel sees.
func (v View[T]) Box() abi.Box {
	if v.w == nil {
		return abi.Box{}
	}
	return v.w.array
}

// At1 is At3(x, 0, 0).
func (v View[T]) At1(x int) (p *T) {
	if uint(x-v.w.x) >= v.w.columns {
		panic(outside{w: v.w, x: x})
	}
	return (*T)(unsafe.Add(v.w.line, uintptr(x-v.w.x)*unsafe.Sizeof(*p)))
}

// At2 is At3(x, y, 0).
func (v View[T]) At2(x, y int) (p *T) {
	w := v.w
	if uint(x-w.x) >= w.nx || uint(y-w.y) >= w.rows {
		panic(outside{w, x, y, 0})
	}
	return (*T)(unsafe.Add(w.plane, uintptr(uint(x-w.x)+uint(y-w.y)*w.row)*unsafe.Sizeof(*p)))
}

// At3 returns the element at a position.
func (v View[T]) At3(x, y, z int) (p *T) {
	w := v.w
	if uint(x-w.x) >= w.nx || uint(y-w.y) >= w.ny || uint(z-w.z) >= w.nz {
		panic(outside{w, x, y, z})
	}
	return (*T)(unsafe.Add(w.data, uintptr(uint(x)+uint(y)*w.row+uint(z)*w.area-w.skew)*unsafe.Sizeof(*p)))
}

// The formats of the fault for a position outside a view: the coordinate, then its range.
const (
	OutsideX = "view index out of range: x is %d, outside [%d,%d)"
	OutsideY = "view index out of range: y is %d, outside [%d,%d)"
	OutsideZ = "view index out of range: z is %d, outside [%d,%d)"
)

// outside is that fault. It is worded later, since a call would use up the budget for inlining.
type outside struct {
	w       *Window
	x, y, z int
}

func (o outside) Error() string {
	w := o.w
	box := abi.Box{Min: [3]int{w.x, w.y, w.z}, Max: [3]int{w.x + int(w.nx), w.y + int(w.ny), w.z + int(w.nz)}}
	at, axis := [3]int{o.x, o.y, o.z}, 0
	for axis < 2 && at[axis] >= box.Min[axis] && at[axis] < box.Max[axis] {
		axis++
	}
	return fmt.Sprintf([...]string{OutsideX, OutsideY, OutsideZ}[axis], at[axis], box.Min[axis], box.Max[axis])
}
