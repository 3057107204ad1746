package product

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// This file multiplies 16-bit floats on matrix hardware.

const side = gpu.TileSide

// tileMulAdd is gpu.MulAddFloat16 or its like.
type tileMulAdd[T gpu.Factor] = func(gpu.Item, gpu.Left[T], gpu.Right[T], gpu.Sums[float32]) gpu.Sums[float32]

//weft:func
func mulAddHalves(it gpu.Item, a gpu.Left[gpu.Float16], b gpu.Right[gpu.Float16], c gpu.Sums[float32]) gpu.Sums[float32] {
	return gpu.MulAddFloat16(it, a, b, c)
}

//weft:func
func mulAddBrains(it gpu.Item, a gpu.Left[gpu.BFloat16], b gpu.Right[gpu.BFloat16], c gpu.Sums[float32]) gpu.Sums[float32] {
	return gpu.MulAddBFloat16(it, a, b, c)
}

// fewestLanes is the smallest subgroup that the kernels on tiles are written for.
const fewestLanes = 8

func (m machine) multipliesHalves() bool { return m.Float16Tiles && m.SubgroupSize >= fewestLanes }

func (m machine) multipliesBrains() bool { return m.BFloat16Tiles && m.SubgroupSize >= fewestLanes }

// tileMethod returns the method for T, if the machine has the hardware.
func tileMethod[T Element, S Number](m machine, s Shape) (_ method[T, S], ok bool) {
	var found any
	switch any(*new(T)).(type) {
	case gpu.Float16:
		found, ok = tileMethodOf(m, s, mulAddHalvesFn), m.multipliesHalves()
	case gpu.BFloat16:
		found, ok = tileMethodOf(m, s, mulAddBrainsFn), m.multipliesBrains()
	}
	tiled, _ := found.(method[T, S])
	return tiled, ok
}

// tiling is how a group computes a block of sums.
type tiling struct {
	rows, columns, depth int
	down, across         int // subgroups
	stages               int // windows of each factor in shared memory
}

const mostTiles = 16 // of sums, in a subgroup

// tilings lists a machine's, largest first.
var tilings = func(m machine) []tiling {
	switch {
	case m.modest:
		return []tiling{{32, 32, 32, 2, 2, 2}}
	case m.Strips:
		return []tiling{{128, 256, 64, 8, 1, 4}, {128, 128, 64, 4, 1, 3}, {64, 128, 64, 4, 1, 4}, {64, 64, 64, 4, 1, 4}}
	case m.Panels:
		return []tiling{{128, 128, 64, 2, 2, 3}, {128, 64, 64, 2, 2, 3}, {64, 64, 64, 2, 2, 3}}
	}
	return []tiling{{128, 128, 64, 2, 2, 1}, {64, 64, 64, 2, 2, 1}, {32, 32, 32, 2, 1, 1}}
}

// bytes is enough shared memory. Each subgroup may need some to turn a tile of sums into elements.
func (t tiling) bytes() int {
	return 2*t.stages*(t.rows+t.columns)*(t.depth+RunLength) + 4*side*side*t.down*t.across
}

// partDepth is the least for which a block's sums cost little to write and read again.
func (t tiling) partDepth(s Shape) int { return 32 * max(min(t.rows, s.Rows, s.Columns), 16) }

// tilingFor takes the largest that fits in shared memory and suits the product.
func tilingFor(m machine, s Shape) tiling {
	all := tilings(m)
	for _, t := range all {
		// A group that has a unit to itself leaves it idle while it starts and ends, which a shallow product cannot hide.
		alone := m.AsyncCopies && 2*t.bytes() > m.MaxSharedBytes && s.Depth <= t.stages*t.depth
		if t.bytes() <= m.MaxSharedBytes && !alone && suits(m, s, t.rows, t.columns, t.partDepth(s)) {
			return t
		}
	}
	return all[len(all)-1]
}

// tileJob is the constants of a launch of multiplyTiles.
type tileJob struct {
	tiling
	a, b             window
	aAcross, bAcross bool
	edge             edge
}

func tileMethodOf[T gpu.Factor](m machine, s Shape, mulAdd weft.Func[tileMulAdd[T]]) method[T, float32] {
	t := tilingFor(m, s)
	op := func(s Shape, a, b Factor[T], store Store[float32]) weft.Op {
		windowOf := func(f Factor[T], lines, all int) window {
			// Lines past the end make only sums that are dropped, but a copy of zeros reads nothing.
			spare, short := f.Verbatim && m.AsyncCopies && all%lines != 0, s.Depth%t.depth != 0
			w := tileWindow(m, lines, t.depth, f.Verbatim)
			if w.raggedRows, w.raggedRuns = spare, short; f.Across {
				w = tileWindow(m, t.depth, lines, f.Verbatim)
				w.raggedRows, w.raggedRuns = short, spare
			}
			return w
		}
		job := tileJob{t, windowOf(a, t.rows, s.Rows), windowOf(b, t.columns, s.Columns), a.Across, b.Across, tileEdgeOf(s, t.rows, t.columns)}
		grid, bands := banded(t.down*t.across*m.SubgroupSize, pieces(s.Rows, t.rows), pieces(s.Columns, t.columns), s.Batches, 16)
		return multiplyTilesOp(grid, job, t.stages*(job.a.size()+job.b.size()), max(t.stages-2, 0), s, bands, a.Load, b.Load, mulAdd, store)
	}
	perUnit := blocksPerUnit(t.rows, t.columns)
	if m.AsyncCopies { // where a group can have all of a unit's shared memory
		perUnit = min(perUnit, max(m.MaxSharedBytes/t.bytes(), 1))
	}
	return method[T, float32]{op, t.rows, t.columns, t.partDepth(s), perUnit}
}

