package tensor

import (
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/layout"
)

// piece is a tensor, and where it goes among the elements of a larger one.
type piece struct {
	*Tensor
	to layout.Layout
}

// assemble returns the tensor that some pieces of one type cover.
func assemble(shape []int, pieces []piece) *Tensor {
	first := pieces[0].Tensor
	pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.err == nil && p.Len() == 0 })
	if len(pieces) == 0 {
		return Zeros(first.node.dev, first.node.dtype, shape...)
	}
	inputs := make([]input, len(pieces))
	for i, p := range pieces {
		inputs[i] = once(p.Tensor)
	}
	return operator(first.DType(), shape, 0, func(c *call) weft.Op {
		ops := make([]weft.Op, len(pieces))
		for i, p := range pieces {
			ops[i] = c.evaluate(c.operands[i], p.to)
		}
		return weft.Sequence(ops...)
	}, inputs...)
}

// Concat joins tensors along an axis. Their other sizes must be the same.
func Concat(axis int, ts ...*Tensor) *Tensor {
	if len(ts) == 0 {
		return failf("there are no tensors")
	}
	if bad := broken(ts...); bad != nil {
		return bad
	}
	axis, bad := ts[0].axis(axis)
	if bad != nil {
		return bad
	}
	shape := ts[0].Shape()
	for _, t := range ts[1:] {
		other := t.Shape()
		if len(other) != len(shape) || !slices.Equal(other[:axis], shape[:axis]) || !slices.Equal(other[axis+1:], shape[axis+1:]) {
			return failf("shapes %v and %v differ other than along axis %d", ts[0].Shape(), other, axis)
		}
		shape[axis] += other[axis]
		if bad := badSize(shape); bad != nil {
			return bad
		}
	}
	pieces, d, whole, start := make([]piece, len(ts)), promote(ts...), layout.Dense(shape...), 0
	for i, t := range ts {
		pieces[i] = piece{t.Cast(d), whole.Sliced(axis, start, t.size(axis), 1)}
		start += t.size(axis)
	}
	return assemble(shape, pieces)
}

// Pad surrounds t with a value. Each pair is how many to put before and after an axis, and the
// last pair is for the last axis.
func (t *Tensor) Pad(value float64, widths ...[2]int) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	d, shape, first := promote(t, Scalar(value)), t.Shape(), t.rank()-len(widths)
	for i, w := range widths {
		if first < 0 || badSize(w[:1]) != nil || badSize(w[1:]) != nil {
			return failf("shape %v cannot be padded by %v", t.Shape(), widths)
		}
		shape[first+i] += w[0] + w[1]
	}
	if bad := badSize(shape); bad != nil {
		return bad
	}
	var pieces []piece
	inside, fill := layout.Dense(shape...), d.number().constant(t.node.dev, value).Cast(d)
	for i, w := range widths {
		axis := first + i
		for _, border := range []layout.Layout{inside.Sliced(axis, 0, w[0], 1), inside.Sliced(axis, w[0]+t.size(axis), w[1], 1)} {
			pieces = append(pieces, piece{fill.Broadcast(border.Shape()...), border})
		}
		inside = inside.Sliced(axis, w[0], t.size(axis), 1)
	}
	return assemble(shape, append(pieces, piece{t.Cast(d), inside}))
}

// Roll moves elements some places up an axis. Those that pass its end come back at its start.
func (t *Tensor) Roll(axis, shift int) *Tensor {
	axis, bad := t.axis(axis)
	if bad != nil {
		return bad
	}
	size := t.size(axis)
	if size == 0 || shift%size == 0 {
		return t
	}
	cut := (size - shift%size) % size
	return Concat(axis, t.Slice(axis, cut, size, 1), t.Slice(axis, 0, cut, 1))
}

// Repeat lays copies of t side by side, so many along each axis, as NumPy's tile does.
func (t *Tensor) Repeat(counts ...int) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	if len(counts) != t.rank() || badSize(slices.Concat(counts, t.Shape())) != nil {
		return failf("shape %v cannot be repeated %v times", t.Shape(), counts)
	}
	repeated, shape := layout.Layout{Offset: t.view.Offset}, t.Shape()
	for axis, a := range t.view.Axes {
		repeated.Axes = append(repeated.Axes, layout.Axis{Size: counts[axis]}, a)
		shape[axis] *= counts[axis]
	}
	return t.with(repeated).reshaped(shape...)
}
