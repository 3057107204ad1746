package gpu

import "github.com/weft-gpu/weft/internal/native"

// SubgroupSize is the number of items in a subgroup: the largest power of two
// that divides the group's items and that the hardware allows, 64 at most.
// Subgroups are consecutive runs of LocalIndex, and are always full.
//
// Either all of a subgroup's items reach a Subgroup function or none does.
func (it Item) SubgroupSize() int { return native.Item(it).SubgroupSize() }

// Subgroup is the number of the item's subgroup in its group.
func (it Item) Subgroup() int { return native.Item(it).Subgroup() }

// Lane is the item's position in its subgroup.
func (it Item) Lane() int { return it.LocalIndex() & (it.SubgroupSize() - 1) }

// SubgroupShuffle returns the v of the given lane, which is taken modulo the
// subgroup's size and may differ from item to item. T holds no pointers.
func SubgroupShuffle[T any](it Item, v T, lane int) T {
	return native.Shuffle(native.Item(it), v, lane&(it.SubgroupSize()-1))
}

// SubgroupFirst gives every item the v of lane 0, so that the result may decide
// which subgroup operations are reached.
func SubgroupFirst[T Scalar](it Item, v T) T {
	return native.SameInSubgroup(SubgroupShuffle(it, v, 0))
}

// SubgroupBallot returns a mask with bit n set if lane n said yes.
func SubgroupBallot(it Item, yes bool) uint64 { return native.Item(it).Ballot(yes) }

// SubgroupAny tells whether any lane said yes.
func SubgroupAny(it Item, yes bool) bool { return SubgroupBallot(it, yes) != 0 }

// SubgroupAll tells whether every lane said yes.
func SubgroupAll(it Item, yes bool) bool { return !SubgroupAny(it, !yes) }

// SubgroupSum gives every item the sum of the subgroup's values. Floats are added
// pairwise, in an order that depends only on the subgroup's size.
func SubgroupSum[T Number](it Item, v T) T {
	return reduce(it, v, func(a, b T) T { return a + b })
}

// SubgroupMin gives every item the least of the subgroup's values, as Go's min would.
func SubgroupMin[T Number](it Item, v T) T {
	return reduce(it, v, func(a, b T) T { return min(a, b) })
}

// SubgroupMax gives every item the greatest of the subgroup's values, as Go's max would.
func SubgroupMax[T Number](it Item, v T) T {
	return reduce(it, v, func(a, b T) T { return max(a, b) })
}

// reduce needs a commutative combine, so that all lanes end with one value.
func reduce[T Number](it Item, v T, combine func(a, b T) T) T {
	v = T(v) //nolint:unconvert // rounds a product, which must not fuse in one lane of a pair only
	eachDistance(it, func(d int) { v = combine(v, SubgroupShuffle(it, v, it.Lane()^d)) })
	return native.SameInSubgroup(v)
}

// SubgroupScan returns the sum of the values of this lane and those before it.
func SubgroupScan[T Number](it Item, v T) T {
	v = T(v) //nolint:unconvert // as in reduce
	eachDistance(it, func(d int) {
		if before := SubgroupShuffle(it, v, it.Lane()-d); it.Lane() >= d {
			v += before
		}
	})
	return v
}

// SubgroupScanExclusive returns the sum of the values of the lanes before this one.
func SubgroupScanExclusive[T Number](it Item, v T) T {
	before := SubgroupShuffle(it, SubgroupScan(it, v), it.Lane()-1)
	if it.Lane() == 0 {
		return 0
	}
	return before
}

// eachDistance visits the powers of two below the subgroup's size. It is written
// out because lavapipe counts loop iterations against a limit.
func eachDistance(it Item, visit func(d int)) {
	step := func(d int) {
		if d < it.SubgroupSize() {
			visit(d)
		}
	}
	step(1)
	step(2)
	step(4)
	step(8)
	step(16)
	step(32)
}
