package core

import (
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/order"
)

// storage is the memory behind a buffer and its slices. It returns to the pool
// once it has been freed and its last user has finished.
type storage struct {
	device *Device
	lease  lease
	size   int          // the bytes asked for; the rest of the lease is padding
	state  atomic.Int64 // the number of users, plus freedFlag
	origin string       // where it was allocated, if it is in the census

	// Device.mu guards the rest.

	// owesFill means that the next submission to use it must first fill it with
	// filler. Putting that off keeps Alloc from calling the driver.
	owesFill bool
	filler   uint32
	lastUser uint64 // a submission's serial
	history  order.History[point]
	taints   []taint
}

const freedFlag = 1 << 62

// acquire adds a user, unless s has been freed.
func (s *storage) acquire() error {
	for {
		state := s.state.Load()
		if state&freedFlag != 0 {
			return ErrFreed
		}
		if s.state.CompareAndSwap(state, state+1) {
			return nil
		}
	}
}

func (s *storage) release() {
	if s.state.Add(-1) == freedFlag {
		s.device.memory.give(s.lease)
	}
}

// free returns false if s was free already.
func (s *storage) free() bool {
	state := s.state.Or(freedFlag)
	s.device.foreign.sets.drop(s)
	if state == 0 {
		s.device.memory.give(s.lease)
	}
	return state&freedFlag == 0
}

// owner is what buffers point to, so that the garbage collector can tell when
// the last of them is gone.
type owner struct {
	*storage
	cleanup  runtime.Cleanup
	borrowed bool // from a submission, which alone frees it
}

func (d *Device) allocate(kind driver.MemoryKind, size int, zeroed bool) (*owner, error) {
	l, err := d.take(kind, size)
	if err != nil {
		return nil, err
	}
	o := &owner{storage: d.newStorage(l, size, zeroed)}
	o.cleanup = runtime.AddCleanup(o, func(s *storage) { s.free() }, o.storage)
	return o, nil
}

func (d *Device) newStorage(l lease, size int, zeroed bool) *storage {
	s := &storage{device: d, lease: l, size: size, owesFill: zeroed || d.config.Debug}
	if !zeroed {
		s.filler = poison
	}
	return s
}

func (d *Device) take(kind driver.MemoryKind, size int) (lease, error) {
	l, err := d.memory.take(kind, size)
	// Work in flight holds freed buffers and scratch, which running the ops one by one would not.
	if errors.Is(err, driver.ErrOutOfMemory) && size <= d.memory.maxAlloc && d.drainForMemory() {
		l, err = d.memory.take(kind, size)
	}
	return l, d.observe(err)
}

// span is a buffer without its element type.
type span struct {
	owner        *owner
	offset, size int // in bytes
	len          int // in elements, which may have no size
}

var errZeroBuffer = errors.New("the Buffer did not come from Alloc or Upload")

// extent is the span's memory. An empty one stands at the start of its storage,
// where its address is valid.
func (s span) extent() extent {
	whole := extent{s.owner.lease.Region, s.owner.storage}
	if s.size == 0 {
		return whole.slice(0, 0)
	}
	return whole.slice(s.offset, s.size)
}

// extent is a part of a storage, or else of a Go slice, whose uses are not tracked.
type extent struct {
	driver.Region
	store *storage
}

// access is a node's use of an extent.
type access = order.Access[*storage]

func (e extent) slice(offset, size int) extent { return extent{e.Slice(offset, size), e.store} }

func (e extent) as(mode order.Mode) access {
	if e.store == nil {
		return access{}
	}
	return access{Of: e.store, Span: order.Span{Lo: e.Offset, Hi: e.Offset + e.Size, Mode: mode}}
}
