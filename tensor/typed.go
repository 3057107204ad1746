package tensor

import (
	"reflect"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
	"github.com/weft-gpu/weft/tensor/internal/layout"
)

// A tensor's type is known only at run time, and Go instantiates generic code only for types
// that it can see. The tables here lead from one to the other.

// element is what can be done with any type. Each any is a value or a store of it.
type element interface {
	size() int
	load(data weft.Buffer[byte], at index) any
	put(data weft.Buffer[byte], at index) any
	carried() any
	consume(to, v any) weft.Func[func(kernels.Place)]
	tabulate(m machine, to, v any, rows, width, run int) weft.Op
	transpose(c *call, e *expression, leaf *term, to layout.Layout) weft.Op

	choose(args []any) any
	getRows(c *call, rows int) weft.Op
	setRows(c *call) weft.Op
	take(c *call, width int) weft.Op
	nearest(c *call, y, x kernels.Stretch) weft.Op
}

var elements = [...]element{
	Uint8: elementOf[uint8]{}, Int32: elementOf[int32]{}, Int64: elementOf[int64]{},
	Float16: elementOf[gpu.Float16]{}, BFloat16: elementOf[gpu.BFloat16]{},
	Float32: elementOf[float32]{}, Float64: elementOf[float64]{},
}

type elementOf[T Element] struct{}

func (elementOf[T]) size() int { return int(reflect.TypeFor[T]().Size()) }

func (elementOf[T]) load(data weft.Buffer[byte], at index) any {
	return kernels.LoadFn(as[T](data), at)
}

func (elementOf[T]) put(data weft.Buffer[byte], at index) any { return kernels.PutFn(as[T](data), at) }

func (elementOf[T]) carried() any { return kernels.CarriedFn[T]() }

func (elementOf[T]) consume(to, v any) weft.Func[func(kernels.Place)] {
	return kernels.ConsumeFn(to.(store[T]), v.(value[T]))
}

func (elementOf[T]) tabulate(m machine, to, v any, rows, width, run int) weft.Op {
	return tabulate(m, to.(store[T]), v.(value[T]), rows, width, run)
}

func (elementOf[T]) transpose(c *call, e *expression, leaf *term, to layout.Layout) weft.Op {
	return transpose[T](c, e, leaf, to)
}

// number is what can be done with a working type, which all the tensors here have.
type number interface {
	from(t *Tensor) *Tensor
	constant(dev *weft.Device, v float64) *Tensor
	arithmetic(op kernels.Op, a, b *Tensor) *Tensor
	compare(op kernels.Op, a, b *Tensor) *Tensor
	signed(op kernels.Op, x *Tensor) *Tensor
	reduce(op kernels.Op, x *Tensor, width int) *Tensor
	cumSum(x *Tensor, axis int) *Tensor
	sortedBy(keys, values *Tensor, descending bool) *Tensor
	pool(op kernels.Op, x *Tensor, w Window) *Tensor
}

type numberOf[T kernels.Number] struct{}

func (d DType) number() number {
	return [...]number{Int32: numberOf[int32]{}, Int64: numberOf[int64]{}, Float32: numberOf[float32]{}, Float64: numberOf[float64]{}}[d.working()]
}

// float is what can be done with the working type of a float.
type float interface {
	function(op kernels.Op, x *Tensor) *Tensor
	pow(x, y *Tensor) *Tensor
	normalise(norm kernels.Norm, x *Tensor, axis int, epsilon float64) *Tensor
	bilinear(x *Tensor, shape []int, y, across kernels.Stretch) *Tensor
}

type floatOf[T kernels.Float] struct{}

func (d DType) float() float {
	if d == Float64 {
		return floatOf[float64]{}
	}
	return floatOf[float32]{}
}
