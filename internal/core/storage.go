package core

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/driver"
)

// storage is the memory behind a buffer and its slices. It returns to the pool
// once it has been freed and its last user has finished.
type storage struct {
	device *Device
	lease  lease
	size   int // the bytes asked for; the rest of the lease is padding
	// unzeroed means that the next submission to use it must first clear it.
	// Putting that off keeps Alloc from calling the driver.
	unzeroed atomic.Bool

	mu    sync.Mutex
	users int
	freed bool
}

// acquire adds a user, unless s has been freed.
func (s *storage) acquire() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.freed {
		return ErrFreed
	}
	s.users++
	return nil
}

// share adds a user on behalf of one that s already has.
func (s *storage) share() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users++
}

func (s *storage) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users--
	s.reclaim()
}

func (s *storage) free() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.freed {
		s.freed = true
		s.reclaim()
	}
}

func (s *storage) reclaim() {
	if s.freed && s.users == 0 {
		s.device.memory.give(s.lease)
	}
}

// settled tells a user that the device has no work on s, begun or owed.
func (s *storage) settled() bool {
	// In this order: whoever clears the flag stays a user until the zeros are written.
	if s.unzeroed.Load() {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.users == 1
}

// owner is what buffers point to, so that the garbage collector can tell when
// the last of them is gone.
type owner struct {
	*storage
	cleanup runtime.Cleanup
}

func (d *Device) allocate(size int, zeroed bool) (*owner, error) {
	l, err := d.take(driver.DeviceLocal, size)
	if err != nil {
		return nil, err
	}
	o := &owner{storage: &storage{device: d, lease: l, size: size}}
	o.unzeroed.Store(zeroed)
	o.cleanup = runtime.AddCleanup(o, (*storage).free, o.storage)
	return o, nil
}

func (d *Device) take(kind driver.MemoryKind, size int) (lease, error) {
	l, err := d.memory.take(kind, size)
	return l, d.observe(err)
}

// span is a buffer without its element type.
type span struct {
	owner        *owner
	offset, size int // in bytes
	len          int // in elements, which may have no size
}

var errZeroBuffer = errors.New("the Buffer did not come from Alloc or Upload")

// region is the span's memory. An empty one stands at the start of its storage,
// where its address is valid.
func (s span) region() driver.Region {
	if s.size == 0 {
		return s.owner.lease.Slice(0, 0)
	}
	return s.owner.lease.Slice(s.offset, s.size)
}
