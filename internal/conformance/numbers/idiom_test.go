package numbers

import (
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// Drivers' compilers rewrite arithmetic with constants, and some of them wrongly. Here
// each expression has operands of its own, so that nothing keeps it from being rewritten.

type idioms[T any] [4][30]T

func byConstant[T int32 | int64](in []T, c T) [30]T {
	next := func() (x T) { x, in = in[0], in[1:]; return x }
	return [...]T{
		next() & 1 * c, next()&1*c + 1, next()&1*c + next(), next() - next()&1*c,
		next() & 3 * c, next()&3*c + next(), T(uint8(next())) * c, T(uint16(next()))*c + 1,
		T(int64(next())>>63) * c, T(uint32(next())>>31) * c, truth[T](next() < -next()) * c, next() % 4 * c,
		next() * c, next()*c + 1, next() - next()*c, (next() + next()&7*c) * 4,
		next() / c, next()/c + 1, next() - next()/c, next() % c, next()%c + 1,
		T(uint64(next())/uint64(c)) + 1, 1 - T(uint32(next())%(uint32(c)|2)),
		-(next() & 1) & c, c - next()&1<<2, next()&1<<31 - next()&1<<2,
		next() & 1 * next(), next() >> 5 & 1 * c, T(int32(next()) & 1 * int32(c)), next() % 2 * c,
	}
}

func idiomsOf[T int32 | int64](in []T, c [4]T) idioms[T] {
	return idioms[T]{byConstant(in, c[0]), byConstant(in[50:], c[1]), byConstant(in[100:], c[2]), byConstant(in[150:], c[3])}
}

//weft:kernel const=c
func constantIdioms[T int32 | int64](it gpu.Item, out []idioms[T], in []T, c [4]T) {
	out[it.X()] = idiomsOf(in[it.X():], c)
}

func testIdioms[T int32 | int64](t *testing.T, dev *weft.Device) {
	const items = 64
	rng := seeded()
	inputs := rig.Tabulate(items+200, func(int) T { return T(int64(rng.Uint64()) >> rng.IntN(64)) })
	in, out := rig.Upload(t, dev, inputs), rig.Alloc[idioms[T]](t, dev, items)
	for wide := range slices.Chunk([]int64{
		3, 5, 7, 12, 37, 60, 255, 1020, 1<<16 - 4, 1<<16 + 4, 1<<24 - 4, 1<<30 - 4, 1<<31 - 1, 1<<31 - 4, 1<<31 + 4, 1<<32 - 4,
		1<<40 - 4, 1<<63 - 4, 1<<63 - 1, 0x12345677, -1, -2, -3, -4, -5, -12, -37, -256, -1 << 16, -1 << 31, 4, 1 << 30,
	}, 4) {
		c := [4]T{T(wide[0]), T(wide[1]), T(wide[2]), T(wide[3])}
		rig.Run(t, dev, constantIdiomsOp(weft.Grid(items), out, in, c))
		wrong := map[[2]int]bool{}
		for i, got := range rig.Read(t, out) {
			for j, wants := range idiomsOf(inputs[i:], c) {
				for k, want := range wants {
					if got[j][k] != want && !wrong[[2]int{j, k}] {
						wrong[[2]int{j, k}] = true
						t.Errorf("expression %d with %T(%#x), item %d: got %#x, want %#x", k, want, c[j], i, got[j][k], want)
					}
				}
			}
		}
	}
}

func TestIdiomsWithConstants(t *testing.T) {
	rig.Case(t, "int32", testIdioms[int32])
	rig.Case(t, "int64", testIdioms[int64])
}

func swapsOf(x [10]uint64) [10]uint64 {
	word, half := func(i int) uint32 { return uint32(x[i]) }, func(i int) uint16 { return uint16(x[i]) }
	return [...]uint64{
		uint64(half(0)>>8 | half(0)<<8), uint64(half(1)>>8 + half(1)<<8), uint64(half(2)>>8 ^ half(2)<<8),
		uint64(word(3)>>8&0xff | word(3)&0xff<<8), uint64((word(4)>>8&0xff | word(4)<<8) & 0xffff),
		uint64(word(5)>>24 | word(5)>>8&0xff00), uint64(word(6)>>8&0xff00ff | word(6)<<8&0xff00ff00),
		x[7]>>8&0xff | x[7]&0xff<<8, uint64(half(8)>>3 | half(8)<<13), uint64(int16(half(9)>>8 | half(9)<<8)),
	}
}

//weft:kernel
func swaps(it gpu.Item, out, in [][10]uint64) { out[it.X()] = swapsOf(in[it.X()]) }

func TestByteSwaps(t *testing.T) {
	rng := seeded()
	inputs := rig.Tabulate(8, func(int) [10]uint64 { return [10]uint64(rig.Tabulate(10, func(int) uint64 { return rng.Uint64() })) })
	rig.Each(t, func(t *testing.T, dev *weft.Device) { rig.Agrees(t, dev, swapsOp, swapsOf, inputs) })
}

//weft:kernel
func throughFloat(it gpu.Item, out, in []uint32) { out[it.X()] = uint32(float32(in[it.X()])) }

func TestConvertingThereAndBackRounds(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		rig.Equal(t, rig.Map(t, dev, throughFloatOp, []uint32{1<<24 + 1, 1<<31 + 129}), []uint32{1 << 24, 1<<31 + 256})
	})
}

// clampsOf has operands of its own for each way to ask whether a number was clamped.
func clampsOf(in []int32) (same [8]bool) {
	x, n := in[0], in[1]
	same[0] = max(min(x, n), 0) == x
	x, n = in[2], in[3]
	same[1] = max(min(x, n), 0) == n
	x, n = in[4], in[5]
	same[2] = min(max(x, 0), n) == x
	x, n = in[6], in[7]
	same[3] = max(x, n, 0) == x
	x, n = in[8], in[9]
	same[4] = max(min(-x, n-1), 0) != -x
	same[5] = max(min(in[10], 2), 0) == 2
	same[6] = min(in[11], in[12]) == in[11]
	x, n = in[13], in[14]
	clamped := x
	if clamped > n {
		clamped = n
	}
	if clamped < 0 {
		clamped = 0
	}
	same[7] = clamped == x
	return same
}

//weft:kernel
func clamps(it gpu.Item, out [][8]bool, in []int32) { out[it.X()] = clampsOf(in[it.X():]) }

func TestComparingWithAClampedNumber(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		const items = 1000
		rng := seeded()
		inputs := rig.Tabulate(items+15, func(int) int32 { return rng.Int32N(7) - 3 })
		out := rig.Alloc[[8]bool](t, dev, items)
		rig.Run(t, dev, clampsOp(weft.Grid(items), out, rig.Upload(t, dev, inputs)))
		rig.Holds(t, out, rig.Tabulate(items, func(i int) [8]bool { return clampsOf(inputs[i:]) })...)
	})
}
