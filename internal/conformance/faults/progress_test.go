package faults

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// These kernels would run for ever, or nearly, if a fault did not stop them. In each,
// one item reads beyond a buffer of four ones, where index tells it to.

const (
	items   = 256
	forever = 1 << 60
)

func TestFaultsNeverHang(t *testing.T) {
	type launcher = func(grid weft.Range, out, ones, index weft.Buffer[int32]) weft.Op
	for _, c := range []struct {
		kernel string
		launch launcher
		group  int
	}{
		{"inEndlessLoop", inEndlessLoopOp, 64},
		{"inLoopCondition", inLoopConditionOp, 64},
		{"beforeBarriers", beforeBarriersOp, 64},
		{"inLoopWithBarriers", inLoopWithBarriersOp, items},
		{"inLoopUntilUniform", inLoopUntilUniformOp, 64},
		{"inSubgroupLoopBound", inSubgroupLoopBoundOp, 64},
		{"inSubgroupLoop", inSubgroupLoopOp, 64},
		{"whileOthersSpin", whileOthersSpinOp, 64},
		{"whileOthersSpinOnShared", whileOthersSpinOnSharedOp, 64},
	} {
		rig.Case(t, c.kernel, func(t *testing.T, dev *weft.Device) {
			for _, culprit := range []int{0, 69, items - 1} {
				if culprit != 0 && strings.Contains(c.kernel, "Spin") && dev.Info().Kind == weft.Software {
					continue // the items before the culprit would keep it from ever starting
				}
				out, index := rig.Alloc[int32](t, dev, items), make([]int32, items)
				index[culprit] = 4
				got := faultOf(t, dev, c.launch(weft.Grid(items), out, rig.Upload(t, dev, []int32{1, 1, 1, 1}), rig.Upload(t, dev, index)))
				expect(t, got, weft.Fault{
					Kernel: c.kernel, Global: alongX(culprit), Local: alongX(culprit % c.group), Msg: "index out of range [4] with length 4",
				})
				rig.Holds(t, out.Slice(culprit, culprit+1), 0)
			}
		})
	}
}

//weft:kernel group=64
func inEndlessLoop(it gpu.Item, out, ones, index []int32) {
	for i := int32(0); ; i++ {
		if ones[min(i, index[it.X()])] == 1 && index[it.X()] == 0 { // faults
			break
		}
	}
	out[it.X()] = 1
}

//weft:kernel group=64
func inLoopCondition(it gpu.Item, out, ones, index []int32) {
	for range 1 + forever/4*int(index[it.X()]) {
		for sum := int32(0); sum != 3; {
			sum += ones[index[it.X()]] // faults
		}
	}
	out[it.X()] = 1
}

//weft:kernel group=64
func beforeBarriers(it gpu.Item, out, ones, index []int32) {
	tile := gpu.Shared[[64]int32](it)
	tile[it.LocalX()] = ones[index[it.X()]] // faults
	it.Barrier()
	v := 1 / tile[63-it.LocalX()] // would fault too, in an item that outlived the culprit
	it.Barrier()
	out[it.X()] = v
}

//weft:kernel group=256
func inLoopWithBarriers(it gpu.Item, out, ones, index []int32) {
	var sum int32
	for i := range forever {
		it.Barrier()
		if i == 3 {
			sum += ones[index[it.X()]] // faults
		}
		it.Barrier()
	}
	out[it.X()] = sum + 1
}

//weft:kernel group=64
func inLoopUntilUniform(it gpu.Item, out, ones, index []int32) {
	arrived := gpu.Shared[int32](it)
	gpu.AtomicAdd(arrived, ones[index[it.X()]]) // faults
	for !gpu.Uniform(it, gpu.AtomicLoad(arrived) == 64) {
		it.Barrier()
	}
	out[it.X()] = 1
}

//weft:kernel group=64
func inSubgroupLoopBound(it gpu.Item, out, ones, index []int32) {
	step := gpu.SubgroupFirst(it, ones[index[it.X()]]) // faults
	var sum int32
	for i := int32(0); i != 5; i += step {
		sum += gpu.SubgroupSum(it, i)
	}
	out[it.X()] = sum
}

//weft:kernel group=64
func inSubgroupLoop(it gpu.Item, out, ones, index []int32) {
	for done := false; !gpu.SubgroupAll(it, done); {
		done = ones[index[it.X()]] == 1 // faults
	}
	out[it.X()] = 1
}

// whileOthersSpin has every item wait for a flag that the culprit would set.
//
//weft:kernel group=64
func whileOthersSpin(it gpu.Item, out, ones, index []int32) {
	if i := index[it.X()]; i != 0 {
		atomic.StoreInt32(&ones[0], ones[i]+2) // faults
	}
	for atomic.LoadInt32(&ones[0]) == 1 {
		continue
	}
	out[it.X()] = 1
}

//weft:kernel group=64
func whileOthersSpinOnShared(it gpu.Item, out, ones, index []int32) {
	arrived := gpu.Shared[int32](it)
	gpu.AtomicAdd(arrived, ones[index[it.X()]]) // faults
	it.Barrier()
	for gpu.AtomicLoad(arrived) != 64 {
		continue
	}
	out[it.X()] = 1
}
