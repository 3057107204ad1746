package numbers

import (
	"math"
	"math/bits"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

func bitCounts(in [2]uint64, put func(string, uint64)) {
	x := in[0]
	count := func(name string, n int) { put(name, uint64(n)) }
	count("LeadingZeros", bits.LeadingZeros(uint(x)))
	count("LeadingZeros8", bits.LeadingZeros8(uint8(x)))
	count("LeadingZeros16", bits.LeadingZeros16(uint16(x)))
	count("LeadingZeros32", bits.LeadingZeros32(uint32(x)))
	count("LeadingZeros64", bits.LeadingZeros64(x))
	count("TrailingZeros", bits.TrailingZeros(uint(x)))
	count("TrailingZeros8", bits.TrailingZeros8(uint8(x)))
	count("TrailingZeros16", bits.TrailingZeros16(uint16(x)))
	count("TrailingZeros32", bits.TrailingZeros32(uint32(x)))
	count("TrailingZeros64", bits.TrailingZeros64(x))
	count("OnesCount", bits.OnesCount(uint(x)))
	count("OnesCount8", bits.OnesCount8(uint8(x)))
	count("OnesCount16", bits.OnesCount16(uint16(x)))
	count("OnesCount32", bits.OnesCount32(uint32(x)))
	count("OnesCount64", bits.OnesCount64(x))
	count("Len", bits.Len(uint(x)))
	count("Len8", bits.Len8(uint8(x)))
	count("Len16", bits.Len16(uint16(x)))
	count("Len32", bits.Len32(uint32(x)))
	count("Len64", bits.Len64(x))
}

func bitMoves(in [2]uint64, put func(string, uint64)) {
	x, k := in[0], int(in[1])
	put("RotateLeft", uint64(bits.RotateLeft(uint(x), k)))
	put("RotateLeft8", uint64(bits.RotateLeft8(uint8(x), k)))
	put("RotateLeft16", uint64(bits.RotateLeft16(uint16(x), k)))
	put("RotateLeft32", uint64(bits.RotateLeft32(uint32(x), k)))
	put("RotateLeft64", bits.RotateLeft64(x, k))
	put("Reverse", uint64(bits.Reverse(uint(x))))
	put("Reverse8", uint64(bits.Reverse8(uint8(x))))
	put("Reverse16", uint64(bits.Reverse16(uint16(x))))
	put("Reverse32", uint64(bits.Reverse32(uint32(x))))
	put("Reverse64", bits.Reverse64(x))
	put("ReverseBytes", uint64(bits.ReverseBytes(uint(x))))
	put("ReverseBytes16", uint64(bits.ReverseBytes16(uint16(x))))
	put("ReverseBytes32", uint64(bits.ReverseBytes32(uint32(x))))
	put("ReverseBytes64", bits.ReverseBytes64(x))
}

func wideArithmetic[T uint | uint32 | uint64](x, y T, put func(string, uint64),
	add, sub, div func(T, T, T) (T, T), mul func(T, T) (T, T), rem func(T, T, T) T,
) {
	both := func(a, b T) { put("first result", uint64(a)); put("second result", uint64(b)) }
	carry, divisor := (x^y)>>1&1, max(y, 1)
	both(add(x, y, carry))
	both(sub(x, y, carry))
	both(mul(x, y))
	both(div(x%divisor, ^x, divisor))
	put("Rem", uint64(rem(x, ^x, divisor)))
}

func bitsFamily(in [2]uint64, put func(string, uint64)) {
	bitCounts(in, put)
	bitMoves(in, put)
	x, y := in[0], in[1]
	wideArithmetic(uint(x), uint(y), put, bits.Add, bits.Sub, bits.Div, bits.Mul, bits.Rem)
	wideArithmetic(uint32(x), uint32(y), put, bits.Add32, bits.Sub32, bits.Div32, bits.Mul32, bits.Rem32)
	wideArithmetic(x, y, put, bits.Add64, bits.Sub64, bits.Div64, bits.Mul64, bits.Rem64)
}

//weft:kernel
func mathBits(it gpu.Item, out []uint64, in [][2]uint64) {
	r := rowOf(it, out)
	bitsFamily(in[it.X()], r.put)
}

func hashBits(into *uint64, x, y uint64) {
	put := func(_ string, v uint64) { mix(into, v) }
	bitCounts([2]uint64{x, y}, put)
	bitMoves([2]uint64{x, y}, put)
	hi, lo := bits.Mul64(x, y)
	mix(into, hi^lo)
}

//weft:kernel const=constants
func foldedBits(it gpu.Item, out []digests, in []uint64, constants [8]uint64) {
	out[it.X()] = digest(in[it.X()], constants, hashBits)
}

func TestBits(t *testing.T) {
	rig.Case(t, "variable", func(t *testing.T, dev *weft.Device) {
		checkFamily(t, dev, mathBitsOp, bitsFamily, integerPairs[uint64](), equal)
	})
	rig.Case(t, "constant", func(t *testing.T, dev *weft.Device) {
		constants := [8]uint64{0, 1, 13, 32, 1 << 32, 1 << 63, 0x0123456789abcdef, math.MaxUint64}
		checkFolded(t, dev, foldedBitsOp, hashBits, boundaries[uint64](), constants)
	})
}
