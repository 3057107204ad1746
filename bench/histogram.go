package main

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

const bins, maxHistogramGroups = 256, 2048

//weft:kernel group=256
func histogram(it gpu.Item, counts []uint32, data []uint8) {
	local := gpu.Shared[[bins]uint32](it)
	for i := it.X(); i < len(data); i += it.GridSizeX() {
		atomic.AddUint32(&local[data[i]], 1)
	}
	it.Barrier()
	atomic.AddUint32(&counts[it.LocalX()], local[it.LocalX()])
}

func histogramProblem(n int) problem {
	data := cast[uint8](randomWords((n + 3) / 4))[:n]
	groups := min((n+bins-1)/bins, maxHistogramGroups)
	return problem{
		size:   n,
		arrays: [][]byte{make([]byte, 4*bins), data},
		prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
			return repeat(dev, histogramOp(weft.Grid(groups*bins), typed[uint32](arrays[0]), arrays[1]))
		},
		check: func(result []byte) error {
			want := make([]uint32, bins)
			for _, b := range data {
				want[b]++
			}
			if got := cast[uint32](result); !slices.Equal(got, want) {
				return fmt.Errorf("got %v, want %v", got, want)
			}
			return nil
		},
		figure: billionsPerSecond(float64(n)),
	}
}
