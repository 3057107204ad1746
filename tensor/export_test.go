package tensor

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/arena"
)

// UseGroups makes a test run the kernels for GPUs, in groups of a given size, even on the CPU.
func UseGroups(t *testing.T, group int) {
	usual := machineOf
	t.Cleanup(func() { machineOf = usual })
	machineOf = func(*weft.Device) machine {
		return machine{group: group, maxGroup: 2 * group, units: 1, shared: 16 << 10, wide: 16, held: 32}
	}
}

// Steps is how many steps compute t.
func Steps(t *Tensor) int { return len(newPlan(t.node.dev, t.asOutput()).steps) }

// Route is how the last of those steps, which is elementwise, reads its one tensor.
func Route(t *Tensor) string {
	steps := newPlan(t.node.dev, t.asOutput()).steps
	leaf := steps[len(steps)-1].result.leaves[0]
	return leaf.at.Route(leaf.node.dtype.size()).String()
}

// LiveBytes is the most that computing t needs at once.
func LiveBytes(t *Tensor) int {
	blocks, _ := newPlan(t.node.dev, t.asOutput()).blocks()
	return arena.Live(blocks)
}
