package core

import (
	"slices"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/order"
)

// point is a node's place on a lane, counted from 1. The zero point has ended.
type point struct {
	lane     *lane
	position uint64
}

// Over tells whether the node has ended.
func (p point) Over() bool { return p.lane == nil || p.position <= p.lane.ended }

// Join keeps one point for each lane, since a lane's nodes end in order.
func (p point) Join(points []point) []point {
	for i, other := range points {
		if other.lane == p.lane {
			points[i].position = max(other.position, p.position)
			return points
		}
	}
	if i := slices.IndexFunc(points, point.Over); i >= 0 {
		points[i] = p
		return points
	}
	return append(points, p)
}

// commit gives s its place after all earlier submissions, on every queue. From then
// on q owns it, and may already have released it. It needs Device.mu.
func (q *queue) commit(s *submission) Event {
	d := q.device
	d.serial++
	s.serial = d.serial
	for _, store := range s.used {
		if store.lastUser = s.serial; store.owesFill {
			store.owesFill = false
			s.addFill(store)
		}
	}
	for i := range s.fills {
		q.place(s, &s.fills[i])
	}
	if len(s.visited) > 0 {
		s.addHost(homecoming{})
	}
	for i := range s.nodes {
		q.place(s, &s.nodes[i])
	}
	for _, visited := range s.visited {
		visited.bridge.queue.onDevice.feed()
	}

	if q.ledger == nil || q.ledger.outcomes != nil {
		q.ledger = new(ledger)
	}
	e := Event{queue: q, number: q.retired + uint64(q.live.len) + 1, ledger: q.ledger, ends: q.ends()}
	// Waiting first for the lane that ends last keeps both busy meanwhile.
	if len(s.nodes) > 0 && s.nodes[len(s.nodes)-1].host != nil {
		slices.Reverse(e.ends[:])
	}
	s.event = e
	q.live.push(s)
	q.borrowed += s.borrowed
	q.retire()
	return e
}

func (s *submission) addFill(store *storage) {
	whole := extent{store.lease.Region, store}
	commands, accesses := len(s.commands), len(s.accesses)
	s.command(driver.Command{Action: driver.Fill, Label: "fill", Dst: whole.Region, Word: store.filler})
	// Not Overwrite: a fill that is tried again must keep the error of the first try.
	s.accesses = append(s.accesses, whole.as(order.Write))
	s.fills = append(s.fills, node{
		commands: since(s.commands, commands), accesses: since(s.accesses, accesses), device: store.device, fills: store,
	})
}

// place puts n at the end of its lane. A conflict on that lane becomes a barrier,
// unless there has been one since; one on another lane becomes a wait.
func (q *queue) place(s *submission, n *node) {
	l := &q.onDevice
	if n.host != nil {
		l = &q.onHost
	} else if n.device != q.device {
		l = &n.device.bridge.queue.onDevice
	}
	conflicts := q.conflicts[:0]
	for _, a := range n.accesses {
		conflicts = a.Of.history.Conflicts(conflicts, a.Span)
	}
	switch n.host.(type) {
	case *hostTask:
		// A Go function has effects that it cannot declare.
		conflicts = append(conflicts, q.onDevice.end())
		q.device.tasksPending++
	case homecoming:
		for _, visited := range s.visited {
			conflicts = append(conflicts, visited.bridge.queue.onDevice.end())
		}
	}
	l.added++
	for _, a := range n.accesses {
		a.Of.history.Note(l.end(), a.Span)
	}

	barrier, first := false, len(s.waits)
	for _, p := range conflicts {
		switch {
		case p.lane == l:
			barrier = barrier || p.position >= l.lastBarrier
		case !p.Over():
			p.lane.markAwaited(p.position)
			s.waits = append(s.waits[:first], p.Join(s.waits[first:])...)
		}
	}
	q.conflicts = emptied(conflicts)
	if n.stage != nil {
		n.stage.skipNeedlessUpdate(n)
	}
	if len(n.commands) > 0 {
		if n.commands[0].Barrier = barrier; barrier {
			l.lastBarrier = l.added
		}
	}
	n.owner, n.waits = s, since(s.waits, first)
	s.unsettled++
	l.waiting.push(n)
}

// retire releases the submissions that have ended, in order.
func (q *queue) retire() {
	for q.live.len > 0 && q.live.at(0).unsettled == 0 {
		s := q.live.pop()
		q.retired++
		q.borrowed -= s.borrowed
		if len(s.failures) > 0 || q.device.timed() {
			s.event.ledger.note(s.event.number, outcome{s.failures, s.time})
		}
		if !q.implicit { // whose caller is waiting
			q.device.watchFor(q, s.failures...)
		}
		if s.done != nil {
			close(s.done)
		}
		s.release()
	}
}
