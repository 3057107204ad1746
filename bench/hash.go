package main

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

//weft:kernel
func hash(it gpu.Item, out, in []uint64) { out[it.X()] = mix(in[it.X()]) }

// mix is SplitMix64's.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func hashProblem(n int) problem {
	in := cast[uint64](randomWords(2 * n))
	return problem{
		size:   n,
		arrays: [][]byte{unwritten(8 * n), cast[byte](in)},
		prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
			return repeat(dev, hashOp(weft.Grid(n), typed[uint64](arrays[0]), typed[uint64](arrays[1])))
		},
		check: func(result []byte) error {
			for i, got := range cast[uint64](result) {
				if want := mix(in[i]); got != want {
					return fmt.Errorf("hash %d is %#x, want %#x", i, got, want)
				}
			}
			return nil
		},
		figure: billionsPerSecond(2 * 8 * float64(n)),
	}
}
