package tensor

import (
	"maps"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/arena"
	"github.com/weft-gpu/weft/tensor/internal/layout"
)

// plan is how to compute some nodes of one device.
type plan struct {
	dev     *weft.Device
	nodes   []*node // all that they are made from
	steps   []*step
	written map[*node]layout.Layout // for each output
	memory  map[*node]weft.Buffer[byte]
}

// output is a computed node, and where in its memory its elements go.
type output struct {
	node    *node
	written layout.Layout
}

// asOutput returns t as all of a node that is yet to be computed.
func (t *Tensor) asOutput() output {
	if !t.whole() {
		t = t.copied()
	}
	return output{t.node, layout.Dense(t.Len())}
}

func newPlan(dev *weft.Device, outputs ...output) *plan {
	p := &plan{dev: dev, written: map[*node]layout.Layout{}, memory: map[*node]weft.Buffer[byte]{}}
	roots := make([]*node, len(outputs))
	for i, out := range outputs {
		roots[i], p.written[out.node] = out.node, out.written
	}
	p.nodes = inOrder(roots)
	p.steps = fuse(p.nodes, p.written)
	for _, n := range p.nodes {
		if n.stored() {
			p.memory[n] = n.data
		}
	}
	return p
}

// blocks returns the memory that is needed for the nodes that have none, and when.
func (p *plan) blocks() (list []*arena.Block, of map[*node]*arena.Block) {
	of = map[*node]*arena.Block{}
	for i, s := range p.steps {
		for t := range s.leaves {
			if b := of[t.node]; b != nil {
				b.Last = max(b.Last, i)
			}
		}
		if _, ok := p.memory[s.node]; !ok {
			b := &arena.Block{Size: s.node.count * s.node.dtype.size(), First: i, Last: i}
			if _, wanted := p.written[s.node]; wanted {
				b.Last = len(p.steps)
			}
			list, of[s.node] = append(list, b), b
		}
	}
	return list, of
}

// place returns the memory of every node, with what was lacking cut from a few allocations.
func (p *plan) place(allocate func(bytes int) (weft.Buffer[byte], error)) (map[*node]weft.Buffer[byte], error) {
	list, of := p.blocks()
	if len(list) == 0 {
		return p.memory, nil
	}
	var arenas []weft.Buffer[byte]
	for _, size := range arena.Place(list, p.dev.Limits().MaxAlloc) {
		data, err := allocate(size)
		if err != nil {
			return nil, err
		}
		arenas = append(arenas, data)
	}
	memory := maps.Clone(p.memory)
	for n, b := range of {
		memory[n] = arenas[b.Arena].Slice(b.Offset, b.Offset+b.Size)
	}
	return memory, nil
}

func (p *plan) ops(memory map[*node]weft.Buffer[byte]) []weft.Op {
	ops, m := make([]weft.Op, len(p.steps)), machineOf(p.dev)
	for i, s := range p.steps {
		written, ok := p.written[s.node]
		if !ok {
			written = layout.Dense(s.node.count)
		}
		if c := (&call{step: s, machine: m, memory: memory, written: written}); s.maker != nil {
			ops[i] = s.maker.launch(c)
		} else {
			ops[i] = c.evaluate(s.result, written)
		}
	}
	return ops
}

// op runs a plan whose outputs have their memory. The rest is borrowed for each run.
func (p *plan) op() weft.Op {
	return weft.Compose(func(c *weft.Composer) error {
		memory, err := p.place(func(bytes int) (weft.Buffer[byte], error) { return weft.Scratch[byte](c, bytes) })
		if err == nil {
			c.Add(p.ops(memory)...)
		}
		return err
	})
}

// clobbers tells whether the last step, which writes dst, could spoil what it has yet to read.
func (p *plan) clobbers(dst *Tensor) bool {
	s, c := p.steps[len(p.steps)-1], call{memory: p.memory}
	to, _ := c.extent(dst.node, dst.view)
	return slices.ContainsFunc(slices.Collect(s.leaves), func(t *term) bool {
		if !t.node.stored() {
			return false
		}
		from, _ := c.extent(t.node, t.at)
		inPlace := s.maker == nil && s.result.transposed() == nil && t.node == dst.node && t.at.Same(dst.view)
		return weft.Overlap(from, to) && !inPlace
	})
}
