package gpu

import (
	"math"
	"math/bits"
)

// Sin returns the sine of x radians to within 3 ulp. It is slower beyond
// ±6400. Special cases are as for [math.Sin].
func Sin(x float32) float32 {
	r, quarters := splitAngle(Abs(x))
	return timesSignOf(sinOfSplit(r, quarters), x)
}

// Cos returns the cosine of x radians to within 3 ulp. It is slower beyond
// ±6400. Special cases are as for [math.Cos].
func Cos(x float32) float32 {
	r, quarters := splitAngle(Abs(x))
	return sinOfSplit(r, quarters+1)
}

// Sincos returns [Sin](x) and [Cos](x) for little more than the cost of one.
func Sincos(x float32) (sin, cos float32) {
	r, quarters := splitAngle(Abs(x))
	return timesSignOf(sinOfSplit(r, quarters), x), sinOfSplit(r, quarters+1)
}

// Tan returns the tangent of x radians to within 7 ulp. It is slower beyond
// ±6400. Special cases are as for [math.Tan].
func Tan(x float32) float32 {
	r, quarters := splitAngle(Abs(x))
	z := r * r
	p := 0.024469132 + z*(0.0030554966+z*0.0094245)
	tan := r + r*z*(0.33333153+z*(0.1333892+z*(0.053400747+z*p)))
	if quarters&1 != 0 {
		tan = -reciprocal(tan)
	}
	return timesSignOf(tan, x)
}

// sinOfSplit returns the sine of r + quarters·π/2.
func sinOfSplit(r float32, quarters uint32) float32 {
	z := r * r
	sin := r + r*z*(-0.16666654+z*(0.008332106+z*-0.00019507846))
	cos := 1 + z*(-0.5+z*(0.041666646+z*(-0.0013887308+z*2.4432107e-05)))
	if quarters&1 != 0 {
		sin = cos
	}
	return timesSignOf(sin, math.Float32frombits(quarters<<30))
}

// splitAngle returns an x that is not negative as r + quarters·π/2, modulo 2π,
// with |r| at most about π/4.
func splitAngle(x float32) (r float32, quarters uint32) {
	if x > 6400 {
		return splitLargeAngle(x)
	}
	// The count and the first three parts of π/2 have 12 bits each, so their
	// products are exact.
	const (
		first  = 0x1.922p0
		second = -0x1.2aep-18
		third  = -0x1.deap-31
		rest   = math.Pi/2 - first - second - third
	)
	whole, n := nearest(x * (2 / math.Pi))
	return x - whole*first - whole*second - whole*third - whole*rest, uint32(n)
}

// twoOverPi holds the bits of 2/π, with the point after the first word.
var twoOverPi = [8]uint32{0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab}

// splitLargeAngle is Payne and Hanek's reduction. It multiplies by only 96 bits
// of 2/π: those above them add whole turns, and those below are too small to matter.
func splitLargeAngle(x float32) (r float32, quarters uint32) {
	if IsInf(x, 1) {
		return NaN(), 0
	}
	significand := uint64(math.Float32bits(x)&(1<<23-1) | 1<<23)
	start := math.Float32bits(x)>>23 - 120
	turns := significand*twoOverPiAt(start)<<32 + significand*twoOverPiAt(start+32) +
		significand*twoOverPiAt(start+64)>>32 // in units of 2^-64

	quarters = uint32((turns + 1<<61) >> 62)
	rest, unit := turns<<2, float32(0x1p-63)
	if int64(rest) < 0 {
		rest, unit = -rest, -unit
	}
	const halfPi = 0xc90fdaa22168c235 // in units of 2^-63
	radians, _ := bits.Mul64(rest, halfPi)
	return float32(int64(radians)) * unit, quarters
}

// twoOverPiAt returns 32 bits of twoOverPi, from the given one on.
func twoOverPiAt(bit uint32) uint64 {
	pair := uint64(twoOverPi[bit>>5&7])<<32 | uint64(twoOverPi[(bit>>5+1)&7])
	return pair << (bit & 31) >> 32
}

// timesSignOf negates x if sign's sign bit is set.
func timesSignOf(x, sign float32) float32 {
	return math.Float32frombits(math.Float32bits(x) ^ math.Float32bits(sign)&signMask)
}
