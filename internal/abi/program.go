package abi

import (
	"cmp"
	"encoding/binary"
)

// Entry is the name of the entry point in all emitted code.
const Entry = "weft_kernel"

// Program is one variant of a kernel, compiled for one target.
type Program struct {
	Kernel string
	Code   []byte // SPIR-V words in little-endian order, or PTX text

	// Group is the shape of a group of threads. The hardware's group is always one
	// row of GroupItems threads, so that subgroups fall the same way everywhere.
	Group [3]int
	// For a kernel that cannot tell, the compiler may change Group, and give a thread
	// several items. Then Declared is the group that faults speak of, and Tile the
	// items that a group of threads runs.
	Declared, Tile [3]int
	// Cooperative kernels use barriers, shared memory or subgroups, and so run
	// whole groups only.
	Cooperative bool
	// SubgroupSize is what the kernel sees: it divides GroupItems.
	SubgroupSize int
	// UsesSubgroups means that the code counts on Target.SubgroupSize.
	UsesSubgroups bool
	// LaunchShared is the shared memory, in bytes, that PTX code is to be given with each launch.
	LaunchShared int
	// Spins means that some loop waits on an atomic.
	Spins bool
	// Chains means that the code may be started before the launch that it depends on
	// has ended, because it waits for that itself (programmatic dependent launch).
	Chains bool

	Params []Access // one for each parameter after the gpu.Item

	// Args is passed with each launch: as push constants, or as the one parameter
	// of the PTX entry. Code with an empty Args has no such parameter.
	Args Layout
	// Spill holds what Args cannot. If it is not empty, the runtime puts it in
	// device memory that lasts until the launch ends.
	Spill Layout
	// Tables is constant data. If it is not empty, the runtime puts it in device
	// memory that lasts as long as the program.
	Tables []byte

	Sites  []Site  // where it can fault
	Prints []Print // where it calls gpu.Printf
}

// GroupItems is the number of items in a group.
func (p *Program) GroupItems() int { return p.Group[0] * p.Group[1] * p.Group[2] }

// Covers is the number of items that a group of threads runs along an axis.
func (p *Program) Covers(axis int) int { return max(p.Tile[axis], p.Group[axis]) }

// GridMultiple is what a grid's size along an axis must be a multiple of.
func (p *Program) GridMultiple(axis int) int {
	if p.Cooperative {
		return p.Group[axis]
	}
	return 1
}

// Reports tells whether launches need a Status.
func (p *Program) Reports() bool { return len(p.Sites) > 0 || len(p.Prints) > 0 || p.Spins }

// Access says what a kernel may do to the memory of one parameter.
type Access struct {
	Reads, Writes bool
	// Steers means that its contents decide which barriers or subgroup operations
	// are reached, so it must not overlap anything that the launch writes.
	Steers bool
}

// Layout is a block of arguments.
type Layout struct {
	Size  int // a multiple of 8
	Slots []Slot
}

// Slot is one value in a Layout.
type Slot struct {
	Input
	At, Size int
}

// Input names a value that the host supplies.
type Input struct {
	Source Source
	Index  int // the parameter, or the axis
	Offset int // for ParamBytes: where in Arg.Bytes
}

// Source is the kind of an Input.
type Source uint8

// The sources.
const (
	ParamBytes Source = iota
	ParamAddress
	ParamLen
	PieceStart // the position of the piece's first item
	PieceSize  // its items along an axis, under 2^31
	PieceGroup // the number of its first group
	GridSize   // of the whole grid
	GridStart  // of the part that runs
	GridAddress
	GroupsLaunched
	Derived // word Index of Launch.Derived
	StatusAddress
	LaunchTag
	SpillAddress
	TablesAddress
	Two     // the number 2, which a driver's compiler cannot see
	GridEnd // of the part that runs
)

// Arg is the value of one parameter.
type Arg struct {
	// Address is that of a slice's or view's first element, and is valid memory even if
	// Len is 0; or that of a value, if the variant has it InMemory.
	Address uint64
	Len     int    // in elements
	Bytes   []byte // a value in Go's layout; for a view, a View
}

// Box is a half-open range of positions; axis 0 varies fastest.
type Box struct{ Min, Max [3]int }

// View lays out the elements of a view, from its first to its last.
type View struct {
	Box        Box // the positions that a kernel may touch
	Row, Plane int // the elements in a step along axis 1 and axis 2
	Array      Box // the bounds that the kernel sees
}

// Packed returns the view of exactly a box's elements.
func Packed(box Box) View {
	row := box.Max[0] - box.Min[0]
	return View{box, row, row * (box.Max[1] - box.Min[1]), box}
}

// Launch holds everything that a Layout can ask for.
type Launch struct {
	Args  []Arg // one for each parameter after the gpu.Item
	Grid  Box   // the items that run
	Whole Box   // the grid that they see, if Grid is a part of it
	Piece Piece
	// Derived is what the compiler has worked out from Args and Grid.
	Derived []uint32
	Tag     uint32 // comes back in Report and with each print

	Status, Spill, Tables uint64 // device addresses
	// GridAddress is where a variant with GridInMemory finds an int for each axis. The
	// launch must not write there. It uses only Grid.Min, and Piece.Groups[0] groups.
	GridAddress uint64
}

// Pack fills dst, which is l.Size bytes long. A Spill never depends on the Piece.
func (l *Layout) Pack(dst []byte, in *Launch) {
	for _, s := range l.Slots {
		out := dst[s.At : s.At+s.Size]
		switch {
		case s.Source == ParamBytes:
			copy(out, in.Args[s.Index].Bytes[s.Offset:])
		case s.Size == 4:
			binary.LittleEndian.PutUint32(out, uint32(in.Number(s.Input)))
		default:
			binary.LittleEndian.PutUint64(out, in.Number(s.Input))
		}
	}
}

// Number returns any Input but ParamBytes.
func (l *Launch) Number(in Input) uint64 {
	switch i := in.Index; in.Source {
	case ParamAddress:
		return l.Args[i].Address
	case ParamLen:
		return uint64(l.Args[i].Len)
	case PieceStart:
		return uint64(l.Piece.Start[i])
	case PieceSize:
		return uint64(l.Piece.Size[i])
	case PieceGroup:
		return uint64(l.Piece.FirstGroup[i])
	case GridSize:
		whole := cmp.Or(l.Whole, l.Grid)
		return uint64(whole.Max[i] - whole.Min[i])
	case GridEnd:
		return uint64(l.Grid.Max[i])
	case GridStart:
		return uint64(l.Grid.Min[i])
	case GridAddress:
		return l.GridAddress
	case GroupsLaunched:
		return uint64(l.Piece.Groups[0])
	case Derived:
		return uint64(l.Derived[i])
	case StatusAddress:
		return l.Status
	case LaunchTag:
		return uint64(l.Tag)
	case SpillAddress:
		return l.Spill
	case TablesAddress:
		return l.Tables
	case Two:
		return 2
	}
	panic("abi: unknown source")
}
