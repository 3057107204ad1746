// Package gpu holds what a kernel needs and Go lacks: an item's position,
// barriers, shared memory, subgroup operations, more atomics, float32 math and
// 16-bit floats.
//
// A kernel is a function marked //weft:kernel whose first parameter is an [Item]:
//
//	//weft:kernel
//	func scale(it gpu.Item, x []float32, by float32) {
//		x[it.X()] *= by
//	}
//
// It runs once for each position in a grid. Items come in groups, which can share
// memory and wait for each other, and a group is made of subgroups, which can
// exchange values directly.
//
// Everything here has a Go body, which is what the CPU backend runs. Functions
// that take no Item work in any Go program.
package gpu

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Float is any floating-point type.
type Float interface{ ~float32 | ~float64 }

// Number is any integer or floating-point type.
type Number interface{ Integer | Float }

// Scalar is a number or a bool.
type Scalar interface{ Number | ~bool }
