package main

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

//weft:kernel
func saxpy(it gpu.Item, y, x []float32, a float32) {
	i := it.X()
	y[i] += a * x[i]
}

func saxpyProblem(n int) problem {
	const a = 2 // A power of two, so that the result is the same whether or not the product is fused.
	y, x := randomFloats(n), randomFloats(n)
	return problem{
		size:   n,
		arrays: [][]byte{cast[byte](y), cast[byte](x)},
		prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
			return repeat(dev, saxpyOp(weft.Grid(n), typed[float32](arrays[0]), typed[float32](arrays[1]), a))
		},
		check: func(result []byte) error {
			for i, got := range cast[float32](result) {
				if want := y[i] + a*x[i]; got != want {
					return fmt.Errorf("y[%d] is %v, want %v", i, got, want)
				}
			}
			return nil
		},
		figure: billionsPerSecond(3 * 4 * float64(n)), // Two floats are read and one written.
	}
}
