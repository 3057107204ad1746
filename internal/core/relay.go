package core

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/ints"
	"github.com/weft-gpu/weft/internal/order"
)

// A relay moves a chunk at a time, through a ring of staging memory on each side that
// the host cannot reach. The conflicts in the rings make the pipeline.
const (
	minChunk   = 1 << 20
	maxChunk   = 16 << 20
	maxRing    = 3 * maxChunk
	fewestHops = 4 // chunks, since the first and the last overlap with nothing
)

// relay copies by way of the host, between extents of one size that do not overlap.
func (s *submission) relay(dst, src extent) (err error) {
	size, chunk := dst.Size, dst.Size
	stageSrc, stageDst := !src.reachable(), !dst.reachable() || !dst.flushable()
	if stageSrc || stageDst {
		chunk = min(ints.RoundUp(size/fewestHops+1, minChunk), maxChunk)
	}
	for at := 0; at < size; at += chunk {
		n := min(chunk, size-at)
		c := hostCopy{dst.slice(at, n), src.slice(at, n)}
		if stageSrc {
			if c.src, err = s.staging(src.store.device, n, size); err != nil {
				return err
			}
			s.copyOn(src.store.device, c.src, src.slice(at, n))
		}
		if stageDst {
			if c.dst, err = s.staging(dst.store.device, n, size); err != nil {
				return err
			}
		}
		s.hostCopies = append(s.hostCopies, c)
		s.addHost(&s.hostCopies[len(s.hostCopies)-1], c.dst.as(order.Overwrite), c.src.as(order.Read))
		if stageDst {
			s.copyOn(dst.store.device, dst.slice(at, n), c.dst)
		}
	}
	return nil
}

// ring is one device's staging memory. All of a submission's relays share it, so that
// they pin little however much they move.
type ring struct {
	extent
	next int
}

// staging returns the next n bytes of d's ring, for a relay of total bytes.
func (s *submission) staging(d *Device, n, total int) (extent, error) {
	i := slices.IndexFunc(s.rings, func(r ring) bool { return r.store.device == d })
	var r ring
	if i >= 0 {
		r = s.rings[i]
		s.rings = slices.Delete(s.rings, i, i+1)
	}
	if r.next+n > r.Size {
		if r.next = 0; r.Size < maxRing {
			var err error
			if r.extent, err = s.scratchOn(d, driver.Staging, min(max(2*r.Size, total), maxRing)); err != nil {
				return extent{}, err
			}
		}
	}
	s.rings = append(s.rings, ring{r.extent, r.next + ints.RoundUp(n, driver.Alignment)})
	return r.slice(r.next, n), nil
}

// reachable tells whether the host may use e in place. The CPU backend may protect
// pages in the middle of a launch, so only its own commands touch them.
func (e extent) reachable() bool {
	return e.store == nil || e.Memory.Host != nil && !e.store.device.native()
}

// pinned tells whether e is in the host's own memory.
func (e extent) pinned() bool { return e.store.lease.block.kind == driver.Staging }

// flushable tells whether a flush of e, which writes whole atoms, spares other slices' elements.
func (e extent) flushable() bool {
	if !e.Memory.Incoherent {
		return true
	}
	toEnd := e.Offset+e.Size == e.store.lease.Offset+e.store.size
	return e.Offset%driver.Alignment == 0 && (e.Size%driver.Alignment == 0 || toEnd)
}

// makeVisible shows one side what the other wrote to e, which has a Host.
func (e extent) makeVisible(dir direction) error {
	if !e.Memory.Incoherent {
		return nil
	}
	d := e.store.device
	if dir == toDevice {
		return d.observe(d.driver.Flush(e.Region))
	}
	return d.observe(d.driver.Invalidate(e.Region))
}

// hostCopy is the host work of copying between extents that have a Host.
type hostCopy struct{ dst, src extent }

func (c *hostCopy) label() string { return "copy on the host" }

func (c *hostCopy) run() error {
	if err := c.src.makeVisible(toHost); err != nil {
		return err
	}
	copyOnCores(c.dst.Host(), c.src.Host())
	return c.dst.makeVisible(toDevice)
}

const (
	copyCores = 8
	copyPiece = 128 << 10
)

// copyOnCores is copy, shared out, since one core is several times slower than the bus.
// The cores take small pieces, so one that wakes late holds up nothing.
func copyOnCores(dst, src []byte) {
	pieces := ints.RoundUp(len(dst), copyPiece) / copyPiece
	cores := min(pieces/4, runtime.GOMAXPROCS(0), copyCores)
	if cores < 2 {
		copy(dst, src)
		return
	}
	var taken atomic.Int64
	var left sync.WaitGroup
	left.Add(pieces)
	work := func() {
		for i := int(taken.Add(1)); i <= pieces; i = int(taken.Add(1)) {
			lo, hi := (i-1)*copyPiece, min(i*copyPiece, len(dst))
			copy(dst[lo:hi], src[lo:hi])
			left.Done()
		}
	}
	for range cores - 1 {
		go work()
	}
	work()
	left.Wait()
}
