package tensorcases

import (
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/quanttest"
	"github.com/weft-gpu/weft/tensor"
	"github.com/weft-gpu/weft/tensor/quant"
)

// quantized is a with each block rounded to a format. It remembers the last block.
func quantized(a Array, f quant.Format) Array {
	last, n := len(a.Shape)-1, f.BlockLen()
	var start []int
	var block []float32
	return Array{a.Shape, func(at []int) float64 {
		if first := with(at, last, at[last]/n*n); !slices.Equal(first, start) {
			start, block = first, make([]float32, n)
			for k := range block {
				block[k] = float32(a.At(with(first, last, first[last]+k)))
			}
			block = quanttest.Decode(f, quanttest.Encode(f, block))
		}
		return float64(block[at[last]%n])
	}}
}

func weights(f quant.Format) Input { return Input{Lo: -1, Hi: 1, Format: f} }

func quantize(f quant.Format) Case {
	return Case{
		Name: "quantize-" + strings.ToLower(f.String()), Build: func(x tensors) *tensor.Tensor { return x[0].Quantize(f) },
		Want:  func(x []Array) Array { return quantized(x[0], f) },
		Types: types{f32, f16}, Result: always(f32), Shapes: each([]int{3, 5, 96}, []int{32}, []int{0, 64}),
		Small: Shapes{small}, Large: Shapes{large},
	}
}

// lastSwapped is a with its last two axes swapped.
func lastSwapped(a Array) Array {
	swap := func(s []int) []int { return with(with(s, -1, s[len(s)-2]), -2, s[len(s)-1]) }
	return Array{swap(a.Shape), func(at []int) float64 { return a.At(swap(at)) }}
}

func quantizedProduct(name string, f quant.Format, small, large Shapes, shapes ...Shapes) Case {
	return Case{
		Name:  name + "-" + strings.ToLower(f.String()),
		Build: func(x tensors) *tensor.Tensor { return tensor.MatMul(x[0], x[1].Transpose(-1, -2)).Cast(x[0].DType()) },
		Want:  func(x []Array) Array { return wantProduct([]Array{x[0], lastSwapped(x[1])}) },
		Types: types{f16, f32, bf16}, Inputs: []Input{{Lo: -4, Hi: 4}, weights(f)}, Slack: 2, Shapes: shapes, Small: small, Large: large,
	}
}

// experts takes matrices with a row for each output, then vectors, then indexes.
func experts(name string, w Input, dtypes types) Case {
	return Case{
		Name: name,
		Build: func(x tensors) *tensor.Tensor {
			return tensor.MatMulIndexed(x[1], x[0].Transpose(1, 2), x[2]).Cast(x[1].DType())
		},
		Want: func(x []Array) Array {
			batch := broadcastShape([]Array{{Shape: batchOf(1, x[1])}, x[2]})
			return Array{append(batch, x[0].Shape[1]), func(at []int) (total float64) {
				outer, row := slices.Clip(at[:len(batch)]), at[len(batch)]
				for k := range x[0].Shape[2] {
					total += x[1].Broadcast(append(outer, k)) * x[0].At([]int{int(x[2].Broadcast(outer)), row, k})
				}
				return total
			}}
		},
		Types: dtypes, Inputs: []Input{w, {Lo: -4, Hi: 4}, ids}, Slack: 2,
		Shapes: []Shapes{{{5, 19, 96}, {3, 1, 96}, {3, 2}}, {{2, 3, 32}, {32}, {}}, {{2, 3, 32}, {0, 32}, {0}}, {{2, 3, 0}, {2, 0}, {2}}},
		Small:  Shapes{{16, 768, 2048}, {1, 1, 2048}, {1, 4}}, Large: Shapes{{64, 768, 2048}, {16, 1, 2048}, {16, 8}},
	}
}

// Those that are timed give float16, as does the peer, which keeps its weights so.
var quantizedCases = []Case{
	quantize(quant.Q8_0),
	quantize(quant.Q4_0),
	{
		Name: "dequantize", Build: func(x tensors) *tensor.Tensor { return x[0].Cast(f16) },
		Want:  func(x []Array) Array { return x[0] },
		Types: types{f16}, Inputs: []Input{weights(quant.Q4_0)}, Shapes: each([]int{5, 96}, []int{32}, []int{2, 0}),
		Small: Shapes{small}, Large: Shapes{large},
	},
	{
		Name: "get-rows-q4_0", Build: func(x tensors) *tensor.Tensor { return x[0].GetRows(x[1]).Cast(f16) },
		Want: func(x []Array) Array {
			return Array{[]int{x[1].Shape[0], x[0].Shape[1]}, func(at []int) float64 { return x[0].At([]int{int(x[1].At(at[:1])), at[1]}) }}
		},
		Types: types{f16}, Inputs: []Input{weights(quant.Q4_0), ids}, Shapes: []Shapes{{{9, 96}, {11}}, {{4, 32}, {0}}},
		Small: Shapes{{32000, 1024}, {64}}, Large: Shapes{{32000, 4096}, {16384}},
	},
	quantizedProduct("matrix-vector", quant.Q4_0, Shapes{{2048}, {2048, 2048}}, Shapes{{4096}, {65536, 4096}},
		Shapes{{3, 96}, {21, 96}}, Shapes{{2, 1, 32}, {2, 5, 32}}, Shapes{{2, 0}, {3, 0}}),
	quantizedProduct("matrix-vector", quant.Q8_0, Shapes{{2048}, {2048, 2048}}, Shapes{{4096}, {65536, 4096}}, Shapes{{1056}, {7, 1056}}),
	quantizedProduct("matmul", quant.Q4_0, Shapes{{64, 2048}, {2048, 2048}}, Shapes{{4096, 4096}, {4096, 4096}},
		Shapes{{2, 11, 96}, {21, 96}}, Shapes{{2, 17, 32}, {2, 5, 32}}),
	experts("experts", Input{Lo: -4, Hi: 4}, types{f16, f32, i32}),
	experts("experts-q4_0", weights(quant.Q4_0), types{f16, f32}),
}
