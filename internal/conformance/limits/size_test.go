package limits

import (
	"errors"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// allocHuge returns a buffer with any contents, or skips the test if the device says
// that it has no room.
func allocHuge[T any](t *testing.T, dev *weft.Device, n int) weft.Buffer[T] {
	b, err := weft.AllocUninit[T](dev, n)
	const ample = 12 << 30
	if info := dev.Info(); errors.Is(err, weft.ErrOutOfMemory) && (info.Memory < ample || strings.Contains(err.Error(), "limit")) {
		t.Skip(err)
	}
	rig.Must(t, err)
	t.Cleanup(b.Free)
	return b
}

// isFast tells whether billions of items take dev a moment. Other devices run only
// the parts of a grid that a test looks at.
func isFast(dev *weft.Device) bool { return dev.Info().Kind == weft.Discrete }

//weft:kernel
func poke(_ gpu.Item, bytes []uint8, at int, v uint8) { bytes[at] = v }

func TestOffsetsBeyond32Bits(t *testing.T) {
	const far = 1<<32 + 4
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		bytes := allocHuge[uint8](t, dev, 5<<30)
		one := weft.Grid(1)
		rig.Run(t, dev, pokeOp(one, bytes, 4, 1), pokeOp(one, bytes, far, 7), pokeOp(one, bytes.Slice(far, far+2), 1, 8))
		rig.Holds(t, bytes.Slice(4, 5), 1)
		rig.Holds(t, bytes.Slice(far, far+2), 7, 8)
	})
}

//weft:kernel
func storeLast(it gpu.Item, out []int, last int) {
	if it.X() >= last {
		gpu.AtomicAdd(&out[0], it.X())
	}
}

func TestPositionsBeyond32Bits(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, last := range []int{1 << 31, 1<<32 + 5} {
			grid := weft.Grid(last + 1)
			if !isFast(dev) {
				grid = weft.Grid(1000).Offset(last - 999)
			}
			out := rig.Alloc[int](t, dev, 1)
			rig.Run(t, dev, storeLastOp(grid, out, last))
			rig.Holds(t, out, last)
		}
	})
}

func cell(x, y int) float32 { return float32(x%4096*4096 + y%4096) }

//weft:kernel group=16x16
func fillCells(it gpu.Item, m []float32, n int) { m[it.Y()*n+it.X()] = cell(it.X(), it.Y()) }

//weft:kernel group=16x16
func transpose(it gpu.Item, out, in []float32, n int) { out[it.Y()*n+it.X()] = in[it.X()*n+it.Y()] }

func TestHugeTranspose(t *testing.T) {
	const n, edge = 24000, 16
	corners := rig.Pairs([]int{0, n - edge})
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		out, in := allocHuge[float32](t, dev, n*n), allocHuge[float32](t, dev, n*n)
		grids := []weft.Range{weft.Grid(n, n)}
		if !isFast(dev) {
			grids = rig.Tabulate(len(corners), func(i int) weft.Range { return weft.Grid(edge, edge).Offset(corners[i][:]...) })
		}
		for _, grid := range grids {
			rig.Run(t, dev, fillCellsOp(grid, in, n))
		}
		for _, grid := range grids {
			rig.Run(t, dev, transposeOp(grid, out, in, n))
		}
		for _, corner := range corners {
			for x, y := corner[0], corner[1]; y < corner[1]+edge; y++ {
				rig.Holds(t, out.Slice(y*n+x, y*n+x+edge), rig.Tabulate(edge, func(i int) float32 { return cell(y, x+i) })...)
			}
		}
	})
}
