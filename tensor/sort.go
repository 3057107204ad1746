package tensor

import (
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/internal/ints"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
)

// ArgMin returns the Int64 position of the first least element along an axis, which the
// result lacks. NaN prevails, and an empty axis is an error.
func (t *Tensor) ArgMin(axis int) *Tensor { return t.argExtreme(kernels.Min, axis) }

// ArgMax is [Tensor.ArgMin] for the greatest element.
func (t *Tensor) ArgMax(axis int) *Tensor { return t.argExtreme(kernels.Max, axis) }

func (t *Tensor) argExtreme(op kernels.Op, axis int) *Tensor {
	axis, bad := t.axis(axis)
	if bad != nil {
		return bad
	}
	if t.rankable(axis) {
		return Map(t.ranks(axis, kernels.Ranking{Descending: op == kernels.Max, NaNFirst: true}).Min(axis), kernels.RankIndexFn)
	}
	kept := t.Shape()
	kept[axis] = 1
	found := t.Equal(t.extreme(op, []int{axis}).reshaped(kept...)).Maximum(t.NotEqual(t))
	return Where(found, t.positionsAlong(axis), constant(nil, int64(math.MaxInt64))).Min(axis)
}

// rankable tells whether an element and its position along an axis fit in 64 bits.
func (t *Tensor) rankable(axis int) bool {
	return t.node.dtype.working().size() == 4 && uint64(t.size(axis)) < math.MaxUint32
}

func (t *Tensor) ranks(axis int, r kernels.Ranking) *Tensor {
	if t.node.dtype.integer() {
		return Map2(t.working(), t.positionsAlong(axis), kernels.RankFn[int32](r))
	}
	return Map2(t.working(), t.positionsAlong(axis), kernels.RankFn[float32](r))
}

// positionsAlong broadcasts with t.
func (t *Tensor) positionsAlong(axis int) *Tensor {
	shape := make([]int, t.rank()-axis)
	for i := range shape {
		shape[i] = 1
	}
	shape[0] = t.size(axis)
	return positions(t.node.dev, shape...)
}

// ArgSort returns the Int64 positions that put each row along the last axis in order. The sort
// is stable, and as in package algo, NaN is less than any number.
func (t *Tensor) ArgSort(order algo.Order) *Tensor {
	if _, bad := t.axis(-1); bad != nil {
		return bad
	}
	if order != algo.Ascending && order != algo.Descending {
		return failf("%d is neither algo.Ascending nor algo.Descending", order)
	}
	return t.firstSorted(t.size(-1), order == algo.Descending)
}

// TopK returns the k greatest elements along the last axis, in descending order, and their Int64 positions.
func (t *Tensor) TopK(k int) (values, positions *Tensor) {
	_, bad := t.axis(-1)
	if bad == nil && (k < 0 || k > t.size(-1)) {
		bad = failf("shape %v does not have %d elements along its last axis", t.Shape(), k)
	}
	if bad != nil {
		return bad, bad
	}
	t = t.Cast(promote(t))
	positions, width := t.firstSorted(k, true), t.size(-1)
	take := func(c *call) weft.Op { return elements[t.node.dtype].take(c, width) }
	return operator(t.node.dtype, positions.Shape(), k, take, once(t), once(positions)), positions
}

func (elementOf[T]) take(c *call, width int) weft.Op {
	return generate(c, kernels.TakeFn(valueOf[T](c, 0, width), valueOf[int64](c, 1, c.maker.width)), false)
}

// firstSorted returns the first k positions of each sorted row.
func (t *Tensor) firstSorted(k int, descending bool) *Tensor {
	shape, width := t.Shape(), t.size(-1)
	if shape[len(shape)-1] = k; t.Len() == 0 || k == 0 || t.node.dev == nil {
		return Zeros(t.node.dev, Int64, shape...)
	}
	m, rows := machineOf(t.node.dev), t.Len()/width
	if longest := m.longestChunk(); !m.serial && t.rankable(-1) && (width <= longest || 4*k <= longest) {
		keys := func() *Tensor { return t.ranks(t.rank()-1, kernels.Ranking{Descending: descending}) }
		return Map(m.leastKeys(keys, k), kernels.RankIndexFn).reshaped(shape...)
	}
	// One stable sort of all the elements by value, and then another by row.
	order := t.node.dtype.number().sortedBy(t.working(), positions(t.node.dev, t.Len()), descending)
	if rows > 1 {
		rowOf := func() *Tensor { return order.Div(Scalar(float64(width))) }
		switch {
		case rows <= 1<<8:
			order = sortedBy[uint8](rowOf().Cast(Uint8), order, false)
		case rows <= math.MaxInt32:
			order = sortedBy[int32](rowOf().Cast(Int32), order, false)
		default:
			order = sortedBy[int64](rowOf(), order, false)
		}
		order = order.reshaped(rows, width).Sub(positions(t.node.dev, rows, 1).Scale(float64(width)))
	}
	return order.reshaped(t.Shape()...).Slice(-1, 0, k, 1)
}

