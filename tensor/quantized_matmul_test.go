package tensor_test

import (
	"math"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/tensor"
	"github.com/weft-gpu/weft/tensor/quant"
)

// wantNear allows an error of some share of the largest element.
func wantNear(t *testing.T, got, want *tensor.Tensor, share float64) {
	t.Helper()
	rig.Must(t, got.Err())
	if got.DType() != want.DType() || !slices.Equal(got.Shape(), want.Shape()) {
		t.Fatalf("got %v %v, want %v %v", got.DType(), got.Shape(), want.DType(), want.Shape())
	}
	g, w, largest := values(t, got), values(t, want), 0.0
	for _, v := range w {
		largest = max(largest, math.Abs(v))
	}
	for i := range w {
		if !(math.Abs(g[i]-w[i]) <= share*largest) {
			t.Fatalf("element %d is %v, want %v", i, g[i], w[i])
		}
	}
}

func wavy(dev *weft.Device, shape ...int) *tensor.Tensor {
	return counting(dev, shape...).Sin().Compute()
}

func TestProductsWithQuantisedViews(t *testing.T) {
	type x = *tensor.Tensor
	by := func(a, w x) x { return tensor.MatMul(a, w.Transpose(-1, -2)) }
	for name, c := range map[string]struct {
		shape   []int
		use     func(a, w, ids x) x
		decodes bool
	}{
		"vectors":        {[]int{2, 512}, func(a, w, _ x) x { return by(a, w) }, false},
		"matrices":       {[]int{3, 9, 512}, func(a, w, _ x) x { return by(a, w) }, false},
		"on-the-left":    {[]int{512}, func(a, w, _ x) x { return tensor.MatMul(w, a) }, false},
		"left-matrices":  {[]int{512, 9}, func(a, w, _ x) x { return tensor.MatMul(w, a) }, false},
		"some-blocks":    {[]int{256}, func(a, w, _ x) x { return by(a, w.Slice(2, 256, 512, 1).Slice(1, 19, 0, -2)) }, false},
		"permuted":       {[]int{2, 1, 9, 512}, func(a, w, _ x) x { return by(a, w.Transpose(0, 1)) }, false},
		"experts":        {[]int{2, 1, 512}, func(a, w, ids x) x { return tensor.MatMulIndexed(a, w.Slice(0, 2, -1, -1).Transpose(1, 2), ids) }, false},
		"within-blocks":  {[]int{256}, func(a, w, _ x) x { return by(a, w.Slice(2, 8, 264, 1)) }, true},
		"across-blocks":  {[]int{2, 20}, func(a, w, _ x) x { return tensor.MatMul(a, w) }, true},
		"experts-across": {[]int{20}, tensor.MatMulIndexed, true},
		"in-float64":     {[]int{512}, func(a, w, _ x) x { return by(a.Cast(tensor.Float64), w) }, true},
		"by-itself":      {[]int{1}, func(_, w, _ x) x { return by(w, w) }, true},
		"no-vectors":     {[]int{0, 512}, func(a, w, _ x) x { return by(a, w) }, false},
		"no-rows":        {[]int{512}, func(a, w, _ x) x { return by(a, w.Slice(1, 0, 0, 1)) }, false},
	} {
		rig.Case(t, name, func(t *testing.T, dev *weft.Device) {
			packed, plain := randomWeights(dev, quant.Q4_K, 3, 20, 512)
			a, ids := wavy(dev, c.shape...), tensor.FromSlice(dev, []int64{2, 0, 1, 2, 2, 0}, 2, 3)
			got := c.use(a, packed, ids)
			wantNear(t, got, c.use(a, plain, ids), 1e-5)
			if bytes := tensor.LiveBytes(got); !c.decodes && bytes > 16<<10 {
				t.Errorf("%d results take %d bytes, so the weights were decoded", got.Len(), bytes)
			}
		})
	}
}

func TestMatrixProductsInEachBlockFormat(t *testing.T) {
	for _, f := range quant.Formats() {
		rig.Case(t, f.String(), func(t *testing.T, dev *weft.Device) {
			if dev.Info().Kind == weft.Software && f != quant.Q6_K {
				t.Skip("software Vulkan compiles slowly")
			}
			packed, plain := randomWeights(dev, f, 37, 512)
			a := wavy(dev, 21, 512).Cast(tensor.Float16).Compute()
			rounded := plain.Cast(tensor.Float16).Cast(tensor.Float32)
			wantNear(t, tensor.MatMul(a, packed.Transpose(0, 1)), tensor.MatMul(a, rounded.Transpose(0, 1)), 1e-4)
		})
	}
}

func TestProductOfManyRowsWithQuantisedWeights(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		packed, plain := randomWeights(dev, quant.Q4_0, 16, 64)
		a := wavy(dev, 2, 130, 64).Cast(tensor.Float16).Compute()
		rounded := plain.Cast(tensor.Float16).Cast(tensor.Float32)
		wantNear(t, tensor.MatMul(a, packed.Transpose(0, 1)), tensor.MatMul(a, rounded.Transpose(0, 1)), 1e-5)
	})
}

func TestBadExpertsAreErrors(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		packed, plain := randomWeights(dev, quant.Q8_0, 3, 4, 32)
		a, id := wavy(dev, 2, 32), func(ids ...int64) *tensor.Tensor { return tensor.FromSlice(dev, ids) }
		for _, w := range []*tensor.Tensor{packed.Transpose(1, 2), plain.Transpose(1, 2)} {
			for part, x := range map[string]*tensor.Tensor{
				"[2 32] cannot be multiplied by experts of shape [3 4 32]": tensor.MatMulIndexed(a, w.Transpose(1, 2), id(0)),
				"not integers":              tensor.MatMulIndexed(a, w, floats(dev, 0)),
				"[3] do not broadcast":      tensor.MatMulIndexed(a, w, id(0, 1, 2)),
				"has no experts":            tensor.MatMulIndexed(a, w.Slice(0, 0, 0, 1), id(0)),
				"index is out of range":     tensor.MatMulIndexed(a, w.Slice(0, 0, 2, 1), id(0, 2)).Compute(),
				"an expert's index is out ": tensor.MatMulIndexed(a, w, id(math.MinInt64, 0)).Compute(),
			} {
				errorHas(t, x.Err(), "quantized_matmul_test.go", "tensor.MatMulIndexed", part)
			}
		}
	})
}
