package optimised

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

func quotients(i int, x uint32, d int) [6]int {
	return [...]int{i / d, i % d, int(x / uint32(d)), int(x % uint32(d)), int(int32(x) / int32(d)), int(x>>1) % d}
}

//weft:kernel
func divide(it gpu.Item, out [][6]int, in []uint32, first, d int) {
	out[it.X()] = quotients(first+it.X(), in[it.X()], d)
}

func TestDivisionByAnArgument(t *testing.T) {
	divisors := []int{1, 2, 3, 7, 641, 1 << 16, 1<<30 + 1, math.MaxInt32, math.MaxInt32 + 1, math.MaxUint32, 1<<32 + 3, -1, -7}
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, d := range divisors {
			word := uint32(d)
			last := math.MaxUint32 / word * word
			in := []uint32{0, 1, word - 1, word, word + 1, last - 1, last, last/2 - 1, math.MaxInt32, 1 << 31, math.MaxUint32}
			out := rig.Alloc[[6]int](t, dev, len(in))
			for _, first := range []int{0, math.MaxInt32 - len(in) + 1, math.MaxInt32, -5} {
				rig.Run(t, dev, divideOp(weft.Grid(len(in)), out, rig.Upload(t, dev, in), first, d))
				rig.Holds(t, out, rig.Tabulate(len(in), func(i int) [6]int { return quotients(first+i, in[i], d) })...)
			}
		}
		err := dev.Run(divideOp(weft.Grid(1), rig.Alloc[[6]int](t, dev, 1), rig.Alloc[uint32](t, dev, 1), 0, 0))
		wantFault(t, err, [3]int{}, "integer divide by zero")
	})
}

//weft:kernel
func sparseRows[I int32 | uint32 | int](it gpu.Item, sums []int32, starts, columns []I, x []int32) {
	var sum int32
	for j := starts[it.X()]; j < starts[it.X()+1]; j++ {
		sum = 3*sum + x[columns[j]]
	}
	sums[it.X()] = sum
}

func testSparseRows[I int32 | uint32 | int](t *testing.T, dev *weft.Device) {
	columns, xs := rig.Tabulate(40, func(i int) I { return I(i * 7 % 10) }), rig.Tabulate(10, func(i int) int32 { return int32(i + 1) })
	sums, x := rig.Alloc[int32](t, dev, 1), rig.Upload(t, dev, xs)
	run := func(from, to I) error {
		return dev.Run(sparseRowsOp(weft.Grid(1), sums, rig.Upload(t, dev, []I{from, to}), rig.Upload(t, dev, columns), x))
	}
	for _, row := range [][2]I{{0, 0}, {5, 2}, {0, 7}, {1, 9}, {3, 20}, {0, 40}, {32, 40}, {50, 50}} {
		var want int32
		for j := row[0]; j < row[1]; j++ {
			want = 3*want + xs[columns[j]]
		}
		rig.Must(t, run(row[0], row[1]))
		rig.Holds(t, sums, want)
	}
	for _, row := range [][2]I{{0, 41}, {30, math.MaxInt32}, {40, 60}, {math.MaxInt32 - 20, math.MaxInt32}} {
		wantFault(t, run(row[0], row[1]), [3]int{}, fmt.Sprintf("index out of range [%d] with length 40", max(40, row[0])))
	}
	if below := I(0); below-1 < 0 {
		wantFault(t, run(below-3, 30), [3]int{}, "index out of range [-3]")
	}
	columns[13], columns[11] = 12, 1<<30
	wantFault(t, run(8, 41), [3]int{}, "index out of range [1073741824] with length 10")
}

func TestChecksMovedOutOfLoopsFaultExactly(t *testing.T) {
	rig.Case(t, "int32", testSparseRows[int32])
	rig.Case(t, "uint32", testSparseRows[uint32])
	rig.Case(t, "int", testSparseRows[int])
}

func joins(b *[8]byte) [4]uint32 {
	at := func(i int) uint32 { return uint32(b[i]) }
	return [...]uint32{
		at(0) | at(1)<<8 | at(2)<<16 | at(3)<<24, at(4) | at(6)<<16 | at(7)<<24,
		at(0) | at(2)<<8 | at(1)<<16, at(0) | at(5)<<8,
	}
}

//weft:kernel
func joinBytes(it gpu.Item, out [][4]uint32, in [][8]byte) { out[it.X()] = joins(&in[it.X()]) }

func TestBytesThatAreLoadedTogetherAndJoined(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		rig.Agrees(t, dev, joinBytesOp, func(b [8]byte) [4]uint32 { return joins(&b) }, [][8]byte{{1, 2, 3, 4, 5, 6, 7, 8}, {255, 128, 0, 254, 129, 7, 253, 130}})
	})
}

func strideSum(x []int32, from, to, step int) (sum int32) {
	for i, left := from, 100; i < to && left > 0; i, left = i+step, left-1 {
		sum = 3*sum + x[i&63]
	}
	for i := from; i < to; i += max(step, 1) {
		sum = 3*sum + x[i&63] + x[from&63]
	}
	return sum
}

//weft:kernel
func strides(it gpu.Item, out, x []int32, from, to, step int) {
	out[it.X()] = strideSum(x, from, to, step)
}

func TestLoopsThatStepByAnArgument(t *testing.T) {
	xs := rig.Tabulate(64, func(i int) int32 { return int32(i * i) })
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		out, x := rig.Alloc[int32](t, dev, 1), rig.Upload(t, dev, xs)
		for _, c := range [][3]int{
			{0, 100, 1}, {0, 100, 7}, {3, 4, 9}, {9, 3, 1}, {-50, 50, 3}, {0, 30, 0}, {0, 30, -1}, {0, 1 << 30, 1<<24 + 1},
			{math.MaxInt32 - 40, math.MaxInt32 + 40, 3}, {math.MinInt64, math.MinInt64 + 5, 1}, {math.MaxInt64 - 99, math.MaxInt64 - 9, 9},
		} {
			rig.Run(t, dev, stridesOp(weft.Grid(1), out, x, c[0], c[1], c[2]))
			rig.Holds(t, out, strideSum(xs, c[0], c[1], c[2]))
		}
	})
}

func picked(x []int64, at [6]int) (sum int64) {
	for _, i := range at {
		if i >= 0 {
			sum += x[i/3] + int64(i)
		}
	}
	return sum
}

//weft:kernel group=1
func pick(it gpu.Item, out, x []int64, at [6]int) { out[it.X()] = picked(x, at) }

func TestVariedLaunchesShareLittleCode(t *testing.T) {
	xs := rig.Tabulate(10, func(i int) int64 { return int64(i) << 20 })
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		count, random := emitted(t, dev), rand.New(rand.NewPCG(3, 4))
		out, x := rig.Alloc[int64](t, dev, 1), rig.Upload(t, dev, xs)
		for range 300 {
			at := [6]int(rig.Tabulate(6, func(int) int { return []int{-1, 4, 29, 30, 1 << 40}[min(random.IntN(5), random.IntN(5))] }))
			err := dev.Run(pickOp(weft.Grid(1), out, x, at))
			if first := firstOver(at, 29); first > 0 {
				wantFault(t, err, [3]int{}, fmt.Sprintf("index out of range [%d] with length 10", first/3))
				continue
			}
			rig.Must(t, err)
			rig.Holds(t, out, picked(xs, at))
		}
		if *count > 12 {
			t.Errorf("%d programs were made", *count)
		}
	})
}

func firstOver(values [6]int, limit int) int {
	for _, v := range values {
		if v > limit {
			return v
		}
	}
	return 0
}
