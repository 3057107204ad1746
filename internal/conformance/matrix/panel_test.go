package matrix

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

const (
	panel     = 64 // its width, and here its height
	stripSize = 3
)

// inStrips has four subgroups add a×b or a×bᵀ to c some times, with rows of b from zeroFrom on taken as zeros.
// If held, they read their left factors only once.
//
//weft:kernel const=how,held
func inStrips(it gpu.Item, c []float32, a, b []gpu.Float16, how layout, held bool, times, zeroFrom int) {
	panels := gpu.Shared[[2][panel * panel]gpu.Float16](it)
	for run := it.LocalX(); run < panel*panel/8; run += it.GroupSizeX() {
		gpu.CopyAsync((*chunk)(panels[0][run*8:]), (*chunk)(a[run*8:]))
		values := chunk(b[run*8:])
		if run*8 >= zeroFrom*panel {
			values = chunk{}
		}
		gpu.CopyAsync((*chunk)(panels[1][run*8:]), &values)
	}
	gpu.CommitCopies()
	gpu.AwaitCopies(0)
	it.Barrier()
	var lefts [2]gpu.Left[gpu.Float16]
	load := func() {
		for k := range lefts {
			lefts[k] = gpu.LoadLeft(it, panels[0][it.Subgroup()*side*panel+k*side:], panel)
		}
	}
	load()
	var sums [stripSize]gpu.Sums[float32]
	for range times {
		if it.Barrier(); !held {
			load()
		}
		for k, left := range lefts {
			for j := range sums {
				right := gpu.LoadRight(it, panels[1][k*side*panel+j*side:], panel)
				if how.transposed {
					right = gpu.LoadRightTransposed(it, panels[1][j*side*panel+k*side:], panel)
				}
				sums[j] = gpu.MulAddFloat16(it, left, right, sums[j])
			}
		}
	}
	for j, tile := range sums {
		tile.Store(it, c[it.Subgroup()*side*stripSize*side+j*side:], stripSize*side)
	}
}

func TestStrips(t *testing.T) {
	const times, zeroFrom, width = 2, 21, stripSize * side
	a, b := scrambled(5), scrambled(7)
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		upload := func(element func(int) int) weft.Buffer[gpu.Float16] {
			return rig.Upload(t, dev, rig.Tabulate(panel*panel, func(i int) gpu.Float16 { return half(element(i)) }))
		}
		for _, way := range []struct{ transposed, held bool }{{false, false}, {true, false}, {true, true}} {
			if way.held && dev.Info().Kind == weft.Software { // where it is no different, and slow to compile
				continue
			}
			c, items := rig.Alloc[float32](t, dev, panel*width), 4*dev.Limits().SubgroupSize
			rig.Run(t, dev, inStripsOp(weft.Grid(items).Group(items), c, upload(a), upload(b), layout{transposed: way.transposed}, way.held, times, zeroFrom))
			rig.Holds(t, c, rig.Tabulate(panel*width, func(i int) (sum float32) {
				for k := range 2 * side {
					row, column := k, i%width
					if way.transposed {
						row, column = column, row
					}
					if row < zeroFrom {
						sum += float32(times * a(i/width*panel+k) * b(row*panel+column))
					}
				}
				return sum
			})...)
		}
	})
}

// reverseThrough needs n words of shared memory, of which it leaves the first zero.
//
//weft:kernel group=128 const=n
func reverseThrough(it gpu.Item, x []int32, n int) {
	shared := gpu.SharedSlice[int32](it, n)
	for i := 1 + it.X(); i < n; i += 128 {
		shared[i] = x[i]
	}
	it.Barrier()
	for i := it.X(); i < n; i += 128 {
		x[i] = shared[n-1-i]
	}
}

func TestAllOfSharedMemory(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		n := min(dev.Limits().MaxSharedBytes-64, 1<<18) / 4
		x := rig.Upload(t, dev, rig.Tabulate(n, func(i int) int32 { return int32(i + 1) }))
		batch, err := dev.Record(reverseThroughOp(weft.Grid(128), x, n))
		rig.Must(t, err)
		defer batch.Free()
		rig.Run(t, dev, reverseThroughOp(weft.Grid(128), x, n), batch.Op())
		rig.Holds(t, x, rig.Tabulate(n, func(i int) int32 { return int32((i + 1) * min(i, n-1-i, 1)) })...)
	})
}

//weft:kernel
func greater(it gpu.Item, out []float32, pairs [][2]float32) {
	out[it.X()] = gpu.MaxNumber(pairs[it.X()][0], pairs[it.X()][1])
}

func TestMaxNumber(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		out := rig.Alloc[float32](t, dev, 6)
		rig.Run(t, dev, greaterOp(weft.Grid(6), out, rig.Upload(t, dev, [][2]float32{{1, 2}, {-1, -2}, {nan, 3}, {-4, nan}, {-inf, nan}, {inf, 5}})))
		rig.Holds(t, out, 2, -1, 3, -4, -inf, inf)
	})
}
