// Package inlined holds mistakes that show only once calls are inlined.
package inlined

import "github.com/weft-gpu/weft/gpu"

//weft:kernel
func divergentIf(it gpu.Item, a []int32) {
	if it.LocalX() < 3 {
		it.Barrier() // ERROR 13 only some of a group's items may reach this barrier, because the condition at .*inlined.go:8:5 can differ.*gpu.Uniform
	}
}

//weft:kernel
func earlyReturn(it gpu.Item, a []int32) {
	if it.X() >= len(a) {
		return
	}
	it.Barrier() // ERROR 12 only some of a group's items may reach this barrier
}

//weft:kernel
func divergentTrips(it gpu.Item, a []int32) {
	for range a[it.X()] {
		it.Barrier() // ERROR 13 only some of a group's items may reach this barrier
	}
}

//weft:kernel
func laterBreak(it gpu.Item, a []int32) {
	for i := range 10 {
		it.Barrier() // ERROR 13 only some of a group's items may reach this barrier
		if i == it.LocalX() {
			break
		}
	}
}

//weft:kernel
func divergentContinue(it gpu.Item, a []int32) {
	for i := range 10 {
		if i == it.LocalX() {
			continue
		}
		it.Barrier() // ERROR 13 only some of a group's items may reach this barrier
	}
}

//weft:kernel
func divergentValue(it gpu.Item, a []int32) {
	n := 1
	if it.LocalX() == 0 {
		a[0], n = 0, 2
	}
	for range n {
		it.Barrier() // ERROR 13 only some of a group's items may reach this barrier
	}
}

//weft:kernel
func writtenBuffer(it gpu.Item, a []int32) {
	a[it.X()]++
	if a[0] > 0 {
		it.Barrier() // ERROR 13 only some of a group's items may reach this barrier
	}
}

//weft:kernel
func perSubgroup(it gpu.Item, a []int32) {
	if it.Subgroup() == 0 {
		it.Barrier() // ERROR 13 only some of a group's items may reach this barrier
	}
}

func wait(it gpu.Item) {
	it.Barrier() // ERROR 12 only some of a group's items may reach this barrier.*\n\tin wait, called from throughHelper at
}

//weft:kernel
func throughHelper(it gpu.Item, a []int32) {
	if a[it.X()] > 0 {
		wait(it)
	}
}

//weft:kernel
func divergentSum(it gpu.Item, a []int32) {
	if it.Lane() > 0 {
		a[0] = gpu.SubgroupSum(it, a[1]) // ERROR 25 only some of a subgroup's items.*gpu.SubgroupFirst
	}
}

//weft:kernel
func sharedInBranch(it gpu.Item, a []int32) {
	if len(a) > 0 {
		a[0] = *gpu.Shared[int32](it) // ERROR 28 gpu.Shared can be called only at a kernel's top level
	}
}

func tile(it gpu.Item) *int32 {
	return gpu.Shared[int32](it) // ERROR 26 only at a kernel's top level
}

//weft:kernel
func sharedInHelper(it gpu.Item, a []int32) {
	a[0] = *tile(it)
}

//weft:kernel
func sharedPointers(it gpu.Item, a []int32) {
	*gpu.Shared[[]int32](it) = a // ERROR 22 shared memory cannot hold pointers
}

//weft:kernel
func chosenFunc(it gpu.Item, a []int32) {
	f := func() int32 { return 1 }
	if a[0] > 0 {
		f = func() int32 { return 2 } // ERROR 3 a function value must be known
	}
	a[0] = f()
}

//weft:kernel
func escapes(it gpu.Item, a []int32) {
	var last *int32
	for _, v := range a {
		x := v // ERROR 3 outlives its loop iteration.*; declare it before the loop
		if last != nil {
			a[0] = *last
		}
		last = &x
	}
}

//weft:kernel
func escapesToArray(it gpu.Item, a []int32) {
	var all [4]*int
	for i := 0; i < 4; i++ { // ERROR 6 outlives its loop iteration
		all[i] = &i
	}
	a[0] = int32(*all[it.X()])
}

var table = [4]int32{1, 2, 3, 4}

//weft:kernel
func writesTable(it gpu.Item, a []int32) {
	p := &table[it.X()]
	*p = 1 // ERROR 3 this writes to a package-level variable
}

//weft:kernel
func tileOfEachLane(it gpu.Item, a []int32) {
	gpu.Sums[int32]{}.Store(it, a[it.X()*16:], 16) // ERROR 25 a subgroup's items may disagree on this tile
}

//weft:kernel
func tileChosenByLane(it gpu.Item, a []int32) {
	first, second := gpu.LoadSums(it, a, 16), gpu.LoadSums(it, a, 32)
	if it.Lane() == 1 {
		first = second
	}
	first.Store(it, a, 16) // ERROR 13 a subgroup's items may disagree on this tile
}

//weft:kernel
func tileByIndex(it gpu.Item, a []int32, i int) {
	var tiles [2]gpu.Sums[int32]
	tiles[i] = gpu.LoadSums(it, a, 16)
	tiles[0].Store(it, a, 16) // ERROR 16 a tile is compared, or is in an array with an index that is not constant
}

//weft:kernel
func tileInLocal(it gpu.Item, a []int32) {
	var local [256]int32
	gpu.LoadSums(it, a, 16).Store(it, local[:], 16) // ERROR 31 a tile's elements must be in a buffer
	a[0] = local[a[1]]
}

//weft:kernel
func awaitUnknown(it gpu.Item, n int) {
	gpu.AwaitCopies(n) // ERROR 17 gpu.AwaitCopies needs a number
}
