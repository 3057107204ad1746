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

func thinMethod[S Number](m machine, across bool) method[S, S] {
	if across {
		op := func(s Shape, a, b Factor[S], store Store[S]) weft.Op {
			grid := weft.Grid(pieces(s.Columns, RunLength) * s.Batches).Group(thinGroup)
			return addRowsOp(grid, s.Rows, edgeOf(s, 1, RunLength, RunLength), s, a.Load, b.Load, store)
		}
		return method[S, S]{op, mostThinLines, RunLength, partStep, 512}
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

// addRows has an item walk down a run of b's lines.
//
//weft:kernel const=rows,e
func addRows[S Number](it gpu.Item, rows int, e edge, s Shape,
	loadA, loadB func(batch, row, run int) ([RunLength]S, bool), store func(batch, row, column int, sum S),
) {
	perBatch := pieces(s.Columns, RunLength)
	batch, across := it.X()/perBatch, it.X()%perBatch
	var sums [mostThinLines][RunLength]S
	for run := range pieces(s.Depth, RunLength) {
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
		deliver(store, s, e, batch, i, across*RunLength, sums[i][:])
	}
}
