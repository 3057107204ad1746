package main

import (
	"errors"

	"github.com/weft-gpu/weft"
)

func uploadProblem(n int) problem {
	return transferProblem(n, func(data []byte, dst, _ weft.Buffer[byte]) runner {
		return timed(func() error { return dst.Write(data) })
	})
}

func downloadProblem(n int) problem {
	return transferProblem(n, func(_ []byte, dst, src weft.Buffer[byte]) runner {
		slice := make([]byte, n)
		read := func() error { return src.Read(slice) }
		return startingWith(func() error { return errors.Join(read(), dst.Write(slice)) }, timed(read))
	})
}

// transferProblem is to bring n bytes of data, which src holds too, to dst.
func transferProblem(n int, prepare func(data []byte, dst, src weft.Buffer[byte]) runner) problem {
	data := cast[byte](randomFloats(n / 4))
	return problem{
		size:    n,
		arrays:  [][]byte{make([]byte, n), data},
		prepare: func(_ *weft.Device, arrays []weft.Buffer[byte]) runner { return prepare(data, arrays[0], arrays[1]) },
		check:   func(result []byte) error { return same(cast[uint64](result), cast[uint64](data)) },
		figure:  billionsPerSecond(float64(n)),
	}
}

// interior stands for no axis in boxProblem.
const interior = -1

// boxProblem packs a part of a cube: its first face across an axis, or all but its faces.
func boxProblem(axis int) func(side int) problem {
	return func(side int) problem {
		whole := weft.Box{Max: [3]int{side, side, side}}
		region := weft.Box{Min: [3]int{1, 1, 1}, Max: [3]int{side - 1, side - 1, side - 1}}
		if axis != interior {
			region = whole
			region.Max[axis] = 1
		}
		cube := randomFloats(side * side * side)
		var want []float32
		for z := region.Min[2]; z < region.Max[2]; z++ {
			for y := region.Min[1]; y < region.Max[1]; y++ {
				want = append(want, cube[(z*side+y)*side:][region.Min[0]:region.Max[0]]...)
			}
		}
		return problem{
			size:   side,
			arrays: [][]byte{make([]byte, 4*len(want)), cast[byte](cube)},
			prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
				dst, src := typed[float32](arrays[0]), typed[float32](arrays[1])
				return queued(dev, func(q *weft.Queue) { q.Submit(weft.CopyBox(dst, region, src, whole, region)) })
			},
			check:  func(result []byte) error { return same(cast[float32](result), want) },
			figure: func(seconds float64) float64 { return seconds * 1e6 },
		}
	}
}
