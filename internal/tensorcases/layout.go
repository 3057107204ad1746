package tensorcases

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weft-gpu/weft/tensor"
)

// Permuted is the case of a contiguous copy with its axes in some order.
func Permuted(order ...int) Case {
	return Case{
		Name: "permute", Types: types{f32},
		Build: func(x tensors) *tensor.Tensor { return x[0].Permute(order...).Contiguous() },
		Want: func(x []Array) Array {
			shape := make([]int, len(order))
			for i, axis := range order {
				shape[i] = x[0].Shape[axis]
			}
			return Array{shape, func(at []int) float64 {
				from := make([]int, len(order))
				for i, axis := range order {
					from[axis] = at[i]
				}
				return x[0].At(from)
			}}
		},
	}
}

// RandomShape has 2 to 8 axes, of sizes both round and odd, and from n to about 2n elements.
func RandomShape(r *rand.Rand, n int) []int {
	shape := make([]int, 2+r.IntN(2+r.IntN(6)))
	for i := range shape[1:] {
		share := math.Pow(float64(n), min(2*r.Float64()/float64(len(shape)-i), 1))
		if shape[i] = int(share); r.IntN(2) == 0 {
			shape[i] = 1 << int(math.Log2(share))
		}
		n = (n + shape[i] - 1) / shape[i]
	}
	shape[len(shape)-1] = n
	r.Shuffle(len(shape), func(i, j int) { shape[i], shape[j] = shape[j], shape[i] })
	return shape
}

func concat(name string, axis int) Case {
	return Case{
		Name: name, Build: func(x tensors) *tensor.Tensor { return tensor.Concat(axis, x...) },
		Want: func(x []Array) Array {
			size := 0
			for _, a := range x {
				size += a.Shape[axis]
			}
			return Array{with(x[0].Shape, axis, size), func(at []int) float64 {
				i, along := 0, at[axis]
				for ; along >= x[i].Shape[axis]; i++ {
					along -= x[i].Shape[axis]
				}
				return x[i].At(with(at, axis, along))
			}}
		},
		Types: types{f32, f16}, Small: Shapes{small, small}, Large: Shapes{large, large},
	}
}

// moved is the reference for an operator that takes each element of a 2-D input from somewhere, or else 0.
func moved(a Array, shape []int, from func(y, x int) (int, int)) Array {
	return Array{shape, func(at []int) float64 {
		y, x := from(at[0], at[1])
		if y < 0 || y >= a.Shape[0] || x < 0 || x >= a.Shape[1] {
			return 0
		}
		return a.At([]int{y, x})
	}}
}

var (
	ids     = Input{Type: i64, Rows: true}
	anyData = Input{Lo: -99, Hi: 99}
)

