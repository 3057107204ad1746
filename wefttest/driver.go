package wefttest

import (
	"cmp"
	"time"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
)

// spiedDevice is a driver that tells a spy of each call.
type spiedDevice struct {
	driver.Device
	spy *Spy
}

// acquire makes a call whose result must be released, unless it is nil.
func acquire[T comparable](s *Spy, c Call, call func() (T, error)) (made T, err error) {
	if err := s.enter(c); err != nil {
		return made, err
	}
	var none T
	if made, err = call(); err == nil && made != none {
		s.count(c.Method, 1)
	}
	return made, err
}

func callOf(m Method, commands []driver.Command) Call {
	call := Call{Method: m}
	for _, c := range commands {
		if c.Barrier {
			call.Commands = append(call.Commands, "barrier")
		}
		call.Commands = append(call.Commands, c.Label)
	}
	return call
}

func (d spiedDevice) Alloc(kind driver.MemoryKind, size int) (*driver.Memory, error) {
	return acquire(d.spy, Call{Method: Alloc}, func() (*driver.Memory, error) { return d.Device.Alloc(kind, size) })
}

func (d spiedDevice) Free(m *driver.Memory) {
	d.spy.released(Free, Alloc)
	d.Device.Free(m)
}

func (d spiedDevice) Flush(r driver.Region) error {
	return cmp.Or(d.spy.enter(Call{Method: Flush}), d.Device.Flush(r))
}

func (d spiedDevice) Invalidate(r driver.Region) error {
	return cmp.Or(d.spy.enter(Call{Method: Invalidate}), d.Device.Invalidate(r))
}

func (d spiedDevice) Load(p *abi.Program) (driver.Kernel, error) {
	return acquire(d.spy, Call{Method: Load}, func() (driver.Kernel, error) { return d.Device.Load(p) })
}

func (d spiedDevice) Unload(k driver.Kernel) {
	d.spy.released(Unload, Load)
	d.Device.Unload(k)
}

func (d spiedDevice) Record(commands []driver.Command) (driver.Recording, error) {
	return acquire(d.spy, callOf(Record, commands), func() (driver.Recording, error) { return d.Device.Record(commands) })
}

func (d spiedDevice) Discard(r driver.Recording) {
	d.spy.released(Discard, Record)
	d.Device.Discard(r)
}

func (d spiedDevice) NewQueue() (driver.Queue, error) {
	q, err := acquire(d.spy, Call{Method: NewQueue}, d.Device.NewQueue)
	if err != nil {
		return nil, err
	}
	return spiedQueue{q, d.spy}, nil
}

type spiedQueue struct {
	driver.Queue
	spy *Spy
}

func (q spiedQueue) Submit(commands []driver.Command, ends []time.Duration) (driver.Fence, error) {
	f, err := acquire(q.spy, callOf(Submit, commands), func() (driver.Fence, error) { return q.Queue.Submit(commands, ends) })
	if err != nil {
		return nil, err
	}
	return spiedFence{f, q.spy}, nil
}

func (q spiedQueue) Close() {
	q.spy.released(CloseQueue, NewQueue)
	q.Queue.Close()
}

type spiedFence struct {
	driver.Fence
	spy *Spy
}

func (f spiedFence) Done() bool { return !f.spy.wouldBlock(Wait) && f.Fence.Done() }

// Wait waits even if it is to fail, because the runtime then reuses the work's memory.
func (f spiedFence) Wait() error {
	defer f.spy.count(Submit, -1)
	return cmp.Or(f.spy.enter(Call{Method: Wait}), f.Fence.Wait())
}
