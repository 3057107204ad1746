package weft_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/wefttest"
)

func TestRecordingRunsNothingAndReplaysRunAll(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		b := must(weft.Alloc[int32](dev, 1))
		five := must(dev.Record(slices.Repeat([]weft.Op{addOp(weft.Grid(1), b, 1)}, 5)...))
		wantContents(t, b, 0)
		check(t, dev.Run(five.Op(), five.Op(), must(dev.Record()).Op()))
		wantContents(t, b, 10)

		nested := must(dev.Record(slices.Repeat([]weft.Op{five.Op()}, 200)...))
		five.Free()
		check(t, dev.Run(nested.Op()))
		wantContents(t, b, 1010)
		if five.Len() != 5 || nested.Len() != 1000 {
			t.Errorf("the lengths are %d and %d", five.Len(), nested.Len())
		}
	})
}

func TestVarIsCopiedAtEachSubmit(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		b, k := must(weft.Alloc[int32](dev, 1)), weft.NewVar[int32](1)
		op := addVarOp(weft.Grid(1), b, k)
		batch := must(dev.Record(op))
		check(t, dev.Run(batch.Op()))
		runtime.GC()
		k.Set(10)
		check(t, dev.Run(batch.Op(), batch.Op(), op))
		wantContents(t, b, 31)

		// A hundred replays in flight, on two queues.
		queues := []*weft.Queue{newQueue(t, dev), newQueue(t, dev)}
		gate, open := hold(weft.Writes(b))
		queues[0].Submit(gate)
		for i := range int32(100) {
			k.Set(i / 2)
			queues[i/10%2].Submit(batch.Op())
		}
		batch.Free()
		open()
		wantContents(t, b, 31+49*50)
	})
}

func TestReplayIsOneSubmissionAndNoAllocation(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		record := func(dev *weft.Device, k weft.Var[int32]) weft.Op {
			op := addVarOp(weft.Grid(1), must(weft.Alloc[int32](dev, 1)), k)
			replay := must(dev.Record(slices.Repeat([]weft.Op{op}, 300)...)).Op()
			return must(replay, dev.Run(replay))
		}
		k := weft.NewVar[int32](1)
		spied, spy := wefttest.Open(t, dev)
		replay := record(spied, k)
		spy.Reset()
		if check(t, spied.Run(replay)); len(spy.Calls()) != 2 || count(spy, wefttest.Submit) != 1 {
			t.Errorf("a replay made the calls %v", spy.Calls())
		}

		q, replay := newQueue(t, dev), record(dev, k)
		n := testing.AllocsPerRun(20, func() {
			k.Set(k.Get() + 1)
			check(t, q.Submit(replay).Wait(context.Background()))
		})
		if n > 0 && !raceDetector { // which makes pools forget
			t.Errorf("a replay made %v allocations", n)
		}
	})
}

func TestGridFromABuffer(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		const most = 1<<20 + 3 // more than a device runs at once
		size, n := must(weft.Alloc[int](dev, 1)), weft.NewVar(0)
		y, want := must(weft.Alloc[int32](dev, most+1)), make([]int32, most+1)
		ops := []weft.Op{setSizeOp(weft.Grid(1), size, n), addOp(weft.GridFrom(size).Offset(1), y, 1)}
		batch := must(dev.Record(ops...))
		for _, items := range []int{0, 1, 257, most} {
			n.Set(items)
			check(t, dev.Run(append(ops, batch.Op())...))
			for i := range items {
				want[1+i] += 2
			}
			wantContents(t, y, want...)
		}
		for _, bad := range []int{-1, most + 1} {
			n.Set(bad)
			wantFault(t, dev.Run(batch.Op()), "add")
		}

		cells := must(weft.Alloc[int32](dev, 12))
		check(t, dev.Run(markOp(weft.GridFrom(must(weft.Upload(dev, []int{3, 2}))), cells, 4)))
		wantContents(t, cells, 1, 1, 1, 0, 1, 1, 1, 0, 0, 0, 0, 0)

		total := must(weft.Alloc[int32](dev, 1))
		check(t, dev.Run(weft.Fill(size, 1<<15), sumGroupsOp(weft.GridFrom(size), total)))
		wantContents(t, total, 1<<14*(1<<15-1))
		wantFault(t, dev.Run(weft.Fill(size, 65), sumGroupsOp(weft.GridFrom(size), total)), "sumGroups")
		wantErrors(t, map[string]error{"must not overlap size": dev.Run(setSizeOp(weft.GridFrom(size), size, n))})
	})
}

