package tensor

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
)

// Cast converts the elements. Floats round to the nearest, and become integers by dropping
// the fraction; the result is unspecified if that does not fit. Integers wrap round.
func (t *Tensor) Cast(to DType) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	switch from := t.node.dtype; {
	case !to.valid():
		return failf("%v is not a type", to)
	case t.isScalar():
		return to.number().constant(nil, *t.node.scalar).Cast(to).Broadcast(t.Shape()...)
	case from == to:
		return t.decoded()
	case from == Float16:
		return Map(t, kernels.FromFloat16Fn).cheaply().Cast(to)
	case from == BFloat16:
		return Map(t, kernels.FromBFloat16Fn).cheaply().Cast(to)
	case to == Float16:
		return Map(t.Cast(Float32), kernels.ToFloat16Fn).cheaply()
	case to == BFloat16:
		return Map(t.Cast(Float32), kernels.ToBFloat16Fn).cheaply()
	case to == Uint8:
		return Map(t.Cast(Int32), kernels.ConvertFn[int32, uint8]()).cheaply()
	}
	return to.number().from(t).cheaply()
}

// working converts t to the type that its arithmetic is done in.
func (t *Tensor) working() *Tensor { return t.Cast(t.DType().working()) }

func (numberOf[T]) from(t *Tensor) *Tensor {
	switch t.node.dtype {
	case Uint8:
		return Map(t, kernels.ConvertFn[uint8, T]())
	case Int32:
		return Map(t, kernels.ConvertFn[int32, T]())
	case Int64:
		return Map(t, kernels.ConvertFn[int64, T]())
	case Float32:
		return Map(t, kernels.ConvertFn[float32, T]())
	}
	return Map(t, kernels.ConvertFn[float64, T]())
}

func (numberOf[T]) constant(dev *weft.Device, v float64) *Tensor { return constant(dev, T(v)) }
