package algo

import (
	"fmt"
	"reflect"

	"github.com/weft-gpu/weft"
)

// machine is what the choice of kernels depends on.
type machine struct {
	// serial means that items are few and fast, so each is given a long run of elements.
	// Otherwise groups work together on tiles.
	serial bool
	// canWait means that a group may wait for one that started before it, and a subgroup for
	// another. So on a GPU lanes must be the hardware's own number: parts of its subgroup move together.
	canWait bool
	// wideScans means that long scans of 32-bit words are faster in groups of twice the size.
	wideScans bool

	group, lanes int // the items in a group and in a subgroup
	held         int // the most elements for an item to hold
	units        int // compute units
	shared       int // bytes for a group
}

// maxShared leaves room for several groups on a compute unit.
const maxShared = 48 << 10

// machineOf is a variable so that tests can run every kind of kernel on every device.
var machineOf = func(dev *weft.Device) machine {
	l := dev.Limits()
	if dev.Info().Kind == weft.CPU {
		return machine{serial: true, group: 1, lanes: 1, units: l.ComputeUnits}
	}
	return machine{
		canWait: l.ForwardProgress && l.Atomic64, wideScans: dev.Info().Backend == "cuda",
		group: min(8*l.SubgroupSize, 256, l.MaxGroupItems), lanes: l.SubgroupSize,
		units: l.ComputeUnits, shared: min(l.MaxSharedBytes, maxShared),
		held: choose(dev.Info().Kind == weft.Software, 4, maxHeld), // software compiles long unrolled code for seconds
	}
}

// groups is a grid of n groups.
func (m machine) groups(n int) weft.Range { return weft.Grid(n * m.group).Group(m.group) }

// plan is an op that is being put together for a device.
type plan struct {
	*weft.Composer
	machine
}

// compose returns the op of the exported function of that name.
func compose(name string, build func(p plan) error) weft.Op {
	return weft.Compose(func(c *weft.Composer) error {
		if err := build(plan{c, machineOf(c.Device())}); err != nil {
			return fmt.Errorf("algo.%s: %w", name, err)
		}
		return nil
	})
}

// needLen checks the length of the argument of that name.
func needLen[T any](name string, b weft.Buffer[T], n int) error {
	if b.Len() != n {
		return fmt.Errorf("%s has %d elements and needs %d", name, b.Len(), n)
	}
	return nil
}

// needApart checks the two arguments that names names.
func needApart[T, U any](names string, a weft.Buffer[T], b weft.Buffer[U]) error {
	if weft.Overlap(a, b) {
		return fmt.Errorf("%s overlap", names)
	}
	return nil
}

// needMatch checks a destination that has an element for each of its source's, and may be that source.
func needMatch[T any](dstName, srcName string, dst, src weft.Buffer[T]) error {
	if dst != src && weft.Overlap(dst, src) {
		return fmt.Errorf("%s and %s overlap, and are not the same buffer", dstName, srcName)
	}
	return needLen(dstName, dst, src.Len())
}

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

// parts is how many pieces of some size cover n elements. No elements take one piece,
// so that the results for an empty buffer are written in the usual way.
func parts(n, size int) int { return max((n+size-1)/size, 1) }

func clamp(n, lo, hi int) int { return min(max(n, lo), hi) }
