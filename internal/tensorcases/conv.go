package tensorcases

import (
	"cmp"
	"slices"

	"github.com/weft-gpu/weft/tensor"
)

// wantConvolution goes through the input, and adds what each tap brings to an output.
func wantConvolution(x, w Array, o tensor.Conv2DOptions, transposed bool) Array {
	groups := cmp.Or(o.Groups, 1)
	ins, outs := x.Shape[1]/groups, w.Shape[0]/groups
	if transposed {
		outs = w.Shape[1]
	}
	shape := []int{x.Shape[0], outs * groups, 0, 0}
	for i := range 2 {
		o.Stride[i], o.Dilation[i] = cmp.Or(o.Stride[i], 1), cmp.Or(o.Dilation[i], 1)
		spare := (w.Shape[2+i]-1)*o.Dilation[i] + 1 - 2*o.Padding[i]
		if shape[2+i] = (x.Shape[2+i]-spare)/o.Stride[i] + 1; transposed {
			shape[2+i] = (x.Shape[2+i]-1)*o.Stride[i] + spare + o.OutputPadding[i]
		}
	}
	// meetings lists the places in the input, and the taps, that reach a place in the output.
	meetings := func(i, out int) (pairs [][2]int) {
		for in := range x.Shape[2+i] {
			for tap := range w.Shape[2+i] {
				fine, coarse := in, out
				if transposed {
					fine, coarse = out, in
				}
				if fine == coarse*o.Stride[i]-o.Padding[i]+tap*o.Dilation[i] {
					pairs = append(pairs, [2]int{in, tap})
				}
			}
		}
		return pairs
	}
	return Array{shape, func(at []int) (total float64) {
		for _, row := range meetings(0, at[2]) {
			for _, column := range meetings(1, at[3]) {
				for i := range ins {
					channel, filter := at[1]/outs*ins+i, []int{at[1], i, row[1], column[1]}
					if transposed {
						filter[0], filter[1] = channel, at[1]%outs
					}
					total += x.At([]int{at[0], channel, row[0], column[0]}) * w.At(filter)
				}
			}
		}
		return total
	}}
}

// reordered makes axis order[i] the ith.
func reordered(a Array, order ...int) Array {
	return Permuted(order...).Want([]Array{a})
}

func conv2D(name string, o tensor.Conv2DOptions, transposed bool, dtypes types, small, large Shapes, shapes ...Shapes) Case {
	op := tensor.Conv2D
	if transposed {
		op = tensor.ConvTranspose2D
	}
	return Case{
		Name: name, Build: func(x tensors) *tensor.Tensor { return op(x[0], x[1], o) },
		Want: func(x []Array) Array {
			if o.ChannelsLast {
				return reordered(wantConvolution(reordered(x[0], 0, 3, 1, 2), x[1], o, transposed), 0, 2, 3, 1)
			}
			return wantConvolution(x[0], x[1], o, transposed)
		},
		Types: dtypes, Slack: sumSlack(dtypes), Shapes: shapes, Small: small, Large: large,
	}
}

func conv1D(name string, o tensor.Conv1DOptions, transposed bool, small, large Shapes, shapes ...Shapes) Case {
	op := tensor.Conv1D
	if transposed {
		op = tensor.ConvTranspose1D
	}
	oneRow := func(a Array) Array {
		return Array{slices.Insert(slices.Clone(a.Shape), 2, 1), func(at []int) float64 { return a.At([]int{at[0], at[1], at[3]}) }}
	}
	return Case{
		Name: name, Build: func(x tensors) *tensor.Tensor { return op(x[0], x[1], o) },
		Want: func(x []Array) Array {
			a := wantConvolution(oneRow(x[0]), oneRow(x[1]), tensor.Conv2DOptions{
				Stride: [2]int{1, o.Stride}, Padding: [2]int{0, o.Padding}, Dilation: [2]int{1, o.Dilation}, OutputPadding: [2]int{0, o.OutputPadding}, Groups: o.Groups,
			}, transposed)
			return Array{slices.Delete(slices.Clone(a.Shape), 2, 3), func(at []int) float64 { return a.At([]int{at[0], at[1], 0, at[2]}) }}
		},
		Types: types{f32}, Slack: sumSlack(types{f32}), Shapes: shapes, Small: small, Large: large,
	}
}

var convolutionCases = []Case{
	conv2D("conv", tensor.Conv2DOptions{Padding: [2]int{1, 1}}, false, types{f16, i32},
		Shapes{{1, 64, 32, 32}, {64, 64, 3, 3}}, Shapes{{32, 256, 56, 56}, {256, 256, 3, 3}},
		Shapes{{2, 9, 5, 6}, {10, 9, 3, 3}}, Shapes{{1, 0, 2, 2}, {3, 0, 1, 1}}, Shapes{{0, 2, 4, 4}, {3, 2, 3, 3}}),
	conv2D("conv-channels-last", tensor.Conv2DOptions{Padding: [2]int{1, 1}, ChannelsLast: true}, false, types{f16},
		Shapes{{1, 32, 32, 64}, {64, 64, 3, 3}}, Shapes{{32, 56, 56, 256}, {256, 256, 3, 3}}, Shapes{{2, 5, 6, 8}, {10, 8, 3, 3}}),
	conv2D("conv-stem", tensor.Conv2DOptions{Stride: [2]int{2, 2}, Padding: [2]int{3, 3}}, false, types{f16},
		Shapes{{1, 3, 224, 224}, {64, 3, 7, 7}}, Shapes{{64, 3, 224, 224}, {64, 3, 7, 7}}, Shapes{{1, 3, 9, 8}, {9, 3, 7, 7}}),
	conv2D("conv-depthwise", tensor.Conv2DOptions{Padding: [2]int{1, 1}, Groups: 96}, false, types{f32},
		Shapes{{1, 96, 56, 56}, {96, 1, 3, 3}}, Shapes{{64, 96, 56, 56}, {96, 1, 3, 3}}, Shapes{{1, 96, 3, 5}, {96, 1, 3, 3}}),
	conv2D("conv-transposed", tensor.Conv2DOptions{Stride: [2]int{2, 2}, Padding: [2]int{1, 1}, OutputPadding: [2]int{1, 0}}, true, types{f16},
		Shapes{{1, 64, 16, 16}, {64, 64, 4, 4}}, Shapes{{32, 256, 28, 28}, {256, 128, 4, 4}}, Shapes{{2, 8, 3, 4}, {8, 9, 4, 4}}),
	conv1D("conv-1d", tensor.Conv1DOptions{Stride: 2, Padding: 2, Dilation: 2, Groups: 2}, false,
		Shapes{{1, 80, 3000}, {128, 40, 3}}, Shapes{{16, 512, 3000}, {512, 256, 3}}, Shapes{{2, 4, 17}, {6, 2, 3}}),
	conv1D("conv-transposed-1d", tensor.Conv1DOptions{Stride: 3, OutputPadding: 2, Groups: 2}, true, nil, nil, Shapes{{2, 4, 7}, {4, 3, 2}}),
}
