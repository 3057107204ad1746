package weft_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/wefttest"
)

//weft:kernel
func clampedCross(it gpu.Item, out, in gpu.View[int32], reach int, bias int32) {
	x, y := it.X(), it.Y()
	_, hi := in.Bounds()
	*out.At2(x, y) = bias + *in.At2(max(x-reach, 0), y) + *in.At2(x, min(y+reach, hi[1]-1))
}

//weft:kernel
func rowTimesColumn(it gpu.Item, c, a, b gpu.View[int32], n int) {
	x, y := it.X(), it.Y()
	*c.At2(x, y) = 0
	for k := range n {
		*c.At2(x, y) += *a.At2(k, y) * *b.At2(x, k)
	}
}

//weft:kernel
func sparseWrites(it gpu.Item, flipped, spaced, diagonal, some gpu.View[int32], index gpu.View[int]) {
	x, y := it.X(), it.Y()
	*flipped.At2(y, 99-x) = 1
	*spaced.At2(2*x, y) = 1
	*diagonal.At2(x, x) = 1
	if x < 12 {
		*some.At2(x, *index.At(y)) = 1
	}
}

//weft:kernel group=4x2
func whereInGrid(it gpu.Item, out gpu.View[[4]int]) {
	x, y := it.GroupX()*4+it.LocalX(), it.GroupY()*2+it.LocalY()
	*out.At2(x, y) = [4]int{it.X(), it.Y(), it.GridSizeX(), it.GridSizeY()}
}

func flatBox(x0, x1, y0, y1 int) weft.Box {
	return weft.Box{Min: [3]int{x0, y0, 0}, Max: [3]int{x1, y1, 1}}
}

func inspect(t *testing.T, op weft.Op) weft.Launch {
	t.Helper()
	l, err := weft.Inspect(op)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestFootprints(t *testing.T) {
	type boxes = []weft.Box
	grid, array, part := weft.Grid(100, 100), flatBox(0, 100, 0, 100), flatBox(10, 20, 96, 100)
	all := func(b weft.Box) weft.Footprint { return weft.Footprint{Writes: boxes{b}, Covers: boxes{b}} }
	reads := func(b ...weft.Box) weft.Footprint { return weft.Footprint{Reads: b} }
	holes := func(b weft.Box) weft.Footprint { return weft.Footprint{Writes: boxes{b}} }
	for _, c := range []struct {
		op   weft.Op
		part weft.Box
		want []weft.Footprint
	}{
		{clampedCrossOp(grid, nil, nil, 2, 0), part, []weft.Footprint{all(part), reads(flatBox(8, 18, 96, 100), flatBox(10, 20, 98, 100))}},
		{rowTimesColumnOp(grid, nil, nil, nil, 50), part, []weft.Footprint{all(part), reads(flatBox(0, 50, 96, 100)), reads(flatBox(10, 20, 0, 50))}},
		{sparseWritesOp(grid, nil, nil, nil, nil, nil), part, []weft.Footprint{
			all(flatBox(96, 100, 80, 90)), holes(flatBox(20, 39, 96, 100)), holes(flatBox(10, 20, 10, 20)), holes(flatBox(10, 12, 0, 100)), reads(flatBox(96, 100, 0, 1)),
		}},
		{whereInGridOp(grid, nil), flatBox(8, 16, 2, 6), []weft.Footprint{holes(flatBox(8, 16, 2, 6))}},
	} {
		l := inspect(t, c.op)
		if got := l.Footprints(c.part, slices.Repeat(boxes{array}, len(c.want))...); fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%s:\n got %v\nwant %v", l.Name(), got, c.want)
		}
	}
}

