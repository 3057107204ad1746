//go:build !race

// Under the race detector a sync.Pool forgets at random.

package core

import "testing"

func TestPlanningDoesNotAllocate(t *testing.T) {
	d, add := newFakeGPU(t).open(), new(addKernel)
	ops := []Op{add.op(grid(20), must(Alloc[int64](d, 20, true)), 1)}
	if n := testing.AllocsPerRun(100, func() {
		must(d.prepare(toRun, ops)).abandon()
	}); n != 0 {
		t.Errorf("%v allocations for each launch", n)
	}
}
