package gpu

import "math"

// Asin returns the arcsine of x, in radians, to within 3 ulp. Special cases
// are as for [math.Asin].
func Asin(x float32) float32 {
	a := Abs(x)
	if a > 0.5 {
		return Copysign(math.Pi/2-acosNearOne(a), x)
	}
	return asinNearZero(x, x*x)
}

// Acos returns the arccosine of x, in radians, to within 1.5 ulp. Special cases
// are as for [math.Acos].
func Acos(x float32) float32 {
	if Abs(x) > 0.5 {
		return mirror(acosNearOne(Abs(x)), x)
	}
	return math.Pi/2 - asinNearZero(x, x*x)
}

// Atan returns the arctangent of x, in radians, to within 4 ulp. Special cases
// are as for [math.Atan].
func Atan(x float32) float32 {
	a := Abs(x)
	tan := a
	if a > 1 {
		tan = reciprocal(atMost(a, 0x1p30))
	}
	return Copysign(angleOfSlope(tan, a > 1), x)
}

// Atan2 returns the angle of the point (x, y), in radians, to within 3 ulp.
// Special cases are as for [math.Atan2].
func Atan2(y, x float32) float32 {
	rise, run := Abs(y), Abs(x)
	steep := rise > run
	if steep {
		rise, run = run, rise
	}
	tan := rise / run
	if rise == run { // 0/0 and Inf/Inf have a meaning here
		tan = 1
		if rise == 0 {
			tan = 0
		}
	}
	return Copysign(mirror(angleOfSlope(tan, steep), x), y)
}

// asinNearZero returns the arcsine of x, for |x| up to 1/2 and z = x².
func asinNearZero(x, z float32) float32 {
	return x + x*z*(0.16666752+z*(0.0749531+z*(0.04546902+z*(0.024185503+z*0.042157013))))
}

// acosNearOne returns the arccosine of an x above 1/2, from the sine of half of it.
func acosNearOne(x float32) float32 {
	z := 0.5 - 0.5*x
	return 2 * asinNearZero(Sqrt(z), z)
}

// angleOfSlope returns the arctangent of tan, which is in [0, 1], or of 1/tan if steep.
func angleOfSlope(tan float32, steep bool) float32 {
	z := tan * tan
	p := -0.075519934 + z*(0.043209426+z*(-0.01636652+z*0.0029203598))
	angle := tan + tan*z*(-0.33333153+z*(0.19993769+z*(-0.14211024+z*(0.10665893+z*p))))
	if steep {
		return math.Pi/2 - angle
	}
	return angle
}

// mirror reflects an angle in the vertical axis if x is negative.
func mirror(angle, x float32) float32 {
	if signbit(x) {
		return math.Pi - angle
	}
	return angle
}
