package groups

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// countLeaders counts each digit once for each subgroup that has it. ptxas 13.0 cannot optimise it.
//
//weft:kernel group=48
func countLeaders(it gpu.Item, counts, in []uint32) {
	for j := range 16 {
		digit, alike := in[it.X()*16+j]&255, uint64(1)<<it.SubgroupSize()-1
		for bit := range 8 {
			set := digit&(1<<bit) != 0
			same := gpu.SubgroupBallot(it, set)
			if !set {
				same = ^same
			}
			alike &= same
		}
		if alike&(1<<it.Lane()-1) == 0 {
			gpu.AtomicAdd(&counts[digit], 1)
		}
	}
}

func TestBallotsOnEachBit(t *testing.T) {
	in := rig.Tabulate(48*16, func(i int) uint32 { return uint32(i / 16 % 2 * (1 << (i % 8))) })
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		counts, want := rig.Alloc[uint32](t, dev, 256), make([]uint32, 256)
		rig.Run(t, dev, countLeadersOp(weft.Grid(48), counts, rig.Upload(t, dev, in)))
		subgroups := uint32(48 / min(16, dev.Limits().SubgroupSize))
		for bit := range 8 {
			want[0], want[1<<bit] = 16*subgroups, 2*subgroups
		}
		rig.Holds(t, counts, want...)
	})
}
