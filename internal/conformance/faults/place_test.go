package faults

import (
	"fmt"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

//weft:kernel group=64
func increment(it gpu.Item, out, in []int32) {
	out[it.X()] = in[it.X()] + 1 // faults
}

func TestFaultText(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		fault := faultOf(t, dev, incrementOp(weft.Grid(68), rig.Alloc[int32](t, dev, 67), rig.Alloc[int32](t, dev, 68)))
		file, line := siteIn(t, "increment")
		want := fmt.Sprintf("%s:%d: index out of range [67] with length 67 (increment, item [67 0 0], local [3 0 0])", file, line)
		if fault.Error() != want {
			t.Errorf("\n got %s\nwant %s", fault.Error(), want)
		}
	})
}

func TestAMillionFailingItemsGiveOneWholeFault(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		const n = 1 << 20
		out, in := rig.Alloc[int32](t, dev, 10), rig.Alloc[int32](t, dev, n)
		for range 5 {
			got := faultOf(t, dev, incrementOp(weft.Grid(n), out, in))
			x := max(got.Global[0], 10)
			expect(t, got, weft.Fault{
				Kernel: "increment", Global: alongX(x), Local: alongX(x % 64), Msg: fmt.Sprintf("index out of range [%d] with length 10", x),
			})
		}
	})
}

func TestTheEarliestOpsFaultIsReported(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		long := rig.Alloc[int32](t, dev, 9)
		overrun := func(n int) weft.Op { return incrementOp(weft.Grid(n+1), rig.Alloc[int32](t, dev, n), long) }
		expect(t, faultOf(t, dev, incrementOp(weft.Grid(9), long, long), overrun(4), overrun(0)),
			weft.Fault{Kernel: "increment", Global: alongX(4), Local: alongX(4), Msg: "index out of range [4] with length 4"})
	})
}

type ring struct{ slots [4]int32 }

func (r *ring) slot(i int) *int32 {
	return &r.slots[i] // faults
}

func pick[T any](s []T, i int) T {
	return s[i] // faults
}

func inClosure(s []int32, i int) {
	set := func() {
		s[i] = 1 // faults
	}
	set()
}

//weft:kernel group=4x3x2
func inCallee(it gpu.Item, s []int32, culprit [3]int, i, j, k int) {
	r := gpu.Shared[ring](it)
	if culprit == [3]int{it.X(), it.Y(), it.Z()} {
		*r.slot(i) = pick(s, j)
		inClosure(s, k)
	}
}

func TestFaultsNameTheCalleeAndThePosition(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		grid, culprit, s := weft.Grid(8, 9, 4).Offset(-100, 1<<40, 1), [3]int{-93, 1<<40 + 5, 4}, rig.Alloc[int32](t, dev, 4)
		for name, v := range map[string][3]int{"ring.slot": {4, 0, 0}, "pick": {0, 4, 0}, "inClosure": {0, 0, 4}} {
			expect(t, faultOf(t, dev, inCalleeOp(grid, s, culprit, v[0], v[1], v[2])),
				weft.Fault{Kernel: "inCallee", Func: name, Global: culprit, Local: [3]int{3, 2, 1}, Msg: "index out of range [4] with length 4"})
		}
	})
}

//weft:kernel group=1
func failAt(it gpu.Item, y int) {
	gpu.Assert(it.Y() != y) // faults
}

func TestFaultBeyondTheGroupCountLimit(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		expect(t, faultOf(t, dev, failAtOp(weft.Grid(1, 70000), 69000)),
			weft.Fault{Kernel: "failAt", Global: [3]int{0, 69000}, Msg: "assertion failed: it.Y() != y"})
	})
}

//weft:kernel
func storeInView(_ gpu.Item, v gpu.View[int32], at [3]int) {
	*v.At3(at[0], at[1], at[2]) = 1 // faults
}

func TestPositionsOutsideAView(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		cells := rig.Alloc[int32](t, dev, 8)
		view := cells.Over(weft.Box{Min: [3]int{-1, 10, 0}, Max: [3]int{1, 12, 2}})
		for at, msg := range map[[3]int]string{
			{1, 10, 0}: "x is 1, outside [-1,1)", {0, 9, 1}: "y is 9, outside [10,12)", {0, 10, 1 << 32}: "z is 4294967296, outside [0,2)",
		} {
			expect(t, faultOf(t, dev, storeInViewOp(weft.Grid(1), view, at)), weft.Fault{Kernel: "storeInView", Msg: "view index out of range: " + msg})
		}
		rig.Holds(t, cells, make([]int32, 8)...)
	})
}

//weft:kernel
func guarded(it gpu.Item, out []bool, a []int32) {
	i := it.X()
	out[i] = i > 0 && a[i-1] > 0
	if d := a[i]; d != 0 && 6/d == 3 || d >= 0 && 1<<d == 8 {
		out[i] = !out[i]
	}
	for j := i; j < 0; j++ {
		out[i] = a[len(a)]/a[0] > 0 //nolint:gocritic // It is meant to fault.
	}
}

func TestChecksThatAreNotReachedDoNotFault(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		rig.Equal(t, rig.Map(t, dev, guardedOp, []int32{0, -1, 2, 3, 5}), []bool{false, false, true, false, true})
	})
}
