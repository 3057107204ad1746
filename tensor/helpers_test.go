package tensor_test

import (
	"math"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/tensor"
)

func TestMain(m *testing.M) { rig.Main(m) }

func isGPU(dev *weft.Device) bool {
	return dev.Info().Kind != weft.CPU && dev.Info().Kind != weft.Software
}

// values computes a tensor of any type.
func values(t *testing.T, x *tensor.Tensor) []float64 {
	t.Helper()
	stored := x.Compute()
	got, err := tensor.ToSlice[float64](stored.Cast(tensor.Float64))
	rig.Must(t, err)
	return got
}

// holds takes NaN to equal NaN.
func holds(t *testing.T, x *tensor.Tensor, want ...float64) {
	t.Helper()
	if got := values(t, x); !same(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func same(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) })
}

func floats(dev *weft.Device, v ...float32) *tensor.Tensor { return tensor.FromSlice(dev, v) }

// counting holds 0, 1, 2 and so on.
func counting(dev *weft.Device, shape ...int) *tensor.Tensor {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return tensor.FromSlice(dev, rig.Tabulate(n, func(i int) float32 { return float32(i) })).Reshape(shape...)
}
