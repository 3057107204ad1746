package soft

import (
	"math"

	"github.com/weft-gpu/weft/internal/native"
)

// Div32 is a/b, correctly rounded, on any device.
func Div32(a, b float32) float32 { return fromWord32(divide[float32](toWord32(a), toWord32(b))) }

// Div64 is a/b, correctly rounded, on any device.
func Div64(a, b float64) float64 { return fromWord64(divide[float64](toWord64(a), toWord64(b))) }

func divide[F float, W word](a, b W) W {
	sign := signBit(a ^ b)
	a, b = magnitude(a), magnitude(b)
	if low, high := min(a, b), max(a, b); low == 0 || high >= infinity[W]() {
		switch {
		case a == b || high > infinity[W]():
			return quietNaN[W]()
		case a > b:
			return sign | infinity[W]()
		}
		return sign
	}
	n, nExponent := unpack(a)
	d, dExponent := unpack(b)
	if n < d {
		n <<= 1
		nExponent--
	}
	return sign | pack(divideSignificands[F](n, d), nExponent-dExponent)
}

// divideSignificands returns n/d, which is in [1, 2), as pack wants it.
func divideSignificands[F float, W word](n, d W) W {
	inverse := native.RoughDiv(1, F(d))
	if isWide[W]() {
		inverse += inverse * (1 - F(d)*inverse)
		inverse += inverse * (1 - F(d)*inverse)
	}
	// q is less than 16 off, so the remainder fits though both its terms wrap.
	q := W(F(n) * inverse * F(2*leadingOne[W]()))
	n *= 2 * leadingOne[W]()
	q += nearest[F, W](F(n-q*d) * inverse)
	return withSticky(q, n-q*d)
}

// FusedDiv32 is Div32 for devices with a true fused multiply-add.
func FusedDiv32(a, b float32) float32 {
	// In this range neither the quotient nor the remainder is subnormal.
	if !bothWithin(math.Float32bits(a), math.Float32bits(b), (127-62)<<23, (127+62)<<23) {
		return Div32(a, b)
	}
	return fusedDivide(a, b, native.RoughDiv(1, b), 0x1p-42)
}

// FusedDiv64 is Div64 for devices with a true fused multiply-add.
func FusedDiv64(a, b float64) float64 {
	if !bothWithin(highHalf(a), highHalf(b), (1023-126)<<20, (1023+126)<<20) {
		return Div64(a, b)
	}
	inverse := native.RoughDiv(1, b)
	e := native.Fused(-b, inverse, 1)
	inverse = native.Fused(inverse, native.Fused(e, e, e), inverse)
	return fusedDivide(a, b, inverse, 0x1p-100)
}

// fusedDivide returns a/b, given 1/b to within 3 ulp. With p bits of precision,
// nudge is 2^(6-2p).
//
// If b's significand is the integer B, a/b is at least 1/(2B) ulp from any
// midpoint between floats, so the last step rounds correctly if the relative
// error of the inverse is below 1/(B+1). One step of Newton's method achieves
// that unless B is within a few units of 2^p. There 1/b lies just above a
// midpoint or a float, and the method, which converges from below, needs the
// nudge to round to the nearest.
func fusedDivide[F float](a, b, inverse, nudge F) F {
	inverse = native.Fused(inverse, native.Fused(-b, inverse, 1)+nudge, inverse)
	q := a * inverse
	return native.Fused(native.Fused(-b, q, a), inverse, q)
}

// bothWithin tells whether a and b, less their sign bits, are in [low, high).
func bothWithin(a, b, low, high uint32) bool {
	return max(a<<1-low<<1, b<<1-low<<1) < (high-low)<<1
}

func highHalf(x float64) uint32 { return uint32(math.Float64bits(x) >> 32) }
