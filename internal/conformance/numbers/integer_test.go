package numbers

import (
	"math"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// integerOps widens every result, which shows any stray bits above a narrow type's.
func integerOps[T gpu.Integer](in [2]T, put func(string, uint64)) {
	x, y := in[0], in[1]
	put("x + y", uint64(x+y))
	put("x - y", uint64(x-y))
	put("x * y", uint64(x*y))
	put("x & y", uint64(x&y))
	put("x | y", uint64(x|y))
	put("x ^ y", uint64(x^y))
	put("x &^ y", uint64(x&^y))
	put("-x", uint64(-x))
	put("^x", uint64(^x))
	put("min", uint64(min(x, y)))
	put("max", uint64(max(x, y)))
	put("(x+y) >> 1", uint64((x+y)>>1))
	put("x+y < x", truth[uint64](x+y < x))
	comparisons(x, y, put)

	divisor, count := y+truth[T](y == 0), max(y, 0)
	put("x / y", uint64(x/divisor))
	put("x % y", uint64(x%divisor))
	put("x << y", uint64(x<<count))
	put("x >> y", uint64(x>>count))
	put("x << uint8(y)", uint64(x<<uint8(y)))
	put("x >> uint64(y)", uint64(x>>uint64(y)))
	put("int64(x) << y", uint64(int64(x)<<count))
	put("int8(x) >> y", uint64(int8(x)>>count))
}

func integerConversions[T gpu.Integer](x T, put func(string, uint64)) {
	put("int8", uint64(int8(x)))
	put("int16", uint64(int16(x)))
	put("int32", uint64(int32(x)))
	put("int64", uint64(int64(x)))
	put("int", uint64(int(x)))
	put("uint8", uint64(uint8(x)))
	put("uint16", uint64(uint16(x)))
	put("uint32", uint64(uint32(x)))
	put("uint", uint64(uint(x)))
	put("uintptr", uint64(uintptr(x)))
	put("float32", uint64(math.Float32bits(float32(x))))
	put("float64", math.Float64bits(float64(x)))
}

func integerFamily[T gpu.Integer](in [2]T, put func(string, uint64)) {
	integerOps(in, put)
	integerConversions(in[0], put)
}

//weft:kernel
func integers[T gpu.Integer](it gpu.Item, out []uint64, in [][2]T) {
	r := rowOf(it, out)
	integerFamily(in[it.X()], r.put)
}

// boundaries returns the values round each power of two at which some type or shift
// changes its behaviour, and those that are hard to round to a float.
func boundaries[T gpu.Integer]() []T {
	all := []uint64{3, 10, 0x5555555555555555, 1<<24 + 3, 1<<53 + 3, 1<<62 + 1<<38 + 1, 1<<63 + 1<<39 + 1, 1<<63 + 1<<10 + 1}
	for _, bit := range []int{0, 3, 4, 5, 6, 7, 8, 15, 16, 24, 31, 32, 53, 63} {
		all = append(all, 1<<bit-1, 1<<bit, 1<<bit+1)
	}
	var values []T
	for _, v := range all {
		values = append(values, T(v), -T(v))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func integerPairs[T gpu.Integer]() [][2]T {
	rng := seeded()
	draw := func() T { return T(int64(rng.Uint64()) >> rng.IntN(64)) }
	return append(rig.Pairs(boundaries[T]()), rig.Tabulate(2000, func(int) [2]T { return [2]T{draw(), draw()} })...)
}

type celsius int16

func TestIntegers(t *testing.T) {
	rig.Case(t, "int8", testInteger[int8])
	rig.Case(t, "int16", testInteger[int16])
	rig.Case(t, "int32", testInteger[int32])
	rig.Case(t, "int64", testInteger[int64])
	rig.Case(t, "int", testInteger[int])
	rig.Case(t, "uint8", testInteger[uint8])
	rig.Case(t, "uint16", testInteger[uint16])
	rig.Case(t, "uint32", testInteger[uint32])
	rig.Case(t, "uint64", testInteger[uint64])
	rig.Case(t, "uint", testInteger[uint])
	rig.Case(t, "uintptr", testInteger[uintptr])
	rig.Case(t, "named", testInteger[celsius])
}

func testInteger[T gpu.Integer](t *testing.T, dev *weft.Device) {
	checkFamily(t, dev, integersOp[T], integerFamily[T], integerPairs[T](), equal)
}

//weft:kernel
func notoriousIntegers(_ gpu.Item, out []int64, in []int32) {
	minusOne, two, minusSeven, least, one, width, minusEight, forty := in[0], in[1], in[2], in[3], in[4], in[5], in[6], in[7]
	copy(out, []int64{
		int64(minusOne % two), int64(minusSeven / two), int64(least / minusOne), int64(least % minusOne),
		int64(uint32(one) << width), int64(minusEight >> forty), int64(least) << width / int64(minusOne),
		int64(minusOne % 2), int64(minusSeven / 2), int64(least / -1), 1 << forty,
	})
}

func TestNotoriousIntegers(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		want := []int64{-1, -3, math.MinInt32, 0, 0, -1, math.MinInt64, -1, -3, math.MinInt32, 1099511627776}
		out := rig.Alloc[int64](t, dev, len(want))
		rig.Run(t, dev, notoriousIntegersOp(weft.Grid(1), out, rig.Upload(t, dev, []int32{-1, 2, -7, math.MinInt32, 1, 32, -8, 40})))
		rig.Holds(t, out, want...)
	})
}
