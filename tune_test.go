package weft_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/wefttest"
)

func TestTuneLeavesDataAsItWas(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, shared *weft.Device) {
		dev, _ := wefttest.Open(t, shared)
		list, count, y := holding[int32](dev, 9, 8, 7, 6), holding[int32](dev, 1), holding[int32](dev, 1, 2, 3, 4)
		batch := must(dev.Record(addOp(weft.Grid(2), y.Slice(1, 3), 5)))
		ops := []weft.Op{
			pushOp(weft.Grid(3), list, count, 2),
			weft.Sequence(weft.Fill(y.Slice(0, 2), 5), weft.Copy(list, y)),
			batch.Op(),
			weft.Compose(func(c *weft.Composer) error {
				scratch, own := must(weft.Scratch[int32](c, 2)), must(weft.Alloc[int32](dev, 2))
				defer own.Free()
				c.Add(weft.Fill(scratch, 3), weft.Copy(own, scratch), weft.Copy(y.Slice(2, 4), own))
				return nil
			}),
			addOp(weft.Grid(5), y, 1),
		}
		// Each meets itself, so that it lasts to the end and is repeated.
		for _, candidates := range [][]int{{0, 0}, {1, 1}, {2, 2}, {3, 3}, {0, 1, 2, 3}, {0, 1, 4}} {
			best, err := weft.Tune(dev, candidates, func(i int) weft.Op { return ops[i] })
			if slices.Contains(candidates, 4) {
				wantFault(t, err, "add")
				wantErrors(t, map[string]error{"weft: tuning: candidate 4: kernels_test.go": err})
			} else if err != nil || !slices.Contains(candidates, best) {
				t.Errorf("of %v, got %v, %v", candidates, best, err)
			}
			wantContents(t, list, 9, 8, 7, 6)
			wantContents(t, count, 1)
			wantContents(t, y, 1, 2, 3, 4)
		}
		batch.Free()
		list.Free()
		count.Free()
		y.Free()
	})
}

func TestTuneSkipsOnlyWhatIsRefused(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		y, freed := holding[int32](dev, 1, 2), holding[int32](dev, 1, 2)
		defer y.Free()
		freed.Free()
		grouped := func(size int) weft.Op { return addOp(weft.Grid(2).Group(size), y, 1) }
		if best, err := weft.Tune(dev, []int{0, 4096, 32, 2048}, grouped); best != 32 || err != nil {
			t.Errorf("got %v, %v; want the one size that is allowed", best, err)
		}
		against := func(op weft.Op) error {
			return failure(weft.Tune(dev, []int{0, 1}, func(i int) weft.Op { return []weft.Op{grouped(32), op}[i] }))
		}
		none := failure(weft.Tune(dev, []int{0, 4096}, grouped))
		wantErrors(t, map[string]error{
			"no candidate can run": none, "candidate 0: add": none, "candidate 4096: add": none,
			"there are no candidates": failure(weft.Tune(dev, nil, grouped)),
			"the zero Op":             failure(weft.Tune(dev, []int{1}, nil)),
			"did not come from Open":  failure(weft.Tune(nil, []int{1}, grouped)),
			"cannot be undone":        against(y.ReadOp(make([]int32, 2))),
			"work for the host":       against(weft.Host(func(*weft.Task) error { return errors.New("it ran") })),
		})
		wantAll(t, weft.ErrFreed, against(addOp(weft.Grid(2), freed, 1)))
	})
}

func TestTuneRemembersItsChoice(t *testing.T) {
	type work struct {
		items, length int
		by, k, group  int32
	}
	wefttest.Each(t, func(t *testing.T, shared *weft.Device) {
		// tune tells whether anything ran.
		tune := func(dev *weft.Device, spy *wefttest.Spy, w work, candidates ...int32) (best int32, ran bool) {
			list, counter := must(weft.Alloc[int32](dev, w.length)), must(weft.Alloc[int32](dev, 1))
			defer list.Free()
			defer counter.Free()
			grid := weft.Grid(w.items).Group(int(w.group))
			spy.Reset()
			best = must(weft.Tune(dev, candidates, func(c int32) weft.Op {
				return weft.Sequence(pushOp(grid, list, counter, w.by), addOp(grid, list, c+w.k))
			}))
			return best, count(spy, wefttest.Submit) > 0
		}
		first := work{items: 4, length: 8, by: 1, group: 32}
		for _, cache := range []string{"off", t.TempDir()} {
			t.Setenv("WEFT_CACHE", cache)
			dev, spy := wefttest.Open(t, shared)
			chosen, _ := tune(dev, spy, first, 1, 2)
			if best, ran := tune(dev, spy, first, 1, 2); best != chosen || ran {
				t.Errorf("with the cache %s, the device chose %d and then %d; ran is %v", cache, chosen, best, ran)
			}
			dev, spy = wefttest.Open(t, shared)
			if best, ran := tune(dev, spy, first, 1, 2); ran != (cache == "off") || !ran && best != chosen {
				t.Errorf("with the cache %s, another device chose %d after %d; ran is %v", cache, best, chosen, ran)
			}
		}

		dev, spy := wefttest.Open(t, shared)
		for w, want := range map[work]bool{
			{4, 8, 1, 7, 32}: false, {5, 8, 1, 0, 32}: true, {4, 9, 1, 0, 32}: true, {4, 8, 2, 0, 32}: true, {4, 8, 1, 0, 64}: true,
		} {
			if _, ran := tune(dev, spy, w, 1, 2); ran != want {
				t.Errorf("for %+v after %+v, ran is %v", w, first, ran)
			}
		}
		if _, ran := tune(dev, spy, first, 2, 1); !ran {
			t.Error("other candidates were not tuned")
		}
	})
}
