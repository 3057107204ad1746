package gpu

import (
	"math"
	"strconv"
)

// Float16 is an IEEE 754 half-precision number: 5 bits of exponent and 11 of
// precision. It is for storage; compute with its Float32. Unlike floats, two
// of them are == when their bits are.
type Float16 struct{ bits uint16 }

const (
	float16Infinity       = 0x7c00
	float16SmallestNormal = 0x0400
	float16Dropped        = 13               // bits of a float32's fraction
	float16Rebias         = (127 - 15) << 23 // from its exponent to a float32's
)

// ToFloat16 rounds x to the nearest Float16, ties to even. From 65520 up, that
// is infinity.
func ToFloat16(x float32) Float16 {
	a := math.Float32bits(x) &^ signMask
	var bits uint32
	switch {
	case a > infinityBits:
		bits = float16Infinity | 0x200 | a>>float16Dropped&0x3ff
	case a >= math.Float32bits(0x1p-14):
		bits = min(shiftRounded(a-float16Rebias, float16Dropped), float16Infinity)
	default:
		// The ulp of 0.5 is that of a subnormal Float16, so the sum does the rounding.
		bits = math.Float32bits(math.Float32frombits(a)+0.5) - math.Float32bits(0.5)
	}
	return Float16{uint16(math.Float32bits(x)&signMask>>16 | bits)}
}

// Float16FromBits returns the Float16 with the given encoding.
func Float16FromBits(bits uint16) Float16 { return Float16{bits} }

// Bits returns the encoding of h.
func (h Float16) Bits() uint16 { return h.bits }

// Float32 returns the exact value of h.
func (h Float16) Float32() float32 {
	a := uint32(h.bits) & 0x7fff
	bits := a<<float16Dropped + float16Rebias
	switch {
	case a >= float16Infinity:
		bits |= infinityBits
	case a < float16SmallestNormal:
		bits = math.Float32bits(float32(a) * 0x1p-24)
	}
	return math.Float32frombits(uint32(h.bits)<<16&signMask | bits)
}

// String formats h as a float32. Kernels cannot call it.
func (h Float16) String() string { return formatFloat32(h.Float32()) }

// BFloat16 is the upper half of a float32: 8 bits of exponent and 8 of
// precision. It is for storage; compute with its Float32. Unlike floats, two
// of them are == when their bits are.
type BFloat16 struct{ bits uint16 }

// ToBFloat16 rounds x to the nearest BFloat16, ties to even.
func ToBFloat16(x float32) BFloat16 {
	bits := math.Float32bits(x)
	if IsNaN(x) {
		return BFloat16{uint16(bits>>16) | 0x40} // rounding could turn it into a number
	}
	return BFloat16{uint16(shiftRounded(bits, 16))}
}

// BFloat16FromBits returns the BFloat16 with the given encoding.
func BFloat16FromBits(bits uint16) BFloat16 { return BFloat16{bits} }

// Bits returns the encoding of h.
func (h BFloat16) Bits() uint16 { return h.bits }

// Float32 returns the exact value of h.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h.bits) << 16) }

// String formats h as a float32. Kernels cannot call it.
func (h BFloat16) String() string { return formatFloat32(h.Float32()) }

// shiftRounded returns x/2^n, rounded to nearest even.
func shiftRounded(x, n uint32) uint32 { return (x + 1<<(n-1) - 1 + x>>n&1) >> n }

func formatFloat32(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }
