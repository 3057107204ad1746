package tensor

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/internal/ints"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
)

// Sum adds up along some axes, which the result lacks. With none it adds up all elements.
// Integers give Int64. Floats are added in float32 or float64, the same way in every run.
func (t *Tensor) Sum(axes ...int) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	d := promote(t).summed()
	return t.Cast(d.working()).reduce(kernels.Add, axes).Cast(d)
}

// summed is the type of a sum of d.
func (d DType) summed() DType {
	if d.integer() {
		return Int64
	}
	return d
}

// Mean is [Tensor.Sum] divided by the number of terms. Integers give Float32.
func (t *Tensor) Mean(axes ...int) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	d, sum := promote(t).floating(), t.working().Sum(axes...)
	return sum.Cast(d.working()).Div(Scalar(float64(t.Len() / max(sum.Len(), 1)))).Cast(d)
}

// Min is [Tensor.Sum] for the least element. NaN prevails, and an empty axis is an error.
func (t *Tensor) Min(axes ...int) *Tensor { return t.extreme(kernels.Min, axes) }

// Max is [Tensor.Min] for the greatest element.
func (t *Tensor) Max(axes ...int) *Tensor { return t.extreme(kernels.Max, axes) }

func (t *Tensor) extreme(op kernels.Op, axes []int) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	return t.working().reduce(op, axes).Cast(promote(t))
}

// reduce takes a tensor of a working type.
func (t *Tensor) reduce(op kernels.Op, axes []int) *Tensor {
	reduced, bad := t.distinctAxes(axes)
	if bad != nil {
		return bad
	}
	if t.node.dev == nil {
		return failf("a Scalar has no device; use Full")
	}
	// The kept axes go first, and then the others in the order of their memory.
	var order, shape []int
	for axis, a := range t.view.Axes {
		if len(axes) > 0 && !slices.Contains(reduced, axis) {
			order, shape = append(order, axis), append(shape, a.Size)
		}
	}
	width := 1
	for _, axis := range slices.Backward(t.view.FastestFirst()) {
		if !slices.Contains(order, axis) {
			order, width = append(order, axis), width*t.size(axis)
		}
	}
	switch {
	case width == 0 && op != kernels.Add:
		return failf("shape %v has no elements along axes %v", t.Shape(), order[len(shape):])
	case t.Len() == 0:
		return Zeros(t.node.dev, t.node.dtype, shape...)
	}
	return t.node.dtype.number().reduce(op, t.with(t.view.Permuted(order)), width).reshaped(shape...)
}

// across tells whether, as rows of a width, t's neighbours in memory are in different rows.
func (t *Tensor) across(width int) bool {
	rows, columns, _ := t.likelyLayout().Split(width)
	down, along := rows.Inner(), columns.Inner()
	return down.Size > 1 && down.Stride != 0 && ints.Abs(down.Stride) < ints.Abs(along.Stride)
}

// reduce combines each row of a width. It goes in rounds, each of which leaves a few parts of every row.
func (n numberOf[T]) reduce(op kernels.Op, x *Tensor, width int) *Tensor {
	m, rows := machineOf(x.node.dev), x.Len()/width
	across := x.across(width) || m.serial
	count := m.partsOfRow(rows, width, across)
	partial := operator(x.node.dtype, []int{count, rows}, rows, func(c *call) weft.Op {
		t := kernels.Team{Size: 1, Steps: min(width, 16, m.held), Run: 1}
		if !across {
			run := c.runOf(0, width)
			t = m.team(rows*count, ints.RoundUp(ints.Parts(width, count), run), run, m.group)
		}
		return kernels.ReduceOp(m.teams(rows*count, t), storeOf[T](c), valueOf[T](c, 0, width),
			rows, width/t.Run, count, ints.Parts(width, count*t.Span()), t, identity[T](op), kernels.ArithmeticFn[T](op))
	}, once(x))
	if count == 1 {
		return partial
	}
	return n.reduce(op, partial.Transpose(0, 1), count)
}

// partsOfRow makes enough parts to fill the device, and few enough terms for each
// item that rounding errors stay small.
func (m machine) partsOfRow(rows, width int, across bool) int {
	const itemsPerUnit, mostTerms = 2048, 2048
	switch {
	case m.serial:
		return ints.Parts(width, mostTerms)
	case across && width <= 256, !across && width <= 64*m.group: // less time than another launch
		return 1
	case across:
		return max(min(m.units*itemsPerUnit/rows, ints.Parts(width, 64)), ints.Parts(width, mostTerms))
	}
	return max(min(32*m.units/rows, ints.Parts(width, 16*m.group)), ints.Parts(width, mostTerms*m.group))
}

func identity[T kernels.Number](op kernels.Op) (v T) {
	var greatest any
	switch dtypeOf[T]() {
	case Int32:
		greatest = int32(math.MaxInt32)
	case Int64:
		greatest = int64(math.MaxInt64)
	default:
		greatest = T(math.Inf(1))
	}
	switch op {
	case kernels.Min:
		return greatest.(T)
	case kernels.Max:
		return -greatest.(T) - 1
	}
	return 0
}

// CumSum returns the running sums along an axis, of the type that [Tensor.Sum] gives.
func (t *Tensor) CumSum(axis int) *Tensor {
	axis, bad := t.axis(axis)
	if bad != nil {
		return bad
	}
	d := promote(t).summed()
	if t.Len() == 0 || t.node.dev == nil {
		return t.Cast(d)
	}
	return d.number().cumSum(t.Cast(d.working()), axis).Cast(d)
}

func (n numberOf[T]) cumSum(x *Tensor, axis int) *Tensor {
	const fewRows, longRow = 16, 1 << 16
	m, length, width := machineOf(x.node.dev), x.size(axis), 1
	for _, size := range x.Shape()[axis+1:] {
		width *= size
	}
	rows := x.Len() / length
	switch {
	case m.serial && length < longRow, width > 1 && (length <= 64 || length <= 8192 && rows >= 8*m.units):
		return operator(x.node.dtype, x.Shape(), width, func(c *call) weft.Op {
			steps := min(length, m.held)
			return kernels.SumDownOp(weft.Grid(rows), storeOf[T](c), valueOf[T](c, 0, width), length, width, steps)
		}, once(x))
	case width > 1:
		return n.cumSum(x.Transpose(axis, -1).inMemory(), x.rank()-1).Transpose(axis, -1)
	case length >= longRow && (rows <= fewRows || length > 256*longRow):
		return operator(x.node.dtype, x.Shape(), 0, func(c *call) weft.Op {
			src, _ := bufferOf[T](c, 0)
			ops := make([]weft.Op, rows)
			for i := range ops {
				ops[i] = algo.Scan(resultOf[T](c).Slice(i*length, (i+1)*length), src.Slice(i*length, (i+1)*length), algo.Sum[T]())
			}
			return weft.Sequence(ops...)
		}, buffered(x.Contiguous()))
	}
	return operator(x.node.dtype, x.Shape(), length, func(c *call) weft.Op {
		t := m.team(rows, length, c.runOf(0, length), m.group)
		return kernels.SumAlongOp(m.teams(rows, t), storeOf[T](c), valueOf[T](c, 0, length), rows, length/t.Run, t)
	}, once(x))
}
