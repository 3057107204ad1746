package groups

import (
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// mixed has no padding.
type mixed struct {
	Wide   int64
	Real   float32
	Halves [2]int16
	Flags  [3]bool
	Byte   int8
	Word   uint32
}

func mixedOf(i int) mixed {
	return mixed{int64(-i) << 31, float32(i) / 4, [2]int16{int16(-i), int16(i)}, [3]bool{i%2 == 0, true, i%3 == 0}, int8(-i), uint32(i) << 24}
}

//weft:kernel group=32
func swapNeighbours[T any](it gpu.Item, out, in []T) {
	out[it.X()] = gpu.SubgroupShuffle(it, in[it.X()], it.Lane()^1)
}

func TestShuffleOfAStruct(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		flip := min(dev.Limits().SubgroupSize-1, 1)
		rig.Equal(t, rig.Map(t, dev, swapNeighboursOp[mixed], rig.Tabulate(64, mixedOf)), rig.Tabulate(64, func(i int) mixed { return mixedOf(i ^ flip) }))
	})
}

type casts struct {
	Bytes  [24]uint8
	Longer [4]uint64
	Short  int16
	Back   mixed
	Signed [2]int
}

func cast(m mixed) casts {
	bytes := gpu.Bitcast[[24]uint8](m)
	return casts{
		bytes, gpu.Bitcast[[4]uint64](m), gpu.Bitcast[int16](m.Halves), gpu.Bitcast[mixed](bytes),
		[2]int{int(gpu.Bitcast[[24]int8](m)[19]), gpu.Bitcast[int](m.Byte)},
	}
}

//weft:kernel
func castEach(it gpu.Item, out []casts, in []mixed) { out[it.X()] = cast(in[it.X()]) }

func TestBitcast(t *testing.T) {
	m := mixedOf(3)
	if c := cast(m); c.Back != m || c.Short != -3 || c.Longer[3] != 0 || c.Bytes[23] != 3 || c.Signed != [2]int{-3, 253} {
		t.Errorf("got %+v of %+v", c, m)
	}
	rig.Each(t, func(t *testing.T, dev *weft.Device) { rig.Agrees(t, dev, castEachOp, cast, rig.Tabulate(200, mixedOf)) })
}

// reverseTiles also shows that the slice starts as zeros.
//
//weft:kernel const=each
func reverseTiles(it gpu.Item, x []int32, each int) {
	tile := gpu.SharedSlice[int32](it, each*it.GroupSizeX())
	for i := it.LocalX(); i < len(tile); i += it.GroupSizeX() {
		tile[len(tile)-1-i] += x[it.GroupX()*len(tile)+i]
	}
	it.Barrier()
	for i := it.LocalX(); i < len(tile); i += it.GroupSizeX() {
		x[it.GroupX()*len(tile)+i] = tile[i]
	}
}

func TestSharedSlice(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, each := range []int{1, 5} {
			tile := 24 * each
			x := rig.Upload(t, dev, rig.Tabulate(100*tile, func(i int) int32 { return int32(i) }))
			rig.Run(t, dev, reverseTilesOp(weft.Grid(100*24).Group(24), x, each))
			rig.Holds(t, x, rig.Tabulate(x.Len(), func(i int) int32 { return int32(i/tile*tile + tile - 1 - i%tile) })...)
		}
		err := dev.Run(reverseTilesOp(weft.Grid(24).Group(24), rig.Alloc[int32](t, dev, 1), -1))
		if err == nil || !strings.Contains(err.Error(), "gpu.SharedSlice needs a length") {
			t.Errorf("a negative length gives %v", err)
		}
	})
}
