package tensor

import (
	"math/bits"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/ints"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
)

// machine is what the choice of kernels depends on.
type machine struct {
	serial          bool // items are few and fast, and a group is one item
	group, maxGroup int  // items; both are powers of two
	units           int  // compute units
	shared          int  // bytes for a group
	wide            int  // bytes in the widest access
	held            int  // the most elements for an item to hold
}

// maxShared leaves room for several groups on a compute unit.
const maxShared = 48 << 10

// machineOf is a variable so that tests can run every kind of kernel on every device.
var machineOf = func(dev *weft.Device) machine {
	l := dev.Limits()
	m := machine{maxGroup: 1 << (bits.Len(uint(l.MaxGroupItems)) - 1), units: l.ComputeUnits, shared: min(l.MaxSharedBytes, maxShared), wide: 16, held: kernels.MaxHeld}
	switch dev.Info().Kind {
	case weft.CPU:
		m.serial, m.maxGroup, m.wide = true, 1, 1
	case weft.Software: // it compiles long unrolled code for seconds
		m.maxGroup, m.wide, m.held = min(m.maxGroup, 64), 8, 8
	}
	m.group = min(m.maxGroup, 256)
	return m
}

func (m machine) groups(n, items int) weft.Range { return weft.Grid(n * items).Group(items) }

// teams is a grid of n teams.
func (m machine) teams(n int, t kernels.Team) weft.Range {
	items := max(t.Size, m.group)
	return m.groups(ints.Parts(n*t.Size, items), items)
}

// team chooses how to share each of some rows, of a width that run divides. It spans the
// width if some team of at most so many items can.
func (m machine) team(rows, width, run, most int) kernels.Team {
	const steps, sector = 4, 8 // loads in flight for each item, and the fewest neighbours worth loading together
	run = min(run, m.held)
	runs, maxSteps := width/run, m.held/run
	size := max(powerOfTwo(ints.Parts(runs, min(max(steps, 16/run), maxSteps))), min(powerOfTwo(runs), ints.Parts(sector, run)))
	for size < runs && rows*size < m.units*m.group {
		size *= 2
	}
	size = min(size, most)
	return kernels.Team{Size: size, Steps: min(ints.Parts(runs, size), maxSteps), Run: run}
}

// powerOfTwo is the least that is not below n, which is positive.
func powerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }
