// Package ints is the arithmetic on ints that Go's library lacks.
package ints

// Parts is how many of some size cover n, which is not negative.
func Parts(n, size int) int { return (n + size - 1) / size }

// RoundUp is the least multiple of step that is not below n, which is not negative.
func RoundUp(n, step int) int { return Parts(n, step) * step }

// Abs is n without its sign.
func Abs(n int) int { return max(n, -n) }
