package algo_test

import (
	"fmt"
	"log"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
)

// must ends the program on an error, to keep the examples short.
func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// show runs ops and prints what b then holds.
func show[T any](b weft.Buffer[T], ops ...weft.Op) {
	out := make([]T, b.Len())
	if err := b.Device().Run(append(ops, b.ReadOp(out))...); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
}

func ExampleReduce() {
	dev := must(weft.Open())
	defer dev.Close()

	x := must(weft.Upload(dev, []float32{3, 1, 4, 1.5}))
	result := must(weft.Alloc[float32](dev, 1))
	show(result, algo.Reduce(result, x, algo.Sum[float32]()))
	show(result, algo.Reduce(result, x, algo.Max[float32]()))
	// Output:
	// [9.5]
	// [4]
}

func ExampleScanExclusive() {
	dev := must(weft.Open())
	defer dev.Close()

	lengths := must(weft.Upload(dev, []int{3, 0, 2, 5}))
	offsets := must(weft.Alloc[int](dev, 4))
	show(offsets, algo.ScanExclusive(offsets, lengths, algo.Sum[int]()))
	// Output: [0 3 3 5]
}

// line is the function y = Slope*x + Offset.
type line struct{ Slope, Offset float32 }

// then applies a and then b. weftgen writes thenFn.
//
//weft:func
func then(a, b line) line { return line{b.Slope * a.Slope, b.Slope*a.Offset + b.Offset} }

// A scan solves the recurrence balance[i] = growth[i]*balance[i-1] + deposit[i] in parallel.
func ExampleNewOperator() {
	dev := must(weft.Open())
	defer dev.Close()

	years := must(weft.Upload(dev, []line{{1, 100}, {1.5, 10}, {0.5, 0}}))
	show(years, algo.Scan(years, years, algo.NewOperator(line{1, 0}, thenFn)))
	// Output: [{1 100} {1.5 160} {0.75 80}]
}

func ExampleSortPairs() {
	dev := must(weft.Open())
	defer dev.Close()

	scores := must(weft.Upload(dev, []float32{0.5, 2, -1, 2}))
	ids := must(weft.Upload(dev, []int32{10, 11, 12, 13}))
	show(ids, algo.SortPairs(scores, ids, scores, ids, algo.Descending))
	// Output: [11 13 10 12]
}

func ExampleTopK() {
	dev := must(weft.Open())
	defer dev.Close()

	logits := must(weft.Upload(dev, []float32{0.1, 7, -3, 2.5, 7}))
	best := must(weft.Alloc[algo.Indexed[float32]](dev, 3))
	show(best, algo.TopK(best, logits, algo.Descending))
	// Output: [{7 1} {7 4} {2.5 3}]
}

//weft:func
func isPositive(v float32) bool { return v > 0 }

func ExampleCompact() {
	dev := must(weft.Open())
	defer dev.Close()

	x := must(weft.Upload(dev, []float32{-1, 2, 0, 5}))
	kept, count := must(weft.Alloc[float32](dev, 4)), must(weft.Alloc[int](dev, 1))
	show(kept, algo.Compact(kept, count, x, isPositiveFn))
	show(count)
	// Output:
	// [2 5 0 0]
	// [2]
}

// The counts are the same on every device.
func ExampleRandomNormal() {
	dev := must(weft.Open())
	defer dev.Close()

	x, counts := must(weft.Alloc[float32](dev, 10_000)), must(weft.Alloc[int](dev, 6))
	show(counts, algo.RandomNormal(x, algo.Rand{Seed: 1}), algo.HistogramRange(counts, x, -3, 3))
	// Output: [226 1315 3425 3467 1339 206]
}
