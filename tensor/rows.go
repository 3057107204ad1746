package tensor

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
)

// GetRows returns the rows of t, along its first axis, that some integers name. Its shape
// is that of ids and then that of a row. An index that is out of range is an error when it is computed.
func (t *Tensor) GetRows(ids *Tensor) *Tensor {
	shape, width, bad := t.rowsAt(ids)
	if bad != nil {
		return bad
	}
	if t.node.blocks != nil {
		return t.quantizedRows(ids, shape, width)
	}
	rows := t.size(0)
	get := func(c *call) weft.Op { return elements[t.node.dtype].getRows(c, rows) }
	return operator(t.node.dtype, shape, width, get, often(t), often(ids.Cast(Int64))).blame("checkRow")
}

// rowsAt returns the shape of the rows of t that ids name, and the elements in each.
func (t *Tensor) rowsAt(ids *Tensor) (shape []int, width int, bad *Tensor) {
	if bad := broken(t, ids); bad != nil {
		return nil, 0, bad
	}
	switch {
	case !ids.node.dtype.integer():
		return nil, 0, failf("the indexes are %v, not integers", ids.node.dtype)
	case t.rank() == 0 || t.size(0) == 0 && ids.Len() > 0:
		return nil, 0, failf("shape %v has no rows for indexes of shape %v", t.Shape(), ids.Shape())
	}
	shape = slices.Concat(ids.Shape(), t.Shape()[1:])
	return shape, t.Len() / max(t.size(0), 1), badShape(shape)
}

func (elementOf[T]) getRows(c *call, rows int) weft.Op {
	width := c.maker.width
	return generate(c, kernels.GetRowsFn(valueOf[T](c, 0, width), valueOf[int64](c, 1, c.maker.count/width), rows), true)
}

// SetRows returns a copy of t with other rows at the places that ids name. rows is broadcast to
// the shape that [Tensor.GetRows] gives, and converted to t's type. If ids repeat, the last one counts.
func (t *Tensor) SetRows(ids, rows *Tensor) *Tensor {
	shape, width, bad := t.rowsAt(ids)
	if bad != nil {
		return bad
	}
	if rows = rows.Cast(t.node.dtype).Broadcast(shape...); rows.err != nil {
		return rows
	}
	count := ids.Len()
	if count > math.MaxInt32 {
		return failf("indexes of shape %v are more than 2^31", ids.Shape())
	} else if rows.Len() == 0 {
		return t
	}
	owners := operator(Int32, []int{t.size(0)}, 0, func(c *call) weft.Op {
		owners := resultOf[int32](c)
		return weft.Sequence(weft.Fill(owners, -1), kernels.ClaimOp(weft.Grid(count), owners, valueOf[int64](c, 0, count)))
	}, once(ids.Cast(Int64))).blame("checkRow")
	return operator(t.node.dtype, t.Shape(), width, elements[t.node.dtype].setRows, once(t), once(rows), often(owners))
}

func (elementOf[T]) setRows(c *call) weft.Op {
	width := c.maker.width
	return generate(c, kernels.SetRowsFn(valueOf[T](c, 0, width), valueOf[T](c, 1, width), valueOf[int32](c, 2, c.maker.count/width)), true)
}
