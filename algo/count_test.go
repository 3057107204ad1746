package algo_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

//weft:func
func isOdd(v int32) bool { return v%2 != 0 }

func TestCompact(t *testing.T) {
	eachMachine(t, func(t *testing.T, dev *weft.Device, n int) {
		data := random(n, (*rand.Rand).Int32)
		want := slices.DeleteFunc(slices.Clone(data), func(v int32) bool { return !isOdd(v) })
		src, count := rig.Upload(t, dev, data), unwritten[int](t, dev, 1)
		for _, room := range []int{n, n / 4} {
			dst := rig.Alloc[int32](t, dev, room)
			rig.Run(t, dev, algo.Compact(dst, count, src, isOddFn))
			rig.Holds(t, count, len(want))
			rig.Holds(t, dst, slices.Concat(want, make([]int32, room))[:room]...)
		}
	})
}

func TestCompactByAllOrNone(t *testing.T) {
	eachDevice(t, func(t *testing.T, dev *weft.Device, n int) {
		data := rig.Tabulate(n, func(i int) stretch { return stretch{int32(i), 1, 2} })
		src, dst, count, flags := rig.Upload(t, dev, data), rig.Alloc[stretch](t, dev, n), unwritten[int](t, dev, 1), rig.Alloc[bool](t, dev, n)
		rig.Run(t, dev, algo.CompactBy(dst, count, src, flags))
		rig.Holds(t, count, 0)
		rig.Holds(t, dst, make([]stretch, n)...)
		rig.Run(t, dev, weft.Fill(flags, true), algo.CompactBy(dst, count, src, flags))
		rig.Holds(t, count, n)
		rig.Holds(t, dst, data...)
	})
}

func TestHistogram(t *testing.T) {
	eachMachine(t, func(t *testing.T, dev *weft.Device, n int) {
		for _, bins := range []int{0, 300, 20_000} {
			data, want := random(n, func(r *rand.Rand) int16 { return int16(r.IntN(bins+400) - 100) }), make([]int, bins)
			for _, v := range data {
				if v >= 0 && int(v) < bins {
					want[v]++
				}
			}
			counts := unwritten[int](t, dev, bins)
			rig.Run(t, dev, algo.Histogram(counts, rig.Upload(t, dev, data)))
			rig.Holds(t, counts, want...)
		}
	})
}

func TestHistogramRange(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		// The last rounds up to the end of the range.
		data := []float32{-1.01, -1, -0.5, 0, 0.99, 1, 2, gpu.NaN(), gpu.Inf(1), gpu.Inf(-1), 1.9999999}
		counts := unwritten[int](t, dev, 3)
		rig.Run(t, dev, algo.HistogramRange(counts, rig.Upload(t, dev, slices.Repeat(data, 5000)), -1, 2))
		rig.Holds(t, counts, 10_000, 10_000, 10_000)
	})
}
