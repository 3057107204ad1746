package core

import (
	"cmp"
	"fmt"

	"github.com/weft-gpu/weft/internal/driver"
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

// transfer moves all of s to or from host, which holds n elements.
func (s span) transfer(dir direction, host []byte, n int) error {
	err := errZeroBuffer
	if s.owner != nil {
		d := s.owner.device
		err = d.use(func() error {
			if n != s.len {
				return fmt.Errorf("the slice has %d elements, but the buffer has %d", n, s.len)
			}
			return d.transfer(dir, s, host)
		})
	}
	if err != nil {
		return describe(fmt.Errorf("%v: %w", dir, err))
	}
	return nil
}

func (d *Device) transfer(dir direction, s span, host []byte) error {
	store := s.owner.storage
	if err := store.acquire(); err != nil {
		return err
	}
	defer store.release()

	r := s.region()
	switch {
	case r.Size == 0:
		return nil
	case !d.reachable(dir, s):
		return d.stream(dir, r, host, store)
	case !store.settled():
		sub := d.newSubmission()
		defer sub.release()
		sub.share(store)
		if err := sub.run(); err != nil {
			return err
		}
	}
	return d.copyMapped(dir, r, host)
}

// reachable tells whether the host may copy to or from s in place.
func (d *Device) reachable(dir direction, s span) bool {
	l := s.owner.lease
	// The CPU backend may protect pages in the middle of a launch, so only its
	// queue touches them.
	if l.Memory.Host == nil || d.native() {
		return false
	}
	// A flush writes whole atoms, which must not hold another slice's elements.
	wholeAtoms := s.offset%driver.Alignment == 0 && (s.size%driver.Alignment == 0 || s.offset+s.size == s.owner.size)
	return dir == toHost || !l.Memory.Incoherent || wholeAtoms
}

// copyMapped copies between host and memory that has a Host and is not in use.
func (d *Device) copyMapped(dir direction, r driver.Region, host []byte) error {
	if dir == toDevice {
		copy(r.Host(), host)
		if r.Memory.Incoherent {
			return d.observe(d.driver.Flush(r))
		}
		return nil
	}
	if r.Memory.Incoherent {
		if err := d.driver.Invalidate(r); err != nil {
			return d.observe(err)
		}
	}
	copy(host, r.Host())
	return nil
}

// stream transfers through the queue, a chunk to a submission. r belongs to
// store, which the caller has acquired.
func (d *Device) stream(dir direction, r driver.Region, host []byte, store *storage) (err error) {
	var previous *submission
	finish := func() {
		if previous != nil {
			err = cmp.Or(err, previous.wait())
			previous.release()
		}
	}
	for at := 0; at < r.Size && err == nil; at += transferChunk {
		n := min(transferChunk, r.Size-at)
		next := d.newSubmission()
		next.share(store)
		if err = next.transfer(dir, r.Slice(at, n), host[at:at+n]); err == nil {
			err = next.start()
		}
		finish()
		previous = next
	}
	finish()
	return err
}

// download is staged data that goes to the host once its submission has ended.
type download struct {
	from driver.Region
	to   []byte
}

// transfer adds a copy between r and host, which must stay valid until the wait.
func (s *submission) transfer(dir direction, r driver.Region, host []byte) (err error) {
	var near driver.Region
	if s.device.native() {
		near = driver.Region{Memory: &driver.Memory{Host: host}, Size: len(host)}
	} else if near, err = s.stage(dir, host); err != nil {
		return err
	}
	if dir == toDevice {
		s.copy(r, near)
	} else {
		s.copy(near, r)
	}
	return nil
}

// stage returns memory that the device can reach in place of host.
func (s *submission) stage(dir direction, host []byte) (driver.Region, error) {
	r, err := s.scratch(driver.Staging, len(host))
	switch {
	case err != nil:
	case dir == toDevice:
		err = s.device.copyMapped(toDevice, r, host)
	default:
		s.downloads = append(s.downloads, download{r, host})
	}
	return r, err
}
