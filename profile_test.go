package weft_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/wefttest"
)

func nap(*weft.Task) error {
	time.Sleep(time.Millisecond)
	return nil
}

func TestEventsHaveTimesExactlyWhenProfiling(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, plain *weft.Device) {
		profiled, _ := wefttest.Open(t, plain, weft.WithProfiling())
		for _, dev := range []*weft.Device{plain, profiled} {
			const n = 1 << 18
			q, a, b := newQueue(t, dev), must(weft.Alloc[int32](dev, n)), must(weft.Alloc[int32](dev, n))
			launch := addOp(weft.Grid(n), a, 1)
			for name, op := range map[string]weft.Op{
				"kernel": launch, "copy": weft.Copy(b, a), "task": weft.Host(nap), "batch": must(dev.Record(launch, launch)).Op(),
			} {
				if took, ok := q.Submit(op).Time(); ok != (dev == profiled) || ok != (took > 0) {
					t.Errorf("%s: got %v, %v", name, took, ok)
				}
			}
			wantContents(t, a.Slice(0, 1), 3)
		}
	})
}

func TestTraceListsEveryOp(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		dir := t.TempDir()
		summary := must(os.Create(filepath.Join(dir, "summary")))
		defer summary.Close()
		defer func(old *os.File) { os.Stderr = old }(os.Stderr)
		os.Stderr = summary
		t.Setenv("WEFT_TRACE", filepath.Join(dir, "trace.json"))

		dev, _ := wefttest.Open(t, like)
		a, b, one := must(weft.AllocUninit[int32](dev, 1)), must(weft.AllocUninit[int32](dev, 1)), weft.Grid(1)
		check(t, dev.Run(weft.Copy(b, a), must(dev.Record(addOp(one, a, 1), mixOp(one, b, a, 1))).Op(), weft.Host(nap)))
		check(t, dev.Close())

		var events []struct{ Name, Ph string }
		check(t, json.Unmarshal(must(os.ReadFile(os.Getenv("WEFT_TRACE"))), &events))
		var names []string
		for _, e := range events {
			if e.Ph == "X" && e.Name != "update" {
				names = append(names, e.Name)
			}
		}
		if want := []string{"copy", "add", "mix", "weft_test.nap"}; !slices.Equal(names, want) {
			t.Errorf("the trace has %q, want %q", names, want)
		}
		if must(summary.Stat()).Size() == 0 {
			t.Error("there is no summary")
		}
	})
}
