package tensorcases

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/tensor"
)

const epsilon = 1e-2 // large enough to matter

func softmax(line []float64) []float64 {
	most := slices.Max(line)
	line = mapped(line, func(v float64) float64 { return math.Exp(v - most) })
	return dividedBy(line, sum(line))
}

func dividedBy(line []float64, by float64) []float64 {
	return mapped(line, func(v float64) float64 { return v / by })
}

func squares(line []float64) []float64 { return mapped(line, func(v float64) float64 { return v * v }) }

func rmsNorm(line []float64) []float64 {
	return dividedBy(line, math.Sqrt(mean(squares(line))+epsilon))
}

func layerNorm(line []float64) []float64 {
	centre := mean(line)
	return rmsNorm(mapped(line, func(v float64) float64 { return v - centre }))
}

func alongRows(name string, op func(*tensor.Tensor) *tensor.Tensor, axis int, f func([]float64) []float64) Case {
	return Case{
		Name: name, Build: func(x tensors) *tensor.Tensor { return op(x[0]) },
		Want:  func(x []Array) Array { return byLines(x[0], axis, f) },
		Types: floats, Inputs: []Input{biased}, Slack: 2, Shapes: matrices, Small: Shapes{small}, Large: Shapes{large},
	}
}

func rope(name string, r tensor.Rotary, scaled bool) Case {
	c := Case{
		Name: name,
		Build: func(x tensors) *tensor.Tensor {
			r := r
			if scaled {
				r.Factors = x[2]
			}
			return x[0].RoPE(x[1], r)
		},
		Want: func(x []Array) Array {
			dims := r.Dims
			if dims == 0 {
				dims = x[0].Shape[2]
			}
			return Array{x[0].Shape, func(at []int) float64 {
				i := at[2]
				pair, first, second := i/2, i&^1, i|1
				if r.Halves {
					pair = i % (dims / 2)
					first, second = pair, pair+dims/2
				}
				if i >= dims {
					return x[0].At(at)
				}
				angle := x[1].Broadcast(at[:2]) * r.Scale / math.Pow(r.Base, float64(2*pair)/float64(dims))
				if scaled {
					angle /= x[2].At([]int{pair})
				}
				a, b := x[0].At(with(at, 2, first)), x[0].At(with(at, 2, second))
				if i == first {
					return a*math.Cos(angle) - b*math.Sin(angle)
				}
				return a*math.Sin(angle) + b*math.Cos(angle)
			}}
		},
		Types: types{f32, f16, f64}, Inputs: []Input{{Lo: -4, Hi: 4}, {Hi: 40, Type: i32}, {Lo: 1, Hi: 8, Type: f32}}, Slack: 4,
		Shapes: []Shapes{{{5, 3, 16}, {5, 1}, {6}}},
	}
	if !scaled {
		c.Shapes = []Shapes{{{5, 3, 16}, {5, 1}}, {{1, 1, 2}, {}}, {{0, 3, 8}, {0, 1}}}
		c.Small, c.Large = Shapes{{16, 32, 128}, {16, 1}}, Shapes{{16384, 32, 128}, {16384, 1}}
	}
	return c
}

var rowCases = []Case{
	alongRows("softmax", func(x *tensor.Tensor) *tensor.Tensor { return x.Softmax(-1) }, -1, softmax),
	alongRows("softmax-columns", func(x *tensor.Tensor) *tensor.Tensor { return x.Softmax(0) }, 0, softmax).
		and(func(c *Case) { c.Types, c.Shapes = types{f32}, each([]int{37, 5}, []int{9, 1}) }),
	alongRows("softmax-vocabulary", func(x *tensor.Tensor) *tensor.Tensor { return x.Softmax(-1) }, -1, softmax).
		and(func(c *Case) {
			c.Types, c.Shapes, c.Small, c.Large = types{f32}, each([]int{1, 40000}), Shapes{{1, 128256}}, Shapes{{512, 128256}}
		}),
	{
		Name: "masked-softmax", Build: func(x tensors) *tensor.Tensor { return x[0].MaskedSoftmax(0.125, x[1]) },
		Want: func(x []Array) Array {
			return byLines(elementwise(func(v []float64) float64 { return v[0]/8 + v[1] })(x), -1, softmax)
		},
		Types: types{f16, f32}, Slack: 2, Shapes: []Shapes{{{2, 5, 24}, {5, 24}}},
		Small: Shapes{{4, 128, 128}, {128, 128}}, Large: Shapes{{128, 1024, 1024}, {1024, 1024}},
	},
	alongRows("rms-norm", func(x *tensor.Tensor) *tensor.Tensor { return x.RMSNorm(epsilon) }, -1, rmsNorm),
	alongRows("l2-norm", func(x *tensor.Tensor) *tensor.Tensor { return x.L2Norm(epsilon) }, -1, func(line []float64) []float64 {
		return dividedBy(line, max(math.Sqrt(sum(squares(line))), epsilon))
	}).and(func(c *Case) { c.Types, c.Shapes = types{f32}, matrices[:2] }),
	{
		Name: "layer-norm", Build: func(x tensors) *tensor.Tensor { return x[0].LayerNorm(epsilon).Mul(x[1]).Add(x[2]) },
		Want: func(x []Array) Array {
			return elementwise(func(v []float64) float64 { return v[0]*v[1] + v[2] })([]Array{byLines(x[0], -1, layerNorm), x[1], x[2]})
		},
		Types: types{f32, bf16}, Inputs: []Input{{Lo: 6, Hi: 10}}, Slack: 4,
		Shapes: []Shapes{{{5, 37}, {37}, {37}}, {{2, 3, 256}, {256}, {256}}, {{2, 40000}, {40000}, {}}},
		Small:  Shapes{small, {1024}, {1024}}, Large: Shapes{large, {4096}, {4096}},
	},
	{
		Name: "group-norm", Build: func(x tensors) *tensor.Tensor { return x[0].GroupNorm(8, epsilon) },
		Want: func(x []Array) Array {
			a, channels := x[0], x[0].Shape[1]/8
			group := Array{Shape: slices.Concat([]int{channels}, a.Shape[2:])}
			normalised := byLines(Array{[]int{a.Shape[0], 8, group.Len()}, func(at []int) float64 {
				inside := group.Coordinates(at[2])
				return a.At([]int{at[0], at[1]*channels + inside[0], inside[1], inside[2]})
			}}, 2, layerNorm)
			return Array{a.Shape, func(at []int) float64 {
				return normalised.At([]int{at[0], at[1] / channels, (at[1]%channels*a.Shape[2]+at[2])*a.Shape[3] + at[3]})
			}}
		},
		Types: types{f32, f16}, Inputs: []Input{biased}, Slack: 2, Shapes: each([]int{2, 24, 3, 5}, []int{0, 8, 2, 2}),
		Small: Shapes{{1, 64, 32, 32}}, Large: Shapes{{64, 256, 56, 56}},
	},
	rope("rope", tensor.Rotary{Base: 10_000, Scale: 1}, false),
	rope("rope-halves", tensor.Rotary{Base: 10_000, Scale: 1, Halves: true}, false),
	rope("rope-scaled", tensor.Rotary{Dims: 12, Base: 500, Scale: 0.25}, true),
	rope("rope-halves-scaled", tensor.Rotary{Dims: 12, Base: 500, Scale: 0.25, Halves: true}, true),
}
