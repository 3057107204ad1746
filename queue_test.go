package weft_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/wefttest"
)

// twin is a part of a buffer, and of a slice to which the same is done one op at a time.
type twin struct {
	weft.Buffer[int32]
	model []int32
}

func (w twin) part(lo, n int) twin { return twin{w.Slice(lo, lo+n), w.model[lo : lo+n]} }

// randomOp returns an op on random parts of two of the buffers, and what it does to the models.
func randomOp(random *rand.Rand, buffers []twin) (weft.Op, func()) {
	n, k, which := 1+random.IntN(len(buffers[0].model)), random.Int32(), random.Perm(len(buffers))
	pick := func(w twin) twin { return w.part(random.IntN(len(w.model)-n+1), n) }
	dst, src := pick(buffers[which[0]]), pick(buffers[which[1]])
	mixSlices := func(dst, src []int32) {
		for i := range dst {
			dst[i] = 3*dst[i] + src[n-1-i] + k
		}
	}
	switch random.IntN(12) {
	case 0:
		src = pick(buffers[which[0]])
		fallthrough
	case 1:
		return weft.Copy(dst.Buffer, src.Buffer), func() { copy(dst.model, src.model) }
	case 2:
		dst = dst.part(0, 1+n/8)
		return weft.Fill(dst.Buffer, k), func() { copy(dst.model, slices.Repeat([]int32{k}, n)) }
	case 3:
		values := counting(n, func(int) int32 { return random.Int32() })
		return dst.WriteOp(values), func() { copy(dst.model, values) }
	case 4:
		run := func(t *weft.Task) error { mixSlices(dst.In(t), src.In(t)); return nil }
		return weft.Host(run, weft.Writes(dst.Buffer), weft.Reads(src.Buffer)), func() { mixSlices(dst.model, src.model) }
	}
	return mixOp(weft.Grid(n), dst.Buffer, src.Buffer, k), func() { mixSlices(dst.model, src.model) }
}

func TestResultsEqualRunningOneByOne(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		random := rand.New(rand.NewPCG(1, 2))
		queues := []*weft.Queue{newQueue(t, dev), newQueue(t, dev), newQueue(t, dev)}
		var buffers []twin
		for i := range 6 {
			model := make([]int32, 3000)
			buffers = append(buffers, twin{put(place{dev, i == 0}, model), model})
		}
		group := func(most int) (weft.Op, func()) {
			var ops []weft.Op
			var effects []func()
			for range 1 + random.IntN(most) {
				op, effect := randomOp(random, buffers)
				ops, effects = append(ops, op), append(effects, effect)
			}
			return weft.Sequence(ops...), func() {
				for _, effect := range effects {
					effect()
				}
			}
		}
		var batch *weft.Batch
		var replayed func()
		for i := 0; i < 1500 && !t.Failed(); i++ {
			if i%50 == 0 {
				batch.Free()
				op, effect := group(30)
				batch, replayed = must(dev.Record(op)), effect
			}
			q, w := queues[random.IntN(len(queues))], buffers[random.IntN(len(buffers))]
			op, effect := group(4)
			switch random.IntN(12) {
			case 0:
				wantContents(t, w.Buffer, w.model...)
				continue
			case 1:
				w = w.part(random.IntN(2000), 100)
				copy(w.model, counting(100, func(int) int32 { return random.Int32() }))
				check(t, w.Write(w.model))
				continue
			case 2:
				check(t, dev.Run(op))
			case 3, 4:
				q.Submit(batch.Op())
				effect = replayed
			default:
				q.Submit(op)
			}
			effect()
		}
		for _, w := range buffers {
			wantContents(t, w.Buffer, w.model...)
		}
	})
}

