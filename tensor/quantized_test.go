package tensor_test

import (
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/internal/quanttest"
	"github.com/weft-gpu/weft/tensor"
	"github.com/weft-gpu/weft/tensor/quant"
)

// randomWeights returns a quantised tensor, and a plain one that the reference has decoded.
func randomWeights(dev *weft.Device, f quant.Format, shape ...int) (packed, plain *tensor.Tensor) {
	data := quanttest.Random(f, tensor.Zeros(dev, tensor.Float32, shape...).Len())
	return tensor.FromBlockBytes(dev, f, data, shape...), tensor.FromSlice(dev, quanttest.Decode(f, data), shape...)
}

func wantSame(t *testing.T, got, want *tensor.Tensor) {
	t.Helper()
	rig.Must(t, got.Err())
	if got.DType() != want.DType() || !slices.Equal(got.Shape(), want.Shape()) {
		t.Fatalf("got %v %v, want %v %v", got.DType(), got.Shape(), want.DType(), want.Shape())
	}
	rig.Equal(t, values(t, got), values(t, want))
}

func TestCastsFromEachBlockFormat(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, f := range quant.Formats() {
			packed, plain := randomWeights(dev, f, 3, 256)
			if got, ok := packed.Quantized(); got != f || !ok {
				t.Errorf("a %v tensor says that it is %v, %v", f, got, ok)
			}
			wantSame(t, packed.Cast(tensor.Float16), plain.Cast(tensor.Float16))
		}
	})
}

func TestOperatorsOnQuantisedViews(t *testing.T) {
	type x = *tensor.Tensor
	for name, use := range map[string]func(w, ids x) x{
		"itself":        func(w, _ x) x { return w },
		"transposed":    func(w, _ x) x { return w.Permute(2, 0, 1).Contiguous() },
		"some-runs":     func(w, _ x) x { return w.Slice(2, 8, 40, 1).Slice(0, 4, -1, -2) },
		"unaligned":     func(w, _ x) x { return w.Slice(2, 3, 35, 1) },
		"backwards":     func(w, _ x) x { return w.Slice(2, 60, 1, -7) },
		"one":           func(w, _ x) x { return w.Reshape(-1).Slice(0, 77, 78, 1).Reshape() },
		"none":          func(w, _ x) x { return w.Slice(1, 0, 0, 1) },
		"broadcast":     func(w, _ x) x { return w.Slice(1, 1, 2, 1).Broadcast(2, 5, 4, 64) },
		"arithmetic":    func(w, _ x) x { return w.Maximum(w.Slice(0, 2, 3, 1)) },
		"reduced":       func(w, _ x) x { return w.Max(0) },
		"joined":        func(w, _ x) x { return tensor.Concat(1, w, w.Roll(2, 5)) },
		"rows":          func(w, ids x) x { return w.GetRows(ids) },
		"rows-of-views": func(w, ids x) x { return w.Slice(1, 2, -1, -2).GetRows(ids).Scale(2) },
		"columns":       func(w, ids x) x { return w.Transpose(0, 2).GetRows(ids) },
		"elements":      func(w, ids x) x { return w.Reshape(-1).GetRows(ids) },
		"set-rows":      func(w, ids x) x { return w.SetRows(ids, tensor.Scalar(1)) },
	} {
		rig.Case(t, name, func(t *testing.T, dev *weft.Device) {
			packed, plain := randomWeights(dev, quant.Q5_0, 5, 3, 64)
			ids := tensor.FromSlice(dev, []int32{4, 0, 2, 4}, 2, 2)
			wantSame(t, use(packed, ids), use(plain, ids))
		})
	}
}

func TestOnlyWhatIsUsedIsDecoded(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		w, _ := randomWeights(dev, quant.Q4_0, 1000, 64)
		ids := tensor.FromSlice(dev, []int32{999})
		for _, row := range []*tensor.Tensor{w.GetRows(ids).Scale(2), w.Slice(0, 5, 6, 1).Cast(tensor.Float16)} {
			if steps, bytes := tensor.Steps(row), tensor.LiveBytes(row); steps != 1 || bytes > 1024 {
				t.Errorf("one row takes %d steps and %d bytes", steps, bytes)
			}
		}
	})
}

func TestQuantizeKeepsItsBlocks(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, f := range []quant.Format{quant.Q8_0, quant.Q4_0} {
			x := counting(dev, 64, 3).Transpose(0, 1).Sub(tensor.Scalar(70))
			numbers, err := tensor.ToSlice[float32](x)
			rig.Must(t, err)
			want := quanttest.Encode(f, numbers)

			program, err := tensor.Compile(x.Quantize(f))
			rig.Must(t, err)
			rig.Must(t, program.Run())
			for _, q := range []*tensor.Tensor{x.Quantize(f), x.Quantize(f).Compute(), program.Output(0)} {
				blocks, err := tensor.ToBlocks(q.Slice(0, 1, 3, 1))
				rig.Must(t, err)
				rig.Holds(t, blocks.Bytes(), want[len(want)/3:]...)
				got, err := tensor.ToSlice[float32](q)
				rig.Must(t, err)
				rig.Equal(t, got, quanttest.Decode(f, want))
				wantSame(t, tensor.FromBlocks(blocks, 2, 64), q.Slice(0, 1, 3, 1))
			}
			program.Free()
			holds(t, counting(dev, 0, 32).Quantize(f))
		}
	})
}

func TestBadQuantisedTensorsAreErrors(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		data := quanttest.Random(quant.Q4_0, 64)
		w := tensor.FromBlockBytes(dev, quant.Q4_0, data, 2, 32)
		for part, x := range map[string]*tensor.Tensor{
			"36 bytes are not whole Q8_0":       tensor.FromBlockBytes(dev, quant.Q8_0, data),
			"type 5 is not a supported":         tensor.FromBlockBytes(dev, 5, data),
			"[32 2] is not whole Q4_0 blocks":   tensor.FromBlockBytes(dev, quant.Q4_0, data, 32, 2),
			"96 elements, but the data has 64":  tensor.FromBlockBytes(dev, quant.Q4_0, data, 3, 32),
			"zero Blocks":                       tensor.FromBlocks(quant.Blocks{}),
			"cannot make Q4_K":                  counting(dev, 256).Quantize(quant.Q4_K),
			"shape [33] is not whole Q8_0":      counting(dev, 33).Quantize(quant.Q8_0),
			"shape [] is not whole Q8_0 blocks": tensor.Scalar(1).Quantize(quant.Q8_0),
			"tensor.GetRows":                    w.GetRows(tensor.FromSlice(dev, []int32{2})).Compute(),
		} {
			errorHas(t, x.Err(), "quantized_test.go", part)
		}
		_, err := tensor.ToBlocks(w.Transpose(0, 1))
		errorHas(t, err, "not consecutive Q4_0 blocks")
		_, err = tensor.ToBlocks(counting(dev, 32))
		errorHas(t, err, "use Quantize")
		errorHas(t, dev.Run(tensor.Assign(w, tensor.Scalar(0))), "destination")

		w.Free()
		_, err = tensor.ToSlice[float32](w)
		errorHas(t, err, "freed")
	})
}
