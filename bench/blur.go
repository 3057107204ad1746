package main

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

const blurRadius = 2

type pixel struct{ r, g, b, a uint8 }

//weft:kernel
func blur(it gpu.Item, out, in []pixel, weights []float32, width, height int) {
	out[it.Y()*width+it.X()] = blurred(in, weights, it.X(), it.Y(), width, height)
}

func blurred(in []pixel, weights []float32, x, y, width, height int) pixel {
	var r, g, b, a float32
	for dy := -blurRadius; dy <= blurRadius; dy++ {
		for dx := -blurRadius; dx <= blurRadius; dx++ {
			p := in[min(max(y+dy, 0), height-1)*width+min(max(x+dx, 0), width-1)]
			w := weights[(dy+blurRadius)*(2*blurRadius+1)+dx+blurRadius]
			r += w * float32(p.r)
			g += w * float32(p.g)
			b += w * float32(p.b)
			a += w * float32(p.a)
		}
	}
	return pixel{uint8(r + 0.5), uint8(g + 0.5), uint8(b + 0.5), uint8(a + 0.5)}
}

func blurProblem(n int) problem {
	side := sideOf(n)
	in := cast[pixel](randomWords(side * side))
	var weights []float32 // in 256ths, so that every sum is exact
	binomial := [...]float32{1, 4, 6, 4, 1}
	for _, row := range binomial {
		for _, column := range binomial {
			weights = append(weights, row*column/256)
		}
	}
	return problem{
		size:   side,
		arrays: [][]byte{unwritten(4 * len(in)), cast[byte](in), cast[byte](weights)},
		prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
			return repeat(dev, blurOp(weft.Grid(side, side), typed[pixel](arrays[0]), typed[pixel](arrays[1]), typed[float32](arrays[2]), side, side))
		},
		check: func(result []byte) error {
			for i := range sampled(len(in)) {
				if got, want := cast[pixel](result)[i], blurred(in, weights, i%side, i/side, side, side); got != want {
					return fmt.Errorf("pixel %d is %v, want %v", i, got, want)
				}
			}
			return nil
		},
		figure: billionsPerSecond(float64(len(in))),
	}
}
