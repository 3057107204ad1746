package gpu

import "math"

// Log returns the natural logarithm of x to within 1.5 ulp. Special cases are
// as for [math.Log].
func Log(x float32) float32 {
	if !isPositiveFinite(x) {
		return logOfSpecial(x)
	}
	m, n := splitLog(x)
	return joinLog(m-1, n)
}

// Log2 returns the binary logarithm of x to within 2.5 ulp, and exactly for
// powers of two. Special cases are as for [math.Log2].
func Log2(x float32) float32 {
	if !isPositiveFinite(x) {
		return logOfSpecial(x)
	}
	m, n := splitLog(x)
	return log1pNearZero(m-1)*math.Log2E + float32(n)
}

// Log1p returns the natural logarithm of 1+x to within 2 ulp. Special cases
// are as for [math.Log1p].
func Log1p(x float32) float32 {
	if Abs(x) < 0x1p-25 {
		return x
	}
	if !isPositiveFinite(1 + x) {
		return logOfSpecial(1 + x)
	}
	// This forms (1+x)/2^n - 1 without rounding 1+x.
	n := nearestExponent(1 + x)
	return joinLog(lowerExponent(x, n)+(twoTo(-min(n, 126))-1), n)
}

// logOfSpecial returns the logarithm of an x that is not positive and finite.
func logOfSpecial(x float32) float32 {
	switch {
	case x == 0:
		return Inf(-1)
	case x < 0:
		return NaN()
	}
	return x
}

// splitLog returns a positive finite x as m·2^n, with m in [√½, √2).
func splitLog(x float32) (m float32, n int32) {
	var raised int32
	if x < smallestNormal {
		x, raised = x*0x1p23, 23
	}
	n = nearestExponent(x)
	return lowerExponent(x, n), n - raised
}

// nearestExponent returns log2(x), rounded, for a positive normal x.
func nearestExponent(x float32) int32 {
	return int32(math.Float32bits(x)-math.Float32bits(math.Sqrt2/2)) >> 23
}

// lowerExponent returns x/2^n, where both that and x are normal.
func lowerExponent(x float32, n int32) float32 {
	return math.Float32frombits(math.Float32bits(x) - uint32(n)<<23)
}

// joinLog returns the logarithm of (1+fraction)·2^n.
func joinLog(fraction float32, n int32) float32 {
	return float32(n)*ln2High + (float32(n)*ln2Low + log1pNearZero(fraction))
}

// log1pNearZero returns the logarithm of 1+x, which is in [√½, √2].
func log1pNearZero(x float32) float32 {
	p := -0.16608667 + x*(0.14180936+x*(-0.13245289+x*(0.12910962+x*-0.07624563)))
	return x + x*x*(-0.49999988+x*(0.33333325+x*(-0.25001603+x*(0.20002007+x*p))))
}
