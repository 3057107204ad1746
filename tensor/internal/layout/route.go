package layout

// Route is a way to copy a layout's elements into row-major order.
type Route uint8

// The routes.
const (
	Linear  Route = iota // they are in that order already
	Strided              // neighbours in the result are near each other in the source
	Tiled                // they are not, so both sides must go through tiles
)

func (r Route) String() string { return [...]string{"linear", "strided", "tiled"}[r] }

// longRun is so many bytes that a copy by such runs wastes little at their ends.
const longRun = 128

// Route chooses from the whole layout, because one stride misleads: a column of a
// 1 x N array has the strides of a transpose, and would fill one element of each tile.
func (l Layout) Route(elemSize int) Route {
	if l.Contiguous() {
		return Linear
	}
	if l = l.Merged(); l.Repeats() { // then the source is the smaller side, and caches serve it
		return Strided
	}
	run := elemSize
	for i, axis := range l.FastestFirst() {
		if axis != len(l.Axes)-1-i && run < longRun {
			return Tiled
		}
		run *= l.Axes[axis].Size
	}
	return Strided
}

// Run is the length, a power of two, of the longest runs that are all consecutive and aligned.
func (l Layout) Run() int {
	bits := l.alignmentBits() | l.Offset
	return bits & -bits
}

// alignmentBits has as its lowest bit the longest runs that are consecutive and aligned.
func (l Layout) alignmentBits() int {
	inner, axes := l.Inner(), l.Merged().Axes
	if inner.Stride != 1 || len(axes) == 0 {
		return 1
	}
	bits := inner.Size
	for _, a := range axes[:len(axes)-1] {
		bits |= a.Stride
	}
	return bits
}
