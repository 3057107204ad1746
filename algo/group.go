package algo

import "github.com/weft-gpu/weft/gpu"

// This file has what a group's items do together. Operands are always combined in
// order, and in a pattern that timing does not affect.

func subgroups(it gpu.Item) int { return it.GroupSizeX() / it.SubgroupSize() }

// scanLanes combines the values of the lanes before this one, and those of all lanes.
func scanLanes[T any](it gpu.Item, v, identity T, combine func(a, b T) T) (before, all T) {
	for d := 1; d < it.SubgroupSize(); d *= 2 {
		if earlier := gpu.SubgroupShuffle(it, v, it.Lane()-d); it.Lane() >= d {
			v = combine(earlier, v)
		}
	}
	before = gpu.SubgroupShuffle(it, v, it.Lane()-1)
	if it.Lane() == 0 {
		before = identity
	}
	return before, gpu.SubgroupShuffle(it, v, -1)
}

// scanSubgroups does the same for a value that each subgroup agrees on. It is a barrier,
// and needs a shared slot for each subgroup.
func scanSubgroups[T any](it gpu.Item, slots []T, v, identity T, combine func(a, b T) T) (before, all T) {
	if it.Lane() == 0 {
		slots[it.Subgroup()] = v
	}
	it.Barrier()
	before, all = identity, slots[0]
	for s := 1; s < subgroups(it); s++ {
		if s == it.Subgroup() {
			before = all
		}
		all = combine(all, slots[s])
	}
	return before, all
}

// scanDigits has one of the group's items call found for each digit, with the sum of the
// counts of the lesser ones. It holds a barrier, and slots are as for scanSubgroups.
func scanDigits[N gpu.Integer](it gpu.Item, slots []N, count func(digit int) N, found func(digit int, before N)) {
	each := (digits + it.GroupSizeX() - 1) / it.GroupSizeX()
	var mine N
	for k := range each {
		if digit := it.LocalX()*each + k; digit < digits {
			mine += count(digit)
		}
	}
	inSubgroup, all := scanLanes(it, mine, 0, add[N])
	before, _ := scanSubgroups(it, slots, all, 0, add[N])
	before += inSubgroup
	for k := range each {
		if digit := it.LocalX()*each + k; digit < digits {
			n := count(digit)
			found(digit, before)
			before += n
		}
	}
}

// share has the group's items take turns to visit the numbers below n.
func share(it gpu.Item, n int, visit func(i int)) {
	for first := 0; first < n; first += it.GroupSizeX() {
		if i := first + it.LocalX(); i < n {
			visit(i)
		}
	}
}
