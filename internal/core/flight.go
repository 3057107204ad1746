package core

import (
	"errors"
	"slices"
	"time"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/trace"
)

// flightCommands is about the most that a flight holds, so that the device starts
// on a long list while the host is still encoding the rest.
const flightCommands = 128

// flight is consecutive nodes that the driver was given in one call.
type flight struct {
	nodes    []*node
	commands []driver.Command
	fence    driver.Fence // nil if nothing is running
	err      error

	issued time.Time
	ends   []time.Duration // nil unless timed
}

// prints tells whether the last node has a log, which must be emptied before
// anything else can use it.
func (f *flight) prints() bool { return f.nodes[len(f.nodes)-1].log != nil }

// start starts the nodes at the head of a lane that canStart.
func (l *lane) start() {
	if l.driver == nil {
		l.runHostWork()
		return
	}
	f, ok := popLast(&l.idle)
	if !ok {
		f = new(flight)
	}
	for commands := 0; l.waiting.len > 0 && commands < flightCommands && l.admits(f, l.waiting.at(0)); l.started++ {
		n := l.waiting.pop()
		f.nodes, commands = append(f.nodes, n), commands+max(1, len(n.commands))
	}

	l.starting = true
	l.queue.device.unlocked(func() { l.issue(f) })
	l.starting = false
	l.flights.push(f)
	l.changed.Broadcast()
	if l.synchronous() || f.fence == nil {
		l.poll()
	}
}

// admits tells whether n may join f. Nothing in a flight is seen to end before all
// of it has, so long work travels apart from other submissions.
func (l *lane) admits(f *flight, n *node) bool {
	if len(f.nodes) == 0 {
		return true
	}
	last := f.nodes[len(f.nodes)-1]
	if _, blocked := n.blocker(); blocked || last.awaited || f.prints() {
		return false
	}
	return last.owner == n.owner || !l.synchronous() && !last.owner.heavy && !n.owner.heavy
}

// issue runs without Device.mu.
func (l *lane) issue(f *flight) {
	d := l.queue.device
	for _, n := range f.nodes {
		f.commands = append(f.commands, n.commands...)
	}
	if loss := d.loss.Load(); loss != nil {
		f.err = loss.err
		return
	}
	if len(f.commands) == 0 {
		return
	}
	f.commands[0].Barrier = f.commands[0].Barrier || l.broken
	if d.timed() {
		for i := range f.commands {
			f.commands[i].Barrier = true
		}
		f.issued, f.ends = time.Now(), make([]time.Duration, len(f.commands))
	}
	f.fence, f.err = l.driver.Submit(f.commands, f.ends)
	l.broken = d.observe(f.err) != nil
}

// land settles the oldest flight, if ready, which may wait, returns true for its fence.
func (l *lane) land(ready func(driver.Fence) bool) (landed bool) {
	d, f := l.queue.device, l.flights.at(0)
	l.watching = true
	d.unlocked(func() {
		if landed = f.fence == nil || ready(f.fence); landed {
			l.collect(f)
		}
	})
	l.watching = false
	l.changed.Broadcast()
	if landed {
		l.flights.pop()
		for _, n := range f.nodes {
			l.settle(n)
		}
		*f = flight{nodes: emptied(f.nodes), commands: emptied(f.commands)}
		l.idle = append(l.idle, f)
		l.queue.retire()
	}
	return landed
}

// collect waits for f and finds how each node went. It runs without Device.mu.
func (l *lane) collect(f *flight) {
	d := l.queue.device
	if f.fence != nil {
		f.err = d.observe(f.fence.Wait())
	}
	failed := d.loss.Load() // a lost device may claim success
	if failed == nil && f.err != nil {
		failed = &failure{err: describe(f.err)}
	}
	for _, n := range f.nodes {
		if n.failure == nil {
			n.failure = failed
		}
		if fault, found := n.collectReport(); found {
			n.failure = &failure{err: d.config.Fault(fault)}
		}
	}
	if f.ends != nil && failed == nil {
		l.noteTimes(f)
	}
}

func (l *lane) noteTimes(f *flight) {
	// The device's clock gives lengths. The flight began when it was issued or when
	// the one before it ended.
	origin := slices.MaxFunc([]time.Time{f.issued, l.tracedUntil}, time.Time.Compare)
	spans := make([]trace.Span, 0, len(f.ends))
	var elapsed time.Duration
	for _, n := range f.nodes {
		for _, c := range n.commands {
			took := max(0, f.ends[len(spans)]-elapsed)
			spans = append(spans, trace.Span{Name: c.Label, Start: origin.Add(elapsed), Duration: took})
			n.time, elapsed = n.time+took, elapsed+took
		}
	}
	l.tracedUntil = origin.Add(elapsed)
	if timeline := l.queue.device.timeline; timeline != nil {
		timeline.Add(l.queue.name, spans...)
	}
}

var errGoexit = errors.New("the host task called runtime.Goexit")

// runHostWork runs the node at the head of the host's lane.
func (l *lane) runHostWork() {
	d, n := l.queue.device, l.waiting.pop()
	l.started, l.starting = l.started+1, true
	tasks := 0
	if n.isTask() {
		tasks = 1
		d.implicit.freed.Broadcast()
	}
	d.tasksRunning += tasks

	err := errGoexit
	defer func() {
		if err != nil {
			n.failure = d.failureOf(err)
		}
		d.tasksRunning, d.tasksPending = d.tasksRunning-tasks, d.tasksPending-tasks
		l.starting = false
		l.settle(n)
		l.queue.retire()
		l.changed.Broadcast()
	}()
	if n.failure = d.loss.Load(); n.failure != nil || d.inherited(n) != nil {
		err = nil
		return
	}
	d.unlocked(func() { err = l.timeHostWork(n) })
}

func (l *lane) timeHostWork(n *node) error {
	d := l.queue.device
	if !d.timed() {
		return n.host.run()
	}
	start := time.Now()
	err := n.host.run()
	if n.time = time.Since(start); d.timeline != nil {
		d.timeline.Add(l.queue.name+", host", trace.Span{Name: n.host.label(), Start: start, Duration: n.time})
	}
	return err
}

// settle ends the lane's next node. All that it conflicts with has been settled.
func (l *lane) settle(n *node) {
	s := n.owner
	if n.failure != nil {
		if n.stage != nil {
			n.stage.image = nil // the header is no longer as it was written
		}
		if n.fills != nil && n.fills.lastUser == s.serial {
			n.fills.owesFill = true
		}
	}
	l.queue.device.propagate(n)
	s.time += n.time
	s.unsettled--
	l.ended++
}
