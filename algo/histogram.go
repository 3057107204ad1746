package algo

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Histogram sets each counts[v] to the number of elements of src that are v.
// Those that are negative or beyond the last bin are not counted.
func Histogram[T gpu.Integer](counts weft.Buffer[int], src weft.Buffer[T]) weft.Op {
	return compose("Histogram", func(p plan) error {
		return histogram(p, counts, src, binning[T, struct{}]{ownBinFn[T](), countOwnFn[T]()}, struct{}{})
	})
}

// HistogramRange divides the numbers from lo up to, but not including, hi evenly among
// the bins of counts, and counts the elements of src in each. Others, and NaN, are not counted.
// The bin of v is (v-lo) * (bins/(hi-lo)), computed in T and rounded down.
func HistogramRange[T gpu.Float](counts weft.Buffer[int], src weft.Buffer[T], lo, hi T) weft.Op {
	return compose("HistogramRange", func(p plan) error {
		scale := T(max(counts.Len(), 1)) / (hi - lo)
		if usable := scale > 0 && !math.IsInf(float64(scale), 0); !usable {
			return fmt.Errorf("the range from %v to %v cannot be divided into %d bins", lo, hi, counts.Len())
		}
		return histogram(p, counts, src, binning[T, evenBins[T]]{evenBinFn[T](), countEvenFn[T]()}, evenBins[T]{lo, hi, scale, counts.Len() - 1})
	})
}

//weft:func
func ownBin[T gpu.Integer](v T, _ struct{}) int { return int(v) }

type evenBins[T gpu.Float] struct {
	lo, hi, scale T
	last          int
}

//weft:func
func evenBin[T gpu.Float](v T, b evenBins[T]) int {
	if v >= b.lo && v < b.hi {
		return min(int((v-b.lo)*b.scale), b.last)
	}
	return -1
}

// binning names an element's bin, by a rule.
type binning[T, R any] struct {
	bin weft.Func[func(T, R) int]
	// The loop of a serial machine, where a call of bin would cost more than the work.
	count weft.Func[countFunc[T, R]]
}

type countFunc[T, R any] = func(counts []uint32, run []T, rule R, bin func(T, R) int)

func increment(counts []uint32, bin int) {
	if uint(bin) < uint(len(counts)) {
		counts[bin]++
	}
}

//weft:func
func countAny[T, R any](counts []uint32, run []T, rule R, bin func(T, R) int) {
	for _, v := range run {
		increment(counts, bin(v, rule))
	}
}

//weft:func
func countOwn[T gpu.Integer](counts []uint32, run []T, rule struct{}, _ func(T, struct{}) int) {
	for _, v := range run {
		increment(counts, ownBin(v, rule))
	}
}

//weft:func
func countEven[T gpu.Float](counts []uint32, run []T, rule evenBins[T], _ func(T, evenBins[T]) int) {
	for _, v := range run {
		increment(counts, evenBin(v, rule))
	}
}

func histogram[T, R any](p plan, counts weft.Buffer[int], src weft.Buffer[T], by binning[T, R], rule R) error {
	onDevice, err := weft.Scratch[R](p.Composer, 1)
	if err := errors.Join(err, needApart("counts and src", counts, src)); err != nil {
		return err
	}
	p.Add(weft.Fill(counts, 0), weft.Fill(onDevice, rule))
	return tally(p, counts, src, by, onDevice)
}

// counter is an int in halves, since not every device has 64-bit atomics.
type counter struct{ low, high uint32 }

func (c *counter) add(n uint32) {
	if gpu.AtomicAdd(&c.low, n)+n < n {
		gpu.AtomicAdd(&c.high, 1)
	}
}

// tally adds each element to the count of its bin, if there is one. The rule
// is in a buffer, so that an earlier op can choose it.
func tally[T, R any](p plan, counts weft.Buffer[int], src weft.Buffer[T], by binning[T, R], rule weft.Buffer[R]) error {
	counters, err := weft.Reinterpret[counter](counts)
	if err != nil {
		return err
	}
	n, bins := src.Len(), counts.Len()
	if p.serial {
		run := min(max(parts(n, 4*p.units), 4*bins, serialRun), math.MaxUint32)
		own, err := weft.Scratch[uint32](p.Composer, parts(n, run)*bins)
		if err == nil {
			p.Add(tallyRunsOp(weft.Grid(parts(n, run)), counters, own, src, run, rule, by.bin, by.count))
		}
		return err
	}
	// Rounding up keeps the variants few.
	private := max(1<<bits.Len(uint(max(bins, 1)-1)), digits)
	if 4*private >= p.shared {
		private = 0
	}
	tile := tileFor[T, int](p.machine)
	steps := clamp(n/(16*p.units*tile), 1, maxSteps)
	p.Add(tallySpansOp(p.groups(parts(n, steps*tile)), counters, src, steps, tilingFor[T, int](p.machine), private, rule, by.bin))
	return nil
}

//weft:kernel
func tallyRuns[T, R any](it gpu.Item, counts []counter, own []uint32, src []T, run int, rule []R, bin func(T, R) int, count countFunc[T, R]) {
	own = runOf(it, own, len(counts))
	clear(own)
	count(own, runOf(it, src, run), rule[0], bin)
	for i, n := range own {
		if n != 0 {
			counts[i].add(n)
		}
	}
}

// tallySpans counts in so many private bins of shared memory first, unless that is 0.
//
//weft:kernel const=t,private
func tallySpans[T, R any](it gpu.Item, counts []counter, src []T, steps int, t tiling, private int, rule []R, bin func(T, R) int) {
	own := gpu.SharedSlice[uint32](it, private)
	r := rule[0]
	for step := range steps {
		var held [maxHeld]int
		load(it, t, &held, src, t.chunkOf(it, it.GroupX()*steps+step), -1, func(v T, _ int) int { return bin(v, r) })
		for k := range t.held() {
			if i := uint(held[k]); i < uint(private) {
				gpu.AtomicAdd(&own[i], 1)
			} else if private == 0 && i < uint(len(counts)) {
				counts[i].add(1)
			}
		}
	}
	it.Barrier()
	share(it, min(private, len(counts)), func(i int) {
		if n := own[i]; n != 0 {
			counts[i].add(n)
		}
	})
}
