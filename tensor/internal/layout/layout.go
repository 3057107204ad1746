// Package layout is the arithmetic of strided views. It knows no device.
package layout

import (
	"slices"

	"github.com/weft-gpu/weft/internal/ints"
)

// Axis is Size positions, Stride elements apart.
type Axis struct{ Size, Stride int }

// Layout says where each position of a row-major array lies among some elements.
// Its methods never change it.
type Layout struct {
	Axes   []Axis // the last varies fastest
	Offset int    // of the first position
}

// Dense lays a shape out in row-major order.
func Dense(shape ...int) Layout {
	axes, stride := make([]Axis, len(shape)), 1
	for i, size := range slices.Backward(shape) {
		axes[i] = Axis{size, stride}
		stride *= size
	}
	return Layout{Axes: axes}
}

// Shape lists the sizes.
func (l Layout) Shape() []int {
	shape := make([]int, len(l.Axes))
	for i, a := range l.Axes {
		shape[i] = a.Size
	}
	return shape
}

// Count is the number of positions.
func (l Layout) Count() int {
	n := 1
	for _, a := range l.Axes {
		n *= a.Size
	}
	return n
}

// At returns the element of a position, counted in row-major order.
func (l Layout) At(position int) int {
	at := l.Offset
	for _, a := range slices.Backward(l.Axes) {
		at, position = at+position%a.Size*a.Stride, position/a.Size
	}
	return at
}

// Extent returns the elements that the positions lie among, from lo up to hi.
func (l Layout) Extent() (lo, hi int) {
	if l.Count() == 0 {
		return 0, 0
	}
	lo, hi = l.Offset, l.Offset+1
	for _, a := range l.Axes {
		reach := (a.Size - 1) * a.Stride
		lo, hi = lo+min(reach, 0), hi+max(reach, 0)
	}
	return lo, hi
}

// Merged drops axes of size 1, and joins neighbours that step as one axis would.
// Layouts that put all positions in the same places are equal once merged.
func (l Layout) Merged() Layout {
	merged := make([]Axis, 0, len(l.Axes))
	for _, a := range l.Axes {
		switch last := len(merged) - 1; {
		case a.Size == 1:
		case last >= 0 && merged[last].Stride == a.Size*a.Stride:
			merged[last] = Axis{merged[last].Size * a.Size, a.Stride}
		default:
			merged = append(merged, a)
		}
	}
	return Layout{merged, l.Offset}
}

// Same tells whether two layouts put all positions in the same places.
func (l Layout) Same(other Layout) bool {
	return l.Offset == other.Offset && slices.Equal(l.Merged().Axes, other.Merged().Axes)
}

// Inner is the fastest axis once merged. A single position has an axis of size 1.
func (l Layout) Inner() Axis {
	axes := l.Merged().Axes
	if len(axes) == 0 {
		return Axis{1, 1}
	}
	return axes[len(axes)-1]
}

// Contiguous tells whether the positions are consecutive elements.
func (l Layout) Contiguous() bool {
	return l.Count() == 0 || l.Inner() == Axis{l.Count(), 1}
}

// Repeats tells whether some axis is broadcast.
func (l Layout) Repeats() bool {
	return l.Count() > 0 && slices.ContainsFunc(l.Axes, func(a Axis) bool { return a.Size > 1 && a.Stride == 0 })
}

// Permuted makes axis order[i] the ith.
func (l Layout) Permuted(order []int) Layout {
	axes := make([]Axis, len(order))
	for i, from := range order {
		axes[i] = l.Axes[from]
	}
	return Layout{axes, l.Offset}
}

// Sliced keeps count positions of an axis: first, first+step and so on.
func (l Layout) Sliced(axis, first, count, step int) Layout {
	axes := slices.Clone(l.Axes)
	if axes[axis].Size = count; count > 1 {
		axes[axis].Stride *= step
	}
	if count == 0 {
		first = 0
	}
	return Layout{axes, l.Offset + first*l.Axes[axis].Stride}
}

// Broadcast stretches l to a shape by NumPy's rules, if they allow it.
func (l Layout) Broadcast(shape []int) (_ Layout, ok bool) {
	added := len(shape) - len(l.Axes)
	if added < 0 {
		return Layout{}, false
	}
	axes := make([]Axis, len(shape))
	for i, size := range shape {
		switch axes[i].Size = size; {
		case i < added || l.Axes[i-added].Size == 1:
		case l.Axes[i-added].Size == size:
			axes[i] = l.Axes[i-added]
		default:
			return Layout{}, false
		}
	}
	return Layout{axes, l.Offset}, true
}

// Reshaped gives the same positions another shape, if strides can describe that.
func (l Layout) Reshaped(shape []int) (_ Layout, ok bool) {
	reshaped := Dense(shape...)
	if l.Count() == 0 {
		return reshaped, true
	}
	rest := l
	for i, size := range slices.Backward(shape) {
		var inner Layout
		if rest, inner, ok = rest.Split(size); !ok || len(inner.Axes) > 1 {
			return Layout{}, false
		}
		reshaped.Axes[i].Stride = inner.Inner().Stride
	}
	reshaped.Offset = l.Offset
	return reshaped, true
}

// Split regards the positions, of which there are some, as rows of a width. If strides can
// describe that, a position's element is the sum of its row's and its column's. Both are merged.
func (l Layout) Split(width int) (rows, columns Layout, ok bool) {
	axes := l.Merged().Axes
	cut := len(axes)
	for ; cut > 0 && width%axes[cut-1].Size == 0; cut-- {
		width /= axes[cut-1].Size
	}
	rows, columns = Layout{axes[:cut:cut], l.Offset}, Layout{Axes: axes[cut:]}
	if width == 1 {
		return rows, columns, true
	}
	if cut == 0 || axes[cut-1].Size%width != 0 {
		return Layout{}, Layout{}, false
	}
	a := axes[cut-1]
	columns.Axes = slices.Concat([]Axis{{width, a.Stride}}, columns.Axes)
	rows.Axes[cut-1] = Axis{a.Size / width, a.Stride * width}
	return rows, columns, true
}

// FastestFirst lists the axes by how far apart their elements are, the nearest first.
// Among equals, later axes come first.
func (l Layout) FastestFirst() []int {
	order := make([]int, len(l.Axes))
	for i := range order {
		order[i] = len(order) - 1 - i
	}
	slices.SortStableFunc(order, func(a, b int) int { return ints.Abs(l.Axes[a].Stride) - ints.Abs(l.Axes[b].Stride) })
	return order
}
