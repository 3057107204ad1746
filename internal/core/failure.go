package core

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/order"
)

// failure is an error on its way to the user. Device.mu guards all but err.
type failure struct {
	err error
	// clearedFrom is the serial of the first submission after a call returned the
	// error, or 0 until one has. Earlier submissions carry it all the same.
	clearedFrom uint64
	reported    bool     // by a call or to the handler
	listedOn    []*queue // as unseen
}

// failureOf describes err. A lost device is one failure, however often it is met.
func (d *Device) failureOf(err error) *failure {
	if loss := d.loss.Load(); loss != nil && errors.Is(err, errors.Unwrap(loss.err)) {
		return loss
	}
	return &failure{err: describe(err)}
}

// returned describes an error that a call is about to return.
func (d *Device) returned(err error) error {
	if d == nil || d.driver == nil || !errors.Is(err, driver.ErrDeviceLost) {
		return describe(err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	_ = d.see([]*failure{d.failureOf(err)}) // the same, with less context
	return describe(err)
}

// undescribed takes back what describe did, for an error that gets more context.
func undescribed(err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}

// see returns failures as one error, and clears them.
func (d *Device) see(failures []*failure) error {
	for _, f := range failures {
		if f.reported = true; f.clearedFrom == 0 {
			f.clearedFrom = d.serial + 1
		}
	}
	return join(failures)
}

// maxJoined is the most errors that are spelt out in one.
const maxJoined = 10

func join(failures []*failure) error {
	if len(failures) == 1 {
		return failures[0].err
	}
	var errs []error
	for _, f := range failures[:min(len(failures), maxJoined)] {
		errs = append(errs, f.err)
	}
	if more := len(failures) - maxJoined; more > 0 {
		errs = append(errs, fmt.Errorf("weft: and %d more errors", more))
	}
	return errors.Join(errs...)
}

// taint is bytes of a storage that a failed node was to write.
type taint struct {
	lo, hi  int
	failure *failure
}

// inherited returns a failure of what n depends on, preferring one that is not cleared.
func (d *Device) inherited(n *node) (found *failure) {
	for _, a := range n.accesses {
		if a.Mode == order.Overwrite {
			continue
		}
		for _, t := range a.Of.taints {
			switch cleared := t.failure.clearedFrom; {
			case t.hi <= a.Lo || a.Hi <= t.lo:
			case cleared == 0:
				return t.failure
			case n.owner.serial < cleared:
				found = t.failure
			}
		}
	}
	return found
}

// propagate passes failures on through a node that has ended. Its own fault is left
// out if it has inherited one, which is the likely cause.
func (d *Device) propagate(n *node) {
	carried := d.inherited(n)
	if n.failure != nil && (carried == nil || !n.faulted()) {
		n.owner.carry(carried)
		carried = n.failure
	}
	n.owner.carry(carried)
	for _, a := range n.accesses {
		if a.Mode != order.Read && (carried != nil || len(a.Of.taints) > 0) {
			a.Of.setTaint(taint{a.Lo, a.Hi, carried}, d.oldestLive())
		}
	}
}

// faulted tells whether n's failure is a kernel's, which describe has not wrapped.
func (n *node) faulted() bool { return errors.Unwrap(n.failure.err) == nil }

func (s *submission) carry(f *failure) {
	recent := s.failures[max(0, len(s.failures)-maxJoined):]
	if f != nil && !slices.Contains(recent, f) {
		s.failures = append(s.failures, f)
	}
}

// setTaint replaces what is known of some bytes; a nil failure makes them sound.
// It forgets the taints that no submission from oldest on can inherit.
func (s *storage) setTaint(t taint, oldest uint64) {
	var kept []taint
	for _, old := range s.taints {
		switch cleared := old.failure.clearedFrom; {
		case cleared != 0 && cleared <= oldest:
		case old.failure == t.failure && old.lo <= t.hi && t.lo <= old.hi:
			t.lo, t.hi = min(t.lo, old.lo), max(t.hi, old.hi)
		default:
			if old.lo < t.lo {
				kept = append(kept, taint{old.lo, min(old.hi, t.lo), old.failure})
			}
			if t.hi < old.hi {
				kept = append(kept, taint{max(old.lo, t.hi), old.hi, old.failure})
			}
		}
	}
	if t.failure != nil {
		kept = append(kept, t)
	}
	s.taints = kept
}

// handlerDelay is how long a failure waits to be asked for before it goes to the handler.
const handlerDelay = time.Second

// unseenFailures are those of submissions that have ended, which no call has returned.
type unseenFailures struct {
	list    []unseenFailure // may still hold some that have been reported since
	pruneAt int
}

type unseenFailure struct {
	*failure
	queue *queue
	since time.Time
}

// watchFor makes sure that failures reach someone.
func (d *Device) watchFor(q *queue, failures ...*failure) {
	u := &d.unseen
	for _, f := range failures {
		if f.reported || slices.Contains(f.listedOn, q) {
			continue
		}
		if len(u.list) > u.pruneAt {
			u.take(func(unseenFailure) bool { return false })
		}
		f.listedOn = append(f.listedOn, q)
		if u.list = append(u.list, unseenFailure{f, q, time.Now()}); d.config.Handler != nil {
			d.sweepSoon()
		}
	}
}

// take removes the wanted failures, which the caller must report.
func (u *unseenFailures) take(wanted func(unseenFailure) bool) (taken []*failure) {
	u.list = slices.DeleteFunc(u.list, func(entry unseenFailure) bool {
		if !entry.reported && wanted(entry) {
			entry.reported, taken = true, append(taken, entry.failure)
		}
		return entry.reported
	})
	u.pruneAt = 2 * len(u.list)
	return taken
}

func (d *Device) handle(failures []*failure) {
	for _, f := range failures {
		d.config.Handler(f.err)
	}
}

// wordedError matches a sentinel, in words of its own.
type wordedError struct {
	text     string
	sentinel error
}

func (e wordedError) Error() string { return e.text }
func (e wordedError) Unwrap() error { return e.sentinel }
