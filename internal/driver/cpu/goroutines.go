package cpu

import "sync"

// goroutines runs a group's items at the same time, with real barriers.
type goroutines struct {
	group     *group
	all       barrier
	subgroups []barrier
}

func newGoroutines(g *group) *goroutines {
	return &goroutines{group: g, subgroups: make([]barrier, len(g.items)/g.launch.call.SubgroupSize)}
}

func (s *goroutines) run() {
	g := s.group
	s.all.parties = len(g.items)
	for i := range s.subgroups {
		s.subgroups[i].parties = g.launch.call.SubgroupSize
	}
	var wg sync.WaitGroup
	for i := range g.items {
		it := &g.items[i]
		wg.Go(func() {
			defer s.barrier(it, wholeGroup).leave()
			defer s.barrier(it, subgroup).leave()
			g.launch.guard(&it.row, it.run)
		})
	}
	wg.Wait()
}

func (s *goroutines) barrier(it *item, who scope) *barrier {
	if who == wholeGroup {
		return &s.all
	}
	return &s.subgroups[it.index/it.row.SubgroupSize]
}

func (s *goroutines) wait(it *item, who scope) { <-s.barrier(it, who).arrive() }

func (s *goroutines) close() {}

// barrier wakes its parties through a channel. A sync.Cond would have them lock
// again, and the race detector would take that for order between them.
type barrier struct {
	mu               sync.Mutex
	parties, arrived int
	open             chan struct{}
}

func (b *barrier) arrive() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.arrived == 0 {
		b.open = make(chan struct{})
	}
	b.arrived++
	b.openIfFull()
	return b.open
}

// leave stops the barrier from waiting for a party that has ended.
func (b *barrier) leave() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.parties--
	b.openIfFull()
}

func (b *barrier) openIfFull() {
	if b.arrived > 0 && b.arrived == b.parties {
		b.arrived = 0
		close(b.open)
	}
}