func TestOnlyConflictsGetBarriers(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		dev, spy := wefttest.Open(t, like)
		all, grid := must(weft.Alloc[int32](dev, 12)), weft.Grid(4)
		a, b, c := all.Slice(0, 4), all.Slice(4, 8), all.Slice(8, 12)
		unfusible := weft.Grid(3)
		ops := []weft.Op{mixOp(grid, a, c, 1), addOp(unfusible, a, 1), mixOp(grid, b, c, 1), addOp(unfusible, b, 1)}
		check(t, dev.Run(ops...))
		spy.Reset()
		check(t, dev.Run(ops[0], ops[2], ops[1], ops[3]))
		wantCommands(t, spy, wefttest.Submit, "mix mix barrier add add")
		// A batch is free to reorder.
		must(dev.Record(ops...))
		wantCommands(t, spy, wefttest.Record, "mix mix barrier add add")
	})
}

func TestQueuesRunSideBySide(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		slow, fast := newQueue(t, dev), newQueue(t, dev)
		b, grid := must(weft.Alloc[int32](dev, 2)), weft.Grid(1)
		wantContents(t, b, 0, 0)
		gate, open := hold(weft.Writes(b.Slice(0, 1)))
		defer open()
		held := slow.Submit(gate)
		check(t, fast.Submit(addOp(grid, b.Slice(1, 2), 1)).Wait(t.Context()))
		wantContents(t, b.Slice(1, 2), 1)
		dependent := fast.Submit(addOp(grid, b, 2))
		if held.Ready() || dependent.Ready() {
			t.Error("an op overtook the task that it conflicts with")
		}
		open()
		<-dependent.Done()
		wantContents(t, b, 2, 1)
	})
}

func TestWaitingCanBeCancelled(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		dev, spy := wefttest.Open(t, like)
		q, b := newQueue(t, dev), must(weft.Alloc[int32](dev, 1))
		release := spy.Block(wefttest.Wait, 1)
		e := q.Submit(weft.Fill(b, 7))
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for count(spy, wefttest.Wait) == 0 {
				runtime.Gosched()
			}
			cancel()
		}()
		wantAll(t, context.Canceled, e.Wait(ctx), q.Wait(ctx), dev.Wait(ctx))
		select {
		case <-e.Done():
			t.Error("the event is done")
		default:
		}
		if e.Ready() {
			t.Error("the event is ready")
		}
		release()
		<-e.Done()
		check(t, e.Wait(ctx))
		wantContents(t, b, 7)
	})
}

func TestSubmissionsGetGoingAloneAndGatherWhenBusy(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		dev, spy := wefttest.Open(t, like)
		q, b := newQueue(t, dev), must(weft.Alloc[int32](dev, 1))
		op, ran := addOp(weft.Grid(1), b, 1), make(chan int32)
		q.Submit(op, weft.Host(func(t *weft.Task) error { ran <- b.In(t)[0]; return nil }, weft.Reads(b)))
		if got := <-ran; got != 1 {
			t.Errorf("the task saw %d", got)
		}
		check(t, q.Wait(t.Context()))

		spy.Reset()
		release := spy.Block(wefttest.Wait, 1)
		for range 500 {
			q.Submit(op)
		}
		release()
		wantContents(t, b, 501)
		// On the CPU a submission costs nothing, and so each travels alone.
		if n := count(spy, wefttest.Submit); n > 20 && dev.Info().Kind != weft.CPU {
			t.Errorf("the driver got %d submissions", n)
		}
	})
}

func TestHostTasksAliasAndKeepTheirThread(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		q, b := newQueue(t, dev), must(weft.Upload(dev, []int32{1, 2, 3, 4}))
		goroutines := map[string]bool{}
		for range 20 {
			e := q.Submit(weft.Host(func(t *weft.Task) error {
				b.Slice(1, 3).In(t)[1]++
				b.Slice(3, 4).In(t)[0] = b.Slice(2, 4).In(t)[0]
				stack := make([]byte, 100)
				header, _, _ := strings.Cut(string(stack[:runtime.Stack(stack, false)]), "\n")
				goroutines[header] = true
				return nil
			}, weft.Writes(b.Slice(1, 3)), weft.Writes(b.Slice(2, 4))))
			check(t, e.Wait(context.Background()))
		}
		wantContents(t, b, 1, 2, 23, 23)
		for header := range goroutines {
			if len(goroutines) > 1 || !strings.Contains(header, "locked to thread") {
				t.Errorf("the tasks ran on %v", goroutines)
			}
		}
	})
}

