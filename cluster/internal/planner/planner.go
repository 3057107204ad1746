// Package planner works out one rank's share of each task: what to allocate, what to
// copy, send and receive, and which chunks to run. It knows no device or network.
//
// Ranks do not confer. Each sees the same tasks, and so comes to the same messages as its peers.
package planner

import (
	"slices"

	"github.com/weft-gpu/weft/cluster/internal/region"
	"github.com/weft-gpu/weft/cluster/plan"
)

// Planner plans for one rank. It is not safe for concurrent use.
type Planner struct {
	Rank    int
	Devices int // of each rank

	tasks, buffers int
}

// NewBuffer returns one that nobody has written.
func (p *Planner) NewBuffer(name string, box region.Box, elementSize int) *Buffer {
	p.buffers++
	return &Buffer{
		Buffer: plan.Buffer{ID: p.buffers, Name: name, ElementSize: elementSize}, Box: box,
		now: &state{stores: make([][]region.Box, p.Devices), held: make([]region.Region, p.Devices)},
	}
}

// Release returns the plan that frees b, which no later task may use.
func (p *Planner) Release(b *Buffer) *plan.Plan {
	freeing := &plan.Plan{Task: "free"}
	for device, boxes := range b.now.stores {
		for _, box := range boxes {
			freeing.Free = append(freeing.Free, plan.Store{Buffer: b.Buffer, Box: box, Device: device})
		}
	}
	b.now, b.seen = nil, nil
	return freeing
}

// transition is a plan that a task has had, with the states of its distinct buffers.
type transition struct {
	before, after []*state
	plan          *plan.Plan
}

const maxTransitions = 8

// Plan returns the rank's share of the next task. After an error nothing has changed.
func (p *Planner) Plan(t *Task) (*plan.Plan, error) {
	if t.root == nil {
		p.tasks++
		t.prepare(p.tasks)
	}
	i := slices.IndexFunc(t.known, func(known transition) bool {
		return slices.EqualFunc(known.before, t.distinct, func(s *state, b *Buffer) bool { return s == b.now })
	})
	if i < 0 {
		fresh, err := p.work(t)
		if err != nil {
			return nil, err
		}
		i, t.known = 0, append([]transition{fresh}, t.known[:min(len(t.known), maxTransitions-1)]...)
	}
	for j, b := range t.distinct {
		b.now = t.known[i].after[j]
	}
	return t.known[i].plan, nil
}

// Forget drops the plans of a task that will not come again. They would keep older
// tasks alive, and those yet older ones.
func (t *Task) Forget() { t.known = nil }

func (p *Planner) work(t *Task) (transition, error) {
	s := &step{Planner: p, Plan: &plan.Plan{Task: t.Name}, task: t}
	s.chunks = t.chunksOn(p.Rank*p.Devices, (p.Rank+1)*p.Devices)
	s.waits = make([]bool, len(s.chunks))
	for _, c := range s.chunks {
		s.Chunks = append(s.Chunks, plan.Chunk{Box: c.box, Device: c.device % p.Devices, Views: make([]plan.View, len(c.views))})
	}
	result := transition{plan: s.Plan}
	for i, b := range t.distinct {
		w := &bufferStep{step: s, operand: operand{t, i}, buffer: b, state: b.now.clone()}
		if err := w.plan(); err != nil {
			return transition{}, err
		}
		result.before, result.after = append(result.before, b.now), append(result.after, b.intern(w.state))
	}
	s.interiorsFirst()
	return result, nil
}

// step is a plan in the making.
type step struct {
	*Planner
	*plan.Plan
	task        *Task
	chunks      []*chunk // the rank's
	waits       []bool   // whether each needs something that its device lacks
	temporaries int
}

// interiorsFirst lets the chunks that have their data run while the others' is on its way.
func (s *step) interiorsFirst() {
	var ready, waiting []plan.Chunk
	for i, c := range s.Chunks {
		if s.waits[i] && !s.task.OnHost {
			waiting = append(waiting, c)
		} else {
			ready = append(ready, c)
		}
	}
	s.Chunks = slices.Concat(ready, waiting)
}
