package core

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
)

// Submit waits while a queue holds more than this, which keeps memory flat however
// far the host runs ahead.
const (
	maxLive     = 4096      // submissions
	maxBorrowed = 256 << 20 // bytes of their temporary memory
)

// queue is a lane for the device and one for the host. Device.mu guards it.
type queue struct {
	device   *Device
	name     string
	implicit bool // it serves one Run at a time

	onDevice, onHost lane

	live      fifo[*submission]
	retired   uint64 // submissions
	borrowed  int    // by the live ones
	ledger    *ledger
	conflicts []point // room for place
	draining  int     // callers of Wait
	closing   bool    // it accepts no more
	closed    bool    // and has finished the rest

	helpers sync.WaitGroup
	closer  sync.Once
}

// newQueue takes what a trace adds to the queue's number.
func (d *Device) newQueue(role string) (*queue, error) {
	stream, err := d.driver.NewQueue()
	if err != nil {
		return nil, d.observe(err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.named++
	q := &queue{device: d, implicit: role == implicitRole, name: fmt.Sprint("queue ", d.named, role)}
	q.onDevice.init(q, stream)
	q.onHost.init(q, nil)
	d.queues, d.allQueues = append(d.queues, q), append(d.allQueues, q)
	return q, nil
}

// ends is the last node of each lane.
func (q *queue) ends() [2]point { return [2]point{q.onDevice.end(), q.onHost.end()} }

// Queue is the user's handle on a queue.
type Queue struct {
	queue   *queue
	cleanup runtime.Cleanup
}

// NewQueue returns a queue that is closed if it becomes unreachable.
func (d *Device) NewQueue() (handle *Queue, err error) {
	err = d.use(func() error {
		q, err := d.newQueue("")
		if err == nil {
			handle = &Queue{queue: q}
			handle.cleanup = runtime.AddCleanup(handle, func(q *queue) { go q.close() }, q)
		}
		return err
	})
	return handle, d.returned(err)
}

var (
	errZeroQueue   = errors.New("the Queue did not come from NewQueue")
	errQueueClosed = wordedError{"queue is closed", ErrClosed}
)

// Submit starts ops, or none of them if any is invalid.
func (h *Queue) Submit(ops []Op) (e Event) {
	if h == nil || h.queue == nil {
		return Event{refused: &failure{err: describe(errZeroQueue)}}
	}
	defer runtime.KeepAlive(h)
	q, d := h.queue, h.queue.device
	err := d.use(func() error {
		s, _ := d.prepare(toSubmit, ops)
		d.mu.Lock()
		defer d.mu.Unlock()
		if q.closing {
			s.release()
			return errQueueClosed
		}
		e = q.commit(s)
		q.getGoing()
		q.holdBack()
		return nil
	})
	if err != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		e = Event{queue: q, refused: d.failureOf(err)}
		d.watchFor(q, e.refused)
	}
	return e
}

// prepare plans and encodes ops. For Submit it always gives a submission, which
// may do nothing but fail.
func (d *Device) prepare(why purpose, ops []Op) (ready *submission, err error) {
	s := d.newSubmission(why, len(ops))
	defer func() {
		if ready == nil { // also if a user's function has panicked
			s.abandon()
		}
	}()
	if err = s.plan(ops); err == nil {
		err = s.encodeLaunches()
	}
	if err != nil {
		if why != toSubmit {
			return nil, err
		}
		s.reject(err)
	}
	return s, nil
}

// getGoing makes sure that what has been committed will run and be retired,
// whatever the caller does next. An idle device is started at once. A busy one is fed
// from another goroutine, which takes together all that has gathered meanwhile.
func (q *queue) getGoing() {
	if l := &q.onDevice; l.flights.len == 0 && !l.synchronous() && l.canStart() {
		l.start()
	}
	q.onDevice.feed()
	q.onHost.feed()
	q.device.sweepSoon()
}

func (q *queue) holdBack() {
	if q.live.len > maxLive {
		reachAll(context.Background(), q.live.at(maxLive/4).event.ends)
	}
	for q.borrowed > maxBorrowed && q.live.len > 2 {
		reachAll(context.Background(), q.live.at(0).event.ends)
	}
}

// Wait waits for what has been submitted, and returns the errors that nobody has seen.
func (h *Queue) Wait(ctx context.Context) error {
	if h == nil || h.queue == nil {
		return describe(errZeroQueue)
	}
	q, d := h.queue, h.queue.device
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.drain(ctx, []*queue{q}, func(u unseenFailure) bool { return u.queue == q })
}

// Wait is Queue.Wait for every queue.
func (d *Device) Wait(ctx context.Context) error {
	if d == nil || d.driver == nil {
		return describe(errNotOpened)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.drain(ctx, slices.Clone(d.queues), func(unseenFailure) bool { return true })
}

func (d *Device) drain(ctx context.Context, queues []*queue, wanted func(unseenFailure) bool) error {
	ends := make([][2]point, 0, 8)
	for _, q := range queues {
		ends = append(ends, q.ends())
		q.draining++
	}
	defer func() {
		for _, q := range queues {
			q.draining--
		}
	}()
	for _, end := range ends {
		if !reachAll(ctx, end) {
			return ctx.Err()
		}
	}
	return d.see(d.unseen.take(wanted))
}

// drainForMemory waits for the work that can be waited for, and tells whether there
// was any. The caller may be a host task, for which other work is waiting.
func (d *Device) drainForMemory() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	var ends [][2]point
	for _, q := range d.queues {
		if q.live.len > 0 && d.tasksPending == 0 {
			ends = append(ends, q.ends())
		} else if q.live.len > 0 {
			ends = append(ends, [2]point{{&q.onDevice, q.onDevice.started}})
		}
	}
	for _, end := range ends {
		reachAll(context.Background(), end)
	}
	return len(ends) > 0
}

// Close is Wait, after which the queue accepts nothing.
func (h *Queue) Close() error {
	if h == nil || h.queue == nil {
		return nil
	}
	h.cleanup.Stop()
	q, d := h.queue, h.queue.device
	d.mu.Lock()
	q.closing = true
	d.mu.Unlock()
	defer q.close()
	return h.Wait(context.Background())
}

func (q *queue) close() {
	q.closer.Do(func() {
		d := q.device
		d.mu.Lock()
		defer d.mu.Unlock()
		q.closing = true
		reachAll(context.Background(), q.ends())
		q.closed = true
		q.onDevice.dismissHelpers()
		q.onHost.dismissHelpers()
		d.unlocked(func() {
			q.helpers.Wait()
			q.onDevice.driver.Close()
		})
		isThis := func(other *queue) bool { return other == q }
		d.queues, d.allQueues = slices.DeleteFunc(d.queues, isThis), slices.DeleteFunc(d.allQueues, isThis)
	})
}
