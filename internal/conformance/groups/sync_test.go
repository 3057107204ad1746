package groups

import (
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// words has a variable of each type that sync/atomic works on.
type words struct {
	I32 int32
	U32 uint32
	I64 int64
	U64 uint64
	Ptr uintptr

	Flag     atomic.Bool
	TypedI32 atomic.Int32
	TypedI64 atomic.Int64
	TypedU32 atomic.Uint32
	TypedU64 atomic.Uint64
	TypedPtr atomic.Uintptr
}

// history is what a series of atomic operations returned.
type history [8]uint64

func byFunctions[T gpu.Integer](p *T, x, y T, load func(*T) T, store func(*T, T), cas func(*T, T, T) bool, add, swap, and, or func(*T, T) T) history {
	store(p, x)
	h := history{2: uint64(add(p, y)), uint64(and(p, ^x)), uint64(or(p, y<<1)), uint64(swap(p, x))}
	if cas(p, y, -x) {
		h[0] = 1
	}
	h[1] = uint64(load(p))
	return h
}

type typedWord[T any] interface {
	Load() T
	Store(T)
	CompareAndSwap(T, T) bool
	Add(T) T
	Swap(T) T
	And(T) T
	Or(T) T
}

func byMethods[T gpu.Integer, P typedWord[T]](p P, x, y T) history {
	p.Store(x)
	h := history{2: uint64(p.Add(y)), uint64(p.And(^x)), uint64(p.Or(y << 1)), uint64(p.Swap(x))}
	if p.CompareAndSwap(y, -x) {
		h[0] = 1
	}
	h[1] = uint64(p.Load())
	return h
}

type histories struct {
	Words [10]history
	Flag  [3]bool
}

func (w *words) exercise(x, y int64) histories {
	w.Flag.Store(x > 0)
	return histories{[10]history{
		byFunctions(&w.I32, int32(x), int32(y), atomic.LoadInt32, atomic.StoreInt32, atomic.CompareAndSwapInt32,
			atomic.AddInt32, atomic.SwapInt32, atomic.AndInt32, atomic.OrInt32),
		byFunctions(&w.U32, uint32(x), uint32(y), atomic.LoadUint32, atomic.StoreUint32, atomic.CompareAndSwapUint32,
			atomic.AddUint32, atomic.SwapUint32, atomic.AndUint32, atomic.OrUint32),
		byFunctions(&w.I64, x, y, atomic.LoadInt64, atomic.StoreInt64, atomic.CompareAndSwapInt64,
			atomic.AddInt64, atomic.SwapInt64, atomic.AndInt64, atomic.OrInt64),
		byFunctions(&w.U64, uint64(x), uint64(y), atomic.LoadUint64, atomic.StoreUint64, atomic.CompareAndSwapUint64,
			atomic.AddUint64, atomic.SwapUint64, atomic.AndUint64, atomic.OrUint64),
		byFunctions(&w.Ptr, uintptr(x), uintptr(y), atomic.LoadUintptr, atomic.StoreUintptr, atomic.CompareAndSwapUintptr,
			atomic.AddUintptr, atomic.SwapUintptr, atomic.AndUintptr, atomic.OrUintptr),
		byMethods(&w.TypedI32, int32(x), int32(y)),
		byMethods(&w.TypedU32, uint32(x), uint32(y)),
		byMethods(&w.TypedI64, x, y),
		byMethods(&w.TypedU64, uint64(x), uint64(y)),
		byMethods(&w.TypedPtr, uintptr(x), uintptr(y)),
	}, [3]bool{w.Flag.CompareAndSwap(y > 0, false), w.Flag.Swap(y < 0), w.Flag.Load()}}
}

//weft:kernel
func syncInBuffer(it gpu.Item, out []histories, in [][2]int64, w []words) {
	out[it.X()] = w[it.X()].exercise(in[it.X()][0], in[it.X()][1])
}

//weft:kernel group=6
func syncInShared(it gpu.Item, out []histories, in [][2]int64) {
	out[it.X()] = gpu.Shared[[6]words](it)[it.LocalX()].exercise(in[it.X()][0], in[it.X()][1])
}

//weft:kernel
func syncInLocal(it gpu.Item, out []histories, in [][2]int64) {
	var w words
	out[it.X()] = w.exercise(in[it.X()][0], in[it.X()][1])
}

func TestSyncAtomicResults(t *testing.T) {
	in := rig.Pairs([]int64{0, 1, -1, math.MaxInt32, math.MinInt64, 0x123456789abcdef})
	native := func(v [2]int64) histories { return new(words).exercise(v[0], v[1]) }
	rig.Case(t, "buffer", func(t *testing.T, dev *weft.Device) {
		w := rig.Alloc[words](t, dev, len(in))
		rig.Agrees(t, dev, func(grid weft.Range, out weft.Buffer[histories], in weft.Buffer[[2]int64]) weft.Op {
			return syncInBufferOp(grid, out, in, w)
		}, native, in)
	})
	rig.Case(t, "shared", func(t *testing.T, dev *weft.Device) { rig.Agrees(t, dev, syncInSharedOp, native, in) })
	rig.Case(t, "local", func(t *testing.T, dev *weft.Device) { rig.Agrees(t, dev, syncInLocalOp, native, in) })
}

//weft:kernel
func contendInOrder(it gpu.Item, counters []uint64, bitmap []uint32) {
	i := it.X()
	atomic.AddUint64(&counters[0], 1<<31)
	atomic.AddUint64(&counters[2], atomic.SwapUint64(&counters[1], uint64(i)))
	if atomic.CompareAndSwapUint64(&counters[3], 0, 9) {
		atomic.AddUint64(&counters[4], 1)
	}
	atomic.OrUint32(&bitmap[i/32], 1<<(i%32))
	if i%2 == 1 {
		atomic.AndUint32(&bitmap[i/32], ^(1 << (i % 32)))
	}
}

func TestSyncAtomicsUnderContention(t *testing.T) {
	const n = 1 << 16
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		counters, bitmap := rig.Alloc[uint64](t, dev, 5), rig.Alloc[uint32](t, dev, n/32)
		rig.Run(t, dev, contendInOrderOp(weft.Grid(n), counters, bitmap))
		last := rig.Read(t, counters)[1]
		rig.Holds(t, counters, n<<31, last, n*(n-1)/2-last, 9, 1)
		rig.Holds(t, bitmap, slices.Repeat([]uint32{0x55555555}, n/32)...)
	})
}

