package main

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// stencil is a step of the heat equation. The edges keep their values.
//
//weft:kernel
func stencil(it gpu.Item, out, in []float32, width, height int) {
	x, y := it.X(), it.Y()
	i := y*width + x
	if x == 0 || y == 0 || x == width-1 || y == height-1 {
		out[i] = in[i]
		return
	}
	out[i] = in[i] + 0.125*(in[i-1]+in[i+1]+in[i-width]+in[i+width]-4*in[i])
}

func stencilProblem(n int) problem {
	side := sideOf(n)
	in := randomFloats(side * side)
	return problem{
		size:   side,
		arrays: [][]byte{unwritten(4 * len(in)), cast[byte](in)},
		prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
			return repeat(dev, stencilOp(weft.Grid(side, side), typed[float32](arrays[0]), typed[float32](arrays[1]), side, side))
		},
		check: func(result []byte) error {
			return checkFloats(cast[float32](result), 1, 1e-6, func(i int) float64 {
				at := func(i int) float64 { return float64(in[i]) }
				if x, y := i%side, i/side; min(x, y) == 0 || max(x, y) == side-1 {
					return at(i)
				}
				return at(i)/2 + (at(i-1)+at(i+1)+at(i-side)+at(i+side))/8
			})
		},
		figure: billionsPerSecond(2 * 4 * float64(len(in))),
	}
}
