package faults

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// A function argument hides the barrier's condition from weftgen, which would
// refuse the kernel, until the launch.

//weft:kernel group=8
func barrierIf(it gpu.Item, out []int32, condition func(local int) bool) {
	if condition(it.LocalX()) {
		it.Barrier() // faults
	}
	out[it.X()] = 1
}

//weft:func
func firstThree(local int) bool { return local < 3 }

func TestABarrierThatOnlySomeItemsReachIsAnError(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		out := rig.Alloc[int32](t, dev, 8)
		file, line := siteIn(t, "barrierIf")
		err := dev.Run(barrierIfOp(weft.Grid(8), out, firstThreeFn))
		if place := fmt.Sprintf("%s:%d:", file, line); err == nil || !strings.Contains(err.Error(), place) {
			t.Errorf("got %v, want an error at %s", err, place)
		}
		rig.Holds(t, out, make([]int32, 8)...)
	})
}
