package gpu

import "math"

// Pow returns x^y to within 5 ulp. Special cases are as for [math.Pow].
func Pow(x, y float32) float32 {
	a := Abs(x)
	var power float32
	switch {
	case isPositiveFinite(a) && Abs(y) <= math.MaxFloat32:
		power = powOfPositive(a, y)
	case y == 0 || x == 1 || x == -1 && IsInf(y, 0):
		return 1
	case IsNaN(x) || IsNaN(y):
		return NaN()
	case (a > 1) == (y > 0):
		power = Inf(1)
	}
	switch {
	case !signbit(x) || isInteger(0.5*y) && isInteger(y):
		return power
	case isInteger(y):
		return -power
	case isPositiveFinite(a):
		return NaN()
	}
	return power
}

func isInteger(x float32) bool { return Trunc(x) == x }

// powOfPositive returns 2^(y·log2(x)) for finite x and y. Seven bits of that
// product go into the exponent, so it needs more than a float32's precision.
func powOfPositive(x, y float32) float32 {
	logHigh, logLow := log2InTwoParts(x)
	yHigh := upperHalf(y)
	high, low := yHigh*logHigh, (y-yHigh)*logHigh+y*logLow
	switch {
	case high+low > 129:
		return Inf(1)
	case high+low < -151:
		return 0
	}
	whole, n := nearest(high + low)
	return scale(exp2NearZero(high-whole+low), n)
}

// log2InTwoParts returns log2(x) to about 30 bits, 12 of them in high.
// It uses log(m) = 2·atanh(s), where s = (m-1)/(m+1).
func log2InTwoParts(x float32) (high, low float32) {
	m, n := splitLog(x)
	f, inverse := m-1, reciprocal(m+1)
	sHigh, fHigh := upperHalf(f*inverse), upperHalf(f)
	sLow := (f - 2*sHigh - sHigh*fHigh - sHigh*(f-fHigh)) * inverse
	s := sHigh + sLow
	z := sHigh*sHigh + sLow*(s+sHigh)

	const (
		slopeHigh = 0x1.716p1
		slopeLow  = 2*math.Log2E - slopeHigh
	)
	head := slopeHigh * sHigh
	tail := slopeLow*s + slopeHigh*sLow + s*z*(0.9617967+z*(0.5770788+z*(0.41192728+z*0.33648974)))
	high = upperHalf(float32(n) + head + tail)
	return high, float32(n) - high + head + tail
}

// upperHalf keeps 12 bits of x. The product of two such numbers is exact, on
// devices without a fused multiply-add too.
func upperHalf(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ 0xfff) }
