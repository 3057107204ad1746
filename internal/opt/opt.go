// Package opt holds the passes that take an expanded kernel to the point where an
// emitter need only spell it.
package opt

import (
	"fmt"
	"slices"

	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ranges"
)

// Stage says what a pass depends on. A kernel is forked between stages.
type Stage uint8

// The stages, in order.
const (
	Meaning Stage = iota // what the kernel does; the CPU needs no more
	General              // the same for every launch
	Shaped               // for one flat.Shape
	Final                // for the launches in which Job.Facts hold
)

// Pass is one step.
type Pass struct {
	Name     string
	Stage    Stage
	Optional bool // it only makes code faster
	run      func(*Job) error
}

// Passes lists them in order.
var Passes = []Pass{
	{"variables", Meaning, false, fallible(settleVariables)},
	{"tiles", Meaning, false, fallible(typeTiles)},
	{"access", Meaning, false, fallible(noteAccess)},
	{"spins", Meaning, false, infallible(watchSpins)},
	{"uniformity", Meaning, false, fallible(checkUniformity)},
	{"size", Meaning, false, fallible(checkGroupSize)},

	{"headers", General, true, infallible(liftHeaders)},
	{"unroll", General, true, infallible(unrollWhole)},
	{"reuse", General, true, infallible(reuseLoads)},
	{"overwritten", General, true, infallible(findOverwritten)},

	{"reshape", Shaped, false, fallible(reshape)},
	{"overlap", Shaped, true, infallible(unrollPartly)},

	{"narrow", Final, true, narrow},
	{"combine", Final, true, infallible(combineAccesses)},
	{"lift", Final, true, infallible(liftLoads)},
	{"hoist", Final, true, infallible(hoistLoads)},
	{"defer", Final, true, infallible(deferChecks)},
	{"atomics", Final, false, infallible(lowerAtomics)},
	{"arithmetic", Final, false, fallible(lowerArithmetic)},
	{"fuse", Final, false, infallible(fuse)},
	{"prints", Final, false, infallible(lowerPrints)},
	{"faults", Final, false, infallible(lowerFaults)},
	{"panels", Final, true, infallible(findPanels)},
	{"strips", Final, true, infallible(formStrips)},
	{"matrices", Final, false, infallible(lowerTiles)},
	{"groups", Final, false, infallible(lowerGroups)},
	{"memory", Final, false, fallible(lowerMemory)},
	{"grid", Final, false, fallible(lowerGrid)},
	{"drivers", Final, false, infallible(hideOperands)},
	{"arguments", Final, false, infallible(placeArguments)},
	{"features", Final, false, fallible(checkFeatures)},
}

// Job is a kernel that is being compiled.
type Job struct {
	*flat.Func
	// Facts is about Func as the Shaped stage left it. If it is nil, only what holds
	// in every launch is used.
	Facts  *ranges.Facts
	Skip   []string // optional passes, by name
	Verify bool     // check the function after each pass
	// After, if set, is called after each pass.
	After func(pass string)
}

func fallible(run func(*flat.Func) error) func(*Job) error {
	return func(j *Job) error { return run(j.Func) }
}

func infallible(run func(*flat.Func)) func(*Job) error {
	return func(j *Job) error { run(j.Func); return nil }
}

// Run applies the passes of the stages from first to last.
func (j *Job) Run(first, last Stage) error {
	for _, pass := range Passes {
		if pass.Stage < first || pass.Stage > last || pass.Optional && slices.Contains(j.Skip, pass.Name) {
			continue
		}
		if err := pass.run(j); err != nil {
			return err
		}
		if j.Verify {
			if err := j.Func.Verify(); err != nil {
				return fmt.Errorf("internal error in kernel %s, after pass %s: %w", j.Kernel, pass.Name, err)
			}
		}
		if j.After != nil {
			j.After(pass.Name)
		}
	}
	return nil
}

func contains(v *flat.Value, ops ...flat.Op) bool {
	return v.Find(func(v *flat.Value) bool { return slices.Contains(ops, v.Op) }) != nil
}

func checkGroupSize(f *flat.Func) error {
	if n := f.GroupItems(); n > f.Target.MaxGroupItems {
		return f.Where.Refuse(fmt.Sprintf("a group of %d items is over this device's limit of %d", n, f.Target.MaxGroupItems), "use a smaller group=")
	}
	return nil
}

// checkFeatures refuses what the device cannot run.
func checkFeatures(f *flat.Func) (err error) {
	t := &f.Target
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
