package algo_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

func TestBadArguments(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		x, y, floats := rig.Alloc[int](t, dev, 8), rig.Alloc[int](t, dev, 8), rig.Alloc[float32](t, dev, 8)
		one, top, sum := y.Slice(0, 1), rig.Alloc[algo.Indexed[int]](t, dev, 9), algo.Sum[int]()
		for _, c := range []struct {
			op   weft.Op
			want string
		}{
			{algo.Reduce(y, x, sum), "algo.Reduce: dst has 8 elements and needs 1"},
			{algo.Reduce(one, x, algo.Operator[int]{}), "algo.Reduce: the Operator has no function"},
			{algo.Reduce(one, weft.Buffer[int]{}, sum), "did not come from Alloc"},
			{algo.Scan(one, x, sum), "algo.Scan: dst has 1 elements and needs 8"},
			{algo.ScanExclusive(x.Slice(1, 8), x.Slice(0, 7), sum), "algo.ScanExclusive: dst and src overlap"},
			{algo.ArgMax(top, x), "algo.ArgMax: dst has 9 elements and needs 1"},
			{algo.Sort(y, x, 2), "algo.Sort: order 2 is neither"},
			{algo.Sort(weft.Buffer[int]{}, weft.Buffer[int]{}, algo.Ascending), "did not come from Alloc"},
			{algo.SortPairs(x, one, x, one, algo.Ascending), "algo.SortPairs: values has 1 elements and needs 8"},
			{algo.SortPairs(x, y, y, x, algo.Ascending), "algo.SortPairs: dstKeys and values overlap"},
			{algo.TopK(top, x, algo.Ascending), "algo.TopK: dst has 9 elements and src only 8"},
			{algo.CompactBy(x, one, x, rig.Alloc[bool](t, dev, 8)), "algo.CompactBy: dst and src overlap"},
			{algo.CompactBy(top, one, rig.Alloc[algo.Indexed[int]](t, dev, 2), rig.Alloc[bool](t, dev, 8)), "algo.CompactBy: flags has 8 elements and needs 2"},
			{algo.Histogram(x, x), "algo.Histogram: counts and src overlap"},
			{algo.HistogramRange(x, floats, 1, 1), "algo.HistogramRange: the range from 1 to 1 cannot"},
			{algo.HistogramRange(x, floats, -math.MaxFloat32, math.MaxFloat32), "cannot be divided into 8 bins"},
		} {
			if err := dev.Run(c.op); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		}
	})
}

// Later groups must not wait for ever for the one that faulted.
func TestFaultInAnOperator(t *testing.T) {
	eachMachine(t, func(t *testing.T, dev *weft.Device, n int) {
		if n < 1000 {
			return
		}
		data := rig.Tabulate(n, func(i int) stretch { return stretch{int32(i), int32(i + 1), 0} })
		data[n/3].From--
		src := rig.Upload(t, dev, data)
		err := dev.Run(algo.ScanExclusive(src, src, algo.NewOperator(stretch{}, joinFn)))
		if fault, ok := errors.AsType[*weft.Fault](err); !ok || !strings.HasSuffix(fault.File, "scan_test.go") {
			t.Errorf("got %v, want join's fault", err)
		}
	})
}
