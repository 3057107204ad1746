// Package native is what package gpu stands on when a kernel runs as ordinary
// Go. On a GPU the compiler puts instructions in place of its functions.
package native

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
)

// Row is a run of items along X that one call of a generated loop executes.
type Row struct {
	Lo, Hi int    // the items' X, half-open
	At     [3]int // the item now running
	Rest   int    // the rows that Next moves on to

	*Launch
	Peers Peers // nil unless the kernel is cooperative, when a Row is one item
}

// Start makes r the first of some rows of one width, which follow each other along Y.
func (r *Row) Start(at [3]int, width, rows int) {
	r.Lo, r.Hi, r.At, r.Rest = at[0], at[0]+width, at, rows-1
}

// Next moves on to the following row, if there is one. It is small enough to be inlined,
// so that a kernel's arguments stay in registers.
func (r *Row) Next() bool {
	r.At[1]++
	r.Rest--
	return r.Rest >= 0
}

// Launch is what all of a launch's rows share.
type Launch struct {
	Grid         abi.Box
	Group        [3]int
	SubgroupSize int
	Args         []Arg // one for each parameter after the gpu.Item
}

// Arg is the value of one parameter.
type Arg struct {
	Data unsafe.Pointer // a value, or the first element of a slice
	Len  int            // in elements
	View *Window
	Func any
}

// Peers is one item's link to its group. Subgroups are consecutive runs of
// Launch.SubgroupSize items, with X varying fastest.
type Peers interface {
	// Barrier waits for the whole group.
	Barrier()
	// Broadcast waits for the whole group and returns its first item's bits.
	Broadcast(bits uint64) uint64
	// Shuffle waits for the subgroup and returns the bits that lane offered.
	Shuffle(bits uint64, lane int) uint64
	// Ballot waits for the subgroup and returns a bit for each lane that said yes.
	Ballot(yes bool) uint64
	// Shared returns, on each item's nth call, the group's nth variable, which
	// create makes.
	Shared(create func() any) any
}

// Item is one word, which leaves the most registers to a kernel's other arguments.
type Item struct{ row *Row }

// Item returns the item at r.At.
func (r *Row) Item() Item { return Item{r} }

// Position is the item's place in the grid along an axis. Whatever it adds to a kernel
// counts against Go's budget for inlining that kernel into its loop.
func (it Item) Position(axis int) int { return it.row.At[axis] }

// Local is its place in its group.
func (it Item) Local(axis int) int { return it.fromStart(axis) % it.row.Group[axis] }

// Group is its group's place among the groups.
func (it Item) Group(axis int) int { return it.fromStart(axis) / it.row.Group[axis] }

func (it Item) fromStart(axis int) int { return it.Position(axis) - it.row.Grid.Min[axis] }

// GroupSize is the extent of a group.
func (it Item) GroupSize(axis int) int { return it.row.Group[axis] }

// GridSize is the extent of the grid.
func (it Item) GridSize(axis int) int { return it.row.Grid.Max[axis] - it.row.Grid.Min[axis] }

// LocalIndex numbers a group's items, with X varying fastest.
func (it Item) LocalIndex() int {
	return it.Local(0) + it.GroupSize(0)*(it.Local(1)+it.GroupSize(1)*it.Local(2))
}

// SubgroupSize is the number of items in a subgroup.
func (it Item) SubgroupSize() int { return it.row.SubgroupSize }

// Subgroup numbers a group's subgroups.
func (it Item) Subgroup() int { return it.LocalIndex() / it.SubgroupSize() }

// Barrier waits for the group.
func (it Item) Barrier() { it.row.Peers.Barrier() }

// Ballot collects a bit from each item of the subgroup.
func (it Item) Ballot(yes bool) uint64 { return it.row.Peers.Ballot(yes) }

// Shuffle returns the v of a lane, which is below SubgroupSize.
func Shuffle[T any](it Item, v T, lane int) T {
	for piece := range slices.Chunk(bytesOf(&v), 8) {
		var bits uint64
		copy(bytesOf(&bits), piece)
		bits = it.row.Peers.Shuffle(bits, lane)
		copy(piece, bytesOf(&bits))
	}
	return v
}

// Broadcast returns the v of the group's first item. T is at most 8 bytes long.
func Broadcast[T any](it Item, v T) T { return fromBits[T](it.row.Peers.Broadcast(toBits(v))) }

// SameInSubgroup returns v, and promises the compiler that the whole subgroup
// holds the same value, even if some of its items have faulted.
func SameInSubgroup[T any](v T) T { return v }

// Shared returns the group's next variable.
func Shared[T any](it Item) *T {
	return it.row.Peers.Shared(func() any { return new(T) }).(*T)
}

// SharedSlice is Shared for n elements.
func SharedSlice[T any](it Item, n int) []T {
	array := it.row.Peers.Shared(func() any { return reflect.New(reflect.ArrayOf(n, reflect.TypeFor[T]())).Interface() })
	return unsafe.Slice((*T)(reflect.ValueOf(array).UnsafePointer()), n)
}

// SharedUninit is SharedSlice, which a GPU does not zero.
func SharedUninit[T any](it Item, n int) []T { return SharedSlice[T](it, n) }

// Bitcast copies as many of v's bytes as fit.
func Bitcast[To, From any](v From) (result To) {
	copy(bytesOf(&result), bytesOf(&v))
	return result
}

func bytesOf[T any](p *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }

func toBits[T any](v T) (bits uint64) {
	*(*T)(unsafe.Pointer(&bits)) = v
	return bits
}

func fromBits[T any](bits uint64) T { return *(*T)(unsafe.Pointer(&bits)) }

// Unroll is for the compiler alone.
func Unroll() {}