// blockOf is where the block of a group in a banded grid lies, in blocks.
func blockOf(it gpu.Item, bands int) (batch, down, across int) {
	return it.GroupZ() / bands, it.GroupZ()%bands*(it.GridSizeX()/it.GroupSizeX()) + it.GroupX(), it.GroupY()
}

//weft:kernel const=job,room,pending
func multiplyTiles[T gpu.Factor](it gpu.Item, job tileJob, room, pending int, s Shape, bands int,
	loadA, loadB func(batch, row, run int) ([RunLength]T, bool), mulAdd tileMulAdd[T], store func(batch, row, column int, sum float32),
) {
	shared := gpu.SharedUninit[T](it, room)
	batch, top, left := blockOf(it, bands)
	top, left = top*job.rows, left*job.columns
	steps, ahead := pieces(s.Depth, job.depth), max(job.stages-1, 1)
	windows := func(step int) (a, b []T) {
		stage := step % job.stages * (job.a.size() + job.b.size())
		return shared[stage:], shared[stage+job.a.size():]
	}
	spots := func(step int) (a, b spot) {
		k := min(step, steps-1) * job.depth
		return factorSpot(job.aAcross, batch, top, s.Rows, k, s.Depth), factorSpot(job.bAcross, batch, left, s.Columns, k, s.Depth)
	}
	for step := range ahead {
		a, b := windows(step)
		atA, atB := spots(step)
		fill(it, job.a, a, loadA, atA, step < steps)
		fill(it, job.b, b, loadB, atB, step < steps)
		gpu.CommitCopies()
	}

	// A subgroup's rows of tiles alternate with those of the others.
	high, wide := job.rows/side/job.down, job.columns/side/job.across
	rowOf := func(i int) int { return i*job.down + it.Subgroup()%job.down }
	columnOf := func(j int) int { return it.Subgroup()/job.down*wide + j }
	var sums [mostTiles]gpu.Sums[float32]
	for step := range steps {
		gpu.AwaitCopies(pending)
		it.Barrier()
		var nextA, nextB prefetch[T]
		atA, atB := spots(step + ahead)
		nextA.start(it, job.a, loadA, atA)
		nextB.start(it, job.b, loadB, atB)

		a, b := windows(step)
		for k := range job.depth / side {
			gpu.Unroll()
			var rights [mostTiles]gpu.Right[T]
			for j := range wide {
				gpu.Unroll()
				rights[j] = loadRight(it, job.b, job.bAcross, b, columnOf(j), k)
			}
			for i := range high {
				gpu.Unroll()
				lines := loadLeft(it, job.a, job.aAcross, a, rowOf(i), k)
				for j := range wide {
					gpu.Unroll()
					sums[i*wide+j] = mulAdd(it, lines, rights[j], sums[i*wide+j])
				}
			}
		}

		if job.stages == 1 {
			it.Barrier()
		}
		a, b = windows(step + ahead)
		nextA.finish(it, job.a, a, loadA, atA, step+ahead < steps)
		nextB.finish(it, job.b, b, loadB, atB, step+ahead < steps)
		gpu.CommitCopies()
	}
	gpu.AwaitCopies(0)
	for n := range high * wide {
		gpu.Unroll()
		deliverTile(it, store, s, job.edge, batch, top+rowOf(n/wide)*side, left+columnOf(n%wide)*side, sums[n])
	}
}

// loadLeft and loadRight take a place in tiles.
func loadLeft[T gpu.Factor](it gpu.Item, w window, across bool, shared []T, line, k int) gpu.Left[T] {
	if across {
		return gpu.LoadLeftTransposed(it, shared[w.at(k*side, line, side):], w.stride)
	}
	return gpu.LoadLeft(it, shared[w.at(line*side, k, side):], w.stride)
}

func loadRight[T gpu.Factor](it gpu.Item, w window, across bool, shared []T, line, k int) gpu.Right[T] {
	if across {
		return gpu.LoadRight(it, shared[w.at(k*side, line, side):], w.stride)
	}
	return gpu.LoadRightTransposed(it, shared[w.at(line*side, k, side):], w.stride)
}

func tileEdgeOf(s Shape, rows, columns int) edge {
	e := edgeOf(s, rows, columns, span)
	if e == wholeSpans && (s.Rows|s.Columns)%side == 0 {
		return wholeTiles
	}
	return e
}

// deliverTile stores a tile. Neighbouring items first swap pairs of sums, so that each has one span of a
// row. Otherwise a write of 16-bit results would cover half a sector, which takes far longer than a whole one.
func deliverTile(it gpu.Item, store func(batch, row, column int, sum float32), s Shape, e edge, batch, top, left int, tile gpu.Sums[float32]) {
	if e == wholeTiles {
		if top >= s.Rows || left >= s.Columns {
			return
		}
		top, left, e = min(top, s.Rows-side), min(left, s.Columns-side), wholeBlocks
	}
	odd, column := it.Lane()%2 == 1, left+it.Lane()%2*2*span+it.Lane()/2%2*span
	var pairs [2][2]float32
	tile.Each(it, func(i, j int, sum float32) {
		if pairs[j/2][j%2] = sum; j < span-1 {
			return
		}
		first, second := pairs[0], pairs[1]
		if odd {
			first, second = second, first
		}
		if second = gpu.SubgroupShuffle(it, second, it.Lane()^1); odd {
			first, second = second, first
		}
		deliver(store, s, e, batch, top+it.TileRow(i), column, []float32{first[0], first[1], second[0], second[1]})
	})
}
