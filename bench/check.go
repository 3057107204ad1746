package main

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/weft-gpu/weft/gpu"
)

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
