package core

import (
	"errors"
	"slices"
	"time"

	"github.com/weft-gpu/weft/internal/driver"
)

// spinTime is how long a wait polls before it sleeps. Waking takes up to a tenth
// of a millisecond, which matters little to work that is longer than this.
const spinTime = 2 * time.Millisecond

// submission is commands, and all that must live until they have ended. It is
// planned, started, waited for and released, and then reused with its slices
// and its status block.
type submission struct {
	device      *Device
	commands    []driver.Command
	arena       []byte // for the commands' arguments
	storages    []*storage
	temporaries []*storage
	leases      []lease
	downloads   []download
	launches    []launched // a launch's tag is its index
	planner     planner
	status      status
	fence       driver.Fence // nil unless in flight
}

func (d *Device) newSubmission() *submission {
	d.mu.Lock()
	defer d.mu.Unlock()
	last := len(d.idle) - 1
	if last < 0 {
		return &submission{device: d}
	}
	s := d.idle[last]
	d.idle = d.idle[:last]
	return s
}

// use keeps a span's memory alive until the release.
func (s *submission) use(sp span) (driver.Region, error) {
	switch {
	case sp.owner == nil:
		return driver.Region{}, errZeroBuffer
	case sp.owner.device != s.device:
		return driver.Region{}, errors.New("the buffer belongs to another Device")
	}
	if err := sp.owner.acquire(); err != nil {
		return driver.Region{}, err
	}
	s.storages = append(s.storages, sp.owner.storage)
	return sp.region(), nil
}

// share is use, for storage that the caller has acquired.
func (s *submission) share(store *storage) {
	store.share()
	s.storages = append(s.storages, store)
}

// scratch returns memory that lasts until the release.
func (s *submission) scratch(kind driver.MemoryKind, size int) (driver.Region, error) {
	l, err := s.device.take(kind, size)
	if err != nil {
		return driver.Region{}, err
	}
	s.leases = append(s.leases, l)
	return l.Slice(0, size), nil
}

// temporary returns storage that is freed at the release.
func (s *submission) temporary(size int) (*owner, error) {
	l, err := s.device.take(driver.DeviceLocal, size)
	if err != nil {
		return nil, err
	}
	o := &owner{storage: &storage{device: s.device, lease: l, size: size}}
	s.temporaries = append(s.temporaries, o.storage)
	return o, nil
}

// bytes returns zeroed host memory that lasts until the release.
func (s *submission) bytes(size int) []byte {
	at := len(s.arena)
	s.arena = slices.Grow(s.arena, size)[:at+size]
	clear(s.arena[at:])
	return s.arena[at : at+size : at+size]
}

func (s *submission) copy(dst, src driver.Region) {
	s.commands = append(s.commands, driver.Command{Action: driver.Copy, Dst: dst, Src: src})
}

func (s *submission) run() error {
	if err := s.start(); err != nil {
		return err
	}
	return s.wait()
}

func (s *submission) start() error {
	d := s.device
	planned := len(s.commands)
	s.status.prepare(s)

	// Under the lock, the first submission to use a buffer is the one to zero it.
	d.queueMu.Lock()
	defer d.queueMu.Unlock()
	var zeroed []*storage
	for _, store := range s.storages {
		if store.unzeroed.Load() && store.unzeroed.Swap(false) {
			zeroed = append(zeroed, store)
			s.commands = append(s.commands, driver.Command{Action: driver.Fill, Dst: store.lease.Region})
		}
	}
	moveToFront(s.commands, planned)

	fence, err := d.queue.Submit(s.commands)
	if err != nil {
		for _, store := range zeroed {
			store.unzeroed.Store(true)
		}
		return d.observe(err)
	}
	s.fence = fence
	return nil
}

// moveToFront rotates commands so that those from index from come first.
func moveToFront(commands []driver.Command, from int) {
	if from < len(commands) {
		slices.Reverse(commands[:from])
		slices.Reverse(commands[from:])
		slices.Reverse(commands)
	}
}

// wait returns once the submission, if it was started, has ended.
func (s *submission) wait() error {
	d, fence := s.device, s.fence
	if fence == nil {
		return nil
	}
	s.fence = nil
	d.spin(fence)
	if err := fence.Wait(); err != nil {
		return d.observe(err)
	}
	for _, down := range s.downloads {
		if err := d.copyMapped(toHost, down.from, down.to); err != nil {
			return err
		}
	}
	return nil
}

// spin polls for a while, on one core at most, and not where the device itself
// needs the cores.
func (d *Device) spin(fence driver.Fence) {
	if d.info.Kind >= driver.CPU || d.spinning.Swap(true) {
		return
	}
	defer d.spinning.Store(false)
	for start := time.Now(); time.Since(start) < spinTime; {
		if fence.Done() {
			return
		}
	}
}

// release ends the use of a submission that is not in flight.
func (s *submission) release() {
	d := s.device
	for _, store := range s.storages {
		store.release()
	}
	for _, store := range s.temporaries {
		store.free()
	}
	s.temporaries = emptied(s.temporaries)
	for _, l := range s.leases {
		d.memory.give(l)
	}
	s.status.release(d)
	s.planner.reset()
	s.commands, s.storages, s.leases = emptied(s.commands), emptied(s.storages), emptied(s.leases)
	s.downloads, s.launches, s.arena = emptied(s.downloads), emptied(s.launches), s.arena[:0]

	d.mu.Lock()
	defer d.mu.Unlock()
	d.idle = append(d.idle, s)
}

// emptied keeps a slice's room, but nothing that it pointed to.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}
