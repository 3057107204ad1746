// Package driver is the seam between Weft's runtime and its backends.
//
// A backend only translates. Ordering, pooling, zeroing, staging, lifetimes,
// argument packing and the splitting of grids all happen above the seam, once. So a
// backend may assume that every range is in bounds and not empty, and that
// nothing is freed, unloaded or closed while a submission still uses it.
//
// Any method may be called from any goroutine and thread, at the same time as
// any other, unless its comment says otherwise. An error names the call that
// failed and its code. A method that fails leaves nothing to be released.
package driver

import (
	"errors"
	"time"

	"github.com/weft-gpu/weft/internal/abi"
)

// Backends wrap these, so that the runtime and its users can match them.
var (
	ErrOutOfMemory = errors.New("out of memory")
	ErrDeviceLost  = errors.New("device lost")
)

// Adapter is a device that is present but not open.
//
// Each backend has a function Adapters() ([]Adapter, error). Where its library
// or driver is absent, that returns no adapters and an error that says why.
type Adapter struct {
	Info
	// Unusable says what the device lacks. If it is nil, Open is set.
	Unusable error
	// Open may be called many times; the devices are independent.
	Open func() (Device, error)
}

// Info describes a device to people.
type Info struct {
	Backend string // "cuda", "vulkan" or "cpu"
	Model   string // such as "NVIDIA H200"
	Driver  string // its name and version
	Kind    Kind
	Memory  int64 // bytes of device memory; 0 if unknown
}

// Kind is a class of devices.
type Kind uint8

// The kinds, in order of preference.
const (
	Discrete Kind = iota
	Integrated
	OtherGPU
	CPU      // kernels run as ordinary Go
	Software // a GPU's interface, emulated on the CPU
)

// Limits says what an open device can do.
type Limits struct {
	Target    abi.Target
	MaxGroups [3]int // in one dispatch
	MaxAlloc  int    // bytes in one Memory

	// ComputeUnits is the number of multiprocessors or cores, or an estimate of it.
	ComputeUnits int
	// ForwardProgress means that a group that has started goes on while another spins.
	ForwardProgress bool
}

// Device is an open device.
type Device interface {
	// Limits always returns the same value.
	Limits() Limits

	// Alloc returns memory with any contents. size is a multiple of Alignment, up
	// to MaxAlloc. Exhaustion matches ErrOutOfMemory and leaves the device usable.
	Alloc(kind MemoryKind, size int) (*Memory, error)
	// Free releases m, even on a lost device. Other work may be in flight.
	Free(m *Memory)

	// Reaches tells whether m, which another device allocated, can be one side of this
	// device's Copy commands.
	Reaches(m *Memory) bool

	// Flush makes the host's writes to r visible to later submissions. It is called
	// only for Incoherent memory. The backend rounds r outwards to whole atoms.
	Flush(r Region) error
	// Invalidate makes finished submissions' writes to r visible to the host. It is
	// called, and rounds, like Flush.
	Invalidate(r Region) error

	// Load builds p's code for this device. It may take long, and must not hold up
	// other calls. p never changes afterwards.
	Load(p *abi.Program) (Kernel, error)
	// Unload releases k, even on a lost device. Other work may be in flight.
	Unload(k Kernel)

	// Record encodes commands, of which there is at least one, for any queue of the
	// device to Replay. It keeps no reference to them. A backend that gains nothing
	// by this returns nil, and is then given the commands each time.
	Record(commands []Command) (Recording, error)
	// Discard releases r, even on a lost device. Other work may be in flight.
	Discard(r Recording)

	// NewQueue returns a queue that is not ordered against any other.
	NewQueue() (Queue, error)

	// Close is the last call, made once, after everything that the device handed
	// out has been released.
	Close() error
}

// Kernel is a backend's own handle for loaded code.
type Kernel any

// Recording is a backend's own handle for encoded commands. Many replays of it
// may be in flight, but on one queue at a time, and with a Barrier between them.
type Recording any

// Queue runs commands in the order that their Barriers demand.
type Queue interface {
	// Submit starts commands, of which there is at least one, without waiting for any
	// later call. A Barrier reaches back into the queue's earlier submissions. With
	// or without one, commands see what the host wrote before the call, and what
	// submissions wrote, on any queue, whose Wait had returned by then.
	//
	// If ends is not nil, every command has a Barrier, and a successful Wait sets ends[i]
	// to the device's time from the start of the first command to the end of the ith.
	//
	// Submit keeps no reference to commands or their Bytes. It may finish the work
	// before it returns. If it fails, some commands may have run, but none is still
	// running. Calls on one queue never overlap.
	Submit(commands []Command, ends []time.Duration) (Fence, error)
	// Close is called once, after Wait has returned for each of the queue's fences.
	Close()
}

// Fence marks the end of a submission, and so of all before it on its queue.
// One goroutine uses it at a time, while others may submit or use other fences.
type Fence interface {
	// Done tells, without blocking, whether Wait would return at once.
	Done() bool
	// Wait sleeps until the submission has ended and, Invalidate apart, the host can
	// see what it wrote. It is called exactly once, as the fence's last use, so the
	// backend may recycle the fence. Even if it fails, nothing of the submission is
	// still running; device loss ends every Wait with ErrDeviceLost.
	Wait() error
}
