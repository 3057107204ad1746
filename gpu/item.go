package gpu

import "github.com/weft-gpu/weft/internal/native"

// Item is one run of a kernel. It is valid only until the kernel returns.
type Item native.Item

// X is the item's position in the grid along axis 0, the grid's offset included.
func (it Item) X() int { return native.Item(it).Position(0) }

// Y is the item's position in the grid along axis 1, the grid's offset included.
func (it Item) Y() int { return native.Item(it).Position(1) }

// Z is the item's position in the grid along axis 2, the grid's offset included.
func (it Item) Z() int { return native.Item(it).Position(2) }

// LocalX is its position in its group along axis 0.
func (it Item) LocalX() int { return native.Item(it).Local(0) }

// LocalY is its position in its group along axis 1.
func (it Item) LocalY() int { return native.Item(it).Local(1) }

// LocalZ is its position in its group along axis 2.
func (it Item) LocalZ() int { return native.Item(it).Local(2) }

// GroupX is its group's number along axis 0, from 0.
func (it Item) GroupX() int { return native.Item(it).Group(0) }

// GroupY is its group's number along axis 1, from 0.
func (it Item) GroupY() int { return native.Item(it).Group(1) }

// GroupZ is its group's number along axis 2, from 0.
func (it Item) GroupZ() int { return native.Item(it).Group(2) }

// GroupSizeX is the number of items in a group along axis 0.
func (it Item) GroupSizeX() int { return native.Item(it).GroupSize(0) }

// GroupSizeY is the number of items in a group along axis 1.
func (it Item) GroupSizeY() int { return native.Item(it).GroupSize(1) }

// GroupSizeZ is the number of items in a group along axis 2.
func (it Item) GroupSizeZ() int { return native.Item(it).GroupSize(2) }

// GridSizeX is the number of items in the grid along axis 0.
func (it Item) GridSizeX() int { return native.Item(it).GridSize(0) }

// GridSizeY is the number of items in the grid along axis 1.
func (it Item) GridSizeY() int { return native.Item(it).GridSize(1) }

// GridSizeZ is the number of items in the grid along axis 2.
func (it Item) GridSizeZ() int { return native.Item(it).GridSize(2) }

// LocalIndex numbers a group's items from 0, with X varying fastest.
func (it Item) LocalIndex() int { return native.Item(it).LocalIndex() }

// Barrier waits until the whole group has reached it. What any of its items wrote
// before, all of them can read after.
//
// Either all of a group's items reach a barrier or none does. The compiler refuses
// a kernel unless it can see that; [Uniform] covers the cases where it cannot.
func (it Item) Barrier() { native.Item(it).Barrier() }

// Shared returns a zeroed variable that the group's items share. Call it in the
// kernel itself, outside any loop or branch. T holds no pointers.
func Shared[T any](it Item) *T { return native.Shared[T](native.Item(it)) }

// SharedSlice is [Shared] for n elements. n must be known when the kernel is compiled:
// constants, const parameters and the sizes of groups and subgroups can make it up.
func SharedSlice[T any](it Item, n int) []T { return native.SharedSlice[T](native.Item(it), n) }

// SharedUninit is [SharedSlice] without the zeroing, for elements that are written before they
// are read. They may hold what another kernel left. T holds only numbers.
func SharedUninit[T any](it Item, n int) []T { return native.SharedUninit[T](native.Item(it), n) }

// Uniform gives every item the v of the group's first item, so that the result
// may decide which barriers are reached. It is a barrier itself.
func Uniform[T Scalar](it Item, v T) T { return native.Broadcast(native.Item(it), v) }
