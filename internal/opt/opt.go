// Package opt holds the passes that take an expanded kernel to the point where an
// emitter need only spell it.
package opt

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// Pass is one step.
type Pass struct {
	Name string
	Run  func(*flat.Func) error
	// Analysis passes settle what the kernel means. They run for the CPU too.
	Analysis bool
}

// Passes lists them in order.
var Passes = []Pass{
	{"variables", settleVariables, true},
	{"access", noteAccess, true},
	{"spins", watchSpins, true},
	{"uniformity", checkUniformity, true},
	{"unroll", infallible(unrollWhole), false},
	{"checks", infallible(dropKnownBranches), false},
	{"overlap", infallible(unrollPartly), false},
	{"narrow", infallible(narrow), false},
	{"atomics", infallible(lowerAtomics), false},
	{"arithmetic", lowerArithmetic, false},
	{"fuse", infallible(fuse), false},
	{"zeros", infallible(guardZeros), false},
	{"prints", infallible(lowerPrints), false},
	{"faults", infallible(lowerFaults), false},
	{"groups", infallible(lowerGroups), false},
	{"memory", lowerMemory, false},
	{"grid", lowerGrid, false},
	{"arguments", infallible(placeArguments), false},
	{"limits", checkLimits, true},
}

func infallible(run func(*flat.Func)) func(*flat.Func) error {
	return func(f *flat.Func) error { run(f); return nil }
}

// Run applies the passes that f's target needs. With verify, it checks f after each.
func Run(f *flat.Func, verify bool) error {
	for _, pass := range Passes {
		if !pass.Analysis && f.Target.Format == abi.Native {
			continue
		}
		if err := pass.Run(f); err != nil {
			return err
		}
		if verify {
			if err := f.Verify(); err != nil {
				return fmt.Errorf("internal error in kernel %s, after pass %s: %w", f.Kernel, pass.Name, err)
			}
		}
	}
	return nil
}

func contains(v *flat.Value, op flat.Op) bool {
	return v.Find(func(v *flat.Value) bool { return v.Op == op }) != nil
}

// checkLimits refuses what the device cannot run.
func checkLimits(f *flat.Func) (err error) {
	t := &f.Target
	if n := f.GroupItems(); n > t.MaxGroupItems {
		return f.Where.Refuse(fmt.Sprintf("a group of %d items is over this device's limit of %d", n, t.MaxGroupItems), "use a smaller group=")
	}
	f.Body.Walk(func(v *flat.Value) {
		switch {
		case err != nil:
		case v.Type == flat.F64 && !t.Float64:
			err = v.Where.Refuse("this device has no float64", "use float32 and package gpu's math")
		case v.Op.Accesses() && v.Size < 4 && !t.Bytes:
			err = v.Where.Refuse("this device cannot store 8- or 16-bit values", "pack them into uint32s")
		case v.Op.Atomic() && v.Size == 8 && (!t.Atomic64 || v.Root.Space == flat.Shared && !t.SharedAtomic64):
			err = v.Where.Refuse("this device has no 64-bit atomics here", "use 32-bit ones")
		}
	})
	return err
}
