package tensor

import (
	"fmt"
	"strings"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
	"github.com/weft-gpu/weft/tensor/internal/layout"
)

// node is a run of elements, which tensors are views of. It never changes once it is shared.
//
// Where a field here is of type any, it is a value[T] for the type in question.
type node struct {
	dev    *weft.Device
	dtype  DType
	count  int
	inputs []input

	// It has one of these five.
	data   weft.Buffer[byte]     // stored elements
	blocks *blocks               // quantised ones
	source func(at index) any    // elements that follow from their indexes
	apply  func(args []any) any  // a function of the inputs' elements; all have one shape
	launch func(c *call) weft.Op // kernels of its own

	// width is not 0 if launch gives each result to storeOf, in rows so wide. Elementwise
	// operators can then be fused after it.
	width  int
	cheap  bool     // apply costs too little to be worth storing
	owned  bool     // data was allocated for it alone
	scalar *float64 // the number given to Scalar

	faultsIn string // a function of package kernels
	site     site
}

type (
	value[T any] = weft.Func[kernels.Value[T]]
	store[T any] = weft.Func[kernels.Store[T]]
	index        = weft.Func[kernels.Index]
)

func (n *node) stored() bool { return n.data.Device() != nil }

// computed tells whether n needs memory of its own, unless it is fused.
func (n *node) computed() bool { return n.apply != nil || n.launch != nil }

// input is a tensor, and how a node reads it.
type input struct {
	*Tensor
	need need
}

type need uint8

const (
	readOnce  need = iota // by valueOf, about once for each element, so its operators can be fused in
	readOften             // by valueOf, many times over
	readWhole             // by bufferOf
)

func once(t *Tensor) input  { return input{t, readOnce} }
func often(t *Tensor) input { return input{t, readOften} }

// buffered is an input in memory, with whatever strides it has. Contiguous makes them plain.
func buffered(t *Tensor) input {
	if t.err == nil && t.node.source != nil {
		t = t.copied()
	}
	return input{t, readWhole}
}

// operator returns a tensor that kernels compute from some inputs, which are not empty. If width
// is 0, they write to resultOf, and otherwise to storeOf. launch is not called for an empty shape.
func operator(dtype DType, shape []int, width int, launch func(c *call) weft.Op, inputs ...input) *Tensor {
	return newTensor(&node{dtype: dtype, inputs: inputs, launch: launch, width: width}, shape)
}

// pointwise returns a function of some tensors' elements, after broadcasting.
func pointwise(dtype DType, apply func(args []any) any, ts ...*Tensor) *Tensor {
	if bad := broken(ts...); bad != nil {
		return bad
	}
	shapes := make([][]int, len(ts))
	for i, t := range ts {
		shapes[i] = t.Shape()
	}
	shape, ok := commonShape(shapes...)
	if !ok {
		return failf("shapes %s do not broadcast", listShapes(shapes))
	}
	n := &node{dtype: dtype, apply: apply, inputs: make([]input, len(ts))}
	for i, t := range ts {
		view, _ := t.view.Broadcast(shape)
		n.inputs[i] = once(t.with(view))
	}
	return newTensor(n, shape)
}

func listShapes(shapes [][]int) string {
	texts := make([]string, len(shapes))
	for i, shape := range shapes {
		texts[i] = fmt.Sprint(shape)
	}
	last := len(texts) - 1
	return strings.Join(texts[:last], ", ") + " and " + texts[last]
}

func newTensor(n *node, shape []int) *Tensor {
	ts := make([]*Tensor, len(n.inputs))
	for i, in := range n.inputs {
		ts[i] = in.Tensor
	}
	if bad := broken(ts...); bad != nil {
		return bad
	}
	for i, t := range ts {
		n.inputs[i].Tensor = t.decoded()
	}
	// Operators may split axes for their own use, so only the size is checked.
	if bad := badSize(shape); bad != nil {
		return bad
	}
	for _, t := range ts {
		if t.node.dev != nil {
			n.dev = t.node.dev
		}
	}
	if n.dev == nil && n.launch != nil {
		return failf("a Scalar has no device; use Full")
	}
	view := layout.Dense(shape...)
	if n.count = view.Count(); n.count == 0 {
		n = &node{dev: n.dev, dtype: n.dtype, source: func(index) any { return nil }} // never read
	}
	return &Tensor{node: n, view: view}
}

// cheaply marks t's own operator as cheap.
func (t *Tensor) cheaply() *Tensor {
	if t.err == nil {
		t.node.cheap = true
	}
	return t
}

// whole tells whether t is all of a computed node, in order.
func (t *Tensor) whole() bool {
	return t.node.computed() && t.Len() == t.node.count && t.view.Contiguous()
}

// likelyLayout guesses where in memory t's elements will be read from, by looking through
// the elementwise operators that may be fused.
func (t *Tensor) likelyLayout() layout.Layout {
	const depth = 16
	at, n := t.view, t.node
	for range depth {
		next := n
		for _, in := range n.inputs {
			if n.apply != nil && !in.view.Repeats() {
				if composed, ok := layout.Compose(at, in.view); ok {
					at, next = composed, in.node
					break
				}
			}
		}
		if next == n {
			break
		}
		n = next
	}
	return at
}
