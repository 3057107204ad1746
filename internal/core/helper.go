package core

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

// helper is a goroutine of a lane. It starts when first needed, and lasts as long
// as the queue.
type helper struct {
	running bool
	wake    sync.Cond
}

// feed has the feeder start all that is waiting.
func (l *lane) feed() {
	if l.waiting.len > 0 {
		l.summon(&l.feeder)
	}
}

// watchUpTo has the watcher settle the nodes up to position as soon as they end.
func (l *lane) watchUpTo(position uint64) {
	if position > max(l.wanted, l.ended) && l.driver != nil {
		l.wanted = position
		l.summon(&l.watcher)
	}
}

func (l *lane) summon(h *helper) {
	if h.running {
		h.wake.Signal()
		return
	}
	h.running = true
	l.queue.helpers.Go(func() { l.serve(h) })
}

func (l *lane) dismissHelpers() {
	l.feeder.wake.Signal()
	l.watcher.wake.Signal()
}

func (l *lane) serve(h *helper) {
	if l.driver == nil {
		// It is never unlocked, so whatever host tasks do to the thread ends with it.
		runtime.LockOSThread()
	}
	q := l.queue
	q.device.mu.Lock()
	defer q.device.mu.Unlock()
	defer func() { // also if a host task calls runtime.Goexit
		h.running = false
		l.feed()
	}()
	for !q.closed {
		switch {
		case h == &l.feeder && l.canStart():
			l.start()
		case h == &l.feeder && l.waiting.len > 0:
			l.advance(context.Background(), l.added)
		case h == &l.watcher && l.wanted > l.ended:
			l.advance(context.Background(), l.ended+1)
		default:
			h.wake.Wait()
		}
	}
}

// sweepPeriod is how soon work that nobody waits for gives up its memory and
// delivers its prints.
const sweepPeriod = 10 * time.Millisecond

// sweepSoon costs nothing if a sweep is already due, so a stream of submissions
// wakes no goroutine for it.
func (d *Device) sweepSoon() {
	switch {
	case d.sweeping:
	case d.sweeper == nil:
		d.sweeper = time.AfterFunc(sweepPeriod, d.sweep)
	default:
		d.sweeper.Reset(sweepPeriod)
	}
	d.sweeping = true
}

func (d *Device) sweep() {
	d.mu.Lock()
	// The list may change during a poll. A queue that is missed gets the next sweep.
	for i := 0; i < len(d.queues); i++ {
		d.queues[i].onDevice.poll()
	}
	again := slices.ContainsFunc(d.queues, func(q *queue) bool { return q.live.len > 0 })
	var overdue []*failure
	if d.config.Handler != nil {
		now := time.Now()
		overdue = d.unseen.take(func(u unseenFailure) bool { return now.Sub(u.since) >= handlerDelay && u.queue.draining == 0 })
		again = again || len(d.unseen.list) > 0
	}
	if d.sweeping = false; again {
		d.sweepSoon()
	}
	d.mu.Unlock()
	d.handle(overdue)
}
