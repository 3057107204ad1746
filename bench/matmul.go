package main

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

const matmulTile = 16

// matmul multiplies square matrices whose side n is a multiple of matmulTile.
//
//weft:kernel group=16x16
func matmul(it gpu.Item, c, a, b []float32, n int) {
	tileA := gpu.Shared[[matmulTile][matmulTile]float32](it)
	tileB := gpu.Shared[[matmulTile][matmulTile]float32](it)
	x, y, column, row := it.LocalX(), it.LocalY(), it.X(), it.Y()
	var sum float32
	for start := 0; start < n; start += matmulTile {
		tileA[y][x] = a[row*n+start+x]
		tileB[y][x] = b[(start+y)*n+column]
		it.Barrier()
		for k := range matmulTile {
			sum += tileA[y][k] * tileB[k][x]
		}
		it.Barrier()
	}
	c[row*n+column] = sum
}

func matmulProblem(elements int) problem {
	n := (sideOf(elements) + matmulTile - 1) / matmulTile * matmulTile
	a, b := randomFloats(n*n), randomFloats(n*n)
	return problem{
		size:   n,
		arrays: [][]byte{unwritten(4 * n * n), cast[byte](a), cast[byte](b)},
		prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
			return repeat(dev, matmulOp(weft.Grid(n, n), typed[float32](arrays[0]), typed[float32](arrays[1]), typed[float32](arrays[2]), n))
		},
		check: func(result []byte) error {
			return checkFloats(cast[float32](result), n*n/2000|1, 1e-5*float64(n), func(i int) (sum float64) {
				for k := range n {
					sum += float64(a[i/n*n+k]) * float64(b[k*n+i%n])
				}
				return sum
			})
		},
		figure: billionsPerSecond(2 * float64(n) * float64(n*n)),
	}
}
