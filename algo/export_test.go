package algo

import (
	"testing"

	"github.com/weft-gpu/weft"
)

// UseGroups makes the ops of a test run in groups of a given size, even on the CPU.
// They wait for each other if canWait, and tiles grow as on a device with one compute unit.
func UseGroups(t *testing.T, group int, canWait bool) {
	usual := machineOf
	t.Cleanup(func() { machineOf = usual })
	machineOf = func(dev *weft.Device) machine {
		l := dev.Limits()
		return machine{canWait: canWait, wideScans: true, group: group, lanes: min(group&-group, l.SubgroupSize), held: maxHeld, units: 1, shared: 16 << 10}
	}
}
