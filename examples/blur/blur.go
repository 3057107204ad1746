package main

import (
	"image/color"
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// blurRows blurs along rows, and blurColumns along columns. One after the other, they
// make a two-dimensional Gaussian for a fraction of its work.
//
//weft:kernel group=32x8
func blurRows(it gpu.Item, dst, src []color.RGBA64, weights []float32) {
	i := it.Y()*it.GridSizeX() + it.X()
	dst[i] = average(src, weights, i, 1, it.X(), it.GridSizeX())
}

//weft:kernel group=32x8
func blurColumns(it gpu.Item, dst, src []color.RGBA64, weights []float32) {
	i := it.Y()*it.GridSizeX() + it.X()
	dst[i] = average(src, weights, i, it.GridSizeX(), it.Y(), it.GridSizeY())
}

// average weighs the pixels round src[i] by their distance along a line, whose pixels are
// stride apart and on which src[i] is at the given place. Only pixels on the line count,
// so edges do not darken.
func average(src []color.RGBA64, weights []float32, i, stride, place, length int) color.RGBA64 {
	reach := len(weights) - 1
	var r, g, b, a, total float32
	for d := -min(reach, place); d <= min(reach, length-1-place); d++ {
		pixel, weight := src[i+d*stride], weights[max(d, -d)]
		r += weight * float32(pixel.R)
		g += weight * float32(pixel.G)
		b += weight * float32(pixel.B)
		a += weight * float32(pixel.A)
		total += weight
	}
	// Rounding must not lift a colour above its alpha.
	mean := func(sum float32) uint16 { return uint16(min(min(sum, a)/total+0.5, math.MaxUint16)) }
	return color.RGBA64{R: mean(r), G: mean(g), B: mean(b), A: mean(a)}
}

// gaussian returns the weight of each distance up to radius, or up to longest if that is less.
func gaussian(radius, longest int) []float32 {
	weights := []float32{1}
	for d := 1; d <= min(radius, longest); d++ {
		sigmas := 3 * float32(d) / float32(radius)
		weights = append(weights, gpu.Exp(-sigmas*sigmas/2))
	}
	return weights
}

// blur blurs pic in place.
func blur(dev *weft.Device, pic *picture, radius int) error {
	weights, err := weft.Upload(dev, gaussian(radius, max(pic.width, pic.height)))
	if err != nil {
		return err
	}
	defer weights.Free()
	pixels, err := weft.Upload(dev, pic.pixels)
	if err != nil {
		return err
	}
	defer pixels.Free()
	halfway, err := weft.AllocUninit[color.RGBA64](dev, pixels.Len())
	if err != nil {
		return err
	}
	defer halfway.Free()

	grid := weft.Grid(pic.width, pic.height)
	if err := dev.Run(blurRowsOp(grid, halfway, pixels, weights), blurColumnsOp(grid, pixels, halfway, weights)); err != nil {
		return err
	}
	return pixels.Read(pic.pixels)
}
