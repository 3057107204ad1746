package weft

import "github.com/weft-gpu/weft/internal/core"

// Op is something for a device to do: a kernel's launch, from its generated
// launcher, a [Copy], a [Host] task or a [Batch]'s replay. Making one does no work
// and cannot fail; running it reports what is wrong with it. An op may run many
// times, even at once, or never.
//
// An op knows which bytes it reads and writes. Ops that conflict run in the order in
// which they were submitted, on whatever queues, and others may overlap.
//
// The zero Op is invalid.
type Op core.Op

func coreOps(ops []Op) []core.Op { return recast[core.Op](ops) }

// Range is the positions of a launch's items. The zero Range is invalid.
type Range core.Range

// Grid returns a range with 1 to 3 axes of the given sizes, starting at 0. Exactly
// its items run, and none if a size is 0. A negative size, or more items than an
// int can count, is an error when the launch is run.
//
// A kernel that uses barriers, shared memory or subgroups runs whole groups, so
// each size must be a multiple of the group's.
func Grid(size ...int) Range { return Range(core.Grid(size)) }

// GridFrom returns a range whose 1 to 3 sizes are read from a buffer when the launch
// runs, so that an earlier op can compute them. The launch must not write to that
// buffer. A size that [Grid] would refuse is a [*Fault].
func GridFrom(sizes Buffer[int]) Range { return Range(core.GridFrom(sizes.core())) }

// Group returns the same range with groups of the given shape, in 1 to 3 axes, for a
// kernel that declares none. The kernel is compiled once for each shape.
func (r Range) Group(size ...int) Range { return Range(core.Range(r).Group(size)) }

// Offset returns a range of the same size whose first item is at start, which may
// be negative. Axes that start leaves out begin at 0. Groups are counted from the
// first item.
func (r Range) Offset(start ...int) Range { return Range(core.Range(r).Offset(start)) }

// Func is a function of type F that can be passed to a kernel. For a function add
// that is marked //weft:func, weftgen writes the variable addFn. If add is generic,
// addFn is a function with the same type parameters: addFn[float32](). If it is marked
// //weft:func bind=a,b then addFn takes those first arguments, as a launcher would, and F
// has only the rest.
//
// The zero Func is invalid.
type Func[F any] core.Func[F]
