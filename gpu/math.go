package gpu

import (
	"math"

	"github.com/weft-gpu/weft/internal/native"
	"github.com/weft-gpu/weft/internal/soft"
)

const (
	signMask       = 1 << 31
	infinityBits   = 0x7f800000
	smallestNormal = 0x1p-126
)

// Inf returns positive infinity if sign >= 0, and negative infinity otherwise.
func Inf(sign int) float32 {
	if sign < 0 {
		return math.Float32frombits(signMask | infinityBits)
	}
	return math.Float32frombits(infinityBits)
}

// NaN returns a quiet not-a-number.
func NaN() float32 { return math.Float32frombits(infinityBits | 1<<22) }

// IsNaN reports whether x is not a number.
func IsNaN(x float32) bool { return x != x }

// IsInf reports whether x is positive infinity (sign > 0), negative infinity
// (sign < 0) or either (sign == 0).
func IsInf(x float32, sign int) bool {
	return sign >= 0 && x > math.MaxFloat32 || sign <= 0 && x < -math.MaxFloat32
}

// Abs returns the absolute value of x.
func Abs(x float32) float32 { return float32(math.Abs(float64(x))) }

// Copysign returns the magnitude of x with the sign of sign.
func Copysign(x, sign float32) float32 {
	return math.Float32frombits(math.Float32bits(x)&^signMask | math.Float32bits(sign)&signMask)
}

// Floor returns the greatest integer that is not above x.
func Floor(x float32) float32 { return float32(math.Floor(float64(x))) }

// Ceil returns the least integer that is not below x.
func Ceil(x float32) float32 { return float32(math.Ceil(float64(x))) }

// Trunc returns the integer part of x.
func Trunc(x float32) float32 { return float32(math.Trunc(float64(x))) }

// Round returns the integer nearest to x, with halves rounded away from zero.
func Round(x float32) float32 {
	// Adding a full half would carry the float just below 0.5 up to 1.
	return Trunc(x + Copysign(0.5-0x1p-25, x))
}

// RoundToEven returns the integer nearest to x, with halves rounded to even.
func RoundToEven(x float32) float32 { return float32(math.RoundToEven(float64(x))) }

// FMA returns x*y+z with one rounding. It is slow on the CPU and on devices
// without the instruction, so write x*y+z where either rounding will do.
func FMA(x, y, z float32) float32 { return soft.FMA32(x, y, z) }

// Sqrt returns the square root of x, correctly rounded.
func Sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Rsqrt returns 1/Sqrt(x) to within 2 ulp, at a fraction of its cost on a GPU.
func Rsqrt(x float32) float32 {
	var factor float32 = 1
	if x < smallestNormal {
		x, factor = x*0x1p24, 0x1p12
	}
	return native.RoughRsqrt(x) * factor
}

func signbit(x float32) bool { return math.Float32bits(x)&signMask != 0 }

func isPositiveFinite(x float32) bool { return x > 0 && x <= math.MaxFloat32 }

// atMost and atLeast pass NaN on as min and max do, but are cheaper because
// they need not order signed zeros.
func atMost(x, limit float32) float32 {
	if x > limit {
		return limit
	}
	return x
}

func atLeast(x, limit float32) float32 {
	if x < limit {
		return limit
	}
	return x
}

// nearest rounds an x below 2^22 in magnitude to an integer. It adds a number
// whose ulp is 1, since a GPU's rounding and conversion instructions are slow.
func nearest(x float32) (float32, int32) {
	const shifter = 0x1.8p23
	shifted := float32(x + shifter)
	return float32(shifted - shifter), int32(math.Float32bits(shifted) - math.Float32bits(shifter))
}

// twoTo returns 2^n for n in [-126, 127].
func twoTo(n int32) float32 { return math.Float32frombits(uint32(n+127) << 23) }

// reciprocal returns 1/x to within 2.5 ulp, for an x of moderate size.
func reciprocal(x float32) float32 { return native.RoughDiv(1, x) }

// MaxNumber returns the greater of x and y. Unlike max, it passes over a NaN and takes either of two
// zeros, which makes it one instruction on every device.
func MaxNumber(x, y float32) float32 {
	if y > x || IsNaN(x) {
		return y
	}
	return x
}
