package wefttest

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/driver"
)

func TestSpyFailsTheNthCallOnly(t *testing.T) {
	Each(t, func(t *testing.T, like *weft.Device) {
		dev, spy := Open(t, like)
		b, err := weft.Alloc[int32](dev, 4)
		if err != nil {
			t.Fatal(err)
		}
		injected := errors.New("injected")
		spy.Reset()
		spy.Fail(Submit, 2, injected)
		for i, want := range []error{nil, injected, nil} {
			if err := dev.Run(weft.Fill(b, 1)); !errors.Is(err, want) {
				t.Errorf("run %d: got %v, want %v", i, err, want)
			}
		}
		const want = "[NewQueue() Submit(fill barrier fill) Wait() Submit(fill) Submit(barrier fill) Wait()]"
		if got := fmt.Sprint(spy.Calls()); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	})
}

// report stands in for a test that is expected to fail.
type report struct {
	testing.TB
	cleanup func()
	errors  []string
}

func (r *report) Cleanup(f func()) { r.cleanup = f }

func (r *report) Errorf(format string, args ...any) {
	r.errors = append(r.errors, fmt.Sprintf(format, args...))
}

func TestOpenReportsUnseenErrorsAndLeaks(t *testing.T) {
	Each(t, func(t *testing.T, like *weft.Device) {
		r := &report{TB: t}
		dev, spy := Open(r, like)
		q, err := dev.NewQueue()
		if err != nil {
			t.Fatal(err)
		}
		q.Submit(weft.Op{})
		_, _ = acquire(spy, Call{Method: Alloc}, func() (*driver.Memory, error) { return new(driver.Memory), nil })
		r.cleanup()
		want := []string{
			"closing " + dev.Name() + ": weft: the zero Op cannot run",
			dev.Name() + ": 1 of what the driver's Alloc made were not released",
		}
		if !slices.Equal(r.errors, want) {
			t.Errorf("got %q, want %q", r.errors, want)
		}
	})
}
