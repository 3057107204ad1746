package main

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weft-gpu/weft/gpu"
)

// randomWords returns n of them.
func randomWords(n int) []uint32 {
	random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	words := make([]uint32, n)
	for i := range words {
		words[i] = random.Uint32()
	}
	return words
}

// unwritten is an array for results. As floats, it is all NaN.
func unwritten(size int) []byte { return bytes.Repeat([]byte{0xff}, size) }

// sideOf is that of the largest square of at most n elements.
func sideOf(n int) int { return int(math.Sqrt(float64(n))) }

// sampled yields about 100,000 indexes below n. Their step is odd, so as to reach every
// position in a group.
func sampled(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); {
			i += n/100_000 | 1
		}
	}
}

// checkFloats wants all of got written, and every so many near what they should be.
func checkFloats(got []float32, step int, tolerance float64, want func(i int) float64) error {
	if i := slices.IndexFunc(got, gpu.IsNaN); i >= 0 {
		return fmt.Errorf("element %d is not a number", i)
	}
	for i := 0; i < len(got); i += step {
		if w := want(i); math.Abs(float64(got[i])-w) > tolerance {
			return fmt.Errorf("element %d is %v, want %v", i, got[i], w)
		}
	}
	return nil
}
