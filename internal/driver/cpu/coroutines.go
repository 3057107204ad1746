package cpu

import "iter"

// coroutines lets a group's items take turns on the worker's own thread.
type coroutines struct {
	group *group
	turns []turn
}

type turn struct {
	resume  func() (scope, bool)
	stop    func()
	yield   func(scope) bool
	waiting scope
}

func newCoroutines(g *group) *coroutines {
	c := &coroutines{g, make([]turn, len(g.items))}
	for i := range c.turns {
		t, it := &c.turns[i], &g.items[i]
		t.resume, t.stop = iter.Pull(func(yield func(scope) bool) {
			t.yield = yield
			g.launch.guard(&it.row, func() {
				for it.run(); yield(nobody); {
					it.run()
				}
			})
		})
	}
	return c
}

func (c *coroutines) run() {
	for i := range c.turns {
		c.turns[i].waiting = wholeGroup
	}
	lanes, stopped := c.group.launch.call.SubgroupSize, &c.group.launch.stopped
	for unfinished := true; unfinished && !stopped.Load(); {
		unfinished = false
		for first := 0; first < len(c.turns); first += lanes {
			unfinished = c.advance(c.turns[first:first+lanes]) || unfinished
		}
	}
}

// advance takes one subgroup to the next barrier, and tells whether there was one.
func (c *coroutines) advance(lanes []turn) (atBarrier bool) {
	stopped := &c.group.launch.stopped
	for release, again := wholeGroup, true; again; release = subgroup {
		again = false
		for i := range lanes {
			if t := &lanes[i]; t.waiting == release && !stopped.Load() {
				t.waiting, _ = t.resume()
				again = again || t.waiting == subgroup
				atBarrier = atBarrier || t.waiting == wholeGroup
			}
		}
	}
	return atBarrier
}

// wait also returns when close ends the item, which happens only once the launch
// has stopped.
func (c *coroutines) wait(it *item, who scope) {
	if len(c.turns) > 1 {
		c.turns[it.index].yield(who)
	}
}

func (c *coroutines) close() {
	for i := range c.turns {
		c.turns[i].stop()
	}
}
