package planner

import (
	"slices"

	"github.com/weft-gpu/weft/cluster/internal/region"
)

// Task is a submission, as far as planning goes. Planning the same *Task again reuses
// what was worked out for it.
type Task struct {
	Name  string
	Split Split
	// OnHost means that the chunks use temporary copies of their views.
	OnHost bool
	// Buffers has one for each view.
	Buffers []*Buffer
	// Touches returns one for each view. It is asked about chunks and about boxes of
	// several, for which it may say too much. It must always give the same answer, on every rank.
	Touches func(part region.Box) []Touch

	id       int
	lattice  lattice
	distinct []*Buffer
	root     *node
	known    []transition
}

// Touch is what some items do through one view.
type Touch struct {
	Reads, Writes []region.Box
	// Covers is the writes that are sure to happen. The rest keep the old values at hand.
	Covers []region.Box
}

// node is a block of chunks. Nodes are made only when a search comes by, and a search
// passes over the blocks that touch nothing of interest. So a rank's work grows with
// the number of its neighbours, and only by the logarithm with the size of the cluster.
type node struct {
	block   block
	box     region.Box
	reaches []reach // for each view
	halves  []*node
	chunk   *chunk // if the block is a single one
}

// reach bounds a view's use.
type reach struct{ all, writes region.Box }

// chunk has a use for each view, and their union for each distinct buffer.
type chunk struct {
	box            region.Box
	device         int
	views, buffers []use
}

// use is a Touch as sets. It needs what it reads, and what it may leave unwritten.
type use struct{ reads, needs, writes region.Region }

func (u use) bounds() region.Box { return region.Bounds(u.needs).Join(region.Bounds(u.writes)) }

func (t *Task) prepare(id int) {
	t.id, t.lattice = id, t.Split.lattice()
	whole := make([]reach, len(t.Buffers))
	for i, b := range t.Buffers {
		if whole[i] = (reach{b.Box, b.Box}); !slices.Contains(t.distinct, b) {
			t.distinct = append(t.distinct, b)
		}
	}
	t.root = t.newNode(t.lattice.all(), whole)
}

// newNode clips a block's touches to its parent's, so that searches miss nothing.
func (t *Task) newNode(b block, parent []reach) *node {
	n := &node{block: b, box: t.lattice.box(b), reaches: make([]reach, len(parent))}
	if n.box.Empty() {
		return n
	}
	touches := t.Touches(n.box)
	for i, touch := range touches {
		writes := region.Bounds(touch.Writes).Meet(parent[i].writes)
		n.reaches[i] = reach{region.Bounds(touch.Reads).Meet(parent[i].all).Join(writes), writes}
	}
	if _, several := b.halves(); several {
		return n
	}
	n.chunk = &chunk{box: n.box, device: t.lattice.device(b), buffers: make([]use, len(t.distinct))}
	for i, touch := range touches {
		u := use{reads: region.Region(touch.Reads).Meet(region.Of(parent[i].all)), writes: region.Region(touch.Writes).Meet(region.Of(parent[i].writes))}
		u.needs = u.reads.Union(u.writes.Minus(region.Of(touch.Covers...)))
		all := &n.chunk.buffers[slices.Index(t.distinct, t.Buffers[i])]
		*all = use{all.reads.Union(u.reads), all.needs.Union(u.needs), all.writes.Union(u.writes)}
		n.chunk.views = append(n.chunk.views, u)
	}
	return n
}

// search appends the chunks of n, passing over the blocks that are not wanted.
func (t *Task) search(found []*chunk, n *node, wanted func(*node) bool) []*chunk {
	switch {
	case n.box.Empty() || !wanted(n):
		return found
	case n.chunk != nil:
		return append(found, n.chunk)
	case n.halves == nil:
		halves, _ := n.block.halves()
		n.halves = []*node{t.newNode(halves[0], n.reaches), t.newNode(halves[1], n.reaches)}
	}
	return t.search(t.search(found, n.halves[0], wanted), n.halves[1], wanted)
}

// chunksOn returns those of the devices from lo up to hi.
func (t *Task) chunksOn(lo, hi int) []*chunk {
	return t.search(nil, t.root, func(n *node) bool {
		for device := lo; device < hi; device++ {
			if t.lattice.uses(n.block, device) {
				return true
			}
		}
		return false
	})
}

// operand is one of a task's distinct buffers.
type operand struct {
	task  *Task
	index int
}

func (o operand) of(c *chunk) use { return c.buffers[o.index] }

func (o operand) isView(i int) bool { return o.task.Buffers[i] == o.task.distinct[o.index] }

// users returns the chunks that may touch r, and perhaps some more.
func (o operand) users(r region.Region) []*chunk {
	return o.near(r, func(r reach) region.Box { return r.all })
}

// writers is users for writes.
func (o operand) writers(r region.Region) []*chunk {
	return o.near(r, func(r reach) region.Box { return r.writes })
}

func (o operand) near(r region.Region, bound func(reach) region.Box) []*chunk {
	return o.task.search(nil, o.task.root, func(n *node) bool {
		for i, reach := range n.reaches {
			if o.isView(i) && r.Touches(bound(reach)) {
				return true
			}
		}
		return false
	})
}

// written returns the part of r that the task may write.
func (o operand) written(r region.Region) region.Region {
	var boxes []region.Box
	for _, c := range o.writers(r) {
		boxes = append(boxes, o.of(c).writes...)
	}
	return r.Meet(boxes)
}

func (o operand) isWritten() bool {
	for i, reach := range o.task.root.reaches {
		if o.isView(i) && !reach.writes.Empty() {
			return true
		}
	}
	return false
}
