package planner

import (
	"iter"

	"github.com/weft-gpu/weft/cluster/internal/region"
)

// Split says how a grid is cut into chunks, and which device gets each. Devices are
// numbered through all the ranks.
type Split struct {
	Grid   region.Box
	Step   [3]int // a chunk starts a multiple of this from the grid's start
	Places int    // the devices that share the grid
	Stride int    // between their numbers
	Tiles  bool   // cut along two axes
	Parts  int    // chunks for each device
}

// lattice is a Split, worked out. Its chunks are counted along three levels: the rows
// of places, the columns, and the parts of a place, which are cut like rows.
type lattice struct {
	Split
	slow, fast int // the axes that rows and columns are cut along
	counts     [3]int
}

func (s Split) lattice() lattice {
	l := lattice{Split: s, slow: s.cuttable(2), counts: [3]int{s.Places, 1, s.Parts}}
	l.fast = s.cuttable(max(l.slow-1, 0))
	if !s.Tiles || l.fast == l.slow {
		return l
	}
	// The best tiles keep the most places busy, and then have the shortest edges.
	busiest, shortest := 0, 0.0
	for columns := 1; columns <= s.Places; columns++ {
		if s.Places%columns != 0 {
			continue
		}
		rows := s.Places / columns
		busy := min(rows, s.steps(s.Grid, l.slow)) * min(columns, s.steps(s.Grid, l.fast))
		edges := float64(s.Grid.Side(l.slow))/float64(rows) + float64(s.Grid.Side(l.fast))/float64(columns)
		if busy > busiest || busy == busiest && edges < shortest {
			busiest, shortest, l.counts[0], l.counts[1] = busy, edges, rows, columns
		}
	}
	return l
}

// cuttable returns the last axis up to from that has more than one step.
func (s Split) cuttable(from int) int {
	for from > 0 && s.steps(s.Grid, from) < 2 {
		from--
	}
	return from
}

func (s Split) steps(b region.Box, axis int) int { return (b.Side(axis)-1)/s.Step[axis] + 1 }

// cut returns shares lo to hi of count along an axis. The first shares are the larger.
func (s Split) cut(b region.Box, axis, lo, hi, count int) region.Box {
	if b.Empty() {
		return region.Box{}
	}
	steps, whole := s.steps(b, axis), b
	edge := func(i int) int {
		if before := i*(steps/count) + min(i, steps%count); before < steps {
			return whole.Min[axis] + before*s.Step[axis]
		}
		return whole.Max[axis]
	}
	b.Min[axis], b.Max[axis] = edge(lo), edge(hi)
	return b
}

// block is the chunks from lo up to hi at each level.
type block struct{ lo, hi [3]int }

func (l *lattice) all() block { return block{hi: l.counts} }

func (l *lattice) box(b block) region.Box {
	box := l.Grid
	for level, axis := range [3]int{l.slow, l.fast, l.slow} {
		box = l.cut(box, axis, b.lo[level], b.hi[level], l.counts[level])
	}
	return box
}

// device returns that of a block's first chunk.
func (l *lattice) device(b block) int { return (b.lo[0]*l.counts[1] + b.lo[1]) * l.Stride }

// uses tells whether a device has chunks in a block.
func (l *lattice) uses(b block, device int) bool {
	row, column := device/l.Stride/l.counts[1], device/l.Stride%l.counts[1]
	return device%l.Stride == 0 && b.lo[0] <= row && row < b.hi[0] && b.lo[1] <= column && column < b.hi[1]
}

// halves fails for a single chunk.
func (b block) halves() (halves [2]block, ok bool) {
	level := 0
	if b.hi[1]-b.lo[1] > b.hi[0]-b.lo[0] {
		level = 1
	} else if b.hi[0]-b.lo[0] == 1 {
		level = 2
	}
	middle := (b.lo[level] + b.hi[level]) / 2
	halves = [2]block{b, b}
	halves[0].hi[level], halves[1].lo[level] = middle, middle
	return halves, middle > b.lo[level]
}

// Chunks yields those that are not empty, row by row.
func (s Split) Chunks() iter.Seq[region.Box] {
	return func(yield func(region.Box) bool) {
		l := s.lattice()
		for i := range s.Places * s.Parts {
			place := i / s.Parts
			row, column, part := place/l.counts[1], place%l.counts[1], i%s.Parts
			box := l.box(block{[3]int{row, column, part}, [3]int{row + 1, column + 1, part + 1}})
			if !box.Empty() && !yield(box) {
				return
			}
		}
	}
}
