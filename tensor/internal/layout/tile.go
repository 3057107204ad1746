package layout

import (
	"slices"

	"github.com/weft-gpu/weft/internal/ints"
)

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
	// The staging array has a further gap after every so many elements, which ReadRun divides.
	Period, Gap int
}

// Step is how tiles follow each other along an axis. So that all are whole, the last
// one starts at Last, and overlaps the one before.
type Step struct {
	Tiles, Size, Last int
	From, To          int // strides in the source and the result
}

// Tile plans boxes of at most some volume, for elements of some bytes, of which one access can move so many.
func (l Layout) Tile(volume, elemSize, longestRun int) Tiling {
	l = l.Merged()
	result := Dense(l.Shape()...)
	readOrder := l.FastestFirst()
	box := chooseBox(l.Shape(), [2][]int{readOrder, result.FastestFirst()}, volume)

	t := Tiling{Count: 1, Read: Layout{Offset: l.Offset}}
	for _, axis := range slices.Backward(readOrder) {
		t.Read.Axes = append(t.Read.Axes, Axis{box[axis], l.Axes[axis].Stride})
	}
	for axis, a := range l.Axes {
		t.Write.Axes = append(t.Write.Axes, Axis{box[axis], result.Axes[axis].Stride})
		if tiles := ints.Parts(a.Size, box[axis]); tiles > 1 {
			t.Steps = append(t.Steps, Step{tiles, box[axis], a.Size - box[axis], a.Stride, result.Axes[axis].Stride})
			t.Count *= tiles
		}
	}
	readBits, writeBits := longestRun|t.Read.alignmentBits(), longestRun|t.Write.alignmentBits()
	for _, s := range t.Steps {
		readBits, writeBits = readBits|s.Size*s.From|s.Last*s.From, writeBits|s.Size*s.To|s.Last*s.To
	}
	t.ReadRun, t.WriteRun = readBits&-readBits, writeBits&-writeBits
	return t.staged(box, readOrder, elemSize)
}

// staged lays the staging array out. It tries padding each axis, and gaps, to keep neighbouring items in different banks.
func (t Tiling) staged(box, readOrder []int, elemSize int) Tiling {
	pad := max(wordSize/elemSize, 1)
	with := func(padded, period, gap int) Tiling {
		t := t
		t.Stage.Axes, t.Fetch.Axes, t.Period, t.Gap = make([]Axis, len(box)), make([]Axis, len(box)), period, gap
		stride := 1
		for i, axis := range readOrder {
			if axis == padded && stride >= 8*pad { // or it would take too much room
				stride += pad
			}
			t.Fetch.Axes[axis] = Axis{box[axis], stride}
			t.Stage.Axes[len(box)-1-i], stride = t.Fetch.Axes[axis], stride*box[axis]
		}
		bits := t.ReadRun | t.Stage.Inner().Size
		t.ReadRun = bits & -bits
		return t
	}
	best := with(-1, 1, 0)
	least := best.cost(elemSize)
	try := func(other Tiling) {
		if cost := other.cost(elemSize); cost < least {
			best, least = other, cost
		}
	}
	const good = 2.5
	for _, axis := range slices.Backward(readOrder[1:]) {
		if least > good && box[axis] > 1 {
			try(with(axis, 1, 0))
		}
	}
	for period := 16; period <= 1024 && least > good; period *= 2 {
		try(with(-1, period, pad))
	}
	return best
}

// A subgroup's access to shared memory takes a turn for each word that it needs from one bank.
const lanes, banks, wordSize = 32, 32, 4

// cost is about how many turns a subgroup takes to read, stage and fetch an element for each lane.
func (t Tiling) cost(elemSize int) float64 {
	word := max(elemSize, wordSize)
	turns := func(l Layout, run int) (most int) {
		var words [banks][]int
		for lane := range min(lanes, l.Count()/run) {
			i := l.At(lane * run)
			at := (i + i/t.Period*t.Gap) * elemSize / word
			if bank := &words[at%(banks*wordSize/word)]; !slices.Contains(*bank, at) {
				*bank = append(*bank, at)
				most = max(most, len(*bank))
			}
		}
		return most
	}
	staging := max(t.ReadRun*elemSize/word, 1)
	if t.Gap > 0 || !t.Stage.Contiguous() { // then a run is not stored at once
		staging *= turns(t.Stage, t.ReadRun)
	}
	return float64(1+staging)/float64(t.ReadRun) + float64(turns(t.Fetch, t.WriteRun))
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
		if others := held / box[axis]; others*grown > volume {
			if fits := volume / others; 4*held < 3*volume { // too much would be unused
				box[axis] = max(box[axis], fits-fits%min(ints.Parts(box[axis], 4), 16))
			}
			break
		}
		held, box[axis] = held/box[axis]*grown, grown
	}
	for axis, size := range shape {
		if tiles := ints.Parts(size, box[axis]); tiles < 8 { // with few, the overlap would be a large share
			box[axis] = ints.Parts(size, tiles)
		}
	}
	return box
}
