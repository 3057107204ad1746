package algo

import (
	"errors"
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Operator is how [Reduce] and [Scan] combine elements. The zero Operator is invalid.
type Operator[T any] struct {
	identity T
	combine  weft.Func[func(a, b T) T]
	commutes bool

	// The loops of a serial machine, where a call of combine would cost more than the work.
	fold weft.Func[foldFunc[T, T]]
	scan weft.Func[func(dst, src []T, before T, exclusive bool, combine func(a, b T) T)]
}

// foldFunc reduces a run of elements, of which the first is number first.
type foldFunc[T, A any] = func(run []T, first int, identity A, combine func(a, b A) A) A

// NewOperator returns the operator of a function marked //weft:func. It must be
// associative, and need not be commutative: a always stands for elements before b's.
// Combining a value with identity, on either side, must give that value.
func NewOperator[T any](identity T, combine weft.Func[func(a, b T) T]) Operator[T] {
	return Operator[T]{identity: identity, combine: combine, fold: foldAnyFn[T](), scan: scanAnyFn[T]()}
}

// Sum is addition. Integers wrap round, as in Go. Floats are added in an order that
// depends only on the device and the length, so a sum is the same from run to run.
func Sum[T gpu.Number]() Operator[T] {
	return Operator[T]{0, addFn[T](), true, foldSumFn[T](), scanSumFn[T]()}
}

// Min is Go's min, so a NaN prevails. Its identity is T's greatest value, or +Inf.
func Min[T gpu.Number]() Operator[T] {
	_, greatest := extremes[T]()
	return Operator[T]{greatest, lesserFn[T](), true, foldMinFn[T](), scanAnyFn[T]()}
}

// Max is Go's max, so a NaN prevails. Its identity is T's least value, or -Inf.
func Max[T gpu.Number]() Operator[T] {
	least, _ := extremes[T]()
	return Operator[T]{least, greaterFn[T](), true, foldMaxFn[T](), scanAnyFn[T]()}
}

func (op Operator[T]) check() error {
	if op.combine == (weft.Func[func(a, b T) T]{}) {
		return errors.New("the Operator has no function; use Sum, Min, Max, or NewOperator with a //weft:func")
	}
	return nil
}

func extremes[T gpu.Number]() (least, greatest T) {
	switch one := T(1); {
	case one/2 != 0:
		return T(math.Inf(-1)), T(math.Inf(1))
	case -one < 0:
		least = T(uint64(1) << (8*sizeOf[T]() - 1))
	}
	return least, least - 1
}

//weft:func
func add[T gpu.Number](a, b T) T { return a + b }

//weft:func
func lesser[T gpu.Number](a, b T) T { return min(a, b) }

//weft:func
func greater[T gpu.Number](a, b T) T { return max(a, b) }

//weft:func
func foldAny[T any](run []T, _ int, total T, combine func(a, b T) T) T {
	for _, v := range run {
		total = combine(total, v)
	}
	return total
}

// foldSum, like the next two, keeps four totals so that no step waits for the last.
//
//weft:func
func foldSum[T gpu.Number](run []T, _ int, identity T, combine func(a, b T) T) T {
	a, b, c, d := identity, identity, identity, identity
	for ; len(run) > 4; run = run[4:] {
		a, b, c, d = a+run[0], b+run[1], c+run[2], d+run[3]
	}
	return foldAny(run, 0, (a+b)+(c+d), combine)
}

//weft:func
func foldMin[T gpu.Number](run []T, _ int, identity T, combine func(a, b T) T) T {
	a, b, c, d := identity, identity, identity, identity
	for ; len(run) > 4; run = run[4:] {
		a, b, c, d = min(a, run[0]), min(b, run[1]), min(c, run[2]), min(d, run[3])
	}
	return foldAny(run, 0, min(a, b, c, d), combine)
}

//weft:func
func foldMax[T gpu.Number](run []T, _ int, identity T, combine func(a, b T) T) T {
	a, b, c, d := identity, identity, identity, identity
	for ; len(run) > 4; run = run[4:] {
		a, b, c, d = max(a, run[0]), max(b, run[1]), max(c, run[2]), max(d, run[3])
	}
	return foldAny(run, 0, max(a, b, c, d), combine)
}

//weft:func
func scanAny[T any](dst, src []T, total T, exclusive bool, combine func(a, b T) T) {
	for i, v := range src {
		before := total
		total = combine(total, v)
		dst[i] = choose(exclusive, before, total)
	}
}

// scanSum adds before last, so that a large one does not swallow small floats one by one.
//
//weft:func
func scanSum[T gpu.Number](dst, src []T, before T, exclusive bool, _ func(a, b T) T) {
	var total T
	dst = dst[:len(src)]
	if exclusive {
		for i, v := range src {
			dst[i] = before + total
			total += v
		}
		return
	}
	for i, v := range src {
		total += v
		dst[i] = before + total
	}
}

func choose[T any](first bool, a, b T) T {
	if first {
		b = a
	}
	return b
}
