package tensor

import (
	"slices"

	"github.com/weft-gpu/weft"
)

// ToSlice computes t, whose elements are of type T, and returns them in row-major order.
// Its error is the first in making t, or else that of running it.
func ToSlice[T Element](t *Tensor) ([]T, error) {
	b, err := ToBuffer[T](t)
	if err != nil {
		return nil, err
	}
	if !t.dense() {
		defer b.Free()
	}
	data := make([]T, b.Len())
	return data, b.Read(data)
}

// ToBuffer returns t's elements in row-major order, for a kernel of your own. If t is stored in
// that order they are its own memory. Otherwise they are computed into a new buffer.
func ToBuffer[T Element](t *Tensor) (weft.Buffer[T], error) {
	if bad := mistyped[T](t); bad != nil {
		return weft.Buffer[T]{}, bad.err
	}
	if t = t.decoded().Compute(); t.err != nil {
		return weft.Buffer[T]{}, t.err
	}
	return as[T](t.node.data).Slice(t.view.Extent()), nil
}

// dense tells whether t is stored, in row-major order.
func (t *Tensor) dense() bool { return t.node.stored() && t.view.Contiguous() }

// Compute is the function [Compute] for one tensor. An error is held by the result.
func (t *Tensor) Compute() *Tensor {
	results, err := Compute(t)
	if err != nil {
		return &Tensor{err: err}
	}
	return results[0]
}

// Compute returns tensors that hold what some recipes give now, in row-major order. Use it
// to keep a result that is needed again, since a recipe is worked out afresh each time.
// A tensor that is already stored in that order is returned as it is, and a quantised one stays so.
func Compute(ts ...*Tensor) ([]*Tensor, error) {
	p, outputs, err := planFor(ts)
	if err != nil {
		return nil, err
	}
	var taken []weft.Buffer[byte]
	for n := range p.written {
		var data weft.Buffer[byte]
		if data, err = weft.AllocUninit[byte](p.dev, n.count*n.dtype.size()); err != nil {
			break
		}
		p.memory[n], taken = data, append(taken, data)
	}
	if err == nil && len(p.steps) > 0 {
		err = p.dev.Run(p.op())
	}
	if err != nil {
		for _, data := range taken {
			data.Free()
		}
		return nil, p.explain(err)
	}
	return results(ts, outputs, p.memory, true), nil
}

// planFor returns the node that stands for each tensor, or nil if it needs no computing.
func planFor(ts []*Tensor) (p *plan, nodes []*node, err error) {
	if bad := broken(ts...); bad != nil {
		return nil, nil, bad.err
	}
	if len(ts) == 0 || slices.ContainsFunc(ts, func(t *Tensor) bool { return t.node.dev == nil }) {
		return nil, nil, failf("it needs tensors that are on a device, and a Scalar is not").err
	}
	var outputs []output
	nodes = make([]*node, len(ts))
	for i, t := range ts {
		if t = t.storage(); !t.dense() {
			outputs = append(outputs, t.asOutput())
			nodes[i] = outputs[len(outputs)-1].node
		}
	}
	return newPlan(ts[0].node.dev, outputs...), nodes, nil
}

func results(ts []*Tensor, nodes []*node, memory map[*node]weft.Buffer[byte], owned bool) []*Tensor {
	ts = slices.Clone(ts)
	for i, n := range nodes {
		if n != nil {
			stored := over(memory[n], n.dtype, ts[i].storage().Shape())
			stored.node.owned = owned
			ts[i] = ts[i].keptIn(stored)
		}
	}
	return ts
}

// Assign returns the op that computes src into dst, which is a stored tensor or a view of one.
// src is broadcast to dst's shape, and must have its type. It may be made from dst, whose old
// elements it then sees. The op can be submitted or recorded beside any others.
func Assign(dst, src *Tensor) weft.Op {
	p, err := planAssign(dst, src)
	if err != nil {
		return weft.Compose(func(*weft.Composer) error { return err })
	}
	return p.op()
}

func planAssign(dst, src *Tensor) (*plan, error) {
	switch bad := broken(dst, src); {
	case bad != nil:
		return nil, bad.err
	case !dst.node.stored() || dst.view.Repeats():
		return nil, failf("the destination must be stored, as by FromSlice or Compute, and not broadcast").err
	case promote(dst, src) != dst.node.dtype || src.node.dtype != dst.node.dtype && !src.isScalar():
		return nil, failf("the destination holds %v and the source %v; use Cast", dst.node.dtype, src.node.dtype).err
	}
	if src = src.Cast(dst.node.dtype).Broadcast(dst.Shape()...); src.err != nil || dst.Len() == 0 {
		return newPlan(dst.node.dev), src.err
	}
	// Kernels write in order, so both are permuted to the order of dst's memory.
	order := dst.view.FastestFirst()
	slices.Reverse(order)
	dst, src = dst.Permute(order...), src.Permute(order...)

	into := func(src *Tensor) *plan {
		out := output{src.node, dst.view}
		p := newPlan(dst.node.dev, out)
		p.memory[dst.node], p.memory[out.node] = dst.node.data, dst.node.data
		if dst.view.Contiguous() { // for an operator that takes its memory whole
			p.memory[out.node], p.written[out.node] = (&call{memory: p.memory}).extent(dst.node, dst.view)
		}
		return p
	}
	if !src.whole() || !dst.view.Contiguous() {
		src = src.copied()
	}
	if p := into(src); !p.clobbers(dst) {
		return p, nil
	}
	return into(src.inMemory().copied()), nil
}
