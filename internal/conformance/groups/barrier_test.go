package groups

import (
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

func sum[T gpu.Number](values []T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

func scattered(i int) int32 { return int32(i*7919%201 - 100) }

// treeSum has barriers in a loop in a function that is not the kernel.
func treeSum(it gpu.Item, tile []int32) int32 {
	for stride := len(tile) / 2; stride > 0; stride /= 2 {
		it.Barrier()
		if l := it.LocalIndex(); l < stride {
			tile[l] += tile[l+stride]
		}
	}
	it.Barrier()
	return tile[0]
}

//weft:kernel group=1024
func groupSums(it gpu.Item, out, in []int32) {
	tile := gpu.Shared[[1024]int32](it)
	tile[it.LocalX()] = in[it.X()]
	out[it.X()] = treeSum(it, tile[:])
}

func TestTreeReduction(t *testing.T) {
	in := rig.Tabulate(3*1024, scattered)
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		rig.Equal(t, rig.Map(t, dev, groupSumsOp, in), rig.Tabulate(len(in), func(i int) int32 { return sum(in[i&^1023:][:1024]) }))
	})
}

//weft:kernel group=64
func mirrored(it gpu.Item, out, in []int32) {
	padded, zeros := gpu.SharedUninit[int32](it, 2*64), gpu.SharedSlice[int32](it, 64)
	padded[2*it.LocalX()] = in[it.X()]
	it.Barrier()
	out[it.X()] = padded[2*(63-it.LocalX())] + zeros[it.LocalX()]
}

func TestSharedWithoutZeroing(t *testing.T) {
	in := rig.Tabulate(3*64, scattered)
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		rig.Equal(t, rig.Map(t, dev, mirroredOp, in), rig.Tabulate(len(in), func(i int) int32 { return in[i^63] }))
	})
}

//weft:kernel group=48
func groupScans(it gpu.Item, out, in []int32) {
	cur, next := gpu.Shared[[48]int32](it), gpu.Shared[[48]int32](it)
	l := it.LocalX()
	cur[l] = in[it.X()]
	for step := 1; step < it.GroupSizeX(); step *= 2 {
		it.Barrier()
		next[l] = cur[l]
		if l >= step {
			next[l] += cur[l-step]
		}
		cur, next = next, cur
	}
	out[it.X()] = cur[l]
}

func TestScanThatSwapsSharedArrays(t *testing.T) {
	in := rig.Tabulate(5*48, scattered)
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		rig.Equal(t, rig.Map(t, dev, groupScansOp, in), rig.Tabulate(len(in), func(i int) int32 { return sum(in[i-i%48 : i+1]) }))
	})
}

//weft:kernel group=8x8
func tiledProduct(it gpu.Item, c, a, b []int32, n int) {
	tiles := gpu.Shared[struct{ a, b [8][8]int32 }](it)
	x, y := it.LocalX(), it.LocalY()
	var total int32
	for k := 0; k < n; k += 8 {
		tiles.a[y][x], tiles.b[y][x] = a[it.Y()*n+k+x], b[(k+y)*n+it.X()]
		it.Barrier()
		for j, v := range &tiles.a[y] {
			total += v * tiles.b[j][x]
		}
		it.Barrier()
	}
	c[it.Y()*n+it.X()] = total
}

func TestTiledMatrixProduct(t *testing.T) {
	const n = 24
	a, b := rig.Tabulate(n*n, scattered), rig.Tabulate(n*n, func(i int) int32 { return int32(i) })
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		c := rig.Alloc[int32](t, dev, n*n)
		rig.Run(t, dev, tiledProductOp(weft.Grid(n, n), c, rig.Upload(t, dev, a), rig.Upload(t, dev, b), n))
		rig.Holds(t, c, rig.Tabulate(n*n, func(i int) int32 {
			return sum(rig.Tabulate(n, func(k int) int32 { return a[i/n*n+k] * b[k*n+i%n] }))
		})...)
	})
}

type assorted struct {
	Flag  bool
	Bytes [301]uint8
	Real  float64
}

