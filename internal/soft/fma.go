package soft

import "math/bits"

// FMA32 is x*y+z with one rounding, on any device.
func FMA32(x, y, z float32) float32 {
	a, b, c := magnitude(toWord32(x)), magnitude(toWord32(y)), magnitude(toWord32(z))
	switch {
	case min(a, b) == 0 || max(a, b) >= infinity[int32]():
		return x*y + z // the product is exact
	case c >= infinity[int32]():
		return z
	case c == 0:
		return float32(x * y)
	}
	a, aExponent := unpack(a)
	b, bExponent := unpack(b)
	c, cExponent := unpack(c)

	// Both terms get their unit at bit 59. That leaves room for a carry, and
	// loses bits in aligning them only when they are too far apart to cancel.
	const unit = 59
	exponent := max(aExponent+bExponent, cExponent)
	product := shiftSticky(int64(a)*int64(b)<<(unit-46), uint32(min(exponent-aExponent-bExponent, 63)))
	addend := shiftSticky(int64(c)<<(unit-23), uint32(min(exponent-cExponent, 63)))

	sign := signBit(toWord32(x) ^ toWord32(y))
	if sign != signBit(toWord32(z)) {
		addend = -addend
	}
	sum := product + addend
	if sum == 0 {
		return 0
	}
	if sum < 0 {
		sum, sign = -sum, signBit(toWord32(z))
	}
	top := int32(bits.Len64(uint64(sum))) - 1
	significand := shiftSticky(sum<<(uint32(62-top)&63), 62-25)
	return fromWord32(sign | pack(int32(significand), exponent+top-unit))
}
