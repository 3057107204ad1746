package soft

import "math"

// Min is Go's min: NaN if either operand is, and -0 is below +0.
func Min[F float32 | float64](a, b F) F {
	if a < b || isNaN(a) || a == b && isNegative(a) {
		return a
	}
	return b
}

// Max is Go's max: NaN if either operand is, and +0 is above -0.
func Max[F float32 | float64](a, b F) F {
	if a > b || isNaN(a) || a == b && isNegative(b) {
		return a
	}
	return b
}

func isNaN[F float](x F) bool { return x != x } //nolint:gocritic // only NaN differs from itself

// isNegative reads the sign bit, which narrowing keeps.
func isNegative[F float](x F) bool { return math.Float32bits(float32(x))>>31 != 0 }
