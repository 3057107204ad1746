package groups

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// Every atomic test has groups of this size contend for the same cells.
const atomicGroup = 64

type cells[T any] struct{ Sum, Min, Max, BySwap, Stored, Tickets T }

// contend returns a ticket that no other user of c gets.
func contend[T gpu.Word](c *cells[T], v T) T {
	gpu.AtomicAdd(&c.Sum, v)
	gpu.AtomicMin(&c.Min, v)
	gpu.AtomicMax(&c.Max, v)
	for old := gpu.AtomicLoad(&c.BySwap); !gpu.AtomicCompareAndSwap(&c.BySwap, old, old+v); {
		old = gpu.AtomicLoad(&c.BySwap)
	}
	gpu.AtomicStore(&c.Stored, 7)
	return gpu.AtomicAdd(&c.Tickets, 1)
}

// weakAtomics has all items contend for out[0], and each group for shared memory.
//
//weft:kernel group=64
func weakAtomics[T gpu.Word](it gpu.Item, out []cells[T], tickets, in []T) {
	shared := gpu.Shared[cells[T]](it)
	tickets[it.X()] = contend(&out[0], in[it.X()])
	contend(shared, in[it.X()])
	it.Barrier()
	if it.LocalX() == 0 {
		out[1+it.GroupX()] = *shared
	}
}

func TestWeakAtomics(t *testing.T) {
	rig.Case(t, "int32", testWeakAtomics[int32])
	rig.Case(t, "uint32", testWeakAtomics[uint32])
	rig.Case(t, "int64", testWeakAtomics[int64])
	rig.Case(t, "uint64", testWeakAtomics[uint64])
	rig.Case(t, "int", testWeakAtomics[int])
	rig.Case(t, "uint", testWeakAtomics[uint])
	rig.Case(t, "float32", testWeakAtomics[float32])
	rig.Case(t, "float64", testWeakAtomics[float64])
}

func testWeakAtomics[T gpu.Word](t *testing.T, dev *weft.Device) {
	const groups = 8
	in := rig.Tabulate(groups*atomicGroup, func(i int) T { return T(scattered(i)) })
	after := func(values []T) cells[T] {
		return cells[T]{sum(values), min(0, slices.Min(values)), slices.Max(values), sum(values), 7, T(len(values))}
	}
	want := []cells[T]{after(in)}
	for group := range slices.Chunk(in, atomicGroup) {
		want = append(want, after(group))
	}
	out, tickets := rig.Alloc[cells[T]](t, dev, len(want)), rig.Alloc[T](t, dev, len(in))
	rig.Run(t, dev, weakAtomicsOp(weft.Grid(len(in)), out, tickets, rig.Upload(t, dev, in)))
	rig.Holds(t, out, want...)
	rig.Equal(t, slices.Sorted(slices.Values(rig.Read(t, tickets))), rig.Tabulate(len(in), func(i int) T { return T(i) }))
}

func floatAtomicsOf[F gpu.Float](c *[4]F, x, y F) [4]F {
	*c = [4]F{x, x, x, x}
	old := [4]F{gpu.AtomicMin(&c[0], y), gpu.AtomicMax(&c[1], y), gpu.AtomicAdd(&c[2], y)}
	if gpu.AtomicCompareAndSwap(&c[3], y, 42) {
		old[3] = 1
	}
	return old
}

//weft:kernel
func floatAtomics[F gpu.Float](it gpu.Item, out [][2][4]F, in [][2]F) {
	o := &out[it.X()]
	o[1] = floatAtomicsOf(&o[0], in[it.X()][0], in[it.X()][1])
}

func TestFloatAtomicsFollowGo(t *testing.T) {
	rig.Case(t, "float32", testFloatAtomics[float32])
	rig.Case(t, "float64", testFloatAtomics[float64])
}

func testFloatAtomics[F gpu.Float](t *testing.T, dev *weft.Device) {
	in := rig.Pairs([]F{0, F(math.Copysign(0, -1)), 0.1, -2, -3, F(math.Inf(1)), F(math.Inf(-1)), F(math.NaN())})
	mismatch := rig.Mismatch(t)
	for i, got := range rig.Map(t, dev, floatAtomicsOp[F], in) {
		x, y := in[i][0], in[i][1]
		want := [2][4]F{{min(x, y), max(x, y), x + y, x}, {x, x, x, 0}}
		if fmt.Sprint(x) == fmt.Sprint(y) { // as text, NaNs are equal and zeros are not
			want[0][3], want[1][3] = 42, 1
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			mismatch("%v and %v: got %v, want %v", x, y, got, want)
		}
	}
}

//weft:kernel group=64
func histogram(it gpu.Item, bins []uint32, in []uint8) {
	local := gpu.Shared[[16]uint32](it)
	v := in[it.X()]
	target := local[:]
	if v%3 == 0 {
		target = bins
	}
	atomic.AddUint32(&target[v%16], 1)
	it.Barrier()
	if l := it.LocalX(); l < 16 {
		gpu.AtomicAdd(&bins[l], local[l])
	}
}

func TestAtomicsThroughMergedPointers(t *testing.T) {
	in, want := rig.Tabulate(200*atomicGroup, func(i int) uint8 { return uint8(scattered(i)) }), make([]uint32, 16)
	for _, v := range in {
		want[v%16]++
	}
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		bins := rig.Alloc[uint32](t, dev, 16)
		rig.Run(t, dev, histogramOp(weft.Grid(len(in)), bins, rig.Upload(t, dev, in)))
		rig.Holds(t, bins, want...)
	})
}