var layoutCases = []Case{
	Permuted(1, 0).and(func(c *Case) {
		c.Name, c.Types, c.Inputs, c.Small, c.Large = "transpose", allTypes, []Input{anyData}, Shapes{small}, Shapes{large}
		c.Shapes = each([]int{80, 48}, []int{64, 1}, []int{32, 32}, []int{0, 5}, []int{131, 67}, []int{2000, 3}, []int{3, 2000})
	}),
	Permuted(0, 2, 3, 1).and(func(c *Case) { c.Name, c.Shapes = "channels-last", each([]int{2, 20, 7, 9}) }),
	Permuted(0, 2, 1, 3).and(func(c *Case) { c.Name, c.Shapes = "swap-middle", each([]int{2, 9, 5, 64}, []int{2, 30, 17, 3}) }),
	{
		Name: "add-transposed", Build: func(x tensors) *tensor.Tensor { return x[0].Transpose(0, 1).Add(x[1]).ReLU() },
		Want: func(x []Array) Array {
			return Array{x[1].Shape, func(at []int) float64 { return relu(x[0].At([]int{at[1], at[0]}) + x[1].At(at)) }}
		},
		Types: types{f32, f16}, Shapes: []Shapes{{{45, 70}, {70, 45}}}, Small: Shapes{{256, 256}, {256, 256}}, Large: Shapes{{8192, 8192}, {8192, 8192}},
	},
	{
		Name: "slice-step", Build: func(x tensors) *tensor.Tensor { return x[0].Slice(1, 1, x[0].Shape()[1], 2).Contiguous() },
		Want: func(x []Array) Array {
			return moved(x[0], with(x[0].Shape, 1, x[0].Shape[1]/2), func(y, x int) (int, int) { return y, 1 + 2*x })
		},
		Types: types{f32, u8}, Shapes: each([]int{5, 9}, []int{4, 1}), Small: Shapes{small}, Large: Shapes{large},
	},
	concat("concat-rows", 0).and(func(c *Case) { c.Shapes = []Shapes{{{3, 7}, {0, 7}, {2, 7}}, {{0, 2}, {0, 2}}} }),
	concat("concat-columns", 1).and(func(c *Case) { c.Shapes = []Shapes{{{5, 8, 3}, {5, 1, 3}, {5, 4, 3}}, {{40, 9}, {40, 16}}} }),
	{
		Name: "repeat", Build: func(x tensors) *tensor.Tensor { return x[0].Repeat(2, 3) },
		Want: func(a []Array) Array {
			h, w := a[0].Shape[0], a[0].Shape[1]
			return moved(a[0], []int{2 * h, 3 * w}, func(y, x int) (int, int) { return y % h, x % w })
		},
		Types: types{f32, u8}, Shapes: each([]int{5, 4}, []int{1, 1}, []int{0, 2}), Small: Shapes{small}, Large: Shapes{{4096, 4096}},
	},
	{
		Name: "pad", Build: func(x tensors) *tensor.Tensor { return x[0].Pad(0, [2]int{0, 2}, [2]int{1, 3}) },
		Want: func(x []Array) Array {
			return moved(x[0], []int{x[0].Shape[0] + 2, x[0].Shape[1] + 4}, func(y, x int) (int, int) { return y, x - 1 })
		},
		Types: types{f32, bf16, i64}, Shapes: each([]int{5, 7}, []int{0, 2}), Small: Shapes{small}, Large: Shapes{large},
	},
	{
		Name: "roll", Build: func(x tensors) *tensor.Tensor { return x[0].Roll(1, 5).Roll(0, -1) },
		Want: func(a []Array) Array {
			h, w := a[0].Shape[0], a[0].Shape[1]
			return moved(a[0], a[0].Shape, func(y, x int) (int, int) { return (y + 1) % h, ((x-5)%w + w) % w })
		},
		Types: types{f32}, Shapes: each([]int{4, 13}, []int{1, 3}, []int{0, 0}), Small: Shapes{small}, Large: Shapes{large},
	},
	{
		Name: "get-rows", Build: func(x tensors) *tensor.Tensor { return x[0].GetRows(x[1]) },
		Want: func(x []Array) Array {
			n := len(x[1].Shape)
			return Array{slices.Concat(x[1].Shape, x[0].Shape[1:]), func(at []int) float64 {
				return x[0].At(slices.Concat([]int{int(x[1].At(at[:n]))}, at[n:]))
			}}
		},
		Types: types{f32, f16, u8}, Inputs: []Input{anyData, ids},
		Shapes: []Shapes{{{9, 3, 8}, {2, 5}}, {{50}, {31}}, {{4, 7}, {}}, {{4, 7}, {0}}},
		Small:  Shapes{{32000, 1024}, {64}}, Large: Shapes{{32000, 4096}, {16384}},
	},
	{
		Name: "set-rows", Build: func(x tensors) *tensor.Tensor { return x[0].SetRows(x[1], x[2].Slice(0, 0, 1, 1)) },
		Want: func(x []Array) Array {
			named := x[1].Line([]int{0}, 0)
			return Array{x[0].Shape, func(at []int) float64 {
				if slices.Contains(named, float64(at[0])) {
					return x[2].At(with(at, 0, 0))
				}
				return x[0].At(at)
			}}
		},
		Types: types{f32, f16}, Inputs: []Input{anyData, ids}, Shapes: []Shapes{{{9, 3, 4}, {5}, {2, 3, 4}}, {{4, 7}, {0}, {1, 7}}},
		Small: Shapes{small, {16}, {1, 1024}}, Large: Shapes{large, {4096}, {1, 4096}},
	},
}
