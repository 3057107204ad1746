package algo

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Indexed is an element of a buffer, and its position there.
type Indexed[T any] struct {
	Value T
	Index int
}

// ArgMin writes the least element of src to dst's one element. Of equals it takes the
// first, and as in [Min] a NaN prevails. If src is empty, the Index is -1.
func ArgMin[T gpu.Number](dst weft.Buffer[Indexed[T]], src weft.Buffer[T]) weft.Op {
	return findBest("ArgMin", dst, src, Min[T]().identity, lesserIndexedFn[T](), findLeastFn[T]())
}

// ArgMax is [ArgMin] for the greatest element.
func ArgMax[T gpu.Number](dst weft.Buffer[Indexed[T]], src weft.Buffer[T]) weft.Op {
	return findBest("ArgMax", dst, src, Max[T]().identity, greaterIndexedFn[T](), findGreatestFn[T]())
}

func findBest[T any](name string, dst weft.Buffer[Indexed[T]], src weft.Buffer[T], worst T,
	better weft.Func[func(a, b Indexed[T]) Indexed[T]], find weft.Func[foldFunc[T, Indexed[T]]],
) weft.Op {
	return compose(name, func(p plan) error {
		if err := needLen("dst", dst, 1); err != nil {
			return err
		}
		op := NewOperator(Indexed[T]{worst, -1}, better)
		op.commutes = true
		return reduce(p, dst, src, reduction[T, Indexed[T]]{op, withIndexFn[T](), find})
	})
}

//weft:func
func withIndex[T any](v T, i int) Indexed[T] { return Indexed[T]{v, i} }

//weft:func
func lesserIndexed[T gpu.Number](a, b Indexed[T]) Indexed[T] {
	return better(a, b, a.Value < b.Value, b.Value < a.Value)
}

//weft:func
func greaterIndexed[T gpu.Number](a, b Indexed[T]) Indexed[T] {
	return better(a, b, a.Value > b.Value, b.Value > a.Value)
}

// better settles what a comparison leaves open. The identity's -1 counts as the last index.
func better[T gpu.Number](a, b Indexed[T], aWins, bWins bool) Indexed[T] {
	if isNaN(a.Value) != isNaN(b.Value) {
		aWins, bWins = isNaN(a.Value), isNaN(b.Value)
	}
	return choose(aWins || !bWins && uint(a.Index) < uint(b.Index), a, b)
}

func isNaN[T gpu.Number](v T) bool { return v != v } //nolint:gocritic // only NaN differs from itself

//weft:func
func findLeast[T gpu.Number](run []T, first int, best Indexed[T], _ func(a, b Indexed[T]) Indexed[T]) Indexed[T] {
	for i, v := range run {
		if v >= best.Value && i > 0 {
			continue
		}
		if best = (Indexed[T]{v, first + i}); isNaN(v) {
			break
		}
	}
	return best
}

//weft:func
func findGreatest[T gpu.Number](run []T, first int, best Indexed[T], _ func(a, b Indexed[T]) Indexed[T]) Indexed[T] {
	for i, v := range run {
		if v <= best.Value && i > 0 {
			continue
		}
		if best = (Indexed[T]{v, first + i}); isNaN(v) {
			break
		}
	}
	return best
}
