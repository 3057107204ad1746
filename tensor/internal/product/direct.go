package product

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// This file is for groups of few channels, as in a depthwise convolution, whose products would be too thin.

// mostUnrolledTaps is how many along an axis are compiled in.
const mostUnrolledTaps = 7

func (c convolving[T, S]) addDirectly(p plan) error {
	input, ok := elementsOf[T, S](c.input)
	if !ok {
		return notSummedIn[T, S]()
	}
	weights, _ := elementsOf[T, S](c.weights)
	var known [3]int
	if max(c.y.taps, c.x.taps) <= mostUnrolledTaps && !p.modest {
		known = [3]int{c.channels, c.y.taps, c.x.taps}
	}
	grid := weft.Grid(c.images * c.groups * c.filters.out.Size * c.pixels())
	p.Add(convolveDirectlyOp(grid, known, c.byPixel, c.geometry, c.filters, input, weights, c.store))
	return nil
}

// convolveDirectly has an item for each result. known is zeros, or the channels of a group and the taps.
//
//weft:kernel const=known,byPixel
func convolveDirectly[S Number](it gpu.Item, known [3]int, byPixel bool, g geometry, f filterLayout,
	input, weights func(i int) S, store func(batch, row, column int, sum S),
) {
	outputs := g.groups * f.out.Size
	line := it.X() / g.pixels()
	image, channel, pixel := line/outputs, line%outputs, it.X()%g.pixels()
	if byPixel {
		line = it.X() / outputs
		image, channel, pixel = line/g.pixels(), it.X()%outputs, line%g.pixels()
	}
	if known[0] == 0 {
		known = [3]int{g.channels, g.y.taps, g.x.taps}
	}
	group := channel / f.out.Size
	start, filter := g.start(image, group), f.offset+group*f.groupStride+channel%f.out.Size*f.out.Stride
	var sum S
	for in := range known[0] {
		for i := range known[1] {
			gpu.Unroll()
			y, yOK := g.y.source(pixel/g.x.sweep.Output, i)
			for j := range known[2] {
				gpu.Unroll()
				x, xOK := g.x.source(pixel%g.x.sweep.Output, j)
				value := input(start + in*g.channelStride + y + x)
				if !yOK || !xOK {
					value = 0
				}
				sum += value * weights(filter+in*f.in.Stride+i*f.y.Stride+j*f.x.Stride)
			}
		}
	}
	if byPixel {
		store(0, line, channel, sum)
	} else {
		store(image, channel, pixel, sum)
	}
}
