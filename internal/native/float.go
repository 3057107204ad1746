package native

import "math"

// Skew lets tests give the rough functions a device's errors. It is added to
// the bits of their float64 results, and is zero outside tests.
var Skew int64

// MaxSkew is the Skew that takes a float32 result to the edge of its bound:
// two ulp of float32, to which rounding adds a half.
const MaxSkew = 2 << 29

// RoughDiv is a/b. A device promises 2.5 ulp of float32, whatever F is, and
// only if |a|, |b| and |a/b| are in [2^-126, 2^126].
func RoughDiv[F float32 | float64](a, b F) F {
	return F(math.Float64frombits(math.Float64bits(float64(a)/float64(b)) + uint64(Skew)))
}

// RoughRsqrt is 1/√x. A device promises 2 ulp of float32, whatever F is, and
// only if x is in the normal range of float32.
func RoughRsqrt[F float32 | float64](x F) F {
	return F(math.Float64frombits(math.Float64bits(1/math.Sqrt(float64(x))) + uint64(Skew*3>>2)))
}

// Fused is a*b+c with one rounding. Only code that is chosen for devices with
// a true fused multiply-add may call it.
func Fused[F float32 | float64](a, b, c F) F {
	if _, wide := any(a).(float64); wide {
		return F(math.FMA(float64(a), float64(b), float64(c)))
	}
	return F(sumToOdd(float64(a)*float64(b), float64(c)))
}

// sumToOdd rounds an inexact a+b to its odd neighbour, so that rounding again
// to float32 gives what rounding once would.
func sumToOdd(a, b float64) float64 {
	sum := a + b
	fromB := sum - a
	lost := (a - (sum - fromB)) + (b - fromB)
	if lost == 0 || math.IsNaN(lost) || math.Float64bits(sum)&1 == 1 {
		return sum
	}
	return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
}

// HasExp2 tells whether RoughExp2 is quick, and good to 2 ulp.
func HasExp2() bool { return false }

// RoughExp2 is 2^x. A device may flush a subnormal result.
func RoughExp2(x float32) float32 { return float32(math.Exp2(float64(x))) }
