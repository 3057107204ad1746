// Package optimised tests what the compiler does with its knowledge of a launch.
package optimised

import (
	"errors"
	"fmt"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/kernel"
)

//go:generate go tool weftgen

func TestMain(m *testing.M) { rig.Main(m) }

// inEachShape runs test with small grids compiled as large ones would be.
func inEachShape(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	t.Helper()
	defer kernel.Forced.Store(nil)
	for _, shape := range []flat.Shape{{}, {Factor: 2}, {Factor: 4}, {Factor: 16}, {Factor: 4, Spread: true}, {Axis: 1, Factor: 4}} {
		kernel.Forced.Store(&kernel.Trial{Shape: shape})
		rig.Case(t, fmt.Sprint(shape), test)
	}
}

func wantFault(t *testing.T, err error, item [3]int, msg string) {
	t.Helper()
	if f, ok := errors.AsType[*weft.Fault](err); !ok || f.Global != item || f.Msg != msg {
		t.Errorf("got %v, want %q from item %v", err, msg, item)
	}
}

// emitted returns a count of the code that is made for GPUs until the test ends.
func emitted(t *testing.T, dev *weft.Device) *int {
	t.Helper()
	if dev.Info().Backend == "cpu" {
		return new(int)
	}
	count, inspect := new(int), kernel.Inspect
	kernel.Inspect = func(f *kernel.Func, target abi.Target, v kernel.Variant, code []byte) error {
		*count++
		return inspect(f, target, v, code)
	}
	t.Cleanup(func() { kernel.Inspect = inspect })
	return count
}
