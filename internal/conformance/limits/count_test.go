package limits

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

//weft:kernel
func addUp(it gpu.Item, total, in []int32) { atomic.AddInt32(&total[0], in[it.X()]) }

//weft:kernel
func keepNegatives(it gpu.Item, kept, count, in []int32) {
	if v := in[it.X()]; v < 0 {
		kept[atomic.AddInt32(&count[0], 1)-1] = v
	}
}

//weft:kernel
func describe(_ gpu.Item, out []int, s []int32) {
	out[0], out[1], out[2] = len(s), cap(s[0:]), copy(s, []int32{1})
	for range s {
		out[0]++
	}
	if s == nil {
		out[0]++
	}
}

func TestEmpty(t *testing.T) {
	rig.Case(t, "grids", func(t *testing.T, dev *weft.Device) {
		total, in := rig.Alloc[int32](t, dev, 1), rig.Upload(t, dev, []int32{5})
		for _, grid := range []weft.Range{weft.Grid(0), weft.Grid(9, 0), weft.Grid(9, 9, 0).Offset(3)} {
			rig.Run(t, dev, addUpOp(grid, total, in))
		}
		rig.Holds(t, total, 0)
		rig.Run(t, dev, addUpOp(weft.Grid(0), total, in), addUpOp(weft.Grid(1), total, in))
		rig.Holds(t, total, 5)
	})
	rig.Case(t, "buffer", func(t *testing.T, dev *weft.Device) {
		empty, err := weft.Alloc[int32](dev, 0)
		rig.Must(t, err)
		out := rig.Upload(t, dev, []int{9, 9, 9})
		rig.Run(t, dev, describeOp(weft.Grid(1), out, empty))
		rig.Holds(t, out, 0, 0, 0)
		rig.Holds(t, empty)
	})
	rig.Case(t, "filter then sum", func(t *testing.T, dev *weft.Device) {
		kept, count, total := rig.Upload(t, dev, []int32{9, 9, 9}), rig.Alloc[int32](t, dev, 1), rig.Alloc[int32](t, dev, 1)
		rig.Run(t, dev, keepNegativesOp(weft.Grid(3), kept, count, rig.Upload(t, dev, []int32{1, 2, 3})))
		kept = kept.Slice(0, int(rig.Read(t, count)[0]))
		rig.Run(t, dev, addUpOp(weft.Grid(kept.Len()), total, kept))
		rig.Holds(t, total, 0)
	})
}

//weft:kernel group=1
func carry(_ gpu.Item, to, from []int64) { to[0] = from[0] + 1 }

func liveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestManyLaunchesOverRotatingBuffers(t *testing.T) {
	const rounds, perRun, buffers = 3, 1000, 7
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		perRound := 100_000
		if dev.Info().Kind == weft.Software {
			perRound = 10_000
		}
		ring := rig.Tabulate(buffers, func(int) weft.Buffer[int64] { return rig.Alloc[int64](t, dev, 1) })
		launched := 0
		heap := rig.Tabulate(rounds, func(int) int {
			for range perRound / perRun {
				rig.Run(t, dev, rig.Tabulate(perRun, func(int) weft.Op {
					launched++
					return carryOp(weft.Grid(1), ring[launched%buffers], ring[(launched-1)%buffers])
				})...)
			}
			rig.Holds(t, ring[launched%buffers], int64(launched))
			return liveHeap()
		})
		if grown := heap[rounds-1] - heap[0]; grown > 4*perRound+256<<10 {
			t.Errorf("the heap grew by %d bytes after the first round", grown)
		}
	})
}
