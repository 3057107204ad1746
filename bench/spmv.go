package main

import (
	"math/rand/v2"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// spmv multiplies x by a matrix in compressed sparse rows.
//
//weft:kernel
func spmv(it gpu.Item, y []float32, starts, columns []int32, values, x []float32) {
	row := it.X()
	var sum float32
	for j := starts[row]; j < starts[row+1]; j++ {
		sum += values[j] * x[columns[j]]
	}
	y[row] = sum
}

// spmvProblem has 1 to 31 entries a row, within a band, as a mesh's matrix does.
func spmvProblem(n int) problem {
	const band = 4096
	starts, columns := []int32{0}, make([]int32, 0, 17*n)
	for row := range n {
		for range 1 + rand.IntN(31) {
			columns = append(columns, int32((row+rand.IntN(band))%n))
		}
		starts = append(starts, int32(len(columns)))
	}
	values, x := randomFloats(len(columns)), randomFloats(n)
	return problem{
		size:   n,
		arrays: [][]byte{unwritten(4 * n), cast[byte](starts), cast[byte](columns), cast[byte](values), cast[byte](x)},
		prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
			return repeat(dev, spmvOp(weft.Grid(n), typed[float32](arrays[0]),
				typed[int32](arrays[1]), typed[int32](arrays[2]), typed[float32](arrays[3]), typed[float32](arrays[4])))
		},
		check: func(result []byte) error {
			return checkFloats(cast[float32](result), n/100_000|1, 1e-4, func(row int) (sum float64) {
				for j := starts[row]; j < starts[row+1]; j++ {
					sum += float64(values[j]) * float64(x[columns[j]])
				}
				return sum
			})
		},
		figure: billionsPerSecond(2 * float64(len(values))),
	}
}
