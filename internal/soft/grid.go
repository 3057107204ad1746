package soft

import "math"

// GoodSize tells whether a grid can have size items from start along an axis, where
// its earlier axes make up the given number of items.
func GoodSize(size, start, multiple, items int) bool {
	// This is inlined after checks and signed division have been lowered, so it has neither.
	if size == 0 {
		return true
	}
	return size > 0 && multiple > 0 && uint(size)%uint(multiple) == 0 &&
		start <= math.MaxInt-size && uint(items) <= math.MaxInt/uint(size)
}
