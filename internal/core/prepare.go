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
	number  int          // among the launches
	kernel  any          // what it shares with the launches that may need the same code
	foreign *foreignStep // or else the node has a launch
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
	for i := range list {
		list[i].number = i
	}
	if err := s.buildAll(list, (*submission).settle); err != nil {
		return err
	}
	if s.purpose == toRecord {
		if list, err = s.fuse(list); err != nil {
			return err
		}
	}
	if err := s.buildAll(list, (*submission).specialise); err != nil {
		return err
	}
	for _, p := range list {
		if n := &s.nodes[p.node]; p.foreign == nil {
			n.accesses = s.keepAccesses(s.accessesOf(&s.launches[n.launch-1]))
		}
	}
	return nil
}

// helpDelay spares a batch whose kernels are all built the waking of other cores.
const helpDelay = time.Millisecond

// buildAll takes a step for each launch, and returns the first one's error.
func (s *submission) buildAll(list []postponed, step func(worker *submission, l *launch) error) error {
	claimed, errs := make([]atomic.Bool, len(list)), make([]error, len(list))
	take := func(i int, worker *submission) {
		if !claimed[i].Swap(true) {
			errs[i] = s.buildPostponed(&list[i], worker, step)
		}
	}
	var helpers sync.WaitGroup
	helpers.Add(1)
	timer := time.AfterFunc(helpDelay, func() {
		defer helpers.Done()
		order := spread(list)
		for range min(runtime.GOMAXPROCS(0), len(list)) - 1 {
			helpers.Go(func() {
				worker := new(submission)
				for _, i := range order {
					take(i, worker)
				}
			})
		}
	})
	worker := new(submission)
	for i := range list {
		take(i, worker)
	}
	if !timer.Stop() {
		helpers.Wait()
	}
	for i, err := range errs {
		if err != nil && len(s.postponed) > 1 {
			return fmt.Errorf("launch %d: %w", list[i].number, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// spread puts each kernel's first launch before any kernel's second, and so on, so that
// helpers do not queue up for one build.
func spread(list []postponed) []int {
	order, rank, seen := make([]int, len(list)), make([]int, len(list)), map[any]int{}
	for i, p := range list {
		order[i], rank[i] = i, seen[p.kernel]
		seen[p.kernel]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank[a], rank[b]) })
	return order
}

// buildPostponed changes only what p's node points to. The worker lends its planner.
func (s *submission) buildPostponed(p *postponed, worker *submission, step func(*submission, *launch) error) error {
	n := &s.nodes[p.node]
	if p.foreign != nil {
		if n.commands[0].Kernel != nil { // by the first step
			return nil
		}
		return p.foreign.named(p.foreign.complete(&n.commands[0]))
	}
	l := &s.launches[n.launch-1]
	worker.device, worker.purpose = n.device, s.purpose
	if err := step(worker, l); err != nil {
		return fmt.Errorf("%s: %w", l.step.kernel.Name(), err)
	}
	return nil
}
