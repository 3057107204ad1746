// Package kernels is the device code of package tensor, other than matrix products.
//
// A kernel here regards its data as rows and columns, and touches no buffer itself. It gets
// elements from a [Value] and gives results to a [Store]. Both are trees of bound functions,
// so any view and any chain of elementwise operators compiles into it.
package kernels

//go:generate go tool weftgen

// Place is a position at which a [Value] is wanted.
type Place struct {
	Row, Col int
	Carried  uint64 // the bits of what the kernel has just computed there; see [Carried]
}

// Value computes an element.
type Value[T any] = func(p Place) T

// Store takes a result.
type Store[T any] = func(row, col int, v T)

// Index gives the element of a buffer at a position.
type Index = func(row, col int) int

// Number is the types that arithmetic is done in.
type Number interface {
	float32 | float64 | int32 | int64
}

// Float is the types that the other functions are computed in.
type Float interface{ float32 | float64 }

// divide is for numbers that are not negative, which the hardware divides faster.
func divide(n, by int) (quotient, remainder int) {
	quotient = int(uint(n) / uint(by))
	return quotient, int(uint(n) % uint(by))
}