func TestKeysAndFingerprints(t *testing.T) {
	launch := func(side, reach int, bias int32) weft.Launch {
		return inspect(t, clampedCrossOp(weft.Grid(side, side), nil, nil, reach, bias))
	}
	first := launch(8, 1, 0)
	for i, c := range []struct {
		other                    weft.Launch
		sameKey, sameFingerprint bool
	}{{launch(8, 1, 0), true, true}, {launch(8, 1, 5), true, false}, {launch(8, 2, 0), false, false}, {launch(9, 1, 0), false, false}} {
		key, fingerprint := bytes.Equal(first.AppendKey(nil), c.other.AppendKey(nil)), first.Fingerprint() == c.other.Fingerprint()
		if key != c.sameKey || fingerprint != c.sameFingerprint {
			t.Errorf("launch %d: same key is %v and same fingerprint is %v", i, key, fingerprint)
		}
	}
	if got, want := first.AppendViews(nil), []weft.ViewParam{{Name: "out", Writes: true}, {Name: "in", Reads: true}}; !slices.Equal(got, want) {
		t.Errorf("got views %v, want %v", got, want)
	}
}

func TestPartSeesTheWholeGrid(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		whole, part := flatBox(0, 14, 0, 6), flatBox(8, 14, 2, 4)
		out, err := weft.Alloc[[4]int](dev, 14*6)
		if err != nil {
			t.Fatal(err)
		}
		defer out.Free()
		l, got := inspect(t, whereInGridOp(weft.Grid(14, 6).Offset(-3, 5), out.Over(whole))), make([][4]int, out.Len())
		if err := dev.Run(l.Part(flatBox(5, 11, 7, 9)), out.ReadOp(got)); err != nil {
			t.Fatal(err)
		}
		for i, v := range got {
			var want [4]int
			if x, y := i%14, i/14; x >= part.Min[0] && y >= part.Min[1] && y < part.Max[1] {
				want = [4]int{x - 3, y + 5, 14, 6}
			}
			if v != want {
				t.Fatalf("element %d is %v, want %v", i, v, want)
			}
		}
	})
}

func TestWindowsBoundAccess(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		holds, array, part := flatBox(2, 6, 1, 5), flatBox(0, 8, 0, 8), flatBox(4, 6, 2, 3)
		in, err := weft.Upload(dev, []int32{0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23, 30, 31, 32, 33})
		out, outErr := weft.Alloc[int32](dev, 2)
		if err := errors.Join(err, outErr); err != nil {
			t.Fatal(err)
		}
		defer in.Free()
		defer out.Free()
		l, got := inspect(t, clampedCrossOp(weft.Grid(8, 8), nil, nil, 1, 0)), make([]int32, 2)
		to, from := out.Window(part, part, array), in.Window(holds, flatBox(3, 6, 2, 4), array)
		if err := dev.Run(l.Part(part, to, from), out.ReadOp(got)); err != nil || !slices.Equal(got, []int32{11 + 22, 12 + 23}) {
			t.Errorf("got %v, %v", got, err)
		}
		for want, op := range map[string]weft.Op{
			"y is 3, outside [2,3)":       l.Part(part, to, in.Window(holds, flatBox(3, 6, 2, 3), array)),
			"not within its buffer's":     l.Part(part, to, in.Window(holds, array, array)),
			"not within the grid":         l.Part(flatBox(0, 9, 0, 1), to, from),
			"has 1 windows":               l.Part(part, to),
			"the zero Window":             l.Part(part, to, weft.Window{}),
			"elements of type int32, not": inspect(t, whereInGridOp(weft.Grid(8, 8), nil)).Part(array, to),
			"cuts through groups of 4":    inspect(t, whereInGridOp(weft.Grid(8, 8), nil)).Part(flatBox(2, 4, 0, 2)),
		} {
			if err := dev.Run(op); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}

func TestInspectRefusesOtherOps(t *testing.T) {
	for _, op := range []weft.Op{{}, weft.Sequence(), whereInGridOp(weft.Grid(-1), nil), whereInGridOp(weft.GridFrom(weft.Buffer[int]{}), nil)} {
		if _, err := weft.Inspect(op); err == nil {
			t.Errorf("%v passed", op)
		}
	}
}
