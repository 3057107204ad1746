package core

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Prepare builds what running ops would, and runs nothing.
func (d *Device) Prepare(ops []Op) error {
	return d.returned(d.use(func() error {
		s := d.newSubmission(toRun, len(ops))
		defer s.abandon()
		return s.planAndBuild(ops)
	}))
}

// postponed is a launch that has its node, but no code yet.
type postponed struct {
	node    int
	kernel  any          // what it shares with the launches that may need the same code
	foreign *foreignStep // or else the node has a launch
	claimed atomic.Bool
	err     error
}

// postpone gives a resolved launch its node, if s builds later.
func (s *submission) postpone(l *launch) bool {
	if !s.postpones || l.empty {
		return false
	}
	s.launches = append(s.launches, *l)
	s.addNode().launch = len(s.launches)
	s.postponed = append(s.postponed, postponed{node: len(s.nodes) - 1, kernel: l.step.kernel})
	return true
}

// planAndBuild is plan, with the kernels built side by side once all are known.
func (s *submission) planAndBuild(ops []Op) error {
	s.postpones = true
	err := s.plan(ops)
	list := s.postponed
	if s.postpones = false; err != nil {
		return err
	}
	s.buildAll(list)
	for i := range list {
		p := &list[i]
		if p.err != nil && len(list) > 1 {
			return fmt.Errorf("launch %d: %w", i, p.err)
		} else if p.err != nil {
			return p.err
		}
		if n := &s.nodes[p.node]; p.foreign == nil {
			n.accesses = s.keepAccesses(s.accessesOf(&s.launches[n.launch-1]))
		}
	}
	return nil
}

// helpDelay spares a batch whose kernels are all built the waking of other cores.
const helpDelay = time.Millisecond

func (s *submission) buildAll(list []postponed) {
	var helpers sync.WaitGroup
	helpers.Add(1)
	timer := time.AfterFunc(helpDelay, func() {
		defer helpers.Done()
		order := spread(list)
		for range min(runtime.GOMAXPROCS(0), len(list)) - 1 {
			helpers.Go(func() {
				worker := new(submission)
				for _, p := range order {
					s.buildPostponed(p, worker)
				}
			})
		}
	})
	worker := new(submission)
	for i := range list {
		s.buildPostponed(&list[i], worker)
	}
	if !timer.Stop() {
		helpers.Wait()
	}
}

// spread puts each kernel's first launch before any kernel's second, and so on, so that
// helpers do not queue up for one build.
func spread(list []postponed) []*postponed {
	order, rank, seen := make([]*postponed, len(list)), map[*postponed]int{}, map[any]int{}
	for i := range list {
		p := &list[i]
		order[i], rank[p] = p, seen[p.kernel]
		seen[p.kernel]++
	}
	slices.SortStableFunc(order, func(a, b *postponed) int { return cmp.Compare(rank[a], rank[b]) })
	return order
}

// buildPostponed changes only p and what its node points to. The worker lends its planner.
func (s *submission) buildPostponed(p *postponed, worker *submission) {
	if p.claimed.Swap(true) {
		return
	}
	n := &s.nodes[p.node]
	if p.foreign != nil {
		p.err = p.foreign.named(p.foreign.complete(&n.commands[0]))
		return
	}
	l := &s.launches[n.launch-1]
	worker.device, worker.purpose = n.device, s.purpose
	if err := worker.build(l); err != nil {
		p.err = fmt.Errorf("%s: %w", l.step.kernel.Name(), err)
	}
}
