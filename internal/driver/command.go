package driver

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/native"
)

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
	// Fill sets each word of Dst, whose offset and size are multiples of 4, to Word.
	Fill
	// Update copies Bytes to Dst, whose offset and size are multiples of 4, and
	// whose size is at most MaxUpdate. It is never part of a Recording.
	Update
	// Replay runs all of Recording, as one command. It is never part of one.
	Replay
)

// MaxUpdate is the most bytes in one Update.
const MaxUpdate = 64 << 10

// Command is one step of a submission or a Recording.
type Command struct {
	Action Action
	// Barrier means that this command and all later ones begin after all earlier
	// ones have ended, and see what those wrote. Without one, a backend may overlap
	// commands, or not.
	Barrier bool
	Word    uint32
	// After is the same order in finer grain, for a Recording: the earlier commands
	// that this one must follow, by index. A backend obeys either it or Barrier.
	After []int32
	// Label names the command to people.
	Label string

	Kernel Kernel
	Groups [3]int // each from 1 to Limits.MaxGroups
	Bytes  []byte // a dispatch's Program.Args, which may be empty, or an update's data
	Set    Set    // the descriptors of a foreign kernel that has any
	Call   *Call  // replaces Groups and Bytes on a target that is abi.Native

	Dst, Src  Region
	Recording Recording
}

// Call is a whole launch of a kernel that runs as ordinary Go.
type Call struct {
	native.Launch
	Part abi.Box // the items that run, if not all of Grid
	// Prepare, if set, is called when the launch is due. It may change Grid and Part, and
	// returns whether there is anything to run.
	Prepare func(*Call) bool
	// Run executes a row's items, and may go on to those of its Next.
	Run func(*native.Row)
	// Buffers is all the memory that Launch.Args point into, if the program Spins.
	Buffers []Region
	// Tag is the runtime's own.
	Tag int
	// Panic is set by the backend if an item panics. Later commands still run.
	Panic *Panic
}

// Panic is the first panic of a Call.
type Panic struct {
	Value any
	Stack []uintptr // from runtime.Callers, in the deferred function that recovered
	Item  [3]int
}
