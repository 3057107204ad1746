package tensor

import (
	"slices"

	"github.com/weft-gpu/weft/internal/ints"
	"github.com/weft-gpu/weft/tensor/internal/layout"
)

func (t *Tensor) with(view layout.Layout) *Tensor { return &Tensor{node: t.node, view: view} }

// Reshape gives the elements another shape, in which one size may be -1 to have it worked
// out. It is a view, unless strides cannot describe the result.
func (t *Tensor) Reshape(shape ...int) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	sizes, open := slices.Clone(shape), slices.Index(shape, -1)
	if open >= 0 {
		sizes[open] = 1
	}
	if bad := badShape(sizes); bad != nil {
		return bad
	}
	count := layout.Dense(sizes...).Count()
	if open >= 0 && count > 0 {
		sizes[open] = t.Len() / count
		count *= sizes[open]
	}
	if count != t.Len() || open >= 0 && slices.Contains(shape, 0) {
		return failf("shape %v cannot become %v", t.Shape(), shape)
	}
	return t.reshaped(sizes...)
}

// reshaped is Reshape for a shape that is known to fit, and may have any number of axes.
func (t *Tensor) reshaped(shape ...int) *Tensor {
	if t.err != nil {
		return t
	}
	if view, ok := t.view.Reshaped(shape); ok {
		return t.with(view)
	}
	return t.Contiguous().reshaped(shape...)
}

// Permute returns the view whose axis i is t's axes[i].
func (t *Tensor) Permute(axes ...int) *Tensor {
	order, bad := t.distinctAxes(axes)
	if bad != nil {
		return bad
	}
	if len(order) != t.rank() {
		return failf("axes %v are not an order of those of shape %v", axes, t.Shape())
	}
	return t.with(t.view.Permuted(order))
}

func (t *Tensor) distinctAxes(axes []int) (numbers []int, bad *Tensor) {
	if bad := broken(t); bad != nil {
		return nil, bad
	}
	for _, axis := range axes {
		if axis, bad = t.axis(axis); bad != nil {
			return nil, bad
		}
		if slices.Contains(numbers, axis) {
			return nil, failf("axes %v name one of shape %v twice", axes, t.Shape())
		}
		numbers = append(numbers, axis)
	}
	return numbers, nil
}

// Transpose returns the view with two axes swapped.
func (t *Tensor) Transpose(a, b int) *Tensor {
	a, bad := t.axis(a)
	if bad == nil {
		b, bad = t.axis(b)
	}
	if bad != nil {
		return bad
	}
	axes := slices.Clone(t.view.Axes)
	axes[a], axes[b] = axes[b], axes[a]
	return t.with(layout.Layout{Axes: axes, Offset: t.view.Offset})
}

// Slice returns the view that has, along an axis, positions lo, lo+step and so on, stopping
// before hi. With a negative step it goes down: Slice(axis, n-1, -1, -1) reverses n positions.
func (t *Tensor) Slice(axis, lo, hi, step int) *Tensor {
	axis, bad := t.axis(axis)
	if bad != nil {
		return bad
	}
	size := t.size(axis)
	switch {
	case step > 0 && 0 <= lo && lo <= hi && hi <= size:
		return t.with(t.view.Sliced(axis, lo, ints.Parts(hi-lo, min(step, size+1)), step))
	case step < 0 && -1 <= hi && hi <= lo && lo < size:
		return t.with(t.view.Sliced(axis, lo, ints.Parts(lo-hi, -max(step, -size-1)), step))
	}
	return failf("%d to %d in steps of %d does not lie along axis %d of shape %v", lo, hi, step, axis, t.Shape())
}

// Broadcast returns the view that repeats t along new first axes, and along those of size 1.
func (t *Tensor) Broadcast(shape ...int) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	if bad := badShape(shape); bad != nil {
		return bad
	}
	view, ok := t.view.Broadcast(shape)
	if !ok {
		return failf("shape %v does not broadcast to %v", t.Shape(), shape)
	}
	return t.with(view)
}

// commonShape returns what some shapes broadcast to, if they do.
func commonShape(shapes ...[]int) (common []int, ok bool) {
	for _, shape := range shapes {
		if added := len(shape) - len(common); added > 0 {
			common = slices.Concat(shape[:added], common)
		}
		for i, size := range shape {
			if have := &common[len(common)-len(shape)+i]; *have == 1 {
				*have = size
			} else if size != 1 && size != *have {
				return nil, false
			}
		}
	}
	return common, true
}

// Contiguous returns the same array with its elements side by side in row-major order. That
// is t itself if they are already, and otherwise a copy that other operators may fuse away.
func (t *Tensor) Contiguous() *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	if t.view.Contiguous() {
		return t
	}
	return t.copied()
}

func (t *Tensor) copied() *Tensor {
	return pointwise(t.node.dtype, func(args []any) any { return args[0] }, t).cheaply()
}

// inMemory returns a copy of t in row-major order that is never fused away.
func (t *Tensor) inMemory() *Tensor {
	return assemble(t.Shape(), []piece{{t, layout.Dense(t.Shape()...)}})
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
