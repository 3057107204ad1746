package tensor

import (
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tensor/internal/layout"
	"github.com/weft-gpu/weft/tensor/internal/product"
)

// MatMul multiplies the matrices in the last two axes, [..., m, k] by [..., k, n], and broadcasts
// the others. As in NumPy, a vector is a row on the left and a column on the right, and that axis
// is then dropped. Products of 16-bit floats are summed in float32.
//
// Quantised weights are read from their blocks if those lie along k, as in MatMul(x, w.Transpose(0, 1)).
// The result is Float32. With over 8 rows of 16-bit floats, each weight is first rounded to their type.
func MatMul(a, b *Tensor) *Tensor {
	if bad := broken(a, b); bad != nil {
		return bad
	}
	if a.rank() == 0 || b.rank() == 0 || a.size(-1) != b.size(max(b.rank()-2, 0)) {
		return failf("shapes %v and %v cannot be multiplied", a.Shape(), b.Shape())
	}
	depth, rows, columns := a.size(-1), a, b
	if a.rank() == 1 {
		rows = a.reshaped(1, depth)
	}
	if b.rank() == 1 {
		columns = b.reshaped(depth, 1)
	}
	batch, ok := commonShape(rows.Shape()[:rows.rank()-2], columns.Shape()[:columns.rank()-2])
	if !ok {
		return failf("the batches of shapes %v and %v do not broadcast", a.Shape(), b.Shape())
	}
	m, n, shape := rows.size(-2), columns.size(-1), slices.Clone(batch)
	if a.rank() > 1 {
		shape = append(shape, m)
	}
	if b.rank() > 1 {
		shape = append(shape, n)
	}
	d := promote(a, b)
	if depth == 0 {
		return zerosFor(d, shape, a)
	}
	columns = columns.Transpose(-1, -2)
	if result := quantizedProduct(rows.inBatch(batch), columns.inBatch(batch), shape); result != nil {
		return result
	}
	return products(rows.Cast(d.factor()).inBatch(batch), columns.Cast(d.factor()).inBatch(batch), shape).Cast(d)
}

// products multiplies each line of left with each of right, in their working type. Both have one type and one batch.
func products(left, right *Tensor, shape []int) *Tensor {
	if bad := broken(left, right); bad != nil {
		return bad
	}
	d, m, n, depth := left.node.dtype, left.size(-2), right.size(-2), left.size(-1)
	return operator(d.working(), shape, n, func(c *call) weft.Op { return factors[d].multiply(c, m, n, depth) }, buffered(left), buffered(right))
}

// inBatch broadcasts all but the last two axes.
func (t *Tensor) inBatch(batch []int) *Tensor {
	if t.err != nil {
		return t
	}
	return t.Broadcast(slices.Concat(batch, t.Shape()[t.rank()-2:])...)
}

// zerosFor is the result of summing nothing, on the device of some tensor.
func zerosFor(d DType, shape []int, like *Tensor) *Tensor { return Zeros(like.node.dev, d, shape...) }

// factor is the type that d is multiplied in.
func (d DType) factor() DType {
	if d.integer() {
		return d.working()
	}
	return d
}

// factor is what can be done with such a type. The results are of its working type.
type factor interface {
	multiply(c *call, rows, columns, depth int) weft.Op
	multiplyChosen(c *call, expert weft.Func[func(batch int) int], depth int) weft.Op
	convolve(c *call, how product.Convolution, channels int) weft.Op
}

var factors = [...]factor{
	Int32: factorOf[int32, int32]{}, Int64: factorOf[int64, int64]{},
	Float16: factorOf[gpu.Float16, float32]{}, BFloat16: factorOf[gpu.BFloat16, float32]{},
	Float32: factorOf[float32, float32]{}, Float64: factorOf[float64, float64]{},
}

type factorOf[T product.Element, S product.Number] struct{}

func (factorOf[T, S]) multiply(c *call, rows, columns, depth int) weft.Op {
	left, leftAt := bufferOf[T](c, 0)
	a, b := product.MatricesOf(left, leftAt), product.MatricesOf(bufferOf[T](c, 1))
	s := product.Shape{Batches: c.maker.count / rows / columns, Rows: rows, Columns: columns, Depth: depth}

	// Batches that share their right side are one taller product, if strides can describe it.
	if tall, ok := leftAt.Reshaped([]int{s.Batches * rows, depth}); ok && !slices.ContainsFunc(b.Batch, moves) {
		a, s.Batches, s.Rows = product.MatricesOf(left, tall), 1, s.Batches*rows
	}
	return product.Multiply(s, a.Factor(s.Rows, depth), b.Factor(columns, depth), product.InRowsFn(storeOf[S](c), s.Rows))
}

func moves(a layout.Axis) bool { return a.Size > 1 && a.Stride != 0 }
