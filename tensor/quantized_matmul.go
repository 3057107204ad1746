package tensor

import (
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
	"github.com/weft-gpu/weft/tensor/internal/layout"
	"github.com/weft-gpu/weft/tensor/internal/packed"
	"github.com/weft-gpu/weft/tensor/internal/product"
	"github.com/weft-gpu/weft/tensor/quant"
)

// fewVectors is the most rows that are multiplied by quantised weights as vectors.
const fewVectors = 8

// manyRows is so many that decoding the weights into memory costs less than decoding them for each block of rows.
const manyRows = 256

// quantizedProduct multiplies each line of left with each of right, straight from the blocks of
// one of them, or else returns nil. Both have the same batch.
func quantizedProduct(left, right *Tensor, shape []int) *Tensor {
	switch {
	case broken(left, right) != nil:
	case right.linesAreBlocks(left):
		return right.timesLines(left).reshaped(shape...)
	case left.linesAreBlocks(right):
		return left.timesLines(right).Transpose(-1, -2).reshaped(shape...)
	}
	return nil
}

// linesAreBlocks tells whether t's last axis is whole blocks, whose product with x is in float32.
func (t *Tensor) linesAreBlocks(x *Tensor) bool {
	f, ok := t.Quantized()
	return ok && inRuns(t.view, f.BlockLen()) && t.Len() > 0 && promote(t, x) == Float32
}

// lineStarts returns where each line of each of t's matrices starts, in units of so many weights.
func (t *Tensor) lineStarts(c *call, unit int) index {
	starts := layout.Layout{Offset: t.view.Offset / unit}
	for _, a := range t.view.Axes[:t.rank()-1] {
		starts.Axes = append(starts.Axes, layout.Axis{Size: a.Size, Stride: a.Stride / unit})
	}
	return c.index(starts, t.size(-2))
}

// timesLines returns x times the transpose of t, whose lines are blocks.
func (t *Tensor) timesLines(x *Tensor) *Tensor {
	shape := x.Shape()
	shape[len(shape)-1] = t.size(-2)
	if !slices.ContainsFunc(t.view.Axes[:t.rank()-2], moves) { // batches that share their weights are one taller product
		t = t.with(layout.Layout{Axes: t.view.Axes[t.rank()-2:], Offset: t.view.Offset})
		x = x.reshaped(x.Len()/x.size(-1), x.size(-1))
	}
	switch vectors := x.size(-2); {
	case vectors <= fewVectors:
		return t.timesVectors(x, shape, vectors, t.lineStarts)
	case vectors >= manyRows && !t.view.Repeats() && (x.node.dtype == Float16 || x.node.dtype == BFloat16):
		return products(x, t.Cast(x.node.dtype), shape)
	case x.node.dtype == Float16:
		return timesMatrices(t, x, shape, kernels.ToFloat16Fn)
	case x.node.dtype == BFloat16:
		return timesMatrices(t, x, shape, kernels.ToBFloat16Fn)
	}
	return timesMatrices(t, x.Cast(Float32), shape, kernels.ConvertFn[float32, float32]())
}

// timesVectors multiplies each batch, of so many of x's rows, by the lines of t that starts gives for it.
func (t *Tensor) timesVectors(x *Tensor, shape []int, vectors int, starts func(c *call, unit int) index, others ...input) *Tensor {
	lines, depth := t.size(-2), t.size(-1)
	return t.readBlocks(shape, lines, func(c *call, b quant.Blocks) weft.Op {
		return quant.MatVec(quant.Product{
			Batches: c.maker.count / lines / vectors, Rows: lines, Cols: vectors, Depth: depth,
			Weights: b, RowStart: starts(c, b.Format().BlockLen()),
			X: packed.VectorsFn(valueOf[float32](c, 1, depth), vectors), Store: packed.ResultsFn(storeOf[float32](c), vectors),
		})
	}, append([]input{once(x.Cast(Float32))}, others...)...)
}

// timesMatrices converts w's weights to x's type as it loads them.
func timesMatrices[T float32 | gpu.Float16 | gpu.BFloat16](w, x *Tensor, shape []int, convert weft.Func[func(float32) T]) *Tensor {
	rows, lines, depth := x.size(-2), w.size(-2), w.size(-1)
	return w.readBlocks(shape, lines, func(c *call, b quant.Blocks) weft.Op {
		s := product.Shape{Batches: c.maker.count / rows / lines, Rows: rows, Columns: lines, Depth: depth}
		weights := product.Factor[T]{Load: packed.RowsFn(b.Runs(), w.lineStarts(c, packed.RunLen), convert)}
		return product.Multiply(s, product.MatricesOf(bufferOf[T](c, 1)).Factor(rows, depth), weights, product.InRowsFn(storeOf[float32](c), rows))
	}, buffered(x))
}
