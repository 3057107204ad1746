// Package programs holds random kernels. This file is what they share.
package programs

import (
	"math"

	"github.com/weft-gpu/weft/gpu"
)

// mix adds x to a hash without losing any of its bits.
func mix(h, x uint64) uint64 {
	h = (h ^ x) * 0x9e3779b97f4a7c15
	return h ^ h>>32
}

// same hides a constant from Go, which refuses overflow, but not from the optimiser.
func same[T any](x T) T { return x }

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func bits32(x float32) uint32 { return pick(x != x, 1, math.Float32bits(x)) }
func bits64(x float64) uint64 { return pick(x != x, 1, math.Float64bits(x)) }

// tame turns small floats into signed zeros. What it leaves is so coarse that no
// sum of such values, or product of two sums, is subnormal.
func tame[F gpu.Float](x F) F {
	if x > -0x1p-36 && x < 0x1p-36 {
		return F(x * 0)
	}
	return x
}

// toInt converts x only where Go defines the result.
func toInt[I gpu.Integer, F gpu.Float](x, above, below F) I {
	if x > above && x < below {
		return I(x)
	}
	return 1
}

func fold[A, E any](s []E, acc A, step func(A, E) A) A {
	for _, e := range s {
		acc = step(acc, e)
	}
	return acc
}

// The functions below give results that do not depend on the size of a subgroup.

// combine joins the partial results of the first n subgroups.
func combine[T any](it gpu.Item, scratch []T, n int, partial, acc T, join func(T, T) T) T {
	if it.Lane() == 0 {
		scratch[it.Subgroup()] = partial
	}
	it.Barrier()
	acc = fold(scratch[:n], acc, join)
	it.Barrier()
	return acc
}

func add[T gpu.Integer](a, b T) T { return a + b }

func groupSum[T gpu.Integer](it gpu.Item, scratch []T, v T) T {
	return combine(it, scratch, len(scratch)/it.SubgroupSize(), gpu.SubgroupSum(it, v), 0, add)
}

func groupScan[T gpu.Integer](it gpu.Item, scratch []T, v T) T {
	return combine(it, scratch, it.Subgroup(), gpu.SubgroupSum(it, v), gpu.SubgroupScan(it, v), add)
}

func groupMax[T gpu.Number](it gpu.Item, scratch []T, v T) T {
	return combine(it, scratch, len(scratch)/it.SubgroupSize(), gpu.SubgroupMax(it, v), v, func(a, b T) T { return max(a, b) })
}

func groupMin[T gpu.Number](it gpu.Item, scratch []T, v T) T {
	return combine(it, scratch, len(scratch)/it.SubgroupSize(), gpu.SubgroupMin(it, v), v, func(a, b T) T { return min(a, b) })
}

func quadBallot(it gpu.Item, yes bool) uint64 {
	return gpu.SubgroupBallot(it, yes) >> (it.Lane() &^ 3) & 15
}
