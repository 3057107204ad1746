package tensor

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
	"github.com/weft-gpu/weft/tensor/internal/layout"
)

// call is a step whose memory is known. It binds the step's expressions into functions.
type call struct {
	*step
	machine
	memory  map[*node]weft.Buffer[byte]
	written layout.Layout // where the node's elements go in its memory
	indexes []madeIndex
}

// valueOf returns input i, as rows of a width that is the product of its last few sizes.
func valueOf[T Element](c *call, i, width int) value[T] {
	return c.bind(c.operands[i], width, nil).(value[T])
}

// bufferOf returns the memory of input i, which is buffered, and where its elements lie there.
func bufferOf[T any](c *call, i int) (weft.Buffer[T], layout.Layout) {
	t := c.operands[i].top
	data, at := c.extent(t.node, t.at)
	return as[T](data), at
}

// storeOf returns what takes the results of an operator that has a width.
func storeOf[T Element](c *call) store[T] {
	if c.result == nil {
		return c.put(c.written, c.maker.width).(store[T])
	}
	return kernels.FinishFn[T](c.consume(c.result, c.made, c.written, c.maker.width))
}

// resultOf returns the memory for the results of an operator that has no width.
func resultOf[T any](c *call) weft.Buffer[T] { return as[T](c.memory[c.node]) }

// runOf is how many neighbouring elements of input i an item should take at once.
func (c *call) runOf(i, width int) int { return c.run(c.operands[i], width, 1) }

// run fills a wide access to the widest of an expression's leaves, or to elements of some size.
// Where accesses cannot be wide, runs would only keep neighbouring items from neighbouring bytes.
func (c *call) run(e *expression, width, size int) int {
	run := width
	for _, t := range e.leaves {
		if inner := t.at.Inner(); t.node.source == nil && inner.Stride != 0 && inner.Size > shortAxis {
			if size, run = max(size, t.node.dtype.size()), gcd(run, t.at.Run()); inner.Size < width {
				return 1
			}
		}
	}
	return gcd(run, max(c.wide/size, 1))
}

// shortAxis is one that a run covers, whatever its stride.
const shortAxis = 2

// extent cuts a node's memory down to what a layout touches, which is all that ordering then sees.
func (c *call) extent(n *node, at layout.Layout) (weft.Buffer[byte], layout.Layout) {
	lo, hi := at.Extent()
	size := n.dtype.size()
	return c.memory[n].Slice(lo*size, hi*size), layout.Layout{Axes: at.Axes, Offset: at.Offset - lo}
}

// put returns the store for a part of the step's node.
func (c *call) put(to layout.Layout, width int) any {
	data, at := c.extent(c.node, to)
	return elements[c.node.dtype].put(data, c.index(at, width))
}

// consume returns what computes an expression and stores it, given the value of one leaf.
func (c *call) consume(e *expression, carried *term, to layout.Layout, width int) weft.Func[func(kernels.Place)] {
	return elements[c.node.dtype].consume(c.put(to, width), c.bind(e, width, carried))
}

// bind returns the value of an expression. Terms that are the same share a Func.
func (c *call) bind(e *expression, width int, carried *term) any {
	bound := map[*term]any{}
	var bind func(t *term) any
	bind = func(t *term) any {
		if t.same != nil {
			t = t.same
		}
		if v := bound[t]; v != nil {
			return v
		}
		switch n := t.node; {
		case t == carried:
			bound[t] = elements[n.dtype].carried()
		case t.args != nil:
			args := make([]any, len(t.args))
			for i, arg := range t.args {
				args[i] = bind(arg)
			}
			bound[t] = n.apply(args)
		case n.source != nil:
			bound[t] = n.source(c.index(t.at, width))
		default:
			data, at := c.extent(n, t.at)
			bound[t] = elements[n.dtype].load(data, c.index(at, width))
		}
		return bound[t]
	}
	return bind(e.top)
}
