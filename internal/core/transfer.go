package core

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/order"
)

// transferChunk is how much is staged at a time. The host fills or empties one
// chunk while the device moves another.
const transferChunk = 4 << 20

type direction bool

const (
	toDevice direction = true
	toHost   direction = false
)

func (dir direction) String() string {
	if dir == toDevice {
		return "Write"
	}
	return "Read"
}

// mode is what a transfer does to the device's side.
func (dir direction) mode() order.Mode {
	if dir == toDevice {
		return order.Overwrite
	}
	return order.Read
}

// transfer moves all of s to or from host, which holds n elements.
func (s span) transfer(dir direction, host []byte, n int) error {
	if s.owner == nil {
		return describe(fmt.Errorf("%v: %w", dir, errZeroBuffer))
	}
	return s.owner.device.Run([]Op{{&transferStep{dir, s, host, n}}})
}

// transferStep copies between a buffer and a Go slice, which must stay valid until it has ended.
type transferStep struct {
	dir    direction
	buffer span
	host   []byte
	len    int
}

func (t *transferStep) plan(s *submission) error {
	e, err := s.use(t.buffer)
	switch {
	case err != nil:
	case t.len != t.buffer.len:
		err = fmt.Errorf("the slice has %d elements, but the buffer has %d", t.len, t.buffer.len)
	case e.Size == 0:
	case s.device.native():
		t.planNative(s, e)
	case s.device.reachable(e) && (t.dir == toHost || e.flushable()):
		s.copyOnHost(t.dir, e, t.host)
	default:
		err = t.planStaged(s, e)
	}
	if err != nil {
		return fmt.Errorf("%v: %w", t.dir, err)
	}
	return nil
}

// reachable tells whether the host may use e in place. The CPU backend may protect
// pages in the middle of a launch, so only its own commands touch them.
func (d *Device) reachable(e extent) bool { return e.Memory.Host != nil && !d.native() }

// flushable tells whether a flush of e, which writes whole atoms, spares other slices' elements.
func (e extent) flushable() bool {
	toEnd := e.Offset+e.Size == e.store.lease.Offset+e.store.size
	return !e.Memory.Incoherent || e.Offset%driver.Alignment == 0 && (e.Size%driver.Alignment == 0 || toEnd)
}

func (t *transferStep) planNative(s *submission, e extent) {
	c := driver.Command{Action: driver.Copy, Label: "copy", Dst: e.Region}
	if c.Src = (driver.Region{Memory: &driver.Memory{Host: t.host}, Size: e.Size}); t.dir == toHost {
		c.Dst, c.Src = c.Src, c.Dst
	}
	s.add(c, e.as(t.dir.mode()))
}

// planStaged uses two chunks of staging in turn. Their conflicts make the pipeline.
func (t *transferStep) planStaged(s *submission, e extent) error {
	staging, err := s.scratch(driver.Staging, min(e.Size, 2*transferChunk))
	if err != nil {
		return err
	}
	for at := 0; at < e.Size; at += transferChunk {
		n := min(transferChunk, e.Size-at)
		near, far, host := staging.slice(at%staging.Size, n), e.slice(at, n), t.host[at:at+n]
		if t.dir == toDevice {
			s.copyOnHost(toDevice, near, host)
			s.copy(far, near)
		} else {
			s.copy(near, far)
			s.copyOnHost(toHost, near, host)
		}
	}
	return nil
}

// hostCopy is the host work of copying between a Go slice and memory that has a Host.
type hostCopy struct {
	dir  direction
	near extent
	host []byte
}

func (s *submission) copyOnHost(dir direction, near extent, host []byte) {
	s.hostCopies = append(s.hostCopies, hostCopy{dir, near, host})
	s.addHost(&s.hostCopies[len(s.hostCopies)-1], near.as(dir.mode()))
}

func (c *hostCopy) label() string { return "copy on the host" }

func (c *hostCopy) run() error {
	if c.dir == toDevice {
		copy(c.near.Host(), c.host)
	}
	err := c.near.store.device.makeVisible(c.dir, c.near.Region)
	if err == nil && c.dir == toHost {
		copy(c.host, c.near.Host())
	}
	return err
}

// makeVisible shows one side what the other wrote to r, which has a Host.
func (d *Device) makeVisible(dir direction, r driver.Region) error {
	switch {
	case !r.Memory.Incoherent:
		return nil
	case dir == toDevice:
		return d.observe(d.driver.Flush(r))
	}
	return d.observe(d.driver.Invalidate(r))
}