func TestHostTasksMayFailInAnyWay(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		q, b := newQueue(t, dev), must(weft.Alloc[int32](dev, 2))
		run := func(f func(*weft.Task) error, uses ...weft.Use) error {
			return q.Submit(weft.Host(f, uses...)).Wait(t.Context())
		}
		wantAll(t, errInjected, run(func(*weft.Task) error { return errInjected }), run(func(*weft.Task) error { panic(errInjected) }))
		wantErrors(t, map[string]error{
			"panicked: boom":       run(func(*weft.Task) error { panic("boom") }),
			"runtime.Goexit":       run(func(*weft.Task) error { runtime.Goexit(); return nil }),
			"not within one":       run(func(t *weft.Task) error { b.In(t); return nil }, weft.Reads(b.Slice(0, 1))),
			"given to Host is nil": run(nil),
		})
		check(t, run(func(*weft.Task) error { return b.Write([]int32{1, 2}) }))
		wantContents(t, b, 1, 2)
	})
}

func TestClosedQueue(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		q, b := must(dev.NewQueue()), must(weft.Alloc[int32](dev, 1))
		e := q.Submit(addOp(weft.Grid(1), b, 1))
		check(t, errors.Join(q.Close(), q.Close(), e.Wait(t.Context())))
		wantAll(t, weft.ErrClosed, q.Submit(addOp(weft.Grid(1), b, 1)).Wait(t.Context()))
		wantContents(t, b, 1)
		wantErrors(t, map[string]error{
			"did not come from NewQueue": new(weft.Queue).Submit().Wait(t.Context()),
			"did not come from Submit":   new(weft.Event).Wait(t.Context()),
		})
	})
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties every sync.Pool
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestSoak(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		const goroutines, rounds = 16, 5
		each := 1_000_000 / goroutines / rounds
		if like.Info().Kind == weft.Software || raceDetector || testing.Short() {
			each /= 50
		}
		dev, spy := wefttest.Open(t, like)
		queues, totals := counting(goroutines, func(int) *weft.Queue { return newQueue(t, dev) }), must(weft.Alloc[int32](dev, goroutines))
		round := func(g int) {
			total, b := totals.Slice(g, g+1), weft.Buffer[int32]{}
			for i := range each {
				if i%10 == 0 {
					b.Free()
					b = must(weft.Alloc[int32](dev, 1+i%1000))
				}
				if i%2 == 0 {
					queues[g].Submit(addOp(weft.Grid(1), b, 1))
				} else {
					queues[g].Submit(mixOp(weft.Grid(1), total, b.Slice(0, 1), 0))
				}
			}
			b.Free()
		}
		var want int32
		var heaps []int
		for range rounds {
			var wg sync.WaitGroup
			for g := range goroutines {
				wg.Go(func() { round(g) })
			}
			wg.Wait()
			for i := range each / 2 {
				want = 3*want + int32(i%5+1)
			}
			check(t, dev.Wait(t.Context()))
			wantContents(t, totals, slices.Repeat([]int32{want}, goroutines)...)
			if n := count(spy, wefttest.Alloc); len(heaps) > 0 && n > 2 {
				t.Errorf("round %d made %d allocations", len(heaps), n)
			}
			spy.Reset()
			heaps = append(heaps, liveHeap()>>20)
		}
		// What a full queue keeps is bounded, but how full it gets varies.
		if slices.Max(heaps) > heaps[0]+12 {
			t.Error("the heap grew, in MiB:", fmt.Sprint(heaps))
		}
	})
}
