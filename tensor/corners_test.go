package tensor_test

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/tensor"
)

var nan, inf = gpu.NaN(), gpu.Inf(1)

func TestExtremeInputs(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		holds(t, floats(dev, 100, -100).Tanh(), 1, -1)
		for _, activation := range []func(*tensor.Tensor) *tensor.Tensor{(*tensor.Tensor).GELU, (*tensor.Tensor).GELUTanh, (*tensor.Tensor).SiLU, (*tensor.Tensor).Softplus} {
			holds(t, activation(floats(dev, 21, 1e30, -1e30, inf, nan)), 21, float64(float32(1e30)), 0, math.Inf(1), math.NaN())
		}
		holds(t, floats(dev, 1000, 1000, -inf, -1000).Softmax(0), 0.5, 0.5, 0, 0)
		holds(t, floats(dev, 0, 0).L2Norm(1e-12), 0, 0)
		eights := tensor.Full(dev, gpu.ToFloat16(8), 4096).Compute().Cast(tensor.Float32)
		holds(t, eights.Mul(eights).Sum(), 262144)
		holds(t, tensor.Full(dev, gpu.ToFloat16(60000), 4096).Compute().Mean(), 60000)
		holds(t, tensor.Full(dev, uint8(255), 1000).Sum(), 255000)
		holds(t, tensor.FromSlice(dev, []int64{math.MinInt64, math.MinInt64}).Max(), math.MinInt64)
	})
}

func TestNaNAndTies(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
			x := floats(dev, 0, inf, nan, gpu.Copysign(0, -1), -inf, nan, inf, 0).Cast(dtype)
			holds(t, x.Max(), math.NaN())
			holds(t, x.ArgMax(0), 2)
			holds(t, x.ArgMin(0), 2)
			holds(t, x.Slice(0, 0, 8, 3).ArgMin(0), 0)
			holds(t, x.ArgSort(algo.Ascending), 2, 5, 4, 0, 3, 7, 1, 6)
			holds(t, x.ArgSort(algo.Descending), 1, 6, 0, 3, 7, 4, 2, 5)
			values, positions := x.TopK(3)
			holds(t, values, math.Inf(1), math.Inf(1), 0)
			holds(t, positions, 1, 6, 0)
			holds(t, x.Equal(x.Neg().Neg()), 1, 1, 0, 1, 1, 0, 1, 1)
		}
	})
}

func TestScalarsTakeATypeThatHoldsThem(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		bytes := tensor.FromSlice(dev, []uint8{200})
		for number, want := range map[float64]tensor.DType{55: tensor.Uint8, -1: tensor.Int32, 1 << 40: tensor.Int64, 0.5: tensor.Float32} {
			sum := bytes.Add(tensor.Scalar(number))
			if holds(t, sum, 200+number); sum.DType() != want {
				t.Errorf("uint8 + %v is %v, want %v", number, sum.DType(), want)
			}
		}
		holds(t, tensor.FromSlice(dev, []float64{1}).Scale(0.1), 0.1)
		holds(t, bytes.Add(bytes), 144)
	})
}

func TestViewsOfViews(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		heads := tensor.Arange[float32](dev, 1, 1, 2).Reshape(2, 1).Broadcast(2, 8).Compute()
		holds(t, heads.Slice(1, 0, 3, 1).Sum(1), 3, 6)
		x := counting(dev, 2, 3)
		holds(t, x.Transpose(0, 1).Reshape(-1).Slice(0, 5, -1, -2), 5, 4, 3)
		holds(t, x.Slice(1, 1, 3, math.MaxInt).Slice(0, 1, -1, math.MinInt), 4)
		holds(t, x.SetRows(tensor.FromSlice(dev, []int32{1, 0, 1}), counting(dev, 3, 1)), 1, 1, 1, 2, 2, 2)
		holds(t, x.Slice(0, 0, 0, 1).Sum(), 0)
	})
}

func TestTransposeBeyond2GiB(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		n := 24000
		if !isGPU(dev) || dev.Info().Memory < 8<<30 {
			n = 240
		}
		x := tensor.Arange[int32](dev, 0, 1, n*n).Reshape(n, n).Compute()
		defer x.Free()
		turned := x.Transpose(0, 1).Compute()
		defer turned.Free()
		last := float64(n - 1)
		holds(t, turned.Slice(0, 0, n, n-1).Slice(1, 0, n, n-1), 0, last*float64(n), last, last*float64(n+1))
	})
}
