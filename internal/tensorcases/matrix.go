package tensorcases

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/tensor"
)

// asMatrices gives a vector an axis of size 1, before its own or after.
func asMatrices(a Array, before bool) Array {
	switch {
	case len(a.Shape) > 1:
		return a
	case before:
		return Array{[]int{1, a.Shape[0]}, func(at []int) float64 { return a.At(at[1:]) }}
	}
	return Array{[]int{a.Shape[0], 1}, func(at []int) float64 { return a.At(at[:1]) }}
}

// batchOf is the shape that all but some last axes of arrays broadcast to.
func batchOf(last int, arrays ...Array) []int {
	batches := make([]Array, len(arrays))
	for i, a := range arrays {
		batches[i].Shape = a.Shape[:len(a.Shape)-last]
	}
	return broadcastShape(batches)
}

func wantProduct(x []Array) Array {
	a, b := asMatrices(x[0], true), asMatrices(x[1], false)
	batch := batchOf(2, a, b)
	shape := slices.Clone(batch)
	if len(x[0].Shape) > 1 {
		shape = append(shape, a.Shape[len(a.Shape)-2])
	}
	if len(x[1].Shape) > 1 {
		shape = append(shape, b.Shape[len(b.Shape)-1])
	}
	return Array{shape, func(at []int) (total float64) {
		var row, column int
		if len(x[0].Shape) > 1 {
			row = at[len(batch)]
		}
		if len(x[1].Shape) > 1 {
			column = at[len(at)-1]
		}
		outer := slices.Clip(at[:len(batch)])
		for k := range a.Shape[len(a.Shape)-1] {
			total += a.Broadcast(append(outer, row, k)) * b.Broadcast(append(outer, k, column))
		}
		return total
	}}
}

func matMul(name string, dtypes types, small, large Shapes, shapes ...Shapes) Case {
	return Case{
		Name: name, Build: func(x tensors) *tensor.Tensor { return tensor.MatMul(x[0], x[1]) }, Want: wantProduct,
		Types: dtypes, Slack: sumSlack(dtypes), Shapes: shapes, Small: small, Large: large,
	}
}

// sumSlack allows for thousands of additions in float32, which show only in a result that is as precise.
func sumSlack(dtypes types) float64 {
	if dtypes[0] == f32 {
		return 8
	}
	return 1
}

// linear is a layer of a network, whose weights have a row for each output.
var linear = Case{
	Name: "linear",
	Build: func(x tensors) *tensor.Tensor {
		return tensor.MatMul(x[0], x[1].Transpose(0, 1)).Add(x[2]).ReLU()
	},
	Want: func(x []Array) Array {
		weights := Array{[]int{x[1].Shape[1], x[1].Shape[0]}, func(at []int) float64 { return x[1].At([]int{at[1], at[0]}) }}
		return elementwise(func(v []float64) float64 { return max(v[0]+v[1], 0) })([]Array{wantProduct([]Array{x[0], weights}), x[2]})
	},
	Types: types{f16}, Slack: 2, Shapes: []Shapes{{{3, 11, 24}, {18, 24}, {18}}},
	Small: Shapes{{1, 16, 4096}, {4096, 4096}, {4096}}, Large: Shapes{{8, 512, 2048}, {8192, 2048}, {8192}},
}

// attention takes a mask as a fourth input, if there is one.
func attention(name string, o tensor.AttentionOptions, dtypes types, small, large Shapes, shapes ...Shapes) Case {
	return Case{
		Name: name,
		Build: func(x tensors) *tensor.Tensor {
			o := o
			if len(x) > 3 {
				o.Mask = x[3]
			}
			return tensor.Attention(x[0], x[1], x[2], o)
		},
		Want:  func(x []Array) Array { return wantAttention(x, o) },
		Types: dtypes, Slack: max(sumSlack(dtypes), 2), Inputs: []Input{{Lo: -1, Hi: 1}}, Shapes: shapes, Small: small, Large: large,
	}
}

