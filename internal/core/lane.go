package core

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/weft-gpu/weft/internal/driver"
)

// maxFlights is how many a lane lets the driver have. While that many keep the
// device busy, later nodes gather into larger ones.
const maxFlights = 6

// lane starts nodes in order and settles them in order. It has no goroutine that
// must take part: whoever waits for a node does whatever is needed to end it, on
// any lane, so a wait costs no hand-off. Helpers step in only where nobody is waiting.
//
// Its methods need Device.mu, and most let go of it meanwhile.
type lane struct {
	queue  *queue
	driver driver.Queue // nil on the host's lane

	added, started, ended uint64 // positions
	lastBarrier           uint64 // the position of the last node that begins with one
	waiting               fifo[*node]
	flights               fifo[*flight]
	idle                  []*flight
	// broken means that the last flight failed, perhaps before a barrier that later
	// nodes count on.
	broken bool

	starting bool      // some goroutine is starting nodes
	watching bool      // some goroutine is using the oldest flight's fence
	changed  sync.Cond // one of those has finished

	feeder  helper // starts what is waiting
	watcher helper // settles up to wanted
	wanted  uint64

	tracedUntil time.Time
}

func (l *lane) init(q *queue, stream driver.Queue) {
	l.queue, l.driver = q, stream
	l.changed.L, l.feeder.wake.L, l.watcher.wake.L = &q.device.mu, &q.device.mu, &q.device.mu
}

func (l *lane) end() point { return point{l, l.added} }

// synchronous tells whether starting a node runs it to its end.
func (l *lane) synchronous() bool { return l.driver == nil || l.queue.device.native() }

// markAwaited keeps a node from sharing its flight with later ones, which would
// hold up the lane that waits for it.
func (l *lane) markAwaited(position uint64) {
	if position > l.started {
		l.waiting.at(int(position - l.started - 1)).awaited = true
	}
}

// blocker returns what n is still waiting for on another lane.
func (n *node) blocker() (point, bool) {
	for _, p := range n.waits {
		if !p.Over() {
			return p, true
		}
	}
	return point{}, false
}

// full tells whether a flight must end before another starts.
func (l *lane) full() bool {
	return l.flights.len == maxFlights || l.flights.len > 0 && l.flights.at(l.flights.len-1).prints()
}

func (l *lane) canStart() bool {
	if l.starting || l.waiting.len == 0 || l.full() {
		return false
	}
	_, blocked := l.waiting.at(0).blocker()
	return !blocked
}

func reachAll(ctx context.Context, points [2]point) bool {
	return points[0].reach(ctx) && points[1].reach(ctx)
}

// reach waits until p has ended, or else until ctx is done and returns false.
func (p point) reach(ctx context.Context) bool {
	for !p.Over() {
		if ctx.Err() != nil {
			return false
		}
		p.lane.advance(ctx, p.position)
	}
	return true
}

// advance takes one step towards the end of the node at position.
func (l *lane) advance(ctx context.Context, position uint64) {
	unstarted := position > l.started
	switch {
	// A goroutine that may be cancelled makes no call that could block.
	case ctx.Done() == nil && l.canStart() && !l.waiting.at(0).isTask() && (unstarted || !l.synchronous()):
		l.start()
	case !unstarted || l.full() || l.starting && l.flights.len > 0:
		l.watch(ctx)
	default:
		if p, blocked := l.waiting.at(0).blocker(); blocked {
			p.reach(ctx)
			return
		}
		if !l.starting {
			l.feed()
		}
		l.sleep(ctx)
	}
}

// sleep waits until another goroutine has moved the lane on, or ctx is done.
func (l *lane) sleep(ctx context.Context) {
	if ctx.Done() != nil {
		defer context.AfterFunc(ctx, func() {
			l.changed.L.Lock()
			defer l.changed.L.Unlock()
			l.changed.Broadcast()
		})()
	}
	l.changed.Wait()
}

// watch waits for the oldest flight.
func (l *lane) watch(ctx context.Context) {
	cancellable := ctx.Done() != nil
	if l.watching || l.flights.len == 0 || cancellable && l.wanted > l.ended {
		l.sleep(ctx)
		return
	}
	d := l.queue.device
	if !l.land(func(fence driver.Fence) bool { return d.spin(ctx, fence) || !cancellable }) {
		l.watchUpTo(l.ended + 1)
	}
}

// poll settles the flights that have ended, and waits for none.
func (l *lane) poll() {
	for more := true; more && !l.watching && l.flights.len > 0; {
		more = l.land(driver.Fence.Done)
	}
}

// spinTime is how long a wait polls before it sleeps. Waking takes up to a tenth
// of a millisecond, which matters little to work that is longer than this.
const spinTime = 2 * time.Millisecond

// maxSpinners leaves most cores to the program.
var maxSpinners = int32(max(1, runtime.GOMAXPROCS(0)/4))

// spin polls for a while, but not where the device itself needs the cores.
func (d *Device) spin(ctx context.Context, fence driver.Fence) (done bool) {
	if d.info.Kind >= driver.CPU {
		return false
	}
	defer d.spinners.Add(-1)
	if d.spinners.Add(1) > maxSpinners {
		return false
	}
	for start := time.Now(); time.Since(start) < spinTime && ctx.Err() == nil; {
		if fence.Done() {
			return true
		}
	}
	return false
}
