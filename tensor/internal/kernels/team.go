package kernels

import "github.com/weft-gpu/weft/gpu"

// Team is the items that share a row. Each takes Steps runs of Run neighbouring columns at a
// time. Size is a power of two, and a group is whole teams.
type Team struct{ Size, Steps, Run int }

// Span is the number of columns that a team takes at a time.
func (t Team) Span() int { return t.Size * t.Steps * t.Run }

// place returns the number of the item's team in the grid, and the item's in the team.
func (t Team) place(it gpu.Item) (team, member int) {
	team, member = divide(it.LocalX(), t.Size)
	return it.GroupX()*(it.GroupSizeX()/t.Size) + team, member
}

// slots is how many shared elements the functions below need.
func (t Team) slots(it gpu.Item) int { return it.GroupSizeX() / it.SubgroupSize() }

// firstSubgroup is that of the item's team, which has several.
func (t Team) firstSubgroup(it gpu.Item) int {
	each := t.Size / it.SubgroupSize()
	team, _ := divide(it.Subgroup(), each)
	return team * each
}

// agree gives each member all their values combined. It may hold a barrier.
func agree[T any](it gpu.Item, t Team, slots []T, v T, combine func(a, b T) T) T {
	lanes := it.SubgroupSize()
	for d := 1; d < min(t.Size, lanes); d *= 2 {
		v = combine(v, gpu.SubgroupShuffle(it, v, it.Lane()^d))
	}
	if t.Size <= lanes {
		return v
	}
	if it.Lane() == 0 {
		slots[it.Subgroup()] = v
	}
	it.Barrier()
	first := t.firstSubgroup(it)
	v = slots[first]
	for s := 1; s < t.Size/lanes; s++ {
		v = combine(v, slots[first+s])
	}
	return v
}

// sumBefore returns the sum of the earlier members' values, and of all. It may hold barriers.
func sumBefore[T Number](it gpu.Item, t Team, slots []T, v T) (before, all T) {
	lanes := min(t.Size, it.SubgroupSize())
	lane := it.Lane() & (lanes - 1)
	for d := 1; d < lanes; d *= 2 {
		if earlier := gpu.SubgroupShuffle(it, v, it.Lane()-d); lane >= d {
			v += earlier
		}
	}
	if before = gpu.SubgroupShuffle(it, v, it.Lane()-1); lane == 0 {
		before = 0
	}
	v = gpu.SubgroupShuffle(it, v, it.Lane()|(lanes-1))
	if t.Size == lanes {
		return before, v
	}
	it.Barrier() // the last call's slots have been read
	if lane == 0 {
		slots[it.Subgroup()] = v
	}
	it.Barrier()
	first := t.firstSubgroup(it)
	for s := range t.Size / lanes {
		if first+s == it.Subgroup() {
			before += all
		}
		all += slots[first+s]
	}
	return before, all
}

// gather fills held with an item's share of the span of a row that starts at run number
// first. Past the row's end it repeats the last run, so that no load is behind a branch.
func gather[T any](t Team, held *[MaxHeld]T, value Value[T], row, first, runs int) {
	for k := range t.Steps {
		col := min(first+k*t.Size, runs-1) * t.Run
		for j := range t.Run {
			held[k*t.Run+j] = value(Place{Row: row, Col: col + j})
		}
	}
}

// fold combines what gather has found, repeats aside.
func fold[T any](t Team, held *[MaxHeld]T, first, runs int, identity T, term func(T) T, combine func(a, b T) T) T {
	total := identity
	for k := range t.Steps {
		part := term(held[k*t.Run])
		for j := 1; j < t.Run; j++ {
			part = combine(part, term(held[k*t.Run+j]))
		}
		if first+k*t.Size >= runs {
			part = identity
		}
		total = combine(total, part)
	}
	return total
}

func itself[T any](v T) T { return v }
