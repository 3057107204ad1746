package product

import (
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/ints"
	"github.com/weft-gpu/weft/tensor/internal/layout"
)

// Axis is one of an array's. Its stride is in elements, and may be zero or negative.
type Axis = layout.Axis

// Matrices is a batch of matrices in a buffer.
type Matrices[T any] struct {
	Data   weft.Buffer[T]
	Offset int
	// Batch is the axes that number the matrices, outermost first.
	Batch []Axis
	// LineStride is from one line to the next, and DepthStride along a line. See [Factor].
	LineStride, DepthStride int
}

// MatricesOf takes a layout's last two axes for the lines and their depth.
func MatricesOf[T any](data weft.Buffer[T], at layout.Layout) Matrices[T] {
	batch := len(at.Axes) - 2
	m := Matrices[T]{data, at.Offset, at.Axes[:batch], at.Axes[batch].Stride, at.Axes[batch+1].Stride}
	if at.Axes[batch].Size == 1 { // whatever its stride, it breaks no alignment
		m.LineStride = 0
	}
	return m
}

// Factor reads the matrices, which have so many lines of some depth, in the order that suits their layout.
func (m Matrices[T]) Factor(lines, depth int) Factor[T] {
	if lines <= mostThinLines || ints.Abs(m.DepthStride) <= ints.Abs(m.LineStride) || m.LineStride == 0 {
		return m.along(depth)
	}
	m.LineStride, m.DepthStride = m.DepthStride, m.LineStride
	f := m.along(lines)
	f.Across = true
	return f
}

// along reads runs along the lines.
func (m Matrices[T]) along(depth int) Factor[T] {
	splitsRuns := func(a Axis) bool { return a.Size > 1 && a.Stride%RunLength != 0 }
	if m.DepthStride == 1 && (depth|m.Offset|m.LineStride)%RunLength == 0 && !slices.ContainsFunc(m.Batch, splitsRuns) {
		return Factor[T]{Load: wholeRunFn(m.Data, m.starts(RunLength), m.LineStride/RunLength), Verbatim: true}
	}
	return Factor[T]{Load: gatheredRunFn(m.Data, m.starts(1), m.LineStride, m.DepthStride, depth), Slow: true}
}

// dense is matrices that lie row after row.
func dense[T any](data weft.Buffer[T], batches, rows, stride int) Matrices[T] {
	return Matrices[T]{Data: data, Batch: []Axis{{Size: batches, Stride: rows * stride}}, LineStride: stride, DepthStride: 1}
}

// starts returns the function from a batch's number to its offset, in some unit.
func (m Matrices[T]) starts(unit int) weft.Func[func(batch int) int] {
	axes := layout.Layout{Axes: m.Batch}.Merged().Axes
	if len(axes) == 0 {
		return outerStartFn(m.Offset/unit, 0)
	}
	start := outerStartFn(m.Offset/unit, axes[0].Stride/unit)
	for _, a := range axes[1:] {
		start = innerStartFn(start, a.Size, a.Stride/unit)
	}
	return start
}

//weft:func bind=offset,stride
func outerStart(offset, stride, batch int) int { return offset + batch*stride }

//weft:func bind=outer,size,stride
func innerStart(outer func(batch int) int, size, stride, batch int) int {
	return outer(batch/size) + batch%size*stride
}

// wholeRun counts in runs, which shows the compiler that each is aligned.
//
//weft:func bind=data,start,stride
func wholeRun[T any](data []T, start func(batch int) int, stride, batch, row, run int) ([RunLength]T, bool) {
	return [RunLength]T(data[(start(batch)+row*stride+run)*RunLength:]), true
}

//weft:func bind=data,start,stride,step,length
func gatheredRun[T any](data []T, start func(batch int) int, stride, step, length, batch, row, run int) (values [RunLength]T, ok bool) {
	first := start(batch) + row*stride
	for i := range values {
		if x := data[first+min(run*RunLength+i, length-1)*step]; run*RunLength+i < length {
			values[i] = x
		}
	}
	return values, true
}

// storeDense writes matrices that lie row after row.
//
//weft:func bind=dst,rows,stride
func storeDense[S Number](dst []S, rows, stride, batch, row, column int, sum S) {
	dst[(batch*rows+row)*stride+column] = sum
}