func TestFaultInABatch(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		size, n, y := must(weft.Alloc[int](dev, 1)), weft.NewVar(3), must(weft.Alloc[int32](dev, 2))
		batch := must(dev.Record(setSizeOp(weft.Grid(1), size, n), weft.Fill(y, 0), addOp(weft.Grid(2), y, 1), markOp(weft.GridFrom(size), y, 0)))
		q := newQueue(t, dev)
		for range 2 {
			n.Set(2)
			before := q.Submit(batch.Op())
			n.Set(3)
			wantFault(t, q.Submit(batch.Op()).Wait(t.Context()), "mark")
			wantFault(t, dev.Run(batch.Op()), "mark")
			n.Set(1)
			check(t, before.Wait(t.Context()))
			check(t, dev.Run(batch.Op()))
			wantContents(t, y, 2, 1)
		}
	})
}

func TestBatchPrintsAndKeepsLargeArguments(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		out := must(os.Create(filepath.Join(t.TempDir(), "out")))
		defer out.Close()
		defer func(old *os.File) { os.Stdout = old }(os.Stdout)
		os.Stdout = out

		y, k, one := must(weft.Alloc[int32](dev, 1)), weft.NewVar[int32](1), weft.Grid(1)
		batch := must(dev.Record(sayOp(one, y, k), lookUpOp(one, y, [100]int32{10}), sayOp(one, y, k)))
		check(t, dev.Run(batch.Op(), batch.Op()))
		if got, want := string(must(os.ReadFile(out.Name()))), "y is 1\ny is 12\ny is 13\ny is 24\n"; got != want {
			t.Errorf("printed %q, want %q", got, want)
		}
	})
}

func TestBatchLifetimes(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		dev, _ := wefttest.Open(t, like)
		b := must(weft.Alloc[int32](dev, 1))
		op := addOp(weft.Grid(1), b, 1)
		kept, freed := must(dev.Record(op)), must(dev.Record(op))
		must(dev.Record(op)) // never submitted or freed
		freed.Free()
		freed.Free()
		b.Free()
		heir := must(weft.Upload(dev, []int32{5}))
		wantAll(t, weft.ErrFreed, dev.Run(kept.Op()), dev.Run(freed.Op()), failure(dev.Record(op)), failure(freed.Graphviz()))
		wantContents(t, heir, 5)
		wantErrors(t, map[string]error{
			"belongs to another Device": like.Run(kept.Op()),
			"did not come from Record":  dev.Run(new(weft.Batch).Op()),
			"did not come from NewVar":  failure(dev.Record(addVarOp(weft.Grid(1), heir, weft.Var[int32]{}))),
		})
	})
}

func TestGraphviz(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		a, b, one := must(weft.Alloc[int32](dev, 1)), must(weft.Alloc[int32](dev, 1)), weft.Grid(1)
		batch := must(dev.Record(addOp(one, a, 1), weft.Fill(b, 2), mixOp(one, a, b, 0)))
		const want = `digraph { 0 [label="add"] 1 [label="fill"] 2 [label="mix"] 0 -> 2 1 -> 2 }`
		if got := strings.Join(strings.Fields(must(batch.Graphviz())), " "); got != want {
			t.Errorf("got %s", got)
		}
	})
}
