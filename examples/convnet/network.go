package main

import (
	"math"
	"math/rand/v2"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor"
)

// weights are named and shaped as PyTorch's are.
type weights map[string]*tensor.Tensor

// classify turns images [batch, 3, height, width] into ten probabilities for each.
func (w weights) classify(images *tensor.Tensor) *tensor.Tensor {
	same := tensor.Conv2DOptions{Padding: [2]int{1, 1}}
	halving, depthwise := same, same
	halving.Stride, depthwise.Groups = [2]int{2, 2}, 32

	x := w.convolve("stem", images, same).ReLU().MaxPool(tensor.Window{Size: [2]int{2, 2}})
	x = w.convolve("down", x, halving).GroupNorm(4, 1e-5).GELU()
	x = x.Add(w.convolve("mix", x, depthwise).SiLU())
	features := x.Mean(2, 3)
	return tensor.MatMul(features, w["head.weight"].Transpose(0, 1)).Add(w["head.bias"]).Softmax(-1)
}

func (w weights) convolve(layer string, x *tensor.Tensor, o tensor.Conv2DOptions) *tensor.Tensor {
	return tensor.Conv2D(x, w[layer+".weight"], o).Add(w[layer+".bias"].Reshape(-1, 1, 1))
}

// randomWeights is a network before any training.
func randomWeights(dev *weft.Device, r *rand.Rand) weights {
	w := weights{}
	for _, layer := range []struct {
		name            string
		outputs, inputs int
		filter          []int
	}{{"stem", 16, 3, []int{3, 3}}, {"down", 32, 16, []int{3, 3}}, {"mix", 32, 1, []int{3, 3}}, {"head", 10, 32, nil}} {
		terms := layer.inputs
		for _, size := range layer.filter {
			terms *= size
		}
		shape := append([]int{layer.outputs, layer.inputs}, layer.filter...)
		w[layer.name+".weight"] = tensor.FromSlice(dev, normal(r, layer.outputs*terms, math.Sqrt(2/float64(terms))), shape...)
		w[layer.name+".bias"] = tensor.FromSlice(dev, normal(r, layer.outputs, 0.1))
	}
	return w
}

func normal(r *rand.Rand, n int, deviation float64) []float32 {
	numbers := make([]float32, n)
	for i := range numbers {
		numbers[i] = float32(r.NormFloat64() * deviation)
	}
	return numbers
}
