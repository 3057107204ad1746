package mathcheck

import (
	"iter"
	"math"
	"math/rand/v2"
)

// Inputs yields every pair of [Specials] and then n more pairs, the same each
// time. Half of those have an x that strides over all of float32, and half lie
// where f's errors are largest.
func (f Func) Inputs(n int) iter.Seq2[float32, float32] {
	return func(yield func(x, y float32) bool) {
		specials := Specials()
		for _, x := range specials {
			for _, y := range specials {
				if !yield(x, y) {
					return
				}
			}
		}
		const stride = 0x9e3779b9 // 2^32 over the golden ratio, which spreads any count evenly
		rng := rand.New(rand.NewPCG(1, 2))
		for i := range n / 2 {
			x, y := math.Float32frombits(uint32(i)*stride), math.Float32frombits(rng.Uint32())
			if !yield(x, y) || !yield(f.draw(rng)) {
				return
			}
		}
	}
}

// Specials returns NaN and, in both signs, the numbers at which functions have
// special cases or limits.
func Specials() []float32 {
	specials := []float32{float32(math.NaN())}
	for _, x := range []float32{
		0, math.SmallestNonzeroFloat32, 0x1p-126 - 0x1p-149, 0x1p-126, 0x1p-25, 0.5 - 0x1p-25, 0.5,
		1 - 0x1p-24, 1, 1 + 0x1p-23, 1.5, 2, 2.5, 3, math.Pi, 88.72283, 88.72284, 100, 103.9, 128, 150,
		6400, 6400.001, 0x1p23 - 0.5, 0x1p23 + 1, 0x1p24 - 1, 0x1p24, 1e30,
		0x1.f37c8ap95, // the float32 nearest to a multiple of π/2
		math.MaxFloat32, float32(math.Inf(1)),
	} {
		specials = append(specials, x, -x)
	}
	return specials
}

func between(rng *rand.Rand, low, high float64) float64 { return low + (high-low)*rng.Float64() }

// upTo draws numbers within a limit, and favours the small ones.
func upTo(limit float64) func(*rand.Rand) (x, y float32) {
	return func(rng *rand.Rand) (x, y float32) {
		bound := math.Ldexp(limit, -2*rng.IntN(4))
		return float32(between(rng, -bound, bound)), float32(between(rng, -limit, limit))
	}
}

// nearMultiples draws numbers at all distances from the multiples of step.
func nearMultiples(step float64) func(*rand.Rand) (x, y float32) {
	return func(rng *rand.Rand) (x, y float32) {
		multiple := math.Round(between(rng, -1e4, 1e4))
		return float32(step * (multiple + math.Ldexp(rng.NormFloat64(), -4*rng.IntN(8)))), 0
	}
}

// finitePowers draws bases and exponents whose powers span the range of float32.
func finitePowers(rng *rand.Rand) (x, y float32) {
	x = float32(math.Exp2(math.Ldexp(between(rng, -128, 128), -rng.IntN(16))))
	y = float32(between(rng, -152, 130) / math.Log2(float64(x)))
	if rng.IntN(4) == 0 {
		return -x, float32(math.Round(float64(y)))
	}
	return x, y
}
