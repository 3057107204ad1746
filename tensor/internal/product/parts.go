package product

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// This file cuts deep products with few sums into parts, which run side by side as further batches.

const (
	// deepest keeps a kernel's loop within what lavapipe allows, and its rounding errors small.
	deepest = 1 << 17
	// partStep is what a part's depth is a multiple of, so that only the last is ragged.
	partStep = 64
)

func (m method[T, S]) parts(on machine, s Shape) int {
	units := s.Batches * pieces(s.Rows, m.rows) * pieces(s.Columns, m.columns)
	return max(min(on.ComputeUnits*m.perUnit/units, s.Depth/m.depth), pieces(s.Depth, deepest))
}

func multiplyInParts[T any, S Number](p plan, m method[T, S], s Shape, parts int, a, b Factor[T], store Store[S]) error {
	depth := roundUp(pieces(s.Depth, parts), partStep)
	parts = pieces(s.Depth, depth)
	sums, err := weft.Scratch[S](p.Composer, s.Batches*parts*s.Rows*s.Columns)
	if err != nil {
		return err
	}
	cut := func(f Factor[T]) Factor[T] {
		if f.Across {
			f.Load = partOfRowsFn(f.Load, parts, depth, s.Depth)
		} else {
			f.Load = partOfRunsFn(f.Load, parts, depth/RunLength, pieces(s.Depth, RunLength))
		}
		return f
	}
	p.Add(
		m.op(Shape{s.Batches * parts, s.Rows, s.Columns, depth}, cut(a), cut(b), storeDenseFn(sums, s.Rows, s.Columns)),
		addPartsOp(weft.Grid(s.Batches*s.Rows*s.Columns), sums, parts, s, store))
	return nil
}

//weft:func bind=load,parts,each,rows
func partOfRows[T any](load func(batch, row, run int) ([RunLength]T, bool), parts, each, rows, batch, row, run int) ([RunLength]T, bool) {
	row += batch % parts * each
	values, ok := load(batch/parts, min(row, rows-1), run)
	return values, ok && row < rows
}

//weft:func bind=load,parts,each,runs
func partOfRuns[T any](load func(batch, row, run int) ([RunLength]T, bool), parts, each, runs, batch, row, run int) ([RunLength]T, bool) {
	run += batch % parts * each
	values, ok := load(batch/parts, row, min(run, runs-1))
	return values, ok && run < runs
}

//weft:kernel
func addParts[S Number](it gpu.Item, sums []S, parts int, s Shape, store func(batch, row, column int, sum S)) {
	area := s.Rows * s.Columns
	batch, at := it.X()/area, it.X()%area
	var total S
	for part := range parts {
		total += sums[(batch*parts+part)*area+at]
	}
	store(batch, at/s.Columns, at%s.Columns, total)
}

// suits tells whether blocks of some size are mostly full, and keep most of the machine busy.
func suits(m machine, s Shape, rows, columns, partDepth int) bool {
	blocks := pieces(s.Rows, rows) * pieces(s.Columns, columns)
	return 10*s.Rows*s.Columns >= 7*blocks*rows*columns && 10*s.Batches*blocks*max(s.Depth/partDepth, 1) >= 7*m.ComputeUnits
}

// blocksPerUnit is how many blocks of some size keep a compute unit busy.
func blocksPerUnit(rows, columns int) int { return min(max(128*256/(rows*columns), 1), 8) }
