package product

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// tapping is how the filters meet one axis of the input.
type tapping struct {
	sweep Sweep
	Axis
	taps int
}

// source returns the offset of what a tap reads for a place in the output, and whether there is any such.
// If not, the offset is still within the input.
func (t tapping) source(place, tap int) (offset int, ok bool) {
	at := place*t.sweep.Stride - t.sweep.Padding + tap*t.sweep.Dilation
	nearest := max(min(at, t.Size-1), 0)
	return nearest * t.Stride, nearest == at
}

// geometry says where in the input a product's patches are.
type geometry struct {
	y, x                               tapping
	offset, imageStride, channelStride int
	groups, channels                   int // channels are those of a group
	together                           int // images in one product
}

func (g geometry) pixels() int { return g.y.sweep.Output * g.x.sweep.Output }

func (g geometry) depth() int { return g.y.taps * g.x.taps * g.channels }

// start is the offset of a group's first channel.
func (g geometry) start(image, group int) int {
	return g.offset + image*g.imageStride + group*g.channels*g.channelStride
}

// source is the offset of the group's first channel that a tap reads for a column of a product.
func (g geometry) source(batch, column, tap int) (offset int, ok bool) {
	image, pixel, width := batch/g.groups*g.together+column/g.pixels(), column%g.pixels(), g.x.sweep.Output
	y, yOK := g.y.source(pixel/width, tap/g.x.taps)
	x, xOK := g.x.source(pixel%width, tap%g.x.taps)
	return g.start(image, batch%g.groups) + y + x, yOK && xOK
}

// inRuns counts in runs where g does in elements, for an input whose channels are neighbours.
func (g geometry) inRuns() geometry {
	for _, n := range []*int{&g.offset, &g.imageStride, &g.y.Stride, &g.x.Stride, &g.channels} {
		*n /= RunLength
	}
	return g
}

// channelRun loads a run of one patch, given a geometry in runs.
//
//weft:func bind=data,g
func channelRun[T any](data []T, g geometry, batch, column, run int) ([RunLength]T, bool) {
	offset, ok := g.source(batch, column, run/g.channels)
	return [RunLength]T(data[(offset+run%g.channels)*RunLength:]), ok
}

// pixelRun loads one element of a run of patches, where there are too few channels for a run of those.
//
//weft:func bind=data,g
func pixelRun[T any](data []T, g geometry, batch, k, run int) (values [RunLength]T, ok bool) {
	columns := g.together * g.pixels()
	for i := range values {
		gpu.Unroll()
		offset, inside := g.source(batch, min(run*RunLength+i, columns-1), k/g.channels)
		if x := data[offset+k%g.channels*g.channelStride]; inside && run*RunLength+i < columns {
			values[i] = x
		}
	}
	return values, true
}

// withChannelRuns returns the input with each group's channels side by side, in whole and aligned
// runs. If that takes a copy, it makes g describe that.
func withChannelRuns[T any](p plan, g *geometry, input Images[T]) (weft.Buffer[T], error) {
	if g.channelStride == 1 && (g.channels|g.offset|g.imageStride|g.y.Stride|g.x.Stride)%RunLength == 0 {
		return input.Data, nil
	}
	images, padded := input.Axes[0].Size, roundUp(g.channels, RunLength)
	packed, err := weft.Scratch[T](p.Composer, images*g.y.Size*g.x.Size*g.groups*padded)
	if err != nil {
		return packed, err
	}
	runs := g.groups * padded / RunLength
	grid := weft.Grid(g.y.Size*g.x.Size*runsTogether, pieces(runs, runsTogether), images).Group(256)
	p.Add(packChannelsOp(grid, packed, input.Data, *g, padded/RunLength))
	g.offset, g.channels, g.channelStride, g.x.Stride = 0, padded, 1, runs*RunLength
	g.y.Stride = g.x.Size * g.x.Stride
	g.imageStride = g.y.Size * g.y.Stride
	return packed, nil
}

// runsTogether is how many of a pixel's runs neighbouring items write, so that both they and what they read fill sectors.
const runsTogether = 2

// packChannels gives each group so many runs.
//
//weft:kernel
func packChannels[T any](it gpu.Item, dst, src []T, g geometry, runs int) {
	pixel, run := it.X()/runsTogether, it.Y()*runsTogether+it.X()%runsTogether
	if run >= g.groups*runs {
		return
	}
	first := g.start(it.Z(), run/runs) + pixel/g.x.Size*g.y.Stride + pixel%g.x.Size*g.x.Stride
	var values [RunLength]T
	for i := range values {
		channel := run%runs*RunLength + i
		if x := src[first+min(channel, g.channels-1)*g.channelStride]; channel < g.channels {
			values[i] = x
		}
	}
	*(*[RunLength]T)(dst[((it.Z()*g.y.Size*g.x.Size+pixel)*g.groups*runs+run)*RunLength:]) = values
}
