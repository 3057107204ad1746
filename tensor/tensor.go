package tensor

import (
	"math"
	"math/bits"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
	"github.com/weft-gpu/weft/tensor/internal/layout"
)

// maxAxes is the most that a user's tensor can have.
const maxAxes = 8

// Tensor is an array on a device, or a recipe for one, or an error.
type Tensor struct {
	node *node
	view layout.Layout // among the node's elements
	err  error
}

// FromSlice returns a tensor that holds a copy of data, in row-major order. With no shape it has one axis.
func FromSlice[T Element](d *weft.Device, data []T, shape ...int) *Tensor {
	if d == nil {
		return failf("the device is nil")
	}
	if bad := misfit(len(data), shape); bad != nil {
		return bad
	}
	b, err := weft.Upload(d, data)
	if err != nil {
		return failf("%w", err)
	}
	t := FromBuffer(b, shape...)
	t.node.owned = true
	return t
}

// FromBuffer returns a tensor whose elements are b's, without copying them. With no shape it has one axis.
func FromBuffer[T Element](b weft.Buffer[T], shape ...int) *Tensor {
	if b.Device() == nil {
		return failf("the zero Buffer has no device")
	}
	if bad := misfit(b.Len(), shape); bad != nil {
		return bad
	}
	if len(shape) == 0 {
		shape = []int{b.Len()}
	}
	return over(as[byte](b), dtypeOf[T](), shape)
}

// over returns the tensor whose elements are stored in data.
func over(data weft.Buffer[byte], dtype DType, shape []int) *Tensor {
	view := layout.Dense(shape...)
	return &Tensor{node: &node{dev: data.Device(), dtype: dtype, count: view.Count(), data: data}, view: view}
}

// misfit returns an error unless a shape is empty, or has n elements.
func misfit(n int, shape []int) *Tensor {
	if bad := badShape(shape); bad != nil {
		return bad
	}
	if count := layout.Dense(shape...).Count(); len(shape) > 0 && count != n {
		return failf("shape %v has %d elements, but the data has %d", shape, count, n)
	}
	return nil
}

// badShape returns an error unless a tensor can have the shape.
func badShape(shape []int) *Tensor {
	if len(shape) > maxAxes {
		return failf("shape %v has over %d axes", shape, maxAxes)
	}
	return badSize(shape)
}

func badSize(shape []int) *Tensor {
	const most = math.MaxInt / 16 // leaves room to count bytes
	count := uint(1)
	for _, size := range shape {
		if size < 0 {
			return failf("shape %v has a negative size", shape)
		}
		var over uint
		if over, count = bits.Mul(count, uint(max(size, 1))); over != 0 || count > most {
			return failf("shape %v is too large", shape)
		}
	}
	return nil
}

// Full returns a tensor in which every element is v. It takes no memory.
func Full[T Element](d *weft.Device, v T, shape ...int) *Tensor {
	if d == nil {
		return failf("the device is nil")
	}
	return constant(d, v).Broadcast(shape...)
}

// Zeros is [Full] of zeros.
func Zeros(d *weft.Device, dtype DType, shape ...int) *Tensor {
	return Full(d, float32(0)).Cast(dtype).Broadcast(shape...)
}

func constant[T Element](d *weft.Device, v T) *Tensor {
	return &Tensor{node: &node{dev: d, dtype: dtypeOf[T](), count: 1, source: func(index) any { return kernels.ConstantFn(v) }}}
}

// Scalar returns a number to use as an operand, with no axes and no device. It takes the
// type of the other operands if that can hold it: x.Add(Scalar(1)) has the type of x.
func Scalar(v float64) *Tensor {
	t := constant(nil, float32(v))
	t.node.scalar = &v
	return t
}

func (t *Tensor) isScalar() bool { return t.node.scalar != nil }

// Arange returns the n numbers start, start+step and so on. It takes no memory.
func Arange[T int32 | int64 | float32 | float64](d *weft.Device, start, step T, n int) *Tensor {
	if d == nil {
		return failf("the device is nil")
	}
	if bad := badShape([]int{n}); bad != nil {
		return bad
	}
	return positions(d, n).Cast(dtypeOf[T]()).Mul(constant(d, step)).Add(constant(d, start))
}

// positions returns an Int64 tensor that counts its elements.
func positions(d *weft.Device, shape ...int) *Tensor {
	view := layout.Dense(shape...)
	return &Tensor{node: &node{dev: d, dtype: Int64, count: view.Count(), source: func(i index) any { return kernels.PositionFn(i) }}, view: view}
}

// Err returns the first error in making t or anything that it is made from.
func (t *Tensor) Err() error {
	if bad := broken(t); bad != nil {
		return bad.err
	}
	return nil
}

// Shape returns the size of each axis.
func (t *Tensor) Shape() []int { return t.view.Shape() }

// Len is the number of elements. It is 0 if t holds an error.
func (t *Tensor) Len() int {
	if t.node == nil {
		return 0
	}
	return t.view.Count()
}

// DType is the type of the elements. It is 0 if t holds an error.
func (t *Tensor) DType() DType {
	if t.node == nil {
		return 0
	}
	return t.node.dtype
}

// Device is nil for a [Scalar], and if t holds an error.
func (t *Tensor) Device() *weft.Device {
	if t.node == nil {
		return nil
	}
	return t.node.dev
}

// Free frees the memory that [FromSlice] or [Compute] took for t, or for the tensor that t
// is a view of. It does nothing to any other tensor. The garbage collector does the same, but late.
func (t *Tensor) Free() {
	if t.node != nil && t.storage().node.owned {
		t.storage().node.data.Free()
	}
}

func (t *Tensor) rank() int { return len(t.view.Axes) }

// size is that of an axis, which may be negative.
func (t *Tensor) size(axis int) int { return t.view.Axes[(axis+t.rank())%t.rank()].Size }

// axis returns an axis's number from 0, or else an error.
func (t *Tensor) axis(axis int) (int, *Tensor) {
	if bad := broken(t); bad != nil {
		return 0, bad
	}
	if axis < -t.rank() || axis >= t.rank() {
		return 0, failf("shape %v has no axis %d", t.Shape(), axis)
	}
	return (axis + t.rank()) % t.rank(), nil
}

// as views memory as another type. Every buffer here starts and ends at a whole element.
func as[T, U any](b weft.Buffer[U]) weft.Buffer[T] {
	viewed, err := weft.Reinterpret[T](b)
	if err != nil {
		return weft.Buffer[T]{} // the launch will refuse it
	}
	return viewed
}
