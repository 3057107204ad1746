package soft

import "math"

// GoodSize tells whether a grid can have size items from start along an axis, where
// its earlier axes make up the given number of items.
func GoodSize(size, start, multiple, items int) bool {
	if size <= 0 {
		return size == 0
	}
	return multiple > 0 && size%multiple == 0 && start <= math.MaxInt-size && items <= math.MaxInt/size
}
