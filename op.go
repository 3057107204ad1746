package weft

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/core"
)

// Op is something for a device to do: a kernel's launch, from its generated
// launcher, or a [Copy]. Making one does no work and cannot fail; [Device.Run]
// reports what is wrong with it. An op may run many times, even at once, or never.
//
// The zero Op is invalid.
type Op core.Op

// coreOps converts without copying.
func coreOps(ops []Op) []core.Op { return unsafe.Slice((*core.Op)(unsafe.SliceData(ops)), len(ops)) }

// Copy copies src to dst, which have the same length and device. They may overlap,
// as with Go's copy.
func Copy[T any](dst, src Buffer[T]) Op { return Op(core.Copy(dst.core(), src.core())) }

// Range is the positions of a launch's items. The zero Range is invalid.
type Range core.Range

// Grid returns a range with 1 to 3 axes of the given sizes, starting at 0. Exactly
// its items run, and none if a size is 0. A negative size, or more items than an
// int can count, is an error when the launch is run.
//
// A kernel that uses barriers, shared memory or subgroups runs whole groups, so
// each size must be a multiple of the group's.
func Grid(size ...int) Range { return Range(core.Grid(size)) }

// Offset returns a range of the same size whose first item is at start, which may
// be negative. Axes that start leaves out begin at 0. Groups are counted from the
// first item.
func (r Range) Offset(start ...int) Range { return Range(core.Range(r).Offset(start)) }

// Func is a function of type F that can be passed to a kernel. For a function add
// that is marked //weft:func, weftgen writes the variable addFn.
//
// The zero Func is invalid.
type Func[F any] core.Func[F]