//weft:kernel group=4x3x2
func dirtyShared(it gpu.Item, dirty []bool) {
	word, all := gpu.Shared[int64](it), gpu.Shared[[24]assorted](it)
	l := it.LocalIndex()
	dirty[24*it.GroupX()+l] = *word != 0 || all[23-l] != assorted{}
	it.Barrier()
	all[l].Flag, all[l].Real = true, 1
	for i := range all[l].Bytes {
		all[l].Bytes[i] = 0xff
	}
	gpu.AtomicAdd(word, 1)
	it.Barrier()
	gpu.Assert(*word == 24 && all[23-l].Flag && all[23-l].Bytes[300] == 0xff)
}

func TestSharedMemoryIsZeroForEveryGroup(t *testing.T) {
	const groups = 2000 // more than a GPU runs at once
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		dirty := rig.Alloc[bool](t, dev, 24*groups)
		op := dirtySharedOp(weft.Grid(4*groups, 3, 2), dirty)
		rig.Run(t, dev, op, op)
		rig.Holds(t, dirty, make([]bool, dirty.Len())...)
	})
}

// rotateLeft relies on barriers to order accesses to a buffer.
func rotateLeft(it gpu.Item, ring []int32) {
	next := ring[(it.LocalX()+1)%len(ring)]
	it.Barrier()
	ring[it.LocalX()] = next
	it.Barrier()
}

//weft:kernel group=96
func rotateByTable(it gpu.Item, rings, turns []int32) {
	if it.GroupX() == 1 {
		return
	}
	for i := int32(0); ; i++ {
		switch {
		case i == turns[it.GroupX()]:
			return
		case i%2 == 1:
			continue
		}
		rotateLeft(it, rings[96*it.GroupX():][:96])
	}
}

//weft:kernel group=96
func rotateUntilFirstIsEven(it gpu.Item, rings []int32) {
	ring := rings[96*it.GroupX():][:96]
	for gpu.Uniform(it, ring[it.LocalX()]%2 != 0) {
		rotateLeft(it, ring)
	}
}

func TestBarriersUnderUniformConditions(t *testing.T) {
	rings := rig.Tabulate(4*96, func(i int) int32 { return int32(2*i + 1) })
	rings[5], rings[96], rings[2*96+95], rings[3*96+40] = 0, 0, 0, 0
	rotated := func(turns ...int) []int32 {
		return rig.Tabulate(len(rings), func(i int) int32 { return rings[i-i%96+(i+turns[i/96])%96] })
	}
	rig.Case(t, "from a read-only buffer", func(t *testing.T, dev *weft.Device) {
		got := rig.Upload(t, dev, rings)
		rig.Run(t, dev, rotateByTableOp(weft.Grid(len(rings)), got, rig.Upload(t, dev, []int32{6, 8, 0, 9})))
		rig.Holds(t, got, rotated(3, 0, 0, 5)...)
	})
	rig.Case(t, "from Uniform", func(t *testing.T, dev *weft.Device) {
		got := rig.Upload(t, dev, rings)
		rig.Run(t, dev, rotateUntilFirstIsEvenOp(weft.Grid(len(rings)), got))
		rig.Holds(t, got, rotated(5, 0, 95, 40)...)
	})
}

type firsts struct {
	Byte int8
	Wide uint64
	Real float32
	Long float64
}

//weft:kernel group=24
func broadcast(it gpu.Item, out, in []firsts) {
	v := in[it.X()]
	out[it.X()] = firsts{gpu.Uniform(it, v.Byte), gpu.Uniform(it, v.Wide), gpu.Uniform(it, v.Real), gpu.Uniform(it, v.Long)}
}

func TestUniformGivesTheFirstItemsValue(t *testing.T) {
	in := rig.Tabulate(96, func(i int) firsts { return firsts{int8(-i), uint64(i)<<40 + 1, float32(i) / 7, float64(i) / 7} })
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		rig.Equal(t, rig.Map(t, dev, broadcastOp, in), rig.Tabulate(len(in), func(i int) firsts { return in[i-i%24] }))
	})
}

func TestPartialGroupsAreRefused(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		out := rig.Alloc[int32](t, dev, 96)
		err := dev.Run(groupScansOp(weft.Grid(50), out, rig.Upload(t, dev, rig.Tabulate(96, scattered))))
		if err == nil || !strings.Contains(err.Error(), "48") {
			t.Errorf("got %v, want an error that names the group's size", err)
		}
		rig.Holds(t, out, make([]int32, 96)...)
	})
}
