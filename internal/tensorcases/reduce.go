package tensorcases

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/tensor"
)

// reduced is the reference for a function of the elements along some axes, in ascending order.
func reduced(a Array, f func([]float64) float64, axes ...int) Array {
	var kept, gone Array
	for axis, size := range a.Shape {
		if slices.Contains(axes, axis) {
			gone.Shape = append(gone.Shape, size)
		} else {
			kept.Shape = append(kept.Shape, size)
		}
	}
	kept.At = func(at []int) float64 {
		at = slices.Clone(at)
		for _, axis := range axes {
			at = slices.Insert(at, axis, 0)
		}
		values := make([]float64, gone.Len())
		for i := range values {
			values[i] = a.At(at)
			for _, axis := range slices.Backward(axes) {
				if at[axis]++; at[axis] < a.Shape[axis] {
					break
				}
				at[axis] = 0
			}
		}
		return f(values)
	}
	return kept
}

// The shapes between them take each kind of team, and one, two and three rounds.
var (
	matrices = each([]int{5, 37}, []int{1, 1}, []int{0, 4}, []int{3, 1000}, []int{300, 6}, []int{2, 20001})
	biased   = Input{Lo: -1, Hi: 4} // so that sums do not cancel
)

func reduction(name string, op func(*tensor.Tensor, ...int) *tensor.Tensor, f func([]float64) float64, axes ...int) Case {
	return Case{
		Name: name, Build: func(x tensors) *tensor.Tensor { return op(x[0], axes...) },
		Want:  func(x []Array) Array { return reduced(x[0], f, axes...) },
		Types: types{f32}, Inputs: []Input{biased}, Shapes: matrices[:1], Small: Shapes{small}, Large: Shapes{large},
	}
}

func mean(values []float64) float64 { return sum(values) / float64(len(values)) }

func arg(name string, op func(*tensor.Tensor, int) *tensor.Tensor, extreme func([]float64) float64, axis int) Case {
	c := reduction(name, func(x *tensor.Tensor, axes ...int) *tensor.Tensor { return op(x, axes[0]) },
		func(v []float64) float64 { return float64(slices.Index(v, extreme(v))) }, axis)
	c.Types, c.Result = types{f32, f16, f64, i32, i64, u8}, always(i64)
	return c
}

func cumSum(name string, axis int, shapes ...[]int) Case {
	return Case{
		Name: name, Build: func(x tensors) *tensor.Tensor { return x[0].CumSum(axis) },
		Want: func(x []Array) Array {
			return byLines(x[0], axis, func(line []float64) []float64 {
				for i := 1; i < len(line); i++ {
					line[i] += line[i-1]
				}
				return line
			})
		},
		Types: types{f32, f16, f64, i32}, Result: integersGive(i64), Inputs: []Input{biased}, Slack: 4,
		Shapes: each(shapes...), Small: Shapes{small}, Large: Shapes{large},
	}
}

// sorted is the reference for the positions that sort each row.
func sorted(a Array, sign int) Array {
	return byLines(a, -1, func(line []float64) []float64 {
		order := make([]float64, len(line))
		for i := range order {
			order[i] = float64(i)
		}
		slices.SortFunc(order, func(a, b float64) int {
			return cmp.Or(sign*cmp.Compare(line[int(a)], line[int(b)]), cmp.Compare(a, b))
		})
		return order
	})
}

func topK(name string, k int, small, large []int, shapes ...[]int) Case {
	return Case{
		Name: name,
		Build: func(x tensors) *tensor.Tensor {
			values, _ := x[0].TopK(k)
			return values
		},
		Want: func(x []Array) Array {
			order := sorted(x[0], -1)
			return Array{with(x[0].Shape, -1, k), func(at []int) float64 { return x[0].At(with(at, -1, int(order.At(at)))) }}
		},
		Types: types{f32, bf16, i64}, Inputs: []Input{anyData}, Shapes: each(shapes...), Small: Shapes{small}, Large: Shapes{large},
	}
}

