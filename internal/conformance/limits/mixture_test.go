package limits

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

//weft:kernel
func timesThree(it gpu.Item, x []uint32, k uint32) { x[it.X()] = 3*x[it.X()] + k }

//weft:kernel group=32
func throughShared(it gpu.Item, x []uint32, k uint32) {
	tile := gpu.Shared[[4096]uint32](it)
	tile[it.LocalX()*128] = x[it.X()]
	it.Barrier()
	x[it.X()] = 3*tile[it.LocalX()*128] + k
}

//weft:kernel group=64
func throughLocal(it gpu.Item, x []uint32, k uint32) {
	var local [1024]uint32
	local[k%1024] = x[it.X()]
	x[it.X()] = 3*local[(k+1024*x[it.X()])%1024] + k
}

//weft:kernel
func idle(gpu.Item) {}

// A driver may give a long run of launches or of copies to the device in one piece,
// and use that piece again for others.
func TestLongRunsOfUnlikeOps(t *testing.T) {
	launchers := []func(weft.Range, weft.Buffer[uint32], uint32) weft.Op{timesThreeOp, throughSharedOp, throughLocalOp}
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		random := rand.New(rand.NewPCG(1, 2))
		want := rig.Tabulate(512, func(i int) uint32 { return uint32(i) })
		x := rig.Upload(t, dev, want)
		for round := range 8 {
			var ops []weft.Op
			for range 100 {
				n, k := 32*(1+random.IntN(8)), random.Uint32()
				at := random.IntN(256)
				switch {
				case round%4 == 3:
					from := 256 + random.IntN(256-n+1)
					at = min(at, 256-n)
					ops = append(ops, weft.Copy(x.Slice(at, at+n), x.Slice(from, from+n)))
					copy(want[at:at+n], want[from:])
				case round > 0 && k%8 == 0:
					ops = append(ops, idleOp(weft.Grid(n)))
				default: // the first round has only the lightest kernel
					ops = append(ops, launchers[random.IntN(min(round+1, 3))](weft.Grid(n), x.Slice(at, at+n), k))
					for i := range n {
						want[at+i] = 3*want[at+i] + k
					}
				}
			}
			rig.Run(t, dev, ops...)
			if !slices.Equal(rig.Read(t, x), want) {
				t.Fatalf("round %d gave wrong results", round)
			}
		}
	})
}
