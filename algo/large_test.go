package algo_test

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/wefttest"
)

// These tests are too large for the host to check, so kernels do.

func allocOrSkip[T any](t *testing.T, dev *weft.Device, n int) weft.Buffer[T] {
	t.Helper()
	if !isGPU(dev) || dev.Info().Memory < 32<<30 || n*len(bytesOf(make([]T, 1))) > dev.Limits().MaxAlloc {
		t.Skip("it needs a GPU with 32 GiB, and larger buffers than some allow")
	}
	b, err := weft.AllocUninit[T](dev, n)
	rig.Must(t, err)
	t.Cleanup(b.Free)
	return b
}

//weft:kernel
func assertCountsUp(it gpu.Item, x []uint8) { gpu.Assert(x[it.X()] == uint8(it.X()+1)) }

//weft:kernel
func assertSteps(it gpu.Item, x []uint8, each int) { gpu.Assert(int(x[it.X()]) == it.X()/each) }

//weft:func
func isNotZero(v uint8) bool { return v != 0 }

func TestOverFourBillionElements(t *testing.T) {
	const each = 1<<24 + 1<<17 + 3
	const n = 256 * each
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		x, y := allocOrSkip[uint8](t, dev, n), allocOrSkip[uint8](t, dev, n)
		total, counts, top := unwritten[uint8](t, dev, 1), unwritten[int](t, dev, 2), unwritten[algo.Indexed[uint8]](t, dev, 3)

		rig.Run(t, dev, weft.Fill(x, 1), algo.Histogram(counts, x), algo.Reduce(total, x.Slice(0, n-5), algo.Sum[uint8]()),
			algo.Scan(x, x, algo.Sum[uint8]()), assertCountsUpOp(weft.Grid(n), x))
		rig.Holds(t, counts, 0, n)
		rig.Holds(t, total, 251)

		rig.Run(t, dev, algo.Sort(y, x, algo.Ascending), assertStepsOp(weft.Grid(n), y, each),
			algo.ArgMax(top.Slice(0, 1), y), algo.TopK(top.Slice(1, 3), y, algo.Descending))
		first := algo.Indexed[uint8]{Value: 255, Index: n - each}
		rig.Holds(t, top, first, first, algo.Indexed[uint8]{Value: 255, Index: n - each + 1})

		rig.Run(t, dev, weft.Fill(x.Slice(0, each), 0), algo.Compact(x.Slice(each, n), counts.Slice(0, 1), y, isNotZeroFn), assertStepsOp(weft.Grid(n), x, each))
		rig.Holds(t, counts.Slice(0, 1), n-each)
	})
}

//weft:kernel
func numberAll(it gpu.Item, x []int32) { x[it.X()] = int32(it.X()) }

//weft:kernel
func assertStablySorted(it gpu.Item, sorted, keys, bare []uint32, from []int32) {
	i := it.X()
	gpu.Assert(sorted[i] == keys[from[i]] && bare[i] == sorted[i])
	gpu.Assert(i == 0 || sorted[i-1] < sorted[i] || sorted[i-1] == sorted[i] && from[i-1] < from[i])
}

func TestLargestTilesOfASort(t *testing.T) {
	const n = 200_000_033
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		keys, sorted, bare, from := allocOrSkip[uint32](t, dev, n), allocOrSkip[uint32](t, dev, n), allocOrSkip[uint32](t, dev, n), allocOrSkip[int32](t, dev, n)
		rig.Run(t, dev, algo.RandomBits(keys, algo.Rand{}), numberAllOp(weft.Grid(n), from),
			algo.SortPairs(sorted, from, keys, from, algo.Ascending), algo.Sort(bare, keys, algo.Ascending),
			assertStablySortedOp(weft.Grid(n), sorted, keys, bare, from))
	})
}