// sumUpTree has whichever item reaches a node second read what the other wrote with
// plain stores, so only the atomic orders them. No item waits for another.
//
//weft:kernel
func sumUpTree(it gpu.Item, sums []int64, arrivals []atomic.Int32) {
	node := it.GridSizeX() + it.X()
	sums[node] = int64(it.X())
	for node /= 2; node > 0 && arrivals[node].Add(1) == 2; node /= 2 {
		sums[node] = sums[2*node] + sums[2*node+1]
	}
}

//weft:kernel group=64
func lastGroupSums(it gpu.Item, total, values []int64, finished []int32) {
	values[it.X()] = int64(it.X())
	it.Barrier()
	last := it.LocalX() == 0 && int(atomic.AddInt32(&finished[0], 1)) == it.GridSizeX()/64
	if gpu.Uniform(it, last) {
		var mine int64
		for i := it.LocalX(); i < len(values); i += 64 {
			mine += values[i]
		}
		gpu.AtomicAdd(&total[0], mine)
	}
}

func TestSyncAtomicsPublishPlainStores(t *testing.T) {
	const n = 1 << 16
	rig.Case(t, "between items", func(t *testing.T, dev *weft.Device) {
		sums := rig.Alloc[int64](t, dev, 2*n)
		rig.Run(t, dev, sumUpTreeOp(weft.Grid(n), sums, rig.Alloc[atomic.Int32](t, dev, n)))
		rig.Holds(t, sums.Slice(1, 2), n*(n-1)/2)
	})
	rig.Case(t, "between groups", func(t *testing.T, dev *weft.Device) {
		total := rig.Alloc[int64](t, dev, 1)
		rig.Run(t, dev, lastGroupSumsOp(weft.Grid(n), total, rig.Alloc[int64](t, dev, n), rig.Alloc[int32](t, dev, 1)))
		rig.Holds(t, total, n*(n-1)/2)
	})
}
