package product

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// A slow factor is copied if the other has so many lines, unless it has more elements than this.
const manyLines, mostCopied = 512, 1 << 28

// quickened returns f, or a copy of it in whole runs.
func (f Factor[T]) quickened(p plan, batches, lines, depth, otherLines int) (Factor[T], error) {
	rows, stride := lines, roundUp(depth, RunLength)
	if f.Across {
		rows, stride = depth, roundUp(lines, RunLength)
	}
	if !f.Slow || p.serial || otherLines < manyLines || batches*rows*stride > mostCopied {
		return f, nil
	}
	data, err := weft.Scratch[T](p.Composer, batches*rows*stride)
	if err != nil {
		return f, err
	}
	p.Add(copyRunsOp(weft.Grid(rows*stride/RunLength, batches).Group(256), data, f.Load, stride/RunLength))
	copied := dense(data, batches, rows, stride).along(stride)
	copied.Across = f.Across
	return copied, nil
}

//weft:kernel
func copyRuns[T any](it gpu.Item, dst []T, load func(batch, row, run int) ([RunLength]T, bool), runs int) {
	*(*[RunLength]T)(dst[(it.Y()*it.GridSizeX()+it.X())*RunLength:]) = orZeros(load(it.Y(), it.X()/runs, it.X()%runs))
}
