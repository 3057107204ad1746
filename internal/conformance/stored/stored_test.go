// Package stored runs what users generated in each format.
package stored

import (
	"errors"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/internal/conformance/stored/testdata/format1"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestFormat1(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		out := rig.Alloc[int](t, dev, 9)
		rig.Run(t, dev, format1.Everything(out, 3, 5))
		rig.Holds(t, out, rig.Tabulate(9, func(i int) int { return format1.Mix(i, format1.Pair)*3 + 5 })...)

		fault, ok := errors.AsType[*weft.Fault](dev.Run(format1.Everything(out, 0, 0)))
		if !ok || fault.File != "kernels.go" || fault.Line != 56 || fault.Msg != "assertion failed: scale != 0" {
			t.Errorf("got %v, want the assertion of line 56", fault)
		}

		halves, count := rig.Alloc[float32](t, dev, 4), rig.Alloc[uint32](t, dev, 1)
		rig.Run(t, dev, format1.Reversed(halves, count))
		rig.Holds(t, halves, 1.5, 1, 0.5, 0)
		rig.Holds(t, count, 4)
	})
}
