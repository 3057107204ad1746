package planner

import (
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft/cluster/internal/region"
	"github.com/weft-gpu/weft/cluster/plan"
)

type position = [3]int

func cells(boxes ...region.Box) iter.Seq[position] {
	return func(yield func(position) bool) {
		for _, b := range boxes {
			for i := range b.Volume() {
				if !yield(position{b.Min[0] + i%b.Side(0), b.Min[1] + i/b.Side(0)%b.Side(1), b.Min[2] + i/b.Side(0)/b.Side(1)}) {
					return
				}
			}
		}
	}
}

// rank carries out plans on memory in which each cell holds the number of the step that wrote it.
type rank struct {
	Planner
	buffers []*Buffer
	tasks   map[int]*Task
	memory  map[plan.Store]map[position]int
}

type mail struct {
	box    region.Box
	values map[position]int
}

// shape is a task that reads one buffer and writes another, through boxes that are moved,
// widened and perhaps transposed.
type shape struct {
	split             Split
	onHost            bool
	from, to          int
	shift, reach      position
	transposed, holes bool
}

func (s shape) touches(whole region.Box) func(region.Box) []Touch {
	return func(part region.Box) []Touch {
		read, write := part, overwrites(part)
		if s.transposed {
			read.Min[0], read.Min[1], read.Max[0], read.Max[1] = part.Min[1], part.Min[0], part.Max[1], part.Max[0]
		}
		for axis := range read.Min {
			read.Min[axis], read.Max[axis] = read.Min[axis]+s.shift[axis]-s.reach[axis], read.Max[axis]+s.shift[axis]+s.reach[axis]
		}
		if s.holes {
			write.Covers = nil
		}
		if s.from < 0 {
			read = region.Box{}
		}
		return []Touch{write, {Reads: []region.Box{read.Meet(whole)}}}
	}
}

func randomShape(r *rand.Rand, whole region.Box, ranks, devices int) shape {
	s := shape{split: splitOf(whole, ranks*devices), from: r.IntN(2), to: r.IntN(2), transposed: r.IntN(4) == 0, onHost: r.IntN(5) == 0}
	s.holes, s.split.Tiles, s.split.Parts = !s.onHost && r.IntN(3) == 0, r.IntN(2) == 0, 1+r.IntN(3)
	if r.IntN(5) == 0 {
		s.split.Places, s.split.Stride = ranks, devices
	}
	for axis, side := range whole.Max {
		s.shift[axis], s.reach[axis], s.split.Step[axis] = r.IntN(min(side, 3)), r.IntN(3), 1+r.IntN(2)
		if r.IntN(3) == 0 {
			s.split.Grid.Min[axis] = r.IntN(side)
			s.split.Grid.Max[axis] = s.split.Grid.Min[axis] + r.IntN(side-s.split.Grid.Min[axis]+1)
		}
	}
	return s
}

func TestRandomPlansGiveEveryChunkTheNewestValues(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		whole, devices := region.Box{Max: position{1 + r.IntN(9), 1 + r.IntN(9), 1 + r.IntN(3)}}, 1+r.IntN(3)
		ranks := make([]*rank, 1+r.IntN(6))
		for i := range ranks {
			k := &rank{Planner: Planner{Rank: i, Devices: devices}, tasks: map[int]*Task{}, memory: map[plan.Store]map[position]int{}}
			k.buffers, ranks[i] = []*Buffer{k.NewBuffer("a", whole, 1), k.NewBuffer("b", whole, 1)}, k
		}
		shapes := []shape{{split: splitOf(whole, len(ranks)*devices), from: -1}, {split: splitOf(whole, 1), from: -1, to: 1}}
		for range 1 + r.IntN(30) {
			shapes = append(shapes, randomShape(r, whole, len(ranks), devices))
		}
		truth := [2]map[position]int{{}, {}}
		for step := range 50 {
			i := step
			if step >= 2 {
				i = r.IntN(len(shapes))
			}
			if err := simulate(ranks, truth, i, shapes[i], step+1); err != nil {
				t.Fatalf("seed %d, step %d, %+v: %v", seed, step, shapes[i], err)
			}
		}
	}
}

func simulate(ranks []*rank, truth [2]map[position]int, id int, s shape, step int) (err error) {
	plans, post, items := make([]*plan.Plan, len(ranks)), map[[2]int][]mail{}, 0
	touches, from := s.touches(ranks[0].buffers[0].Box), max(s.from, 0)
	for i, k := range ranks {
		if k.tasks[id] == nil {
			k.tasks[id] = &Task{Split: s.split, OnHost: s.onHost, Buffers: []*Buffer{k.buffers[s.to], k.buffers[from]}, Touches: touches}
		}
		if plans[i], err = k.Plan(k.tasks[id]); err != nil {
			return err
		}
		k.send(plans[i], post)
	}
	before := maps.Clone(truth[from])
	for i, k := range ranks {
		if err := k.receive(plans[i], post, truth); err != nil {
			return err
		}
		for _, c := range plans[i].Chunks {
			for at := range cells(touches(c.Box)[1].Reads...) {
				if got := k.memory[c.Views[1].Store][at]; got != before[at] {
					return fmt.Errorf("rank %d reads step %d's value at %v, not step %d's", i, got, at, before[at])
				}
			}
		}
	}
	for i, k := range ranks {
		for _, c := range plans[i].Chunks {
			for at := range cells(c.Box) {
				if items++; !s.holes || (at[0]+at[1]+step)%2 == 0 {
					k.memory[c.Views[0].Store][at], truth[s.to][at] = step, step
				}
			}
		}
		k.copy(plans[i].Results)
		for _, store := range plans[i].Free {
			delete(k.memory, store)
		}
	}
	if items != s.split.Grid.Volume() || len(slices.Concat(slices.Collect(maps.Values(post))...)) > 0 {
		return fmt.Errorf("%d items ran, and this was not received: %v", items, post)
	}
	return nil
}

func (k *rank) copy(copies []plan.Copy) {
	for _, c := range copies {
		for at := range cells(c.Box.Meet(c.To.Box).Meet(c.From.Box)) {
			k.memory[c.To][at] = k.memory[c.From][at]
		}
	}
}

func (k *rank) send(p *plan.Plan, post map[[2]int][]mail) {
	for _, store := range p.Allocate {
		k.memory[store] = map[position]int{}
	}
	k.copy(p.Moves)
	for _, m := range p.Sends {
		values := map[position]int{}
		for _, part := range m.Parts {
			for at := range cells(part.Box) {
				values[at] = k.memory[part.Store][at]
			}
		}
		post[[2]int{k.Rank, m.Peer}] = append(post[[2]int{k.Rank, m.Peer}], mail{m.Box, values})
	}
}

func (k *rank) receive(p *plan.Plan, post map[[2]int][]mail, truth [2]map[position]int) error {
	for _, m := range p.Receives {
		queue := post[[2]int{m.Peer, k.Rank}]
		if len(queue) == 0 || queue[0].box != m.Box || len(m.Parts) == 0 {
			return fmt.Errorf("rank %d awaits %v from rank %d, which has sent %v", k.Rank, m.Box, m.Peer, queue)
		}
		post[[2]int{m.Peer, k.Rank}] = queue[1:]
		for _, part := range m.Parts {
			for at := range cells(part.Box) {
				if k.memory[part.Store][at] = queue[0].values[at]; queue[0].values[at] != truth[m.Buffer.ID-1][at] {
					return fmt.Errorf("rank %d sent a stale value at %v", m.Peer, at)
				}
			}
		}
	}
	k.copy(p.Copies)
	return nil
}
