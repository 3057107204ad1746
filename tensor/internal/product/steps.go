package product

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// This file is attention without matrix hardware: two products with a softmax between, on a bounded number of rows at a time.

// mostScores is a variable so that small tests can pass it.
var mostScores = 1 << 26

func attendInSteps[T Float](p plan, a attending[T]) error {
	stride := roundUp(a.Keys, RunLength)
	rows := min(a.rows(), max(mostScores/stride, 1))
	if a.Causal { // so that most of what is hidden is never computed
		rows = min(rows, max(roundUp(a.rows()/4, 128), 512))
	}
	heads := min(a.Heads, max(mostScores/stride/rows, 1))
	scores, err := weft.Scratch[float32](p.Composer, heads*rows*stride)
	if err != nil {
		return err
	}
	values, _ := widened[T, float32](a.v)
	lanes := p.SubgroupSize
	if p.serial {
		lanes = 1
	}
	for head := 0; head < a.Heads; head += heads {
		for row := 0; row < a.rows(); row += rows {
			s := Shape{Batches: min(heads, a.Heads-head), Rows: min(rows, a.rows()-row), Depth: a.Depth}
			s.Columns = a.sight.end(row + s.Rows - 1)
			q, k := Factor[T]{Load: shiftedFn(a.q.Load, head, row)}, Factor[T]{Load: shiftedFn(a.k.Load, head, 0)}
			if err := multiply(p, s, q, k, storeDenseFn(scores, rows, stride)); err != nil {
				return err
			}
			grid := weft.Grid(lanes, s.Rows, s.Batches).Offset(0, row, head).Group(lanes)
			p.Add(weighOp(grid, scores, rows, stride, roundUp(s.Columns, RunLength), a.sight, a.Scale, a.mask))
			s.Columns, s.Depth = a.ValueDepth, s.Columns
			weights, v := dense(scores, heads, rows, stride).along(stride), Factor[float32]{Load: shiftedFn(values.Load, head, 0), Across: true}
			if err := multiply(p, s, weights, v, shiftedStoreFn(a.store, head, row)); err != nil {
				return err
			}
		}
	}
	return nil
}

//weft:func bind=load,batches,rows
func shifted[T any](load func(batch, row, run int) ([RunLength]T, bool), batches, rows, batch, row, run int) ([RunLength]T, bool) {
	return load(batches+batch, rows+row, run)
}

//weft:func bind=store,batches,rows
func shiftedStore(store func(batch, row, column int, sum float32), batches, rows, batch, row, column int, sum float32) {
	store(batches+batch, rows+row, column, sum)
}

// weigh has a subgroup turn the first length scores of a row into weights.
//
//weft:kernel
func weigh(it gpu.Item, scores []float32, rows, stride, length int, see sight, scale float32, mask func(head, query, key int) float32) {
	own := scores[(it.GroupZ()*rows+it.GroupY())*stride:][:length]
	first, end := see.first(it.Y()), see.end(it.Y())
	best, total := float32(lowest), float32(0)
	for key := it.Lane(); key < length; key += it.SubgroupSize() {
		score := unseen()
		if key >= first && key < end {
			score = own[key]*scale + mask(it.Z(), it.Y(), key)
		}
		own[key], best = score, gpu.MaxNumber(best, score)
	}
	best = gpu.SubgroupMax(it, best)
	for key := it.Lane(); key < length; key += it.SubgroupSize() {
		own[key] = gpu.Exp(own[key] - best)
		total += own[key]
	}
	scale = inverse(gpu.SubgroupSum(it, total))
	for key := it.Lane(); key < length; key += it.SubgroupSize() {
		own[key] *= scale
	}
}
