package soft

import "github.com/weft-gpu/weft/internal/native"

// Copy is the builtin copy.
func Copy[T any](dst, src []T) int {
	n := min(len(dst), len(src))
	if n == 0 {
		return 0
	}
	// Where they overlap, each element is read before it is overwritten.
	backward := native.Address(native.Element(dst, 0)) > native.Address(native.Element(src, 0))
	for i := range n {
		if backward {
			i = n - 1 - i
		}
		*native.Element(dst, i) = *native.Element(src, i)
	}
	return n
}

// Clear is the builtin clear.
func Clear[T any](s []T) {
	var zero T
	for i := range s {
		*native.Element(s, i) = zero
	}
}

// SameString is == on strings.
func SameString(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(b) {
		if a[i] != b[i] {
			return false
		}
	}
	return true
}
