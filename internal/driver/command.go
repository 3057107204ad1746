package driver

import "github.com/weft-gpu/weft/internal/native"

// Action is what a Command does.
type Action uint8

// The actions.
const (
	// Dispatch runs Groups of Kernel, each one row of Program.GroupItems threads.
	// It may read and write any memory of the device that has an Address.
	Dispatch Action = iota
	// Copy copies Src to Dst. They have the same size and any alignment, and do
	// not overlap.
	Copy
	// Fill sets each byte of Dst, whose offset and size are multiples of 4, to Value.
	Fill
)

// Command is one step of a submission.
type Command struct {
	Action Action

	Kernel Kernel
	Groups [3]int // each from 1 to Limits.MaxGroups
	Args   []byte // Program.Args.Size bytes; may be empty
	Call   *Call  // replaces Groups and Args on a target that is abi.Native

	Dst, Src Region
	Value    byte
}

// Call is a whole launch of a kernel that runs as ordinary Go.
type Call struct {
	native.Launch
	// Run executes a row's items.
	Run func(*native.Row)
	// Buffers is all the memory that Launch.Args point into, if the program Spins.
	Buffers []Region
	// Panic is set by the backend if an item panics. The rest of the submission is
	// then skipped.
	Panic *Panic
}

// Panic is the first panic of a Call.
type Panic struct {
	Value any
	Stack []uintptr // from runtime.Callers, in the deferred function that recovered
	Item  [3]int
}
