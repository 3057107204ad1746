// Package helper is called by the kernels beside it.
package helper

var computed = func() [4]int32 { return [4]int32{1, 2, 3, 4} }()

func Computed(i int) int32 {
	return computed[i] // ERROR 9 helper.computed is computed when the program starts.*; export it
}

func Outer(i int) int { return inner(i) }

func inner(i int) int {
	return len(make([]int, i)) // ERROR 13 make allocates.*\n\tin inner, called from Outer at .*helper.go:10:32\n\tin Outer, called from chain at .*subset.go
}
