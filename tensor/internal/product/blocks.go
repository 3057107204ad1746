package product

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// This file multiplies in plain arithmetic. Each item holds squares of 4 by 4 sums, and at each
// depth reads a span of each factor for a row or a column of those.

const (
	span        = 4
	itemsAcross = 16
	blockDepth  = 2 * RunLength
	// skew moves the second run's elements to other banks, when runs are written down a window.
	skew = 16
)

// blocking is how a group computes a block of sums.
type blocking struct {
	down       int // items
	high, wide int // an item's sums
}

const mostHigh, mostWide = 16, 8

func (b blocking) rows() int { return b.down * b.high }

func (b blocking) columns() int { return itemsAcross * b.wide }

func (b blocking) partDepth() int { return 4 * b.rows() }

// stageSize is the room for one window of each factor.
func (b blocking) stageSize() int { return blockDepth*(b.rows()+b.columns()) + 2*skew }

// blockings lists those for sums of some size, largest first.
var blockings = func(m machine, size int) []blocking {
	if m.modest || size > 4 {
		return []blocking{{8, 8, 4}}
	}
	return []blocking{{16, 8, 8}, {8, 8, 4}}
}

// blockJob is the constants of a launch of multiplyBlocks.
type blockJob struct {
	blocking
	stages           int
	a, b             window
	aAcross, bAcross bool
	edge             edge
}

func blockMethod[S Number](m machine, s Shape) method[S, S] {
	var t blocking
	for _, t = range blockings(m, sizeOf[S]()) {
		if t.stageSize()*sizeOf[S]() <= m.MaxSharedBytes && suits(m, s, t.rows(), t.columns(), t.partDepth()) {
			break
		}
	}
	stages := min(max(m.MaxSharedBytes/(t.stageSize()*sizeOf[S]()), 1), 2)
	op := func(s Shape, a, b Factor[S], store Store[S]) weft.Op {
		windowOf := func(f Factor[S], lines int) window {
			if f.Across {
				return window{rows: blockDepth, width: lines, raggedRows: s.Depth%blockDepth != 0}
			}
			return window{rows: lines, width: blockDepth, raggedRuns: s.Depth%blockDepth != 0}
		}
		job := blockJob{t, stages, windowOf(a, t.rows()), windowOf(b, t.columns()), a.Across, b.Across, edgeOf(s, t.rows(), t.columns(), span)}
		grid, bands := banded(t.down*itemsAcross, pieces(s.Rows, t.rows()), pieces(s.Columns, t.columns()), s.Batches, 16)
		return multiplyBlocksOp(grid, job, stages*t.stageSize(), s, bands, a.Load, b.Load, store)
	}
	return method[S, S]{op, t.rows(), t.columns(), t.partDepth(), blocksPerUnit(t.rows(), t.columns())}
}

// depthAt is where the elements at one depth of so many lines lie in a window.
func depthAt(k, lines int) int { return k*lines + k/RunLength*skew }

// putByDepth writes an item's share of a window, with the elements at each depth side by side.
func putByDepth[S Number](it gpu.Item, w window, across bool, shared []S, p *prefetch[S]) {
	for i := range w.share(it) {
		gpu.Unroll()
		row, run := w.place(it, i)
		for e, x := range orZeros(p.values[i], p.ok[i]) {
			if across {
				shared[depthAt(row, w.width)+run*RunLength+e] = x
			} else {
				shared[run*depthAt(RunLength, w.rows)+e*w.rows+row] = x
			}
		}
	}
}

//weft:kernel const=job,room
func multiplyBlocks[S Number](it gpu.Item, job blockJob, room int, s Shape, bands int,
	loadA, loadB func(batch, row, run int) ([RunLength]S, bool), store func(batch, row, column int, sum S),
) {
	shared := gpu.SharedSlice[S](it, room)
	batch, top, left := blockOf(it, bands)
	top, left = top*job.rows(), left*job.columns()
	steps := pieces(s.Depth, blockDepth)
	windows := func(step int) (a, b []S) {
		stage := step % job.stages * job.stageSize()
		return shared[stage:], shared[stage+blockDepth*job.rows()+skew:]
	}
	bring := func(step int, meanwhile func()) {
		var nextA, nextB prefetch[S]
		k := min(step, steps-1) * blockDepth
		nextA.start(it, job.a, loadA, factorSpot(job.aAcross, batch, top, s.Rows, k, s.Depth))
		nextB.start(it, job.b, loadB, factorSpot(job.bAcross, batch, left, s.Columns, k, s.Depth))
		meanwhile()
		a, b := windows(step)
		putByDepth(it, job.a, job.aAcross, a, &nextA)
		putByDepth(it, job.b, job.bAcross, b, &nextB)
	}
	// Items that read the same span of either factor come in pairs, which halves the cost of reading it.
	y, x := it.LocalX()%2+it.LocalX()/(2*itemsAcross)*2, it.LocalX()/2%itemsAcross
	rowOf := func(i int) int { return (i/span*job.down+y)*span + i%span }
	columnOf := func(j int) int { return (j/span*itemsAcross+x)*span + j%span }

	var sums [mostHigh][mostWide]S
	bring(0, func() {})
	for step := range steps {
		bring(step+1, func() {
			it.Barrier() // which also keeps a driver's compiler from putting the loads off
			a, b := windows(step)
			for k := range blockDepth {
				gpu.Unroll()
				var rights [mostWide]S
				for j := range job.wide {
					rights[j] = b[depthAt(k, job.columns())+columnOf(j)]
				}
				for i := range job.high {
					gpu.Unroll()
					factor := a[depthAt(k, job.rows())+rowOf(i)]
					for j := range job.wide {
						sums[i][j] += factor * rights[j]
					}
				}
			}
			if job.stages == 1 {
				it.Barrier()
			}
		})
	}
	for i := range job.high {
		gpu.Unroll()
		for j := 0; j < job.wide; j += span {
			gpu.Unroll()
			deliver(store, s, job.edge, batch, top+rowOf(i), left+columnOf(j), sums[i][j:j+span])
		}
	}
}
