package weft

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/core"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/kernel"
)

// Errors to match with [errors.Is].
var (
	// ErrOutOfMemory means that an allocation did not fit. The device goes on
	// working, and freeing buffers makes room.
	ErrOutOfMemory = driver.ErrOutOfMemory
	// ErrDeviceLost means that the device has failed for good, as after a reset of
	// its driver. Only Close remains useful.
	ErrDeviceLost = driver.ErrDeviceLost
	// ErrClosed means that the device or the queue has been closed.
	ErrClosed = core.ErrClosed
	// ErrFreed means that a buffer or a batch has been freed.
	ErrFreed = core.ErrFreed
	// ErrStale means that a kernel, or something it calls, was edited after weftgen ran.
	ErrStale = kernel.ErrStale
)

// Fault is what would be a panic in Go: an index out of range, a division by zero,
// a negative shift, a failed gpu.Assert or a call of panic. If many items fault, it
// describes one of them. [errors.As] finds a *Fault.
type Fault struct {
	Kernel, Func, File string // Func is the kernel, or a function that it called
	Line               int
	Global, Local      [3]int // the item's position in the grid and in its group
	Msg                string // in Go's own words
}

// Error returns, for example,
//
//	main.go:16: index out of range [3] with length 3 (saxpy, item [3 0 0], local [3 0 0])
func (f *Fault) Error() string {
	where := f.Kernel
	if f.Func != "" && f.Func != f.Kernel {
		where = f.Func + " in " + f.Kernel
	}
	return fmt.Sprintf("%s:%d: %s (%s, item %v, local %v)", f.File, f.Line, f.Msg, where, f.Global, f.Local)
}
