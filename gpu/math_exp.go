package gpu

import (
	"math"

	"github.com/weft-gpu/weft/internal/native"
)

// ln2High is short enough for its product with any exponent to be exact.
const (
	ln2High = 0x1.62e4p-1
	ln2Low  = math.Ln2 - ln2High
)

// Exp returns e^x to within 2.5 ulp. Special cases are as for [math.Exp].
func Exp(x float32) float32 {
	if native.HasExp2() {
		// Beyond these limits, the rest of the power overflows or underflows by itself.
		const high = 0x1.715476p0
		whole, n := nearest(atLeast(atMost(x*high, 127), -126))
		return native.RoughExp2(native.Fused(x, math.Log2E-high, native.Fused(x, high, -whole))) * twoTo(n)
	}
	fraction, n := splitExp(atLeast(atMost(x, 89), -104))
	return scale(1+fraction, n)
}

// Exp2 returns 2^x to within 1.5 ulp, and exactly for integers. Special cases
// are as for [math.Exp2].
func Exp2(x float32) float32 {
	x = atLeast(atMost(x, 129), -151)
	whole, n := nearest(x)
	return scale(exp2NearZero(x-whole), n)
}

// Expm1 returns e^x - 1 to within 2 ulp. Special cases are as for [math.Expm1].
func Expm1(x float32) float32 {
	if Abs(x) < 0x1p-25 {
		return x
	}
	fraction, n := splitExp(atLeast(atMost(x, 89), -18))
	half := twoTo(n - 1) // 2^n itself may overflow
	return 2 * (half*fraction + (half - 0.5))
}

// Tanh returns the hyperbolic tangent of x to within 3 ulp. Special cases are
// as for [math.Tanh].
func Tanh(x float32) float32 {
	a := Abs(x)
	nearZero := func() float32 {
		z := a * a
		p := -0.3333328 + z*(0.13331409+z*(-0.053736918+z*(0.020629836+z*-0.005694468)))
		return a + a*z*p
	}
	if native.HasExp2() { // then both ways cost less than a branch between them
		result, small := 1-2*reciprocal(native.RoughExp2(atMost(a, 10)*(2*math.Log2E))+1), nearZero()
		if a < 0.625 {
			result = small
		}
		return Copysign(result, x)
	}
	if a < 0.625 {
		return Copysign(nearZero(), x)
	}
	return Copysign(1-2*reciprocal(expModerate(2*atMost(a, 10))+1), x)
}

// Erf returns the error function of x to within 2 ulp. Special cases are as
// for [math.Erf].
func Erf(x float32) float32 {
	if Abs(x) < 1 {
		z := x * x
		p := -0.026853347 + z*(0.005187162+z*(-0.0007997853+z*7.806903e-05))
		return x + x*(0.12837917+z*(-0.37612626+z*(0.11283579+z*p)))
	}
	t := atMost(Abs(x), 4) - 1
	p := -0.04104715 + t*(0.009046319+t*-0.0011569681)
	logErfc := -1.8496056 + t*(-2.63896+t*(-0.8432181+t*p))
	if native.HasExp2() {
		return Copysign(1-native.RoughExp2(logErfc*math.Log2E), x)
	}
	return Copysign(1-expModerate(logErfc), x)
}

// expModerate returns e^x for |x| < 87.
func expModerate(x float32) float32 {
	fraction, n := splitExp(x)
	return (1 + fraction) * twoTo(n)
}

// splitExp returns e^x as (1+fraction)·2^n.
func splitExp(x float32) (fraction float32, n int32) {
	whole, n := nearest(x * math.Log2E)
	return expm1NearZero(x - whole*ln2High - whole*ln2Low), n
}

// expm1NearZero returns e^x - 1 for |x| up to ln(2)/2.
func expm1NearZero(x float32) float32 {
	return x + x*x*(0.49999997+x*(0.16666546+x*(0.041667435+x*(0.008366265+x*0.0013870675))))
}

// exp2NearZero returns 2^x for |x| up to 1/2.
func exp2NearZero(x float32) float32 { return 1 + expm1NearZero(x*math.Ln2) }

// scale returns x·2^n, in two steps so that it may overflow or be subnormal.
func scale(x float32, n int32) float32 { return float32(x*twoTo(n>>1)) * twoTo(n-n>>1) }
