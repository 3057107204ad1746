package product

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// This file multiplies a few rows by a matrix, which is read once, straight from memory.

const (
	mostThinLines = 8
	dotColumns    = 2 // for each subgroup
	thinGroup     = 128
)

// thinMethod is for a matrix with so many lines in all its batches.
func thinMethod[S Number](m machine, lines, depth int, across bool) method[S, S] {
	if across {
		const itemsPerUnit, neighbours = 1536, 4 // the last read whole sectors together
		slices := 1
		if lines/RunLength < m.ComputeUnits*itemsPerUnit && depth >= partStep {
			slices = max(m.SubgroupSize/neighbours, 1)
		}
		op := func(s Shape, a, b Factor[S], store Store[S]) weft.Op {
			grid := weft.Grid(roundUp(pieces(s.Columns, RunLength)*s.Batches*slices, thinGroup)).Group(thinGroup)
			return addRowsOp(grid, s.Rows, slices, edgeOf(s, 1, RunLength, RunLength), s, a.Load, b.Load, store)
		}
		return method[S, S]{op, mostThinLines, RunLength, 2 * partStep, itemsPerUnit / slices}
	}
	op := func(s Shape, a, b Factor[S], store Store[S]) weft.Op {
		items := pieces(s.Columns, dotColumns) * s.Batches * m.SubgroupSize
		return dotRowsOp(weft.Grid(roundUp(items, thinGroup)).Group(thinGroup), s.Rows, s, a.Load, b.Load, store)
	}
	return method[S, S]{op, mostThinLines, dotColumns, 4096, 16}
}

// dotRows has a subgroup walk along some lines of b.
//
//weft:kernel const=rows
func dotRows[S Number](it gpu.Item, rows int, s Shape,
	loadA, loadB func(batch, row, run int) ([RunLength]S, bool), store func(batch, row, column int, sum S),
) {
	unit, perBatch := it.GroupX()*(it.GroupSizeX()/it.SubgroupSize())+it.Subgroup(), pieces(s.Columns, dotColumns)
	batch, left := min(unit/perBatch, s.Batches-1), unit%perBatch*dotColumns
	var sums [mostThinLines][dotColumns]S
	const ahead = 2 // runs of each line that an item asks for before it uses any
	runs := pieces(s.Depth, RunLength)
	for first := it.Lane(); first < runs; first += ahead * it.SubgroupSize() {
		for n := range ahead {
			gpu.Unroll()
			run := first + n*it.SubgroupSize()
			at := func(load func(batch, row, run int) ([RunLength]S, bool), row int) [RunLength]S {
				values, ok := load(batch, row, min(run, runs-1))
				return orZeros(values, ok && run < runs)
			}
			var lines [dotColumns][RunLength]S
			for j := range lines {
				gpu.Unroll()
				lines[j] = at(loadB, min(left+j, s.Columns-1))
			}
			for i := range rows {
				gpu.Unroll()
				for e, x := range at(loadA, i) {
					for j := range lines {
						sums[i][j] += x * lines[j][e]
					}
				}
			}
		}
	}
	for i := range rows {
		gpu.Unroll()
		for j := range dotColumns {
			sums[i][j] = gpu.SubgroupSum(it, sums[i][j])
		}
	}
	if it.Lane() == 0 && unit/perBatch < s.Batches {
		for i := range rows {
			gpu.Unroll()
			deliver(store, s, ragged, batch, i, left, sums[i][:])
		}
	}
}

// addRows has an item walk down a run of b's lines, or some slices of a subgroup take turns at that.
//
//weft:kernel const=rows,slices,e
func addRows[S Number](it gpu.Item, rows, slices int, e edge, s Shape,
	loadA, loadB func(batch, row, run int) ([RunLength]S, bool), store func(batch, row, column int, sum S),
) {
	perBatch, width := pieces(s.Columns, RunLength), it.SubgroupSize()/slices
	unit, slice := it.X()/it.SubgroupSize()*width+it.Lane()%width, it.Lane()/width
	batch, across := min(unit/perBatch, s.Batches-1), unit%perBatch
	var sums [mostThinLines][RunLength]S
	for run := slice; run < pieces(s.Depth, RunLength); run += slices {
		var square [RunLength][RunLength]S
		for k := range square {
			gpu.Unroll()
			values, ok := loadB(batch, min(run*RunLength+k, s.Depth-1), across)
			square[k] = orZeros(values, ok && run*RunLength+k < s.Depth)
		}
		for i := range rows {
			gpu.Unroll()
			for k, x := range orZeros(loadA(batch, i, run)) {
				for j := range RunLength {
					sums[i][j] += x * square[k][j]
				}
			}
		}
	}
	for i := range rows {
		gpu.Unroll()
		for distance := width; distance < it.SubgroupSize(); distance *= 2 {
			gpu.Unroll()
			for j, other := range gpu.SubgroupShuffle(it, sums[i], it.Lane()^distance) {
				sums[i][j] += other
			}
		}
		if slice == 0 && unit/perBatch < s.Batches {
			deliver(store, s, e, batch, i, across*RunLength, sums[i][:])
		}
	}
}
