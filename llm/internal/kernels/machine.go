package kernels

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// machine is how work is shared out on a device. The kernels are right for any values,
// so tuning changes only these.
type machine struct {
	group, lanes int // the items in a group and in a subgroup
	rows         int // of a product, for a subgroup
	stage        int // the most elements of a product's input in shared memory, a multiple of stageUnit
	span         int // positions that a group scores at a time
	groups       int // enough to fill the device
}

// machineOf is a variable so that tests can try other shapes.
var machineOf = func(dev *weft.Device) machine {
	l := dev.Limits()
	if dev.Info().Kind == weft.CPU { // a group of one item runs as plain Go
		return machine{group: 1, lanes: 1, rows: maxRows, stage: 32768, span: 128, groups: 2 * l.ComputeUnits}
	}
	m := machine{
		group: min(8*l.SubgroupSize, 256, l.MaxGroupItems), lanes: l.SubgroupSize, rows: 2,
		stage: min(8192, l.MaxSharedBytes/5/stageUnit*stageUnit), span: 32, groups: 4 * l.ComputeUnits,
	}
	if dev.Info().Kind == weft.Software { // it compiles long code for seconds
		m.rows = 1
	}
	return m
}

// onDevice returns an op that is chosen once its device is known.
func onDevice(launch func(m machine) weft.Op) weft.Op {
	return weft.Compose(func(c *weft.Composer) error {
		c.Add(launch(machineOf(c.Device())))
		return nil
	})
}

// parts is how many pieces of some size cover n.
func parts(n, size int) int { return (n + size - 1) / size }

func subgroups(it gpu.Item) int { return it.GroupSizeX() / it.SubgroupSize() }

// groupSum adds up the group's values in a fixed order. It is a barrier, and
// needs a shared slot for each subgroup, which no other call uses.
func groupSum(it gpu.Item, slots []float32, v float32) (sum float32) {
	if v = gpu.SubgroupSum(it, v); it.Lane() == 0 {
		slots[it.Subgroup()] = v
	}
	it.Barrier()
	for _, s := range slots {
		sum += s
	}
	return sum
}

// inverseRMS is the factor of an RMS norm.
func inverseRMS(squares float32, n int, epsilon float32) float32 {
	return gpu.Rsqrt(squares/float32(n) + epsilon)
}
