package tensor

import (
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/packed"
	"github.com/weft-gpu/weft/tensor/internal/product"
)

// MatMulIndexed multiplies each vector of x, [..., k], by the matrix of experts, [e, k, n], that an
// integer of ids names, as in a mixture of experts. ids is broadcast with x's other axes, and the
// result is [..., n]. So x of [tokens, 1, k] and ids of [tokens, used] give [tokens, used, n].
// An index that is out of range is an error when it is computed.
func MatMulIndexed(x, experts, ids *Tensor) *Tensor {
	if bad := broken(x, experts, ids); bad != nil {
		return bad
	}
	switch {
	case x.rank() == 0 || experts.rank() != 3 || x.size(-1) != experts.size(1):
		return failf("shape %v cannot be multiplied by experts of shape %v", x.Shape(), experts.Shape())
	case !ids.node.dtype.integer():
		return failf("the indexes are %v, not integers", ids.node.dtype)
	}
	batch, ok := commonShape(x.Shape()[:x.rank()-1], ids.Shape())
	if !ok {
		return failf("the vectors of shape %v and indexes of shape %v do not broadcast", x.Shape(), ids.Shape())
	}
	d, count, depth, columns := promote(x, experts), experts.size(0), experts.size(1), experts.size(2)
	shape := slices.Concat(batch, []int{columns})
	x, ids = x.Broadcast(append(batch, depth)...), ids.Cast(Int64).Broadcast(batch...)
	switch bad := broken(x, ids); {
	case bad != nil:
		return bad
	case count == 0 && ids.Len() > 0:
		return failf("shape %v has no experts for indexes of shape %v", experts.Shape(), ids.Shape())
	case depth == 0:
		return zerosFor(d, shape, experts)
	}

	choice := func(c *call) weft.Func[packed.Choice] { return packed.ChooseFn(valueOf[int64](c, 2, ids.Len()), count) }
	lines := experts.Transpose(1, 2)
	if lines.linesAreBlocks(x) {
		starts := func(c *call, unit int) index { return packed.ChosenStartFn(lines.lineStarts(c, unit), choice(c)) }
		return lines.timesVectors(x, shape, 1, starts, often(ids)).blame("Choose")
	}
	rows := x.Cast(d.factor()).reshaped(append(batch, 1, depth)...)
	return operator(d.working(), shape, columns, func(c *call) weft.Op { return factors[d.factor()].multiplyChosen(c, choice(c), depth) },
		buffered(rows), buffered(lines.Cast(d.factor())), often(ids)).blame("Choose").Cast(d)
}

func (factorOf[T, S]) multiplyChosen(c *call, expert weft.Func[packed.Choice], depth int) weft.Op {
	s := product.Shape{Batches: c.maker.count / c.maker.width, Rows: 1, Columns: c.maker.width, Depth: depth}
	rows, experts := product.MatricesOf(bufferOf[T](c, 0)).Factor(1, depth), product.MatricesOf(bufferOf[T](c, 1)).Factor(s.Columns, depth)
	experts.Load = packed.ChosenRowsFn(experts.Load, expert)
	return product.Multiply(s, rows, experts, product.InRowsFn(storeOf[S](c), 1))
}