var reductionCases = []Case{
	reduction("sum-rows", (*method).Sum, sum, 1).and(func(c *Case) {
		c.Types, c.Result, c.Shapes = allTypes, integersGive(i64), append(matrices, Shapes{{3, 0}})
	}),
	reduction("sum-columns", (*method).Sum, sum, 0).and(func(c *Case) { c.Shapes = append(matrices, Shapes{{20001, 3}}) }),
	reduction("sum-all", func(x *tensor.Tensor, _ ...int) *tensor.Tensor { return x.Sum() }, sum, 0, 1).and(func(c *Case) { c.Shapes = matrices }),
	reduction("mean-rows", (*method).Mean, mean, 1).and(func(c *Case) { c.Types, c.Result = types{f32, f16, u8}, integersGive(f32) }),
	reduction("mean-channels", (*method).Mean, mean, 0, 2, 3).and(func(c *Case) {
		c.Shapes, c.Small, c.Large = each([]int{3, 5, 4, 6}), Shapes{{4, 16, 32, 32}}, Shapes{{64, 256, 56, 56}}
	}),
	reduction("min-rows", (*method).Min, slices.Min[[]float64], 1).and(func(c *Case) { c.Types = allTypes }),
	reduction("max-columns", (*method).Max, slices.Max[[]float64], 0).and(func(c *Case) { c.Types, c.Inputs = signed, []Input{{Lo: -9, Hi: -1}} }),
	{
		Name: "dot", Build: func(x tensors) *tensor.Tensor { return x[0].Mul(x[1]).Sum(1).Sqrt() },
		Want: func(x []Array) Array {
			products := elementwise(func(v []float64) float64 { return v[0] * v[1] })(x)
			return reduced(products, func(v []float64) float64 { return math.Sqrt(sum(v)) }, 1)
		},
		Types: types{f32}, Inputs: []Input{positive, positive}, Shapes: []Shapes{{{6, 100}, {100}}}, Small: Shapes{small, small}, Large: Shapes{large, large},
	},
	arg("argmax-rows", (*method).ArgMax, slices.Max[[]float64], 1).and(func(c *Case) { c.Shapes = each([]int{5, 37}, []int{2, 20001}, []int{0, 2}) }),
	arg("argmin-columns", (*method).ArgMin, slices.Min[[]float64], 0),
	cumSum("cumsum-rows", 1, []int{5, 37}, []int{0, 3}, []int{3, 3000}, []int{70, 4}, []int{2, 70000}),
	cumSum("cumsum-columns", 0, []int{37, 5}, []int{3, 0}, []int{300, 2, 3}),
	{
		Name: "argsort", Build: func(x tensors) *tensor.Tensor { return x[0].ArgSort(algo.Ascending) },
		Want:  func(x []Array) Array { return sorted(x[0], 1) },
		Types: types{f32, f16, f64, i32, u8}, Result: always(i64),
		Shapes: each([]int{5, 37}, []int{2, 0}, []int{3, 1}, []int{2, 3, 500}, []int{2, 5000}), Small: Shapes{small}, Large: Shapes{{4096, 4096}},
	},
	{
		Name: "argsort-long", Build: func(x tensors) *tensor.Tensor { return x[0].ArgSort(algo.Descending) },
		Want:  func(x []Array) Array { return sorted(x[0], -1) },
		Types: types{i32, i64}, Result: always(i64), Inputs: []Input{{Lo: -999, Hi: 999}},
		Shapes: each([]int{300, 9}, []int{9000}), Small: Shapes{{1 << 16}}, Large: Shapes{{1 << 22}},
	},
	topK("top-k", 20, []int{1, 32000}, []int{256, 128256}, []int{3, 45}, []int{2, 9000}, []int{0, 20}, []int{1, 70001}),
	topK("top-k-experts", 2, []int{64, 64}, []int{1 << 20, 64}, []int{50, 8}),
}
