package weft

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/core"
)

// Launch is a kernel's op, opened up for a library that shares its grid out among
// devices, or runs it piece by piece. It belongs to no device. Only [Inspect] makes one.
type Launch struct{ core core.Inspection }

// Inspect returns the launch that op is, with the values that its [Var]s have now. It
// is an error if op is anything else, or its grid is from [GridFrom].
func Inspect(op Op) (Launch, error) {
	in, err := core.Inspect(core.Op(op))
	return Launch{in}, err
}

// Name is the kernel's.
func (l Launch) Name() string { return l.core.Name() }

// Grid is the positions of the launch's items.
func (l Launch) Grid() Box { return Box(l.core.Grid()) }

// Step says where the grid can be cut: at multiples of it from the grid's start. It is the
// shape of a group if the kernel can tell its groups, and otherwise all ones.
func (l Launch) Step() [3]int { return l.core.Step() }

// ViewParam is a kernel's parameter of type gpu.View[T].
type ViewParam struct {
	Name          string
	Viewer        any // the Viewer[T] that the launcher was given
	Reads, Writes bool
}

// AppendViews appends the launch's views, in order.
func (l Launch) AppendViews(views []ViewParam) []ViewParam {
	l.core.Views(func(name string, viewer any, use abi.Access) {
		views = append(views, ViewParam{name, viewer, use.Reads, use.Writes})
	})
	return views
}

// Footprint is what some items do with a view. Its boxes may overlap.
type Footprint struct {
	Reads, Writes []Box // all that they may touch
	Covers        []Box // what they are sure to overwrite
}

// Footprints works out from the kernel's code what the items in part do with each view.
// arrays has the bounds of each view, to which its footprint is clipped.
//
// Each access gives one box. It is exact for an index that is affine in the position, in
// arguments and in loops' counters, and follows min, max and most conditions. An index that
// cannot be bounded, such as an int from memory, takes its whole axis.
func (l Launch) Footprints(part Box, arrays ...Box) []Footprint {
	found := l.core.Footprints(abi.Box(part), recast[abi.Box](arrays))
	return recast[Footprint](found)
}

// AppendKey appends bytes that are equal, within a process, only for launches with the same
// kernel, grid and footprints. They leave out the views and the values that steer no access,
// so they suit a cache of plans.
func (l Launch) AppendKey(key []byte) []byte { return l.core.AppendKey(key) }

// Fingerprint is a hash of the kernel, the grid and the values that the kernel uses. It is
// the same in every process that runs the same program.
func (l Launch) Fingerprint() uint64 { return l.core.Fingerprint() }

// Part returns the op that runs only the items in part, which is cut from the grid as
// [Launch.Step] allows. They see the whole grid's size, and its numbering of groups.
//
// Any windows take the places of the launch's views, one for each. The caller must not
// change that slice afterwards.
func (l Launch) Part(part Box, windows ...Window) Op {
	return Op(l.core.Part(abi.Box(part), recast[core.Window](windows)))
}

// Window is memory for a view, in [Launch.Part]. The zero Window is invalid.
type Window core.Window

// Window returns one on b, which holds the elements of a box, packed. Touching a position
// outside allowed is a [*Fault], and the view's Bounds are those of array.
func (b Buffer[T]) Window(holds, allowed, array Box) Window {
	return Window(core.NewWindow(b.core(), abi.Box(holds), abi.Box(allowed), abi.Box(array)))
}

// recast converts, without copying, between types that are laid out alike.
func recast[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}