// leastKeys returns the k least of each row, in order. A key's index is its column, modulo
// any power of two up to the width. keys makes them anew, since that costs less than storing them.
//
// They lie in the k classes of columns that have the least keys, so of a long row only those are sorted.
func (m machine) leastKeys(keys func() *Tensor, k int) *Tensor {
	const largestClass = 32
	least := keys()
	width := least.size(-1)
	if rows := least.Len() / width; width >= 1024 && width >= 64*k {
		classes := kernels.Classes{Count: powerOfTwo(max(ints.Parts(width, largestClass), int(math.Sqrt(float64(width*k))))), Width: width}
		size := ints.Parts(width, classes.Count)
		leaders := operator(Int64, []int{rows, classes.Count}, classes.Count, func(c *call) weft.Op {
			return generate(c, kernels.LeastOfClassFn(valueOf[int64](c, 0, width), classes, size), false)
		}, once(least))
		least = operator(Int64, []int{rows, k * size}, k*size, func(c *call) weft.Op {
			return generate(c, kernels.KeysOfClassesFn(valueOf[int64](c, 0, width), valueOf[int64](c, 1, k), classes, size), false)
		}, once(keys()), often(m.leastKeys(func() *Tensor { return leaders }, k)))
	}
	for least = m.sortChunks(least, k); least.size(-1) > k; {
		least = m.sortChunks(least, k)
	}
	return least
}

// keysHeld is the most keys that an item sorts in its registers.
func (m machine) keysHeld() int { return min(m.held, kernels.MaxKeys) }

// longestChunk is the most keys that a group can sort.
func (m machine) longestChunk() int {
	size := m.group * m.keysHeld()
	for (size+m.group)*Int64.size() > m.shared {
		size /= 2
	}
	return size
}

// sortChunks returns the k least keys of each chunk of each row.
func (m machine) sortChunks(keys *Tensor, k int) *Tensor {
	width := keys.size(-1)
	rows, size := keys.Len()/width, powerOfTwo(width)
	if longest := m.longestChunk(); size > longest || size > 1024 && keys.Len() > m.units*longest {
		size = min(size, longest, max(powerOfTwo(8*k), 256)) // a short chunk takes fewer exchanges for each key
	}
	chunks, each := ints.Parts(width, size), max(size/m.group, min(4, m.keysHeld()))
	if keys.Len() > m.units*m.longestChunk() {
		each = max(each, m.longestChunk()/m.group/2)
	}
	return operator(Int64, []int{rows, chunks * k}, chunks*k, func(c *call) weft.Op {
		grid := m.groups(ints.Parts(rows*chunks*size, m.group*each), m.group)
		return kernels.SortChunksOp(grid, storeOf[int64](c), valueOf[int64](c, 0, width), rows, width, chunks, k, size, each)
	}, once(keys))
}

func (numberOf[T]) sortedBy(keys, values *Tensor, descending bool) *Tensor {
	return sortedBy[T](keys, values, descending)
}

// sortedBy returns Int64 values in the order of their keys, as one row.
func sortedBy[K uint8 | kernels.Number](keys, values *Tensor, descending bool) *Tensor {
	order := algo.Ascending
	if descending {
		order = algo.Descending
	}
	return operator(Int64, []int{keys.Len()}, 0, func(c *call) weft.Op {
		keys, _ := bufferOf[K](c, 0)
		values, _ := bufferOf[int64](c, 1)
		return weft.Compose(func(composer *weft.Composer) error {
			sorted, err := weft.Scratch[K](composer, keys.Len())
			if err == nil {
				composer.Add(algo.SortPairs(sorted, resultOf[int64](c), keys, values, order))
			}
			return err
		})
	}, buffered(keys.Contiguous()), buffered(values.Contiguous()))
}
