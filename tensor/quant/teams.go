package quant

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/ints"
)

// On a GPU, a team of items takes a few rows, and its members take turns at their pairs.
// A member then needs 32 elements of each vector at a time, which its neighbours' would push
// into the same banks of the cache. So the vectors are first dealt out, four elements at a
// time, in the order in which they are read.

// tiling is how a product is shared out. The zero value means an item for each result.
type tiling struct {
	group, team int // items, both powers of two
	rows, cols  int // results for a team
}

const (
	maxRows, maxCols = 4, 4
	quadsPerPair     = PairLen / 4
	dealGroup        = 128
)

func (t tiling) serial() bool      { return t.group == 0 }
func (t tiling) rowsPerGroup() int { return t.group / t.team * t.rows }

// tilingFor is a variable so that tests can run every kind of kernel on every device.
var tilingFor = func(dev *weft.Device, p Product) tiling {
	if dev.Info().Kind == weft.CPU {
		return tiling{}
	}
	t := tiling{group: 128, team: 8, rows: maxRows, cols: ints.Parts(p.Cols, ints.Parts(p.Cols, maxCols))}
	if dev.Info().Kind == weft.Software { // it compiles long code for seconds
		t.rows, t.cols = 1, 1
	} else if t.cols > 2 {
		t.rows = 2
	}
	// Teams grow while few of their members would idle, and beyond a subgroup only to fill the device.
	limits, pairs := dev.Limits(), p.Depth/PairLen
	teams := p.Batches * ints.Parts(p.Rows, t.rows) * ints.Parts(p.Cols, t.cols)
	for next := 2 * t.team; next <= t.group && next < 2*pairs; next *= 2 {
		busy, underfilled := 8*pairs >= 7*ints.Parts(pairs, next)*next, teams*t.team < 512*limits.ComputeUnits
		if !underfilled && (!busy || next > limits.SubgroupSize) {
			break
		}
		t.team = next
	}
	return t
}

func (p Product) addInTeams(c *weft.Composer, size extent, t tiling) error {
	x, err := weft.Scratch[[4]float32](c, p.Batches*p.Cols*p.Depth/4)
	if err != nil {
		return err
	}
	groups := weft.Grid(ints.Parts(p.Rows, t.rowsPerGroup())*t.group, ints.Parts(p.Cols, t.cols), p.Batches).Group(t.group)
	c.Add(dealVectorsOp(weft.Grid(p.Depth/4, p.Cols, p.Batches).Group(dealGroup), x, size.pairs, p.Weights.format.Pairing(), p.X),
		multiplyInTeamsOp(groups, size, t, p.Weights.strips, p.RowStart, x, p.Store))
	return nil
}

// dealVectors writes each vector as its pairs' first quads, then their second ones, and so on.
//
//weft:kernel const=pairing
func dealVectors(it gpu.Item, dst [][4]float32, pairs int, pairing Pairing, x func(batch, col, k int) float32) {
	pair, side := pairing.locate(it.X() >> 2)
	at := (it.Z()*it.GridSizeY()+it.Y())*it.GridSizeX() + (4*side+it.X()&3)*pairs + pair
	for k := range 4 {
		dst[at][k] = x(it.Z(), it.Y(), 4*it.X()+k)
	}
}

// multiplyInTeams repeats the last row and vector where it has too few, and stores nothing for them.
//
//weft:kernel const=t
func multiplyInTeams(it gpu.Item, size extent, t tiling, strips StripFunc, rowStart func(batch, row int) int,
	x [][4]float32, store func(batch, row, col int, sum float32),
) {
	slots := gpu.SharedSlice[float32](it, t.group/it.SubgroupSize()*t.rows*t.cols)
	batch, firstRow, firstCol, member := it.Z(), it.X()/t.team*t.rows, it.Y()*t.cols, it.LocalX()&(t.team-1)
	var starts [maxRows]int
	for r := range t.rows {
		starts[r] = size.checked(rowStart(batch, min(firstRow+r, size.rows-1)))
	}

	var sums [maxRows * maxCols]float32
	for pair := member; pair < size.pairs; pair += t.team {
		var decoded [maxRows][2]Strip
		for r := range t.rows {
			decoded[r] = [2]Strip{strips(starts[r], pair, 0), strips(starts[r], pair, 1)}
		}
		multiplySide := func(side int) {
			for c := range t.cols {
				vector := batch*size.cols + min(firstCol+c, size.cols-1)
				var part [StripLen]float32
				for q := range 4 {
					*(*[4]float32)(part[4*q:]) = x[(vector*quadsPerPair+4*side+q)*size.pairs+pair]
				}
				for r := range t.rows {
					sums[r*t.cols+c] = decoded[r][side].Dot(&part, sums[r*t.cols+c])
				}
			}
		}
		multiplySide(0)
		multiplySide(1)
	}

	finish := func(i int, sum float32) {
		if row, col := firstRow+i/t.cols, firstCol+i%t.cols; row < size.rows && col < size.cols {
			store(batch, row, col, sum)
		}
	}
	sumOverTeam(it, t, slots, &sums, finish)
}

// sumOverTeam adds up the members' sums, and has one member finish each.
func sumOverTeam(it gpu.Item, t tiling, slots []float32, sums *[maxRows * maxCols]float32, finish func(i int, sum float32)) {
	n, lanes, member := t.rows*t.cols, min(t.team, it.SubgroupSize()), it.LocalX()&(t.team-1)
	for i := range n {
		for d := 1; d < lanes; d *= 2 {
			sums[i] += gpu.SubgroupShuffle(it, sums[i], it.Lane()^d)
		}
	}
	if t.team > lanes {
		if it.Lane() == 0 {
			for i := range n {
				slots[it.Subgroup()*n+i] = sums[i]
			}
		}
		it.Barrier()
	}
	for i := member; i < n; i += t.team {
		var sum float32
		if t.team > lanes {
			for s := range t.team / lanes {
				sum += slots[(it.Subgroup()&-(t.team/lanes)+s)*n+i]
			}
		} else {
			for j := range n { // sums[i] would move them out of registers
				if j == i {
					sum = sums[j]
				}
			}
		}
		finish(i, sum)
	}
}
