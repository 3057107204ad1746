package weft

import (
	"context"
	"time"

	"github.com/weft-gpu/weft/internal/core"
)

// Queue runs ops without waiting for them. Its work is in order, and queues run side
// by side. Ops on different queues that use the same bytes still run in the order in
// which they were submitted, so nothing ever needs an explicit wait for an event.
type Queue core.Queue

// NewQueue returns a new queue. One that becomes unreachable is closed.
func (d *Device) NewQueue() (*Queue, error) {
	q, err := d.core().NewQueue()
	return (*Queue)(q), err
}

// Submit starts ops and returns without waiting for them, unless the queue is
// thousands of calls behind. If any op is invalid, none runs. Every error comes
// through the event, which the caller is free to ignore: see [WithErrorHandler].
func (q *Queue) Submit(ops ...Op) *Event {
	// This is inlined, so an event that the caller does not store is not allocated.
	e := q.submit(ops)
	return &e
}

//go:noinline
func (q *Queue) submit(ops []Op) Event { return Event((*core.Queue)(q).Submit(coreOps(ops))) }

// Wait waits for all that has been submitted to q, and returns those of its errors
// that nobody has seen. If ctx is done first it returns ctx's error, and the work goes on.
func (q *Queue) Wait(ctx context.Context) error { return (*core.Queue)(q).Wait(ctx) }

// Close is [Queue.Wait], and then releases the queue. Submitting to it afterwards is
// an error that matches [ErrClosed]. Closing again does nothing.
func (q *Queue) Close() error { return (*core.Queue)(q).Close() }

// Event is the end of one call of [Queue.Submit], and so of all before it on its queue.
type Event core.Event

// Wait waits for the ops and returns their error, which may be that of an earlier op
// whose output they use. It returns the same each time. If ctx is done first it
// returns ctx's error, and the work goes on.
func (e *Event) Wait(ctx context.Context) error { return (*core.Event)(e).Wait(ctx) }

// Ready tells, without waiting, whether the ops have ended.
func (e *Event) Ready() bool { return (*core.Event)(e).Ready() }

// Done returns a channel that is closed when the ops have ended, for a select
// statement. [Event.Wait] then gives their error.
func (e *Event) Done() <-chan struct{} { return (*core.Event)(e).Done() }

// Time waits for the ops and returns the sum of their times: on the device's clock
// for kernels and copies, and on the host's for host tasks. It returns false at once
// unless the device was opened [WithProfiling] or with WEFT_TRACE set.
func (e *Event) Time() (time.Duration, bool) { return (*core.Event)(e).Time() }
