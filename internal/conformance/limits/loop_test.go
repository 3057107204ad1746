package limits

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

func churn(outer, inner int) uint32 {
	state := uint32(1)
	for i := range outer {
		for range inner {
			state = state*1664525 + uint32(i) ^ state>>7
		}
	}
	return state
}

//weft:kernel
func longLoops(it gpu.Item, out []uint32, outer, inner int) { out[it.X()] = churn(outer, inner) }

//weft:kernel group=16
func longLoopsBeforeBarrier(it gpu.Item, out []uint32, outer, inner int) {
	tile := gpu.Shared[[16]uint32](it)
	tile[it.LocalX()] = churn(outer, inner)
	it.Barrier()
	out[it.X()] = tile[15-it.LocalX()]
}

// Lavapipe silently ends an item's loops after 65,535 iterations in all.
func TestLongLoopsAreRightOrNameTheLimit(t *testing.T) {
	for _, launch := range []func(weft.Range, weft.Buffer[uint32], int, int) weft.Op{longLoopsOp, longLoopsBeforeBarrierOp} {
		rig.Case(t, rig.FuncName(launch), func(t *testing.T, dev *weft.Device) {
			for _, n := range [][2]int{{1, 200_000}, {400, 400}, {1, 65_530}, {1, 65_534}, {1, 65_536}, {1, 60_000}} {
				out := rig.Alloc[uint32](t, dev, 16)
				err := dev.Run(launch(weft.Grid(16), out, n[0], n[1]))
				mayStop := dev.Info().Kind == weft.Software && n[0]*n[1] > 60_000
				if fault := new(weft.Fault); mayStop && errors.As(err, &fault) && strings.Contains(fault.Msg, "65535") {
					continue
				}
				rig.Must(t, err)
				rig.Holds(t, out, slices.Repeat([]uint32{churn(n[0], n[1])}, 16)...)
			}
		})
	}
}
