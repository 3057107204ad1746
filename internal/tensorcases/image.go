package tensorcases

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/tensor"
)

var (
	images                 = each([]int{2, 3, 9, 14}, []int{1, 1, 3, 3}, []int{0, 2, 4, 4})
	smallImage, largeImage = Shapes{{1, 64, 32, 32}}, Shapes{{64, 64, 112, 112}}
)

func pool(name string, op func(*tensor.Tensor, tensor.Window) *tensor.Tensor, w tensor.Window, padding float64, f func([]float64) float64) Case {
	return Case{
		Name: name, Build: func(x tensors) *tensor.Tensor { return op(x[0], w) },
		Want: func(x []Array) Array {
			a, shape := x[0], slices.Clone(x[0].Shape)
			for i := range 2 {
				shape[2+i] = (a.Shape[2+i]+2*w.Padding[i]-w.Size[i])/w.Stride[i] + 1
			}
			return Array{shape, func(at []int) float64 {
				window := slices.Repeat([]float64{padding}, w.Size[0]*w.Size[1])
				for i := range window {
					y, x := at[2]*w.Stride[0]+i/w.Size[1]-w.Padding[0], at[3]*w.Stride[1]+i%w.Size[1]-w.Padding[1]
					if 0 <= y && y < a.Shape[2] && 0 <= x && x < a.Shape[3] {
						window[i] = a.At([]int{at[0], at[1], y, x})
					}
				}
				return f(window)
			}}
		},
		Types: types{f32, f16}, Shapes: images, Small: smallImage, Large: largeImage,
	}
}

// resize makes the height one and a half times as great, and doubles the width. pixel gets
// the old size of each axis, the new, and the position.
func resize(name string, op func(*tensor.Tensor, int, int) *tensor.Tensor, pixel func(old func(y, x int) float64, from, to, at []int) float64) Case {
	resized := func(shape []int) []int { return []int{shape[0], shape[1], shape[2] * 3 / 2, shape[3] * 2} }
	return Case{
		Name: name,
		Build: func(x tensors) *tensor.Tensor {
			shape := resized(x[0].Shape())
			return op(x[0], shape[2], shape[3])
		},
		Want: func(x []Array) Array {
			a, shape := x[0], resized(x[0].Shape)
			return Array{shape, func(at []int) float64 {
				old := func(y, x int) float64 { return a.At([]int{at[0], at[1], min(y, a.Shape[2]-1), min(x, a.Shape[3]-1)}) }
				return pixel(old, a.Shape[2:], shape[2:], at[2:])
			}}
		},
		Types: types{f32, f16}, Shapes: images, Small: smallImage, Large: Shapes{{32, 64, 112, 112}},
	}
}

var imageCases = []Case{
	pool("max-pool", (*method).MaxPool, tensor.Window{Size: [2]int{3, 3}, Stride: [2]int{2, 2}, Padding: [2]int{1, 1}}, math.Inf(-1), slices.Max[[]float64]).
		and(func(c *Case) { c.Types = types{f32, f16, i32} }),
	pool("avg-pool", (*method).AvgPool, tensor.Window{Size: [2]int{2, 2}, Stride: [2]int{2, 2}}, 0, mean),
	pool("avg-pool-1d", (*method).AvgPool, tensor.Window{Size: [2]int{1, 3}, Stride: [2]int{1, 1}, Padding: [2]int{0, 1}}, 0, mean),
	resize("resize-nearest", (*method).ResizeNearest, func(old func(y, x int) float64, from, to, at []int) float64 {
		return old(at[0]*from[0]/to[0], at[1]*from[1]/to[1])
	}),
	resize("resize-bilinear", (*method).ResizeBilinear, func(old func(y, x int) float64, from, to, at []int) float64 {
		centre := func(axis int) (int, float64) {
			whole, fraction := math.Modf(max((float64(at[axis])+0.5)*float64(from[axis])/float64(to[axis])-0.5, 0))
			return int(whole), fraction
		}
		y, dy := centre(0)
		x, dx := centre(1)
		return old(y, x)*(1-dy)*(1-dx) + old(y, x+1)*(1-dy)*dx + old(y+1, x)*dy*(1-dx) + old(y+1, x+1)*dy*dx
	}),
}
