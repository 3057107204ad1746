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
}
