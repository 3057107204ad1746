package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// cpuRow is a kernel, and the loop that a Go programmer would write in its place.
type cpuRow struct {
	name  string
	large int
	pose  func(n int) problem
	// loop returns the work on the problem's arrays, for a part of its size: of its elements,
	// or of its rows if it is square.
	loop func(size int, arrays [][]byte) func(lo, hi int)
}

var cpuRows = []cpuRow{
	{"saxpy", 1 << 24, saxpyProblem, saxpyLoop},
	{"stencil", 1 << 24, stencilProblem, stencilLoop},
	{"blur", 1 << 20, blurProblem, blurLoop},
	{"mandelbrot", 1 << 20, mandelbrotProblem, mandelbrotLoop},
	{"black-scholes", 1 << 20, blackScholesProblem, blackScholesLoop},
	{"spmv", 1 << 20, spmvProblem, spmvLoop},
	{"hash", 1 << 23, hashProblem, hashLoop},
	{"nbody-plain", 1 << 24, func(pairs int) problem { return nbodyProblem(nbodyPlainOp)(sideOf(pairs)) }, nbodyLoop},
	{"brighten", 1 << 24, onFloats(2, func(n int, out, in, _ floats) weft.Op { return brightenOp(weft.Grid(n, n), out, in, n, 2) }), brightenLoop},
	{"narrow", 1 << 24, onFloats(1, func(n int, out, in, _ floats) weft.Op {
		return brightenOp(weft.Grid(narrowWidth, n/narrowWidth), out, in, narrowWidth, 2)
	}), narrowLoop},
	{"average", 1 << 24, onFloats(1, func(n int, out, in, _ floats) weft.Op { return averageOp(weft.Grid(n), out, in) }), averageLoop},
	{"generic", 1 << 24, onFloats(1, func(n int, out, a, b floats) weft.Op { return sumOp(weft.Grid(n), out, a, b) }), sumLoop[float32]},
	{"func", 1 << 24, onFloats(1, func(n int, out, in, _ floats) weft.Op { return applyOp(weft.Grid(n), out, in, squareFn) }), applyLoop(square)},
	{"saxpy-views", 1 << 24, onFloats(1, func(n int, y, x, _ floats) weft.Op { return saxpyViewsOp(weft.Grid(n), y, x, 2) }), saxpyLoop},
	{"stencil-views", 1 << 24, onFloats(2, func(n int, out, in, _ floats) weft.Op {
		box := weft.Box{Max: [3]int{n, n, 1}}
		return stencilViewsOp(weft.Grid(n-2, n-2).Offset(1, 1), out.Over(box), in.Over(box))
	}), insideLoop},
}

type floats = weft.Buffer[float32]

// onFloats poses work on three arrays of one or two axes.
func onFloats(axes int, op func(size int, a, b, c floats) weft.Op) func(int) problem {
	return func(n int) problem {
		p := problem{size: n}
		if axes == 2 {
			p.size, n = sideOf(n), sideOf(n)*sideOf(n)
		}
		for range 3 {
			p.arrays = append(p.arrays, cast[byte](randomFloats(n)))
		}
		p.prepare = func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
			return repeat(dev, op(p.size, typed[float32](arrays[0]), typed[float32](arrays[1]), typed[float32](arrays[2])))
		}
		return p
	}
}

// inParallel gives each core an equal part, in a goroutine unless there is only one.
func inParallel(size int, work func(lo, hi int)) {
	cores := runtime.GOMAXPROCS(0)
	if cores == 1 {
		work(0, size)
		return
	}
	var wg sync.WaitGroup
	for i := range cores {
		wg.Go(func() { work(size*i/cores, size*(i+1)/cores) })
	}
	wg.Wait()
}

