package cpu

import (
	"cmp"
	"errors"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/native"
)

const (
	// wakeCost is the work that makes it worth waking another core.
	wakeCost = 20 * time.Microsecond
	// chunksPerWorker evens out items of unequal cost.
	chunksPerWorker = 16
	// maxChunk is in items. Workers notice a fault between chunks.
	maxChunk = 1 << 16
	// raceWorkers is prime, so that units at most distances fall to different ones.
	raceWorkers = 7
)

type kernel struct {
	*abi.Program
	// unitCost is the nanoseconds that a unit took in the last launch, or 0. A
	// grid's size alone does not tell: a few items can be hours of work.
	unitCost float64

	// A device runs one launch at a time, so a small one need allocate nothing.
	current launch
	row     paddedRow
}

// paddedRow keeps two workers' rows, which every item writes to, out of one cache line.
type paddedRow struct {
	native.Row
	_ [128]byte
}

// launch is one run over a grid. Its units, which are items or else whole groups
// of a cooperative kernel, are handed out in increasing order, so that one which
// waits for an earlier one never waits in vain.
type launch struct {
	kernel *kernel
	call   *driver.Call

	items        abi.Box
	extent       [3]int // in units
	units, chunk int
	next         atomic.Uint64 // the first unit not handed out
	busy         atomic.Int64  // nanoseconds, summed over the workers

	stopped atomic.Bool // an item has panicked
	trap    trap
}

func (k *kernel) launch(call *driver.Call) {
	l := &k.current
	*l = launch{kernel: k, call: call, items: cmp.Or(call.Part, call.Grid), units: 1}
	for axis := range l.extent {
		l.extent[axis] = l.items.Max[axis] - l.items.Min[axis]
		if k.Cooperative {
			l.extent[axis] /= k.Group[axis]
		}
		l.units *= l.extent[axis]
	}
	workers := k.workersFor(l.units)
	l.chunk = max(1, min(l.units/(workers*chunksPerWorker), maxChunk/k.unitItems()))

	switch {
	case k.Spins:
		l.supervise()
	case raceDetector:
		var wg sync.WaitGroup
		for first := range min(raceWorkers, l.units) {
			wg.Go(func() { l.workOn(new(paddedRow), &hand{first}) })
		}
		wg.Wait()
	case workers == 1 && k.unitCost > 0 && !k.Cooperative:
		l.chunk = l.units
		l.workOn(&k.row, nil)
	default:
		var wg sync.WaitGroup
		for range workers {
			wg.Go(l.work)
		}
		wg.Wait()
	}
	if !l.stopped.Load() {
		k.unitCost = float64(l.busy.Load()) / float64(l.units)
	}
}

func (k *kernel) unitItems() int {
	if k.Cooperative {
		return k.GroupItems()
	}
	return 1
}

func (k *kernel) workersFor(units int) int {
	workers := min(runtime.GOMAXPROCS(0), units)
	if k.unitCost == 0 {
		return workers
	}
	return int(min(float64(workers), 1+k.unitCost*float64(units)/float64(wakeCost)))
}

// hand is units that were dealt to a worker in advance. The race detector sees only
// races between goroutines, and none between two that share a counter.
type hand struct{ next int }

// take returns the next chunk of units from a hand, or if there is none from the pile.
func (l *launch) take(h *hand) (lo, hi int, ok bool) {
	if h != nil {
		lo, h.next = h.next, h.next+raceWorkers
		return lo, lo + 1, lo < l.units && !l.stopped.Load()
	}
	start := l.next.Add(uint64(l.chunk)) - uint64(l.chunk)
	if start >= uint64(l.units) || l.stopped.Load() {
		return 0, 0, false
	}
	return int(start), int(start) + min(l.chunk, l.units-int(start)), true
}

// position finds a unit among the others.
func position(unit int, extent [3]int) (x, y, z int) {
	return unit % extent[0], unit / extent[0] % extent[1], unit / extent[0] / extent[1]
}

var epoch = time.Now()

// clock costs half as much as time.Now, which reads the time of day too.
func clock() time.Duration { return time.Since(epoch) }

func (l *launch) work() { l.workOn(new(paddedRow), nil) }

func (l *launch) workOn(row *paddedRow, h *hand) {
	start := clock()
	if l.kernel.Cooperative {
		l.runGroups(h)
	} else {
		l.runRows(&row.Row, h)
	}
	l.busy.Add(int64(clock() - start))
}

func (l *launch) runRows(row *native.Row, h *hand) {
	origin := l.items.Min
	row.Launch = &l.call.Launch
	l.guard(row, func() {
		for lo, hi, ok := l.take(h); ok; lo, hi, ok = l.take(h) {
			for lo < hi {
				x, y, z := position(lo, l.extent)
				width, rows := min(hi-lo, l.extent[0]-x), 1
				if width == l.extent[0] {
					rows = min((hi-lo)/width, l.extent[1]-y)
				}
				row.Start([3]int{origin[0] + x, origin[1] + y, origin[2] + z}, width, rows)
				for more := true; more; more = row.Next() {
					l.call.Run(row)
				}
				lo += width * rows
			}
		}
	})
}

var errGoexit = errors.New("the kernel called runtime.Goexit")

// guard calls body, which runs row's items, and stops the launch if it panics.
func (l *launch) guard(row *native.Row, body func()) {
	if l.kernel.Spins {
		debug.SetPanicOnFault(true) // for the trap; this goroutine is never the caller's
	}
	returned := false
	defer func() {
		value := recover()
		// Panics after the first include those that unwind the other items.
		if returned || l.stopped.Swap(true) {
			return
		}
		if value == nil {
			value = errGoexit
		}
		stack := make([]uintptr, 256)
		stack = stack[:runtime.Callers(0, stack)]
		l.call.Panic = &driver.Panic{Value: value, Stack: stack, Item: row.At}
	}()
	body()
	returned = true
}
