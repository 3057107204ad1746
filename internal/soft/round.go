package soft

import "math"

// Trunc is math.Trunc, on bits alone.
func Trunc(x float64) float64 {
	const fraction = 52
	bits := math.Float64bits(x)
	switch exponent := int32(bits>>fraction&0x7ff) - 1023; {
	case exponent < 0:
		bits &= 1 << 63
	case exponent < fraction:
		bits &^= 1<<uint32(fraction-exponent) - 1
	}
	return math.Float64frombits(bits)
}

// Floor is math.Floor.
func Floor(x float64) float64 {
	whole := Trunc(x)
	if x < whole {
		return whole - 1
	}
	return whole
}

// Ceil is math.Ceil.
func Ceil(x float64) float64 { return math.Copysign(Floor(-x), x) }

// RoundToEven is math.RoundToEven.
func RoundToEven(x float64) float64 {
	size := math.Abs(x)
	whole := Trunc(size)
	if rest := size - whole; rest > 0.5 || rest == 0.5 && int64(whole)&1 != 0 {
		whole++
	}
	return math.Copysign(whole, x)
}
