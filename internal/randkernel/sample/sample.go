// Package sample draws the numbers that random kernels compute with, favouring
// those at which arithmetic changes its behaviour.
package sample

import (
	"math"
	"math/rand/v2"
)

var edges = []int{7, 8, 15, 16, 24, 31, 31, 32, 32, 53, 63, 63}

// Bits returns an integer for the caller to truncate to its type.
func Bits(r *rand.Rand) uint64 {
	var n uint64
	switch r.IntN(8) {
	case 0, 1:
		return r.Uint64()
	case 2:
		n = r.Uint64() >> r.IntN(64)
	case 3:
		n = 1 << r.IntN(64)
	case 4, 5:
		n = 1<<edges[r.IntN(len(edges))] + r.Uint64N(4) - 2
	default:
		n = r.Uint64N(10)
	}
	if r.IntN(4) == 0 {
		return -n
	}
	return n
}

// Finite returns a float that fits a float32 and is zero or far from subnormal.
func Finite(r *rand.Rand) float64 {
	switch r.IntN(6) {
	case 0:
		return float64(int64(Bits(r)))
	case 1:
		return float64(r.IntN(17)-8) / 2
	case 2:
		return math.Ldexp(1, r.IntN(80)-16)
	case 3:
		return math.Ldexp(1+r.Float64(), r.IntN(156)-30)
	}
	return math.Ldexp(float64(r.Int64()-1<<62|1<<40), r.IntN(12)-66)
}

var specials = []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), math.MaxFloat32}

// Float is like Finite, but includes values that no Go constant has.
func Float(r *rand.Rand) float64 {
	if r.IntN(8) == 0 {
		return specials[r.IntN(len(specials))]
	}
	return Finite(r)
}