// compare checks that the kernel and the loop agree, and lends both to use.
func (r cpuRow) compare(tb testing.TB, n int, use func(kernel, loop runner) error) {
	dev, err := weft.Open(weft.WithName("cpu:"))
	if err != nil {
		tb.Fatal(err)
	}
	defer dev.Close()
	p := r.pose(n)
	work, before := r.loop(p.size, p.arrays), slices.Clone(p.arrays[0])
	loop := func(count int) (float64, error) {
		start := time.Now()
		for range count {
			inParallel(p.size, work)
		}
		return time.Since(start).Seconds(), nil
	}
	// By the time of the check, the device has its own copy of the arrays.
	p.check = func(result []byte) error {
		if inParallel(p.size, work); !slices.Equal(result, p.arrays[0]) || slices.Equal(result, before) {
			return fmt.Errorf("%s: the kernel and the loop do not do the same work", r.name)
		}
		return nil
	}
	if err := withWeft(dev, p, func(kernel runner) error { return use(kernel, loop) }); err != nil {
		tb.Error(err)
	}
}

func TestLoopsMatchTheirKernels(t *testing.T) {
	for _, r := range cpuRows {
		r.compare(t, 1000, func(_, _ runner) error { return nil })
	}
}

// BenchmarkCPU times a Run of each kernel on the CPU backend and its loop in turn, and
// reports the least of each.
func BenchmarkCPU(b *testing.B) {
	for _, r := range cpuRows {
		for _, n := range []int{1000, 100_000, r.large} {
			b.Run(fmt.Sprintf("%s/%d", r.name, n), func(b *testing.B) {
				r.compare(b, n, func(kernel, loop runner) error {
					least := [2]float64{math.Inf(1), math.Inf(1)}
					for b.Loop() {
						for side, run := range []runner{kernel, loop} {
							seconds, err := meanOfAFew(run)
							if err != nil {
								return err
							}
							least[side] = min(least[side], seconds)
						}
					}
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(1e6*least[0], "kernel-us")
					b.ReportMetric(1e6*least[1], "loop-us")
					b.ReportMetric(least[0]/least[1], "ratio")
					return nil
				})
			})
		}
	}
}

// meanOfAFew does the work, one call at a time, for about a millisecond.
func meanOfAFew(run runner) (float64, error) {
	total, calls := 0.0, 0.0
	for ; total < 1e-3; calls++ {
		seconds, err := run(1)
		if err != nil {
			return 0, err
		}
		total += seconds
	}
	return total / calls, nil
}

func saxpyLoop(_ int, arrays [][]byte) func(lo, hi int) {
	a := float32(2)
	return func(lo, hi int) {
		y, x := cast[float32](arrays[0]), cast[float32](arrays[1])
		for i := lo; i < hi; i++ {
			y[i] += a * x[i]
		}
	}
}

func stencilLoop(side int, arrays [][]byte) func(lo, hi int) {
	return func(lo, hi int) {
		out, in := cast[float32](arrays[0]), cast[float32](arrays[1])
		for y := lo; y < hi; y++ {
			for x := range side {
				i := y*side + x
				if x == 0 || y == 0 || x == side-1 || y == side-1 {
					out[i] = in[i]
					continue
				}
				out[i] = in[i] + 0.125*(in[i-1]+in[i+1]+in[i-side]+in[i+side]-4*in[i])
			}
		}
	}
}

func blurLoop(side int, arrays [][]byte) func(lo, hi int) {
	return func(lo, hi int) {
		out, in, weights := cast[pixel](arrays[0]), cast[pixel](arrays[1]), cast[float32](arrays[2])
		for y := lo; y < hi; y++ {
			for x := range side {
				out[y*side+x] = blurred(in, weights, x, y, side, side)
			}
		}
	}
}

func mandelbrotLoop(side int, arrays [][]byte) func(lo, hi int) {
	return func(lo, hi int) {
		counts, scale := cast[int32](arrays[0]), 3/float32(side)
		for y := lo; y < hi; y++ {
			for x := range side {
				counts[y*side+x] = int32(escapeTime(x, y, mandelbrotLimit, scale))
			}
		}
	}
}

