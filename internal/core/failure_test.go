package core

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/weft-gpu/weft/internal/driver"
)

// session uses a device in every way, and stops at the first error.
func session(t *testing.T, d *Device) error {
	y, err := Alloc[int64](d, 3, true)
	if err != nil {
		return err
	}
	defer y.Free()
	if err := y.Slice(0, 1).Write([]int64{1}); err != nil {
		return err
	}
	if err := run(d, new(addKernel).op(grid(3), y, 2), Copy(y.Slice(1, 3), y.Slice(0, 2))); err != nil {
		return err
	}
	var got [3]int64
	if err = y.Read(got[:]); err == nil && got != [3]int64{3, 3, 2} {
		t.Errorf("got %v", got)
	}
	return err
}

func TestEachDriverCallMayFail(t *testing.T) {
	injected := errors.New("injected")
	for name, configure := range memoryModels {
		for nth, reached := 1, true; reached; nth++ {
			t.Run(fmt.Sprint(name, "/", nth), func(t *testing.T) {
				g, calls := newFakeGPU(t), 0
				configure(g)
				g.before = func(string) error {
					if calls++; calls == nth {
						return injected
					}
					return nil
				}
				d, err := g.tryOpen()
				if err == nil {
					defer func() { check(t, d.Close()) }()
					err = session(t, d)
				}
				if reached = calls >= nth; reached != errors.Is(err, injected) {
					t.Errorf("after %d calls the error is %v", calls, err)
				}
				if g.before = nil; d != nil {
					check(t, session(t, d))
				}
			})
		}
	}
}

func TestFailedSubmissionStillOwesZeros(t *testing.T) {
	g := newFakeGPU(t)
	d := g.open()
	a, b := must(Alloc[int64](d, 1, true)), must(Alloc[int64](d, 1, true))
	g.before = func(string) error { return driver.ErrOutOfMemory }
	if err := run(d, Copy(a, b)); !errors.Is(err, driver.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
	g.before = nil
	wantContents(t, b, 0)
}

// holdRuns starts n runs on y that wait in the driver until their outcome is sent.
func holdRuns(g *fakeGPU, d *Device, y Buffer[int64], n int) (outcomes chan<- error, results <-chan error) {
	op := new(addKernel).op(grid(1), y, 1)
	check(g.t, run(d, op))
	in, out := make(chan error), make(chan error)
	g.before = func(call string) error {
		if call == "Wait" {
			return <-in
		}
		return nil
	}
	for range n {
		go func() { out <- run(d, op) }()
	}
	synctest.Wait()
	g.before = nil
	return in, out
}

func TestDeviceLossFailsEveryWaiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newFakeGPU(t)
		d := g.open()
		y := upload[int64](d, 0)
		outcomes, results := holdRuns(g, d, y, 4)
		var errs []error
		outcomes <- driver.ErrDeviceLost
		for range 4 {
			errs = append(errs, <-results)
		}
		_, err := Alloc[byte](d, 1, true)
		for i, err := range append(errs, err, y.Read(make([]int64, 1)), run(d)) {
			if !errors.Is(err, driver.ErrDeviceLost) {
				t.Errorf("call %d: got %v", i, err)
			}
		}
	})
}

func TestFreeWaitsForWorkInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newFakeGPU(t)
		d := g.open()
		y := upload[int64](d, 0)
		outcomes, results := holdRuns(g, d, y, 1)
		y.Free()
		y.Free()
		if must(Alloc[int64](d, 1, true)).span.extent().Region == y.span.extent().Region {
			t.Error("memory was reused while a kernel was using it")
		}
		outcomes <- nil
		check(t, <-results)
		if l := y.span.owner.lease; !slices.Contains(l.block.gaps, gap{l.Offset, l.Size}) {
			t.Error("memory was not returned afterwards")
		}
	})
}

func TestCloseWaitsForWorkInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newFakeGPU(t)
		d := g.open()
		outcomes, results := holdRuns(g, d, upload[int64](d, 0), 1)
		closed := make(chan error, 1)
		go func() { closed <- d.Close() }()
		synctest.Wait()
		if err := run(d); len(closed) > 0 || !errors.Is(err, ErrClosed) {
			t.Errorf("Close returned early, or a new Run gave %v", err)
		}
		outcomes <- nil
		check(t, <-results)
		check(t, <-closed)
	})
}
