// Package other is code that format1's kernels reach in another package.
package other

// Squares is a table of another package.
var Squares = [...]int16{0, 1, 4, 9}

// Twice is inlined from another package.
func Twice(x int) int { return 2 * x }