func blackScholesLoop(_ int, arrays [][]byte) func(lo, hi int) {
	r, v := float32(interest), float32(volatility)
	return func(lo, hi int) {
		out, spot, strike, years := cast[prices](arrays[0]), cast[float32](arrays[1]), cast[float32](arrays[2]), cast[float32](arrays[3])
		for i := lo; i < hi; i++ {
			s, k, t := spot[i], strike[i], years[i]
			spread := v * gpu.Sqrt(t)
			d1 := (gpu.Log(s/k) + (r+0.5*v*v)*t) / spread
			n1, n2 := cumulativeNormal(d1), cumulativeNormal(d1-spread)
			discounted := k * gpu.Exp(-r*t)
			out[i] = prices{s*n1 - discounted*n2, discounted*(1-n2) - s*(1-n1)}
		}
	}
}

func spmvLoop(_ int, arrays [][]byte) func(lo, hi int) {
	return func(lo, hi int) {
		y, starts, columns := cast[float32](arrays[0]), cast[int32](arrays[1]), cast[int32](arrays[2])
		values, x := cast[float32](arrays[3]), cast[float32](arrays[4])
		for row := lo; row < hi; row++ {
			var sum float32
			for j := starts[row]; j < starts[row+1]; j++ {
				sum += values[j] * x[columns[j]]
			}
			y[row] = sum
		}
	}
}

func hashLoop(_ int, arrays [][]byte) func(lo, hi int) {
	return func(lo, hi int) {
		out, in := cast[uint64](arrays[0]), cast[uint64](arrays[1])
		for i := lo; i < hi; i++ {
			out[i] = mix(in[i])
		}
	}
}

func nbodyLoop(_ int, arrays [][]byte) func(lo, hi int) {
	return func(lo, hi int) {
		accelerations, bodies := cast[vector](arrays[0]), cast[body](arrays[1])
		for i := lo; i < hi; i++ {
			accelerations[i] = pullOfAll(bodies[i], bodies, gpu.Rsqrt)
		}
	}
}

const narrowWidth = 4

func narrowLoop(_ int, arrays [][]byte) func(lo, hi int) {
	rows := brightenLoop(narrowWidth, arrays)
	return func(lo, hi int) { rows(lo/narrowWidth, hi/narrowWidth) }
}

func brightenLoop(side int, arrays [][]byte) func(lo, hi int) {
	by := float32(2)
	return func(lo, hi int) {
		out, in := cast[float32](arrays[0]), cast[float32](arrays[1])
		for y := lo; y < hi; y++ {
			for x := range side {
				out[y*side+x] = in[y*side+x]*by + 1
			}
		}
	}
}

func averageLoop(_ int, arrays [][]byte) func(lo, hi int) {
	return func(lo, hi int) {
		out, in := cast[float32](arrays[0]), cast[float32](arrays[1])
		for i := lo; i < hi; i++ {
			out[i] = (in[max(i-1, 0)] + in[i] + in[min(i+1, len(in)-1)]) * (1.0 / 3)
		}
	}
}

func sumLoop[T int32 | float32](_ int, arrays [][]byte) func(lo, hi int) {
	return func(lo, hi int) {
		out, a, b := cast[T](arrays[0]), cast[T](arrays[1]), cast[T](arrays[2])
		for i := lo; i < hi; i++ {
			out[i] = a[i] + b[i]
		}
	}
}

// applyLoop takes a function as its kernel does.
func applyLoop(f func(float32) float32) func(int, [][]byte) func(lo, hi int) {
	return func(_ int, arrays [][]byte) func(lo, hi int) {
		return func(lo, hi int) {
			out, in := cast[float32](arrays[0]), cast[float32](arrays[1])
			for i := lo; i < hi; i++ {
				out[i] = f(in[i])
			}
		}
	}
}

func insideLoop(side int, arrays [][]byte) func(lo, hi int) {
	return func(lo, hi int) {
		out, in := cast[float32](arrays[0]), cast[float32](arrays[1])
		for y := max(lo, 1); y < min(hi, side-1); y++ {
			for x := 1; x < side-1; x++ {
				i := y*side + x
				out[i] = 0.25 * (in[i-1] + in[i+1] + in[i-side] + in[i+side])
			}
		}
	}
}
