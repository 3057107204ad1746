package algo_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
)

// BenchmarkAgainstGo times each op on the default device, and the same work in serial Go:
// with the standard library where it has a function, and else with a loop.
func BenchmarkAgainstGo(b *testing.B) {
	dev := must(weft.Open())
	defer dev.Close()
	for _, n := range []int{1000, 100_000, 4_000_000} {
		ints, floats := random(n, (*rand.Rand).Int32), random(n, func(r *rand.Rand) float32 { return float32(r.NormFloat64()) })
		intsOut, floatsOut, bins, sink := make([]int32, n), make([]float32, n), make([]int, 256), 0
		x, y := must(weft.Upload(dev, ints)), must(weft.Alloc[int32](dev, n))
		f, g := must(weft.Upload(dev, floats)), must(weft.Alloc[float32](dev, n))
		counts, top := must(weft.Alloc[int](dev, len(bins))), must(weft.Alloc[algo.Indexed[float32]](dev, 40))
		source := rand.New(rand.NewPCG(1, 2))

		for _, c := range []struct {
			name   string
			op     weft.Op
			serial func()
		}{
			{"sum", algo.Reduce(y.Slice(0, 1), x, algo.Sum[int32]()), func() {
				var sum int32
				for _, v := range ints {
					sum += v
				}
				sink = int(sum)
			}},
			{"max", algo.Reduce(y.Slice(0, 1), x, algo.Max[int32]()), func() { sink = int(slices.Max(ints)) }},
			{"arg-max", algo.ArgMax(top.Slice(0, 1), f), func() { sink = slices.Index(floats, slices.Max(floats)) }},
			{"scan", algo.Scan(y, x, algo.Sum[int32]()), func() {
				var sum int32
				for i, v := range ints {
					sum += v
					intsOut[i] = sum
				}
			}},
			{"sort", algo.Sort(y, x, algo.Ascending), func() { slices.Sort(append(intsOut[:0], ints...)) }},
			{"sort-floats", algo.Sort(g, f, algo.Ascending), func() { slices.Sort(append(floatsOut[:0], floats...)) }},
			{"top-k", algo.TopK(top, f, algo.Descending), func() {
				slices.SortFunc(append(floatsOut[:0], floats...), func(a, b float32) int { return cmp.Compare(b, a) })
			}},
			{"compact", algo.Compact(y, counts.Slice(0, 1), x, isOddFn), func() { sink = len(slices.DeleteFunc(append(intsOut[:0], ints...), isOdd)) }},
			{"histogram", algo.HistogramRange(counts, f, -4, 4), func() {
				clear(bins)
				for _, v := range floats {
					if v >= -4 && v < 4 {
						bins[min(int((v+4)*32), 255)]++
					}
				}
			}},
			{"uniform", algo.RandomUniform(g, algo.Rand{}), func() {
				for i := range floatsOut {
					floatsOut[i] = source.Float32()
				}
			}},
			{"normal", algo.RandomNormal(g, algo.Rand{}), func() {
				for i := range floatsOut {
					floatsOut[i] = float32(source.NormFloat64())
				}
			}},
		} {
			b.Run(fmt.Sprintf("%s/%d/weft", c.name, n), func(b *testing.B) {
				must(0, dev.Run(c.op)) // which compiles it
				for b.Loop() {
					must(0, dev.Run(c.op))
				}
			})
			b.Run(fmt.Sprintf("%s/%d/go", c.name, n), func(b *testing.B) {
				for b.Loop() {
					c.serial()
				}
			})
		}
		_ = sink
	}
}
