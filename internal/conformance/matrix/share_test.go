package matrix

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

const area = side * side

// chained stores m = a + its row's number, and m×b, without a tile going through memory between.
// Each item also adds its share of a to the totals of the rows.
//
//weft:kernel
func chained(it gpu.Item, mapped, product, totals, a []float32, b []gpu.Float16) {
	if it.Subgroup() != 0 {
		return
	}
	sums := gpu.LoadSums(it, a, side)
	var own [side]float32
	sums.Each(it, func(i, j int, sum float32) { own[i] += sum * float32(it.TileColumn(j)) })
	rows, columns := it.TileShare()
	for i := range rows {
		gpu.Unroll()
		for d := 1; d < side/columns; d *= 2 {
			own[i] += gpu.SubgroupShuffle(it, own[i], it.Lane()^d)
		}
		if it.TileColumn(0) == 0 {
			totals[it.TileRow(i)] = own[i]
		}
	}
	sums = sums.Map(it, func(i, _ int, sum float32) float32 { return sum + float32(it.TileRow(i)) })
	sums.Store(it, mapped, side)
	left := gpu.ToLeft(it, sums, func(_, _ int, sum float32) gpu.Float16 { return gpu.ToFloat16(sum) })
	gpu.MulAddFloat16(it, left, gpu.LoadRight(it, b, side), gpu.Sums[float32]{}).Store(it, product, side)
}

func TestWorkOnElements(t *testing.T) {
	a, b := scrambled(3), scrambled(5)
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, group := range []int{64, 12} {
			mapped, product, totals := rig.Alloc[float32](t, dev, area), rig.Alloc[float32](t, dev, area), rig.Alloc[float32](t, dev, side)
			rig.Run(t, dev, chainedOp(weft.Grid(group).Group(group), mapped, product, totals,
				rig.Upload(t, dev, rig.Tabulate(area, func(i int) float32 { return float32(a(i)) })),
				rig.Upload(t, dev, rig.Tabulate(area, func(i int) gpu.Float16 { return half(b(i)) }))))
			rig.Holds(t, mapped, rig.Tabulate(area, func(i int) float32 { return float32(a(i) + i/side) })...)
			rig.Holds(t, totals, rig.Tabulate(side, func(row int) (sum float32) {
				for k := range side {
					sum += float32(a(row*side+k) * k)
				}
				return sum
			})...)
			rig.Holds(t, product, rig.Tabulate(area, func(i int) (sum float32) {
				for k := range side {
					sum += float32((a(i/side*side+k) + i/side) * b(k*side+i%side))
				}
				return sum
			})...)
		}
	})
}

//weft:kernel group=64
func negateInts(it gpu.Item, x []int32) {
	if it.Subgroup() == 0 {
		gpu.LoadSums(it, x, side).Map(it, func(_, j int, sum int32) int32 { return int32(it.TileColumn(j)) - sum }).Store(it, x, side)
	}
}

func TestMapIntegers(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		x := rig.Upload(t, dev, rig.Tabulate(area, func(i int) int32 { return int32(i * i) }))
		rig.Run(t, dev, negateIntsOp(weft.Grid(64), x))
		rig.Holds(t, x, rig.Tabulate(area, func(i int) int32 { return int32(i%side - i*i) })...)
	})
}
