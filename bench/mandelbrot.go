package main

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

const mandelbrotLimit = 256

//weft:kernel
func mandelbrot(it gpu.Item, counts []int32, width, limit int, scale float32) {
	counts[it.Y()*width+it.X()] = int32(escapeTime(it.X(), it.Y(), limit, scale))
}

func escapeTime(column, row, limit int, scale float32) (n int) {
	cx, cy := float32(column)*scale-2, float32(row)*scale-1.5
	var x, y float32
	for ; n < limit && x*x+y*y <= 4; n++ {
		x, y = x*x-y*y+cx, 2*x*y+cy
	}
	return n
}

func mandelbrotProblem(n int) problem {
	side := sideOf(n)
	scale := 3 / float32(side)
	return problem{
		size:   side,
		arrays: [][]byte{unwritten(4 * side * side)},
		prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
			return repeat(dev, mandelbrotOp(weft.Grid(side, side), typed[int32](arrays[0]), side, mandelbrotLimit, scale))
		},
		check: func(result []byte) error {
			tried, wrong := 0, 0
			for i := range sampled(side * side) {
				if tried++; int(cast[int32](result)[i]) != escapeTime(i%side, i/side, mandelbrotLimit, scale) {
					wrong++
				}
			}
			if wrong > tried/100 { // near the set's edge, a fused product changes the count
				return fmt.Errorf("%d of %d counts differ", wrong, tried)
			}
			return nil
		},
		figure: billionsPerSecond(float64(side * side)),
	}
}
