package soft

import (
	"math"
	"math/bits"
)

type float interface{ float32 | float64 }

// A word holds the bits of a float of its own width. It is signed because
// remainders are.
type word interface{ int32 | int64 }

func isWide[W word]() bool { return W(math.MaxInt32)<<1 > 0 }

func fractionBits[W word]() uint32 {
	if isWide[W]() {
		return 52
	}
	return 23
}

func exponentBias[W word]() int32 {
	if isWide[W]() {
		return 1023
	}
	return 127
}

// epsilon is 2^-fractionBits.
func epsilon[F float, W word]() F {
	if isWide[W]() {
		return 0x1p-52
	}
	return 0x1p-23
}

// leadingOne is the bit of a significand that the format leaves implicit.
func leadingOne[W word]() W { return 1 << fractionBits[W]() }

func infinity[W word]() W { return W(2*exponentBias[W]()+1) << fractionBits[W]() }

func quietNaN[W word]() W { return infinity[W]() | leadingOne[W]()>>1 }

// magnitude clears the sign bit.
func magnitude[W word](x W) W { return x & (infinity[W]() | (leadingOne[W]() - 1)) }

// signBit clears all but the sign bit.
func signBit[W word](x W) W { return x ^ magnitude(x) }

func toWord32(x float32) int32   { return int32(math.Float32bits(x)) }
func toWord64(x float64) int64   { return int64(math.Float64bits(x)) }
func fromWord32(x int32) float32 { return math.Float32frombits(uint32(x)) }
func fromWord64(x int64) float64 { return math.Float64frombits(uint64(x)) }

// unpack splits a positive finite number into a significand whose highest bit
// is leadingOne, and that bit's unbiased exponent.
func unpack[W word](x W) (significand W, exponent int32) {
	if x < leadingOne[W]() {
		shift := fractionBits[W]() + 1 - uint32(bits.Len64(uint64(x)))
		return x << (shift & 63), 1 - exponentBias[W]() - int32(shift)
	}
	return x&(leadingOne[W]()-1) | leadingOne[W](), int32(x>>fractionBits[W]()) - exponentBias[W]()
}

// pack undoes unpack, rounding to nearest even. Its significand is two bits
// longer: a half, and a sticky bit that is set if anything lies below that.
func pack[W word](significand W, exponent int32) W {
	if exponent > exponentBias[W]() {
		return infinity[W]()
	}
	// The leading one adds the last 1 to this field, and rounding may carry into it.
	field := exponent + exponentBias[W]() - 1
	if field < 0 {
		significand = shiftSticky(significand, min(uint32(-field), fractionBits[W]()+3))
		field = 0
	}
	return W(field)<<fractionBits[W]() + (significand+1+significand>>2&1)>>2
}

// shiftSticky is x>>n with its lowest bit set if a one was shifted out.
// n is below the width of W.
func shiftSticky[W word](x W, n uint32) W {
	kept := x >> (n & 63)
	if kept<<(n&63) != x {
		kept |= 1
	}
	return kept
}

// withSticky appends a sticky bit to the whole part of a number, given an
// integer less than 1 away from it and a remainder with the sign of the rest.
func withSticky[W word](near, remainder W) W { return near<<1 + max(-1, min(remainder, 1)) }

// nearest rounds an x in (-64, 64) to an integer.
func nearest[F float, W word](x F) W { return W(int32(x+64.5) - 64) }
