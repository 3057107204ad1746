package groups

import (
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

type laneResults[T any] struct {
	Size, Subgroup, Lane                int
	Sum, Min, Max, Scan, Before         T
	First, Next, Chosen, Second, Looped T
	Ballot                              uint64
	Any, All, Neighbour                 bool
}

// exchange uses every subgroup operation, after code in which the lanes part ways.
func exchange[T gpu.Number](it gpu.Item, out []laneResults[T], in []T) {
	i := (it.GroupX()*it.GroupSizeX())*it.GroupSizeY() + it.LocalIndex()
	var v T
	for n := 0; ; n++ {
		if n == i%5 {
			v = in[i]
			break
		}
	}
	r := laneResults[T]{
		Size: it.SubgroupSize(), Subgroup: it.Subgroup(), Lane: it.Lane(),
		Sum: gpu.SubgroupSum(it, v), Min: gpu.SubgroupMin(it, v), Max: gpu.SubgroupMax(it, v),
		Scan: gpu.SubgroupScan(it, v), Before: gpu.SubgroupScanExclusive(it, v), First: gpu.SubgroupFirst(it, v),
		Next: gpu.SubgroupShuffle(it, v, it.Lane()+1), Chosen: gpu.SubgroupShuffle(it, v, -3*i),
		Ballot: gpu.SubgroupBallot(it, v > 9), Any: gpu.SubgroupAny(it, i%50 == 7), All: gpu.SubgroupAll(it, i%50 != 9),
		Neighbour: gpu.SubgroupShuffle(it, v > 9, it.Lane()^1),
	}
	if it.Subgroup() == 0 {
		r.Second = gpu.SubgroupShuffle(it, v, 1)
	}
	for range gpu.SubgroupFirst(it, i%3) {
		r.Looped += gpu.SubgroupMax(it, v)
	}
	out[i] = r
}

func expectedLane[T gpu.Number](in []T, i, group, size int) laneResults[T] {
	lane := i % size
	start := i - lane
	lanes := in[start:][:size]
	r := laneResults[T]{
		Size: size, Subgroup: i % group / size, Lane: lane,
		Sum: sum(lanes), Min: slices.Min(lanes), Max: slices.Max(lanes), Scan: sum(lanes[:lane+1]), Before: sum(lanes[:lane]),
		First: lanes[0], Next: lanes[(lane+1)%size], Chosen: lanes[-3*i&(size-1)], Looped: T(start%3) * slices.Max(lanes),
		All: true, Neighbour: lanes[(lane^1)%size] > 9,
	}
	if r.Subgroup == 0 {
		r.Second = lanes[1%size]
	}
	for n, v := range lanes {
		if v > 9 {
			r.Ballot |= 1 << n
		}
		r.Any, r.All = r.Any || (start+n)%50 == 7, r.All && (start+n)%50 != 9
	}
	return r
}

//weft:kernel group=1
func exchange1[T gpu.Number](it gpu.Item, out []laneResults[T], in []T) { exchange(it, out, in) }

//weft:kernel group=24
func exchange24[T gpu.Number](it gpu.Item, out []laneResults[T], in []T) { exchange(it, out, in) }

//weft:kernel group=48
func exchange48[T gpu.Number](it gpu.Item, out []laneResults[T], in []T) { exchange(it, out, in) }

//weft:kernel group=256
func exchange256[T gpu.Number](it gpu.Item, out []laneResults[T], in []T) { exchange(it, out, in) }

//weft:kernel group=6x6
func exchange6x6[T gpu.Number](it gpu.Item, out []laneResults[T], in []T) { exchange(it, out, in) }

func testExchange[T gpu.Number](t *testing.T, launch rig.Launcher[laneResults[T], T], width, height int) {
	const groups = 5
	group := width * height
	// Whole numbers keep float sums exact, and the scale fills both halves of a 64-bit word.
	scale := T(int64(1)<<(reflect.TypeFor[T]().Bits()/64*33) + 2)
	in := rig.Tabulate(groups*group, func(i int) T { return T(scattered(i)) * scale })
	rig.Case(t, fmt.Sprintf("%T in %dx%d", in[0], width, height), func(t *testing.T, dev *weft.Device) {
		out := rig.Alloc[laneResults[T]](t, dev, len(in))
		rig.Run(t, dev, launch(weft.Grid(groups*width, height), out, rig.Upload(t, dev, in)))
		got := rig.Read(t, out)
		size := got[0].Size
		if bits.OnesCount(uint(size)) != 1 || size > 64 || group%size != 0 {
			t.Fatalf("a subgroup has %d items", size)
		}
		rig.Equal(t, got, rig.Tabulate(len(in), func(i int) laneResults[T] { return expectedLane(in, i, group, size) }))
	})
}

func TestSubgroups(t *testing.T) {
	testExchange(t, exchange1Op[int32], 1, 1)
	testExchange(t, exchange24Op[int32], 24, 1)
	testExchange(t, exchange24Op[int8], 24, 1)
	testExchange(t, exchange48Op[float32], 48, 1)
	testExchange(t, exchange48Op[uint64], 48, 1)
	testExchange(t, exchange6x6Op[uint16], 6, 6)
	testExchange(t, exchange256Op[int32], 256, 1)
	testExchange(t, exchange256Op[uint32], 256, 1)
	testExchange(t, exchange256Op[int], 256, 1)
	testExchange(t, exchange256Op[float64], 256, 1)
}

type floatLanes struct {
	Size          int
	Sum, Min, Max float32
}

//weft:kernel group=64
func reduceFloats(it gpu.Item, out []floatLanes, in []float32) {
	v := in[it.X()]
	out[it.X()] = floatLanes{it.SubgroupSize(), gpu.SubgroupSum(it, v), gpu.SubgroupMin(it, v), gpu.SubgroupMax(it, v)}
}

func TestSubgroupFloatsFollowGo(t *testing.T) {
	in := rig.Tabulate(256, func(i int) float32 { return float32(scattered(i)) / 7 })
	clear(in[64:128])
	in[3], in[66], in[130] = gpu.NaN(), gpu.Copysign(0, -1), gpu.Inf(-1)
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		out, mismatch := rig.Map(t, dev, reduceFloatsOp, in), rig.Mismatch(t)
		for i, got := range out {
			start := i - i%got.Size
			lanes := in[start:][:got.Size]
			// As text, NaNs are equal and zeros are not. All lanes round the sum alike.
			if want := (floatLanes{got.Size, out[start].Sum, slices.Min(lanes), slices.Max(lanes)}); fmt.Sprint(got) != fmt.Sprint(want) {
				mismatch("item %d: got %v, want %v", i, got, want)
			}
		}
	})
}

//weft:kernel group=256
func twoLevelSums(it gpu.Item, out, in []int32) {
	partial, total := gpu.Shared[[256]int32](it), gpu.Shared[int32](it)
	if s := gpu.SubgroupSum(it, in[it.X()]); it.Lane() == 0 {
		partial[it.Subgroup()] = s
	}
	it.Barrier()
	if it.Subgroup() == 0 {
		var s int32
		for i := it.Lane(); i < 256/it.SubgroupSize(); i += it.SubgroupSize() {
			s += partial[i]
		}
		if s = gpu.SubgroupSum(it, s); it.Lane() == 0 {
			*total = s
		}
	}
	it.Barrier()
	out[it.X()] = *total
}

func TestSubgroupsBetweenBarriers(t *testing.T) {
	in := rig.Tabulate(1024, scattered)
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		rig.Equal(t, rig.Map(t, dev, twoLevelSumsOp, in), rig.Tabulate(len(in), func(i int) int32 { return sum(in[i&^255:][:256]) }))
	})
}
