package tensor_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/tensor"
)

func TestMatrixCorners(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		eights := tensor.Full(dev, gpu.ToFloat16(8), 4096)
		bytes := tensor.FromSlice(dev, []uint8{200, 3})
		q, v := tensor.Zeros(dev, tensor.Float32, 1, 2, 1), tensor.FromSlice(dev, []float32{1, 3}, 1, 2, 1)
		for name, c := range map[string]struct {
			got  *tensor.Tensor
			want []float64
		}{
			"sums pass float16's limit": {tensor.MatMul(eights, tensor.FromSlice(dev, slices.Concat(slices.Repeat([]float32{8}, 2048), slices.Repeat([]float32{-8}, 2047), []float32{0})).Cast(tensor.Float16)), []float64{64}},
			"the result does too":       {tensor.MatMul(eights, eights), []float64{math.Inf(1)}},
			"bytes wrap round":          {tensor.MatMul(bytes, bytes), []float64{(200*200 + 9) % 256}},
			"a mask of truths":          {tensor.Attention(q, q, v, tensor.AttentionOptions{Mask: tensor.FromSlice(dev, []uint8{0, 1, 0, 0}, 2, 2)}), []float64{3, 0}},
			"channels last in one axis": {tensor.Conv1D(v, v.Reshape(1, 1, 2), tensor.Conv1DOptions{Padding: 1, ChannelsLast: true}), []float64{3, 10, 3}},
		} {
			if got := values(t, c.got); !slices.Equal(got, c.want) {
				t.Errorf("%s: got %v, want %v", name, got, c.want)
			}
		}
	})
}

func TestMatrixErrors(t *testing.T) {
	dev, err := weft.Open(weft.WithName("cpu"))
	rig.Must(t, err)
	defer dev.Close()
	of := func(shape ...int) *tensor.Tensor { return tensor.Zeros(dev, tensor.Float32, shape...) }
	head, image, filters := of(2, 3, 4), of(1, 4, 5, 5), of(6, 4, 3, 3)
	for want, got := range map[string]*tensor.Tensor{
		"MatMul: shapes [2 3] and [4 5] cannot be multiplied":            tensor.MatMul(of(2, 3), of(4, 5)),
		"MatMul: shapes [] and [3] cannot":                               tensor.MatMul(tensor.Scalar(1), of(3)),
		"MatMul: the batches of shapes [2 1 3] and [4 3 1] do not":       tensor.MatMul(of(2, 1, 3), of(4, 3, 1)),
		"Attention: shapes [3 3 4], [2 3 4] and [2 3 4] are not":         tensor.Attention(of(3, 3, 4), head, head, tensor.AttentionOptions{}),
		"Attention: it does not take float64":                            tensor.Attention(head.Cast(tensor.Float64), head, head, tensor.AttentionOptions{}),
		"Attention: a window of 2 is negative, or is not causal":         tensor.Attention(head, head, head, tensor.AttentionOptions{Window: 2}),
		"Attention: a mask of shape [4] does not broadcast":              tensor.Attention(head, head, head, tensor.AttentionOptions{Mask: of(4)}),
		"Conv1D: shapes [1 4 5 5] and [6 4 3 3] do not have 3 axes":      tensor.Conv1D(image, filters, tensor.Conv1DOptions{}),
		"Conv2D: the channels of shapes [1 4 5 5] and [6 4 3 3] do not":  tensor.Conv2D(image, filters, tensor.Conv2DOptions{Groups: 2}),
		"Conv2D: filters of shape [6 4 3 3] do not fit shape [1 4 5 5]":  tensor.Conv2D(image, filters, tensor.Conv2DOptions{Dilation: [2]int{3, 1}}),
		"ConvTranspose2D: filters of shape [4 1 3 3] do not fit shape [": tensor.ConvTranspose2D(image, of(4, 1, 3, 3), tensor.Conv2DOptions{OutputPadding: [2]int{1, 1}}),
	} {
		if err := got.Err(); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "matrix_test.go:") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
