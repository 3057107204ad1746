package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster"
	"github.com/weft-gpu/weft/gpu"
)

// wave replaces the field before now with the one after.
//
//weft:kernel
func wave(it gpu.Item, other, now gpu.View[float32], last int) {
	x, y := it.X(), it.Y()
	around := *now.At2(max(x-1, 0), y) + *now.At2(min(x+1, last), y) + *now.At2(x, max(y-1, 0)) + *now.At2(x, min(y+1, last))
	*other.At2(x, y) = advance(*other.At2(x, y), *now.At2(x, y), around)
}

// advance rounds its product, so that every device gives the same bits.
func advance(before, now, around float32) float32 { return now - before + float32(0.25*around) }

// waves is an even number of steps, after which the first field is the newest.
type waves struct {
	side, steps int
	fields      [2][]float32
}

func waveProblem(steps int) func(n int) problem {
	return func(n int) problem {
		side := sideOf(n)
		both := randomFloats(2 * side * side)
		w := waves{side, steps, [2][]float32{both[:side*side], both[side*side:]}}
		plain := problem{
			size: side, arrays: [][]byte{cast[byte](w.fields[0]), cast[byte](w.fields[1])}, prepare: w.plainly, check: w.check,
			figure: func(seconds float64) float64 { return seconds * 1e6 / float64(steps) },
		}
		var c *cluster.Cluster
		p := plain
		p.plain, p.release = &plain, func() error { return c.Close() }
		p.prepare = func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
			var err error
			if c, err = cluster.Open(cluster.WithDevices(weft.WithIndex(dev.Info().Index))); err != nil {
				return func(int) (float64, error) { return 0, err }
			}
			return w.onCluster(c, typed[float32](arrays[0]))
		}
		return p
	}
}

func (w waves) box() weft.Box { return weft.Box{Max: [3]int{w.side, w.side, 1}} }

// runner makes each step's op anew, as a program would.
func (w waves) runner(now, other weft.Viewer[float32], submit func(weft.Op), wait func() error) runner {
	return func(count int) (float64, error) {
		start := time.Now()
		for range count {
			for range w.steps {
				submit(waveOp(weft.Grid(w.side, w.side), other, now, w.side-1))
				now, other = other, now
			}
			if err := wait(); err != nil {
				return 0, err
			}
		}
		return time.Since(start).Seconds(), nil
	}
}

func (w waves) plainly(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
	q, err := dev.NewQueue()
	return w.runner(typed[float32](arrays[0]).Over(w.box()), typed[float32](arrays[1]).Over(w.box()),
		func(op weft.Op) { q.Submit(op) }, func() error { return errors.Join(err, q.Wait(context.Background())) })
}

// onCluster puts what its first run gives in result.
func (w waves) onCluster(c *cluster.Cluster, result weft.Buffer[float32]) runner {
	var fields [2]*cluster.Buffer[float32]
	for i, values := range w.fields {
		// Wait returns any error of the cluster's.
		fields[i], _ = cluster.NewBuffer[float32](c, fmt.Sprint("field ", i), w.side, w.side)
		_ = fields[i].Write(w.box(), values)
	}
	run, first := w.runner(fields[0], fields[1], func(op weft.Op) { _ = c.Submit(op) }, c.Wait), true
	return func(count int) (float64, error) {
		seconds, err := run(count)
		if first && err == nil {
			values := make([]float32, result.Len())
			first, err = false, errors.Join(fields[0].Read(w.box(), values), result.Write(values))
		}
		return seconds, err
	}
}

// check compares patches along the diagonal, each computed with all that can reach it.
func (w waves) check(result []byte) error {
	got, patch := cast[float32](result), min(w.side, 128)
	for at := 0; at+patch <= w.side; at += max((w.side-patch)/4, 1) {
		lo, hi := max(at-w.steps, 0), min(at+patch+w.steps, w.side)
		want := w.reference(lo, hi)
		for i := range patch * patch {
			x, y := at+i%patch, at+i/patch
			if got, want := got[y*w.side+x], want[(y-lo)*(hi-lo)+x-lo]; got != want {
				return fmt.Errorf("the field at %d, %d is %v, want %v", x, y, got, want)
			}
		}
	}
	return nil
}

// reference does the steps on a square of the fields.
func (w waves) reference(lo, hi int) []float32 {
	var now, other []float32
	for y := lo; y < hi; y++ {
		now, other = append(now, w.fields[0][y*w.side:][lo:hi]...), append(other, w.fields[1][y*w.side:][lo:hi]...)
	}
	n := hi - lo
	for range w.steps {
		for i := range now {
			x, y := i%n, i/n
			other[i] = advance(other[i], now[i], now[y*n+max(x-1, 0)]+now[y*n+min(x+1, n-1)]+now[max(y-1, 0)*n+x]+now[min(y+1, n-1)*n+x])
		}
		now, other = other, now
	}
	return now
}
