package weft_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/wefttest"
)

var errInjected = errors.New("injected")

// forbidden is a host task that must be skipped.
func forbidden(t *testing.T, uses ...weft.Use) weft.Op {
	return weft.Host(func(*weft.Task) error { t.Error("a task ran on the output of a failed op"); return nil }, uses...)
}

func TestErrorsFollowWrittenData(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		first, second := newQueue(t, dev), newQueue(t, dev)
		all, one := must(weft.Alloc[int32](dev, 4)), weft.Grid(1)
		bad, derived, sound, replaced := all.Slice(0, 1), all.Slice(1, 2), all.Slice(2, 3), all.Slice(3, 4)
		origin := first.Submit(addOp(weft.Grid(2), bad, 1))
		beside := first.Submit(addOp(one, sound, 7))
		carrier := second.Submit(mixOp(one, derived, bad, 0), weft.Copy(replaced, bad))
		skipped := second.Submit(forbidden(t, weft.Reads(derived)))
		second.Submit(weft.Fill(replaced, 8))

		check(t, beside.Wait(t.Context()))
		wantContents(t, all.Slice(2, 4), 7, 8)
		wantFault(t, derived.Read(make([]int32, 1)), "add")
		// Returning it cleared it, except for the events that had it.
		check(t, all.Read(make([]int32, 4)))
		for _, e := range []*weft.Event{origin, carrier, skipped, origin} {
			wantFault(t, e.Wait(t.Context()), "add")
		}
	})
}

func TestIndependentFaultsAreAllReported(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		a, b := must(weft.Alloc[int32](dev, 1)), must(weft.Alloc[int32](dev, 1))
		err := dev.Run(addOp(weft.Grid(2), a, 1), markOp(weft.Grid(2), b, 0))
		wantErrors(t, map[string]error{"(add, item": err, "(mark, item": err})
	})
}

func TestInvalidSubmissionSpoilsItsOutput(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		q, a, b := newQueue(t, dev), must(weft.Alloc[int32](dev, 1)), must(weft.Alloc[int32](dev, 2))
		q.Submit(weft.Fill(a, 1), weft.Copy(b, a))
		q.Submit(forbidden(t, weft.Reads(b)))
		wantErrors(t, map[string]error{"op 1: the copy's destination has 2": a.Read(make([]int32, 1))})
		wantContents(t, a, 0)
	})
}

func TestUnseenErrorsReachWaitOrClose(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		dev, _ := wefttest.Open(t, like)
		for _, wait := range []func(q *weft.Queue) error{
			func(q *weft.Queue) error { return q.Wait(t.Context()) },
			func(*weft.Queue) error { return dev.Wait(t.Context()) },
			(*weft.Queue).Close,
			func(*weft.Queue) error { return dev.Close() },
		} {
			q := must(dev.NewQueue())
			q.Submit(addOp(weft.Grid(2), must(weft.Alloc[int32](dev, 1)), 1))
			wantFault(t, wait(q), "add")
			check(t, wait(q))
		}
	})
}

func TestFailedWaitSkipsTheTaskAndReachesTheHandler(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		handled := make(chan error, 10)
		dev, spy := wefttest.Open(t, like, weft.WithErrorHandler(func(err error) { handled <- err }))
		q, b := must(dev.NewQueue()), must(weft.Alloc[int32](dev, 1))
		spy.Fail(wefttest.Wait, 1, errInjected)
		q.Submit(weft.Fill(b, 1))
		q.Submit(forbidden(t, weft.Reads(b)))
		wantAll(t, errInjected, <-handled)

		// Close does not wait out the delay.
		q.Submit(addOp(weft.Grid(2), must(weft.Alloc[int32](dev, 1)), 1))
		if check(t, dev.Close()); len(handled) != 1 {
			t.Fatalf("%d more errors were handled", len(handled))
		}
		wantFault(t, <-handled, "add")
	})
}

func TestFailedSubmissionDeadlocksNothing(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		dev, spy := wefttest.Open(t, like)
		first, second, b := must(dev.NewQueue()), must(dev.NewQueue()), must(weft.Alloc[int32](dev, 2))
		spy.Fail(wefttest.Submit, 1, errInjected)
		first.Submit(weft.Fill(b, 1))
		e := second.Submit(weft.Copy(b.Slice(0, 1), b.Slice(1, 2)), forbidden(t, weft.Writes(b)))
		wantAll(t, errInjected, e.Wait(t.Context()))

		spy.Fail(wefttest.Submit, 1, errInjected)
		first.Submit(weft.Fill(b, 1))
		second.Submit(forbidden(t, weft.Writes(b)))
		wantAll(t, errInjected, dev.Close())
	})
}

func TestDeviceLossFailsEveryWaiter(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		dev, spy := wefttest.Open(t, like)
		b := must(weft.Alloc[int32](dev, 1))
		release := spy.Block(wefttest.Wait, 1)
		spy.Fail(wefttest.Wait, 1, weft.ErrDeviceLost)
		results := make(chan error)
		for range 4 {
			e := must(dev.NewQueue()).Submit(weft.Fill(b, 1), forbidden(t, weft.Reads(b)))
			go func() { results <- e.Wait(t.Context()) }()
		}
		release()
		wantAll(t, weft.ErrDeviceLost, <-results, <-results, <-results, <-results, b.Read(make([]int32, 1)), failure(dev.NewQueue()))
	})
}

// session uses a device in every way, and stops at the first error.
func session(t *testing.T, dev *weft.Device, far weft.Buffer[int32]) error {
	q, err := dev.NewQueue()
	if err != nil {
		return err
	}
	y, err := weft.Upload(dev, []int32{1, 2})
	if err != nil {
		return err
	}
	defer y.Free()
	pinned, err := weft.AllocHost[int32](dev, 2)
	if err != nil {
		return err
	}
	defer pinned.Free()
	double := weft.Host(func(t *weft.Task) error { y.In(t)[0] *= 2; return nil }, weft.Writes(y))
	batch, err := dev.Record(addVarOp(weft.Grid(2), y, weft.NewVar[int32](1)), double, weft.Copy(pinned, y))
	if err != nil {
		return err
	}
	defer batch.Free()
	q.Submit(batch.Op())
	q.Submit(addOp(weft.Grid(2), pinned, 1), weft.Copy(far, pinned))
	got := make([]int32, 2)
	if err = errors.Join(far.Read(got), q.Close()); err == nil && !slices.Equal(got, []int32{5, 4}) {
		t.Errorf("got %v", got)
	}
	return err
}

func TestAFailureAtEachDriverCallLeaksNothing(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		far := must(weft.Alloc[int32](like, 2))
		for nth, reached := 1, true; reached && !t.Failed(); nth++ {
			t.Run(fmt.Sprint(nth), func(t *testing.T) {
				dev, spy := wefttest.Open(t, like, weft.WithDebug())
				spy.Fail(wefttest.Any, nth, errInjected)
				err := session(t, dev, far)
				releases := []wefttest.Method{wefttest.Free, wefttest.Unload, wefttest.Discard, wefttest.CloseQueue}
				calls := slices.DeleteFunc(spy.Calls(), func(c wefttest.Call) bool { return slices.Contains(releases, c.Method) })
				if reached = len(calls) >= nth; reached != errors.Is(err, errInjected) {
					t.Errorf("the error is %v after %v", err, calls)
				}
				spy.Reset()
				check(t, session(t, dev, far))
			})
		}
	})
}
