package core

import (
	"context"
	"errors"
	"time"
)

// Event stands for a submission. It never changes, and the runtime keeps no pointer
// to it, so it can live on its caller's stack.
type Event struct {
	queue   *queue
	number  uint64 // among the queue's submissions
	ends    [2]point
	ledger  *ledger
	refused *failure // if there is no submission
}

// ledger holds the outcomes of a run of submissions, for as long as one of their
// events is reachable. A queue starts another once its ledger has an entry, and
// success needs none.
type ledger struct{ outcomes map[uint64]outcome }

type outcome struct {
	failures []*failure
	time     time.Duration
}

func (l *ledger) note(number uint64, o outcome) {
	if l.outcomes == nil {
		l.outcomes = map[uint64]outcome{}
	}
	l.outcomes[number] = o
}

// Wait returns the submission's error once it has ended, or else ctx's.
func (e *Event) Wait(ctx context.Context) error {
	switch {
	case e != nil && e.queue != nil:
		e.queue.device.mu.Lock()
		defer e.queue.device.mu.Unlock()
		return e.wait(ctx)
	case e != nil && e.refused != nil:
		return e.refused.err
	}
	return describe(errors.New("the Event did not come from Submit"))
}

func (e *Event) wait(ctx context.Context) error {
	d := e.queue.device
	switch {
	case e.refused != nil:
		return d.see([]*failure{e.refused})
	case !reachAll(ctx, e.ends):
		return ctx.Err()
	}
	return d.see(e.ledger.outcomes[e.number].failures)
}

func (e *Event) submitted() bool { return e != nil && e.ledger != nil }

// Ready tells whether Wait would return at once.
func (e *Event) Ready() bool {
	if !e.submitted() {
		return true
	}
	q := e.queue
	q.device.mu.Lock()
	defer q.device.mu.Unlock()
	if e.number > q.retired {
		q.onDevice.poll()
	}
	return e.number <= q.retired
}

var alreadyDone = func() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()

// Done returns a channel that is closed when the submission has ended.
func (e *Event) Done() <-chan struct{} {
	if !e.submitted() {
		return alreadyDone
	}
	q := e.queue
	q.device.mu.Lock()
	defer q.device.mu.Unlock()
	if e.number <= q.retired {
		return alreadyDone
	}
	s := q.live.at(int(e.number - q.retired - 1))
	if s.done == nil {
		s.done = make(chan struct{})
		for _, end := range e.ends {
			end.lane.watchUpTo(end.position)
		}
	}
	return s.done
}

// Time waits for the submission and returns the sum of its ops' times, if they are measured.
func (e *Event) Time() (time.Duration, bool) {
	if !e.submitted() || !e.queue.device.timed() {
		return 0, false
	}
	e.queue.device.mu.Lock()
	defer e.queue.device.mu.Unlock()
	reachAll(context.Background(), e.ends)
	return e.ledger.outcomes[e.number].time, true
}
