package tensor

import (
	"slices"

	"github.com/weft-gpu/weft/tensor/internal/layout"
)

// Bounds on the operators in a kernel, which keep its compile time and registers moderate.
// One that is reached by two paths counts twice, because it is inlined twice.
const (
	maxFused    = 96
	maxEpilogue = 32 // it is unrolled for each sum that an item holds
)

// expression is elementwise operators that are computed together, at each of some positions.
type expression struct {
	top    *term
	leaves []*term // what is read from memory, or is a source
	cost   int
}

// term is a node's part in an expression.
type term struct {
	within *expression
	node   *node
	at     layout.Layout // the node's element for each of the expression's positions
	need   need
	paths  int // from the top

	args []*term // if the node is fused
	same *term   // an earlier term that stands for this one
}

// step computes one node's elements into memory.
type step struct {
	node *node
	// maker is the node whose kernels run, if any do, and operands are its inputs.
	maker    *node
	operands []*expression
	// result is nil if node is maker. Otherwise it computes node, and made is its leaf for maker.
	result *expression
	made   *term
}

// leaves yields all that s reads.
func (s *step) leaves(yield func(*term) bool) {
	for _, e := range append(slices.Clip(s.operands), s.result) {
		for i := 0; e != nil && i < len(e.leaves); i++ {
			if e.leaves[i] != s.made && !yield(e.leaves[i]) {
				return
			}
		}
	}
}

// inOrder lists all that some nodes are made from, each after its inputs.
func inOrder(outputs []*node) (order []*node) {
	seen := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if !seen[n] {
			seen[n] = true
			for _, in := range n.inputs {
				visit(in.node)
			}
			order = append(order, n)
		}
	}
	for _, n := range outputs {
		visit(n)
	}
	return order
}

// fuser goes from outputs to inputs, so it knows all of a node's uses when it comes to it.
type fuser struct {
	uses    map[*node][]*term
	outputs map[*node]layout.Layout // where each is written
}

// fuse returns the steps for nodes that are in order.
func fuse(nodes []*node, outputs map[*node]layout.Layout) (steps []*step) {
	f := fuser{make(map[*node][]*term, len(nodes)), outputs}
	for _, n := range slices.Backward(nodes) {
		if f.inline(n) {
			continue
		}
		f.makeLeaves(n)
		if n.computed() {
			steps = append(steps, f.newStep(n))
		}
	}
	slices.Reverse(steps)
	return f.joinEpilogues(steps)
}

func (f *fuser) use(within *expression, in input, at layout.Layout, paths int) *term {
	t := &term{within: within, node: in.node, at: at, need: in.need, paths: paths}
	f.uses[in.node] = append(f.uses[in.node], t)
	within.cost += paths
	return t
}

// inline fuses n into its one expression, if that computes each element once.
func (f *fuser) inline(n *node) bool {
	if _, wanted := f.outputs[n]; wanted || n.apply == nil {
		return false
	}
	first, paths := f.uses[n][0], 0
	for _, t := range f.uses[n] {
		repeated := t.need == readOften || t.at.Repeats()
		if t.within != first.within || !t.at.Same(first.at) || t.need == readWhole || repeated && !n.cheap && n.count > 1 {
			return false
		}
		paths += t.paths
	}
	if first.within.cost+paths*len(n.inputs) > maxFused {
		return false
	}
	places := make([]layout.Layout, len(n.inputs))
	for i, in := range n.inputs {
		var ok bool
		if places[i], ok = layout.Compose(first.at, in.view); !ok {
			return false
		}
	}
	for i, in := range n.inputs {
		first.args = append(first.args, f.use(first.within, input{in.Tensor, first.need}, places[i], paths))
	}
	for _, t := range f.uses[n][1:] {
		t.same = first
	}
	return true
}

// makeLeaves has each expression read n, once for each way in which it views n.
func (f *fuser) makeLeaves(n *node) {
	for _, t := range f.uses[n] {
		e := t.within
		if i := slices.IndexFunc(e.leaves, func(l *term) bool { return l.node == n && l.at.Same(t.at) }); i >= 0 {
			t.same = e.leaves[i]
		} else {
			e.leaves = append(e.leaves, t)
		}
	}
}

func (f *fuser) newStep(n *node) *step {
	if n.apply != nil {
		e := &expression{top: &term{node: n}}
		for _, in := range n.inputs {
			e.top.args = append(e.top.args, f.use(e, in, in.view, 1))
		}
		return &step{node: n, result: e}
	}
	s := &step{node: n, maker: n}
	for _, in := range n.inputs {
		e := &expression{}
		e.top = f.use(e, in, in.view, 1)
		s.operands = append(s.operands, e)
	}
	return s
}

// joinEpilogues has a kernel go on to compute the expression that alone reads its results.
func (f *fuser) joinEpilogues(steps []*step) []*step {
	stepOf := make(map[*node]*step, len(steps))
	for _, s := range steps {
		stepOf[s.node] = s
		if s.maker != nil || s.result.cost > maxEpilogue {
			continue
		}
		if i := slices.IndexFunc(s.result.leaves, func(t *term) bool { return f.canFollow(s, t) }); i >= 0 {
			s.made = s.result.leaves[i]
			s.maker, s.operands = s.made.node, stepOf[s.made.node].operands
			delete(stepOf, s.maker)
		}
	}
	return slices.DeleteFunc(steps, func(s *step) bool { return stepOf[s.node] == nil })
}

func (f *fuser) canFollow(s *step, made *term) bool {
	n := made.node
	if _, wanted := f.outputs[n]; wanted || n.width == 0 || n.count != s.node.count || !made.at.Contiguous() ||
		slices.ContainsFunc(f.uses[n], func(t *term) bool { return t != made && t.same != made }) {
		return false
	}
	splits := func(l layout.Layout) bool {
		_, _, ok := l.Split(n.width)
		return ok
	}
	if written, wanted := f.outputs[s.node]; wanted && !splits(written) {
		return false
	}
	return !slices.ContainsFunc(s.result.leaves, func(t *term) bool { return !splits(t.at) })
}