func wantAttention(x []Array, o tensor.AttentionOptions) Array {
	q, k, v := x[0], x[1], x[2]
	size := func(a Array, axis int) int { return a.Shape[len(a.Shape)+axis] }
	batch, keys, depth := batchOf(3, q, k, v), size(k, -2), size(q, -1)
	var row []int
	var weights []float64
	return Array{append(batch, size(q, -3), size(q, -2), size(v, -1)), func(at []int) (result float64) {
		outer, head, query := slices.Clip(at[:len(batch)]), at[len(batch)], at[len(batch)+1]
		shared := head / (size(q, -3) / size(k, -3))
		if !slices.Equal(row, at[:len(at)-1]) {
			row, weights = slices.Clone(at[:len(at)-1]), make([]float64, keys)
			for key := range weights {
				if behind := keys - size(q, -2) + query - key; o.Causal && (behind < 0 || o.Window > 0 && behind >= o.Window) {
					continue
				}
				var score float64
				for i := range depth {
					score += q.Broadcast(append(outer, head, query, i)) * k.Broadcast(append(outer, shared, key, i)) / math.Sqrt(float64(depth))
				}
				if len(x) > 3 {
					score += x[3].Broadcast(append(outer, head, query, key))
				}
				weights[key] = math.Exp(score)
			}
		}
		total := sum(weights)
		for key, weight := range weights {
			if weight > 0 {
				result += weight / total * v.Broadcast(append(outer, shared, key, at[len(at)-1]))
			}
		}
		return result
	}}
}

func square(n int) Shapes { return Shapes{{n, n}, {n, n}} }

func heads(q, kv []int) Shapes { return Shapes{q, kv, kv} }

var matrixCases = []Case{
	matMul("matmul-f32", types{f32, f64, i32, i64}, square(256), square(4096),
		Shapes{{2, 1, 19, 13}, {3, 13, 21}}, Shapes{{5, 0}, {0, 3}}, Shapes{{0, 4}, {4, 3}}),
	matMul("matmul-f16", types{f16, bf16}, square(256), square(4096), Shapes{{40, 72}, {72, 24}}),
	matMul("matmul-batched", types{f16}, Shapes{{8, 64, 64}, {8, 64, 64}}, Shapes{{256, 512, 128}, {256, 128, 512}}, Shapes{{2, 16, 24}, {2, 24, 16}}),
	matMul("matrix-vector", types{f32}, Shapes{{1024, 1024}, {1024}}, Shapes{{16384, 16384}, {16384}}, Shapes{{2, 21, 70}, {70}}, Shapes{{9}, {9}}),
	matMul("vector-matrix", types{f16}, Shapes{{1024}, {1024, 1024}}, Shapes{{16384}, {16384, 16384}}, Shapes{{70}, {70, 21}}),
	linear,

	attention("attention", tensor.AttentionOptions{Causal: true}, types{f16, bf16},
		heads([]int{1, 8, 256, 64}, []int{1, 8, 256, 64}), heads([]int{1, 32, 4096, 128}, []int{1, 32, 4096, 128}),
		heads([]int{2, 4, 19, 16}, []int{1, 2, 23, 16}), heads([]int{1, 3, 8}, []int{1, 0, 8})),
	attention("attention-decode", tensor.AttentionOptions{}, types{f16},
		heads([]int{1, 32, 1, 128}, []int{1, 8, 1024, 128}), heads([]int{16, 32, 1, 128}, []int{16, 8, 8192, 128}),
		heads([]int{4, 1, 16}, []int{2, 70, 16})),
	attention("attention-masked", tensor.AttentionOptions{}, types{f32},
		append(heads([]int{1, 8, 256, 64}, []int{1, 8, 256, 64}), []int{256, 256}), append(heads([]int{4, 16, 1024, 64}, []int{4, 16, 1024, 64}), []int{1024, 1024}),
		Shapes{{2, 3, 5}, {2, 11, 5}, {2, 11, 7}, {3, 11}}),
	attention("attention-window", tensor.AttentionOptions{Causal: true, Window: 3}, types{f32}, nil, nil, heads([]int{1, 7, 8}, []int{1, 5, 8})),
}
