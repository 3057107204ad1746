package layout

import "slices"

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

// Tiling cuts a copy into boxes of one shape, each of which is read in the source's
// order into a staging array, and written from there in the result's order.
type Tiling struct {
	Steps []Step // for each axis that has several tiles, the slowest first
	Count int    // of tiles

	// Read and Stage place a tile's elements, in the source's order, in the source and the
	// staging array. Fetch and Write do so in the result's order.
	Read, Stage, Fetch, Write Layout
	// ReadRun and WriteRun are how many elements can be moved at once, by their alignment.
	ReadRun, WriteRun int
}

// Step is how tiles follow each other along an axis. So that all are whole, the last
// one starts at Last, and overlaps the one before.
type Step struct {
	Tiles, Size, Last int
	From, To          int // strides in the source and the result
}

// Tile plans boxes of at most some volume, for elements of some bytes.
func (l Layout) Tile(volume, elemSize int) Tiling {
	l = l.Merged()
	result := Dense(l.Shape()...)
	readOrder, writeOrder := l.FastestFirst(), result.FastestFirst()
	box := chooseBox(l.Shape(), [2][]int{readOrder, writeOrder}, volume)

	t := Tiling{Count: 1, Read: Layout{Offset: l.Offset}}
	staged, stride := make([]int, len(box)), 1
	padAt := slices.IndexFunc(readOrder, func(axis int) bool { return axis == firstOutOfOrder(readOrder, writeOrder) })
	for i, axis := range readOrder {
		if bank := max(4/elemSize, 1); i == padAt && stride%(2*bank) == 0 && stride >= 8*bank {
			stride += bank // or the lanes that fetch along this axis would share few banks
		}
		staged[axis], stride = stride, stride*box[axis]
	}
	for _, axis := range slices.Backward(readOrder) {
		t.Read.Axes = append(t.Read.Axes, Axis{box[axis], l.Axes[axis].Stride})
		t.Stage.Axes = append(t.Stage.Axes, Axis{box[axis], staged[axis]})
	}
	for axis, a := range l.Axes {
		t.Fetch.Axes = append(t.Fetch.Axes, Axis{box[axis], staged[axis]})
		t.Write.Axes = append(t.Write.Axes, Axis{box[axis], result.Axes[axis].Stride})
		if tiles := parts(a.Size, box[axis]); tiles > 1 {
			t.Steps = append(t.Steps, Step{tiles, box[axis], a.Size - box[axis], a.Stride, result.Axes[axis].Stride})
			t.Count *= tiles
		}
	}
	readBits, writeBits := t.Read.alignmentBits()|t.Stage.Inner().Size, t.Write.alignmentBits()
	for _, s := range t.Steps {
		readBits, writeBits = readBits|s.Size*s.From|s.Last*s.From, writeBits|s.Size*s.To|s.Last*s.To
	}
	t.ReadRun, t.WriteRun = readBits&-readBits, writeBits&-writeBits
	return t
}

// Gaps says how else to pad a staging array that has no padding yet: by a gap after every so
// many elements, which readRun divides. It counts how a subgroup's first accesses fall into banks.
func (t Tiling) Gaps(readRun, writeRun, elemSize int) (period, gap int) {
	const lanes, banks, wordSize = 32, 32, 4
	word := max(elemSize, wordSize)
	conflicts := func(l Layout, run, period, gap int) (most int) {
		var words [banks][]int
		for lane := range min(lanes, l.Count()/run) {
			i := l.At(lane * run)
			at := (i + i/period*gap) * elemSize / word
			if bank := &words[at%(banks*wordSize/word)]; !slices.Contains(*bank, at) {
				*bank = append(*bank, at)
				most = max(most, len(*bank))
			}
		}
		return most
	}
	period = 1
	least := conflicts(t.Fetch, writeRun, 1, 0) // the stores are wide while there are no gaps
	if !t.Stage.Contiguous() || least <= 4 {
		return period, 0
	}
	for every := 16; every <= 1024; every *= 2 {
		if n := conflicts(t.Stage, readRun, every, word/elemSize) + conflicts(t.Fetch, writeRun, every, word/elemSize); n < least {
			period, gap, least = every, word/elemSize, n
		}
	}
	return period, gap
}

// firstOutOfOrder is the result's fastest axis that is not as fast in the source, or -1.
func firstOutOfOrder(readOrder, writeOrder []int) int {
	for i, axis := range writeOrder {
		if readOrder[i] != axis {
			return axis
		}
	}
	return -1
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

// chooseBox keeps doubling the shorter of the runs that the two sides can move.
func chooseBox(shape []int, orders [2][]int, volume int) []int {
	box := slices.Repeat([]int{1}, len(shape))
	for held := 1; ; {
		axis, shortest := -1, 0
		for _, order := range orders {
			run := 1
			for _, a := range order {
				if run *= box[a]; box[a] < shape[a] {
					if axis < 0 || run < shortest {
						axis, shortest = a, run
					}
					break
				}
			}
		}
		if axis < 0 {
			return box
		}
		grown := min(2*box[axis], shape[axis])
		if held/box[axis]*grown > volume {
			break
		}
		held, box[axis] = held/box[axis]*grown, grown
	}
	for axis, size := range shape {
		if tiles := parts(size, box[axis]); tiles < 8 { // with few, the overlap would be a large share
			box[axis] = parts(size, tiles)
		}
	}
	return box
}

func parts(n, size int) int { return (n + size - 1) / size }
