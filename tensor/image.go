package tensor

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
)

// Window is how pooling moves over the last two axes. For one axis, give a Size of {1, n}.
type Window struct {
	Size    [2]int // height and width
	Stride  [2]int // 0 means the size
	Padding [2]int // on each side; at most half the size
}

// MaxPool returns the greatest element in each window, padding aside.
func (t *Tensor) MaxPool(w Window) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	return t.node.dtype.number().pool(kernels.Max, t.working(), w).Cast(promote(t))
}

// AvgPool returns the mean of each window, in which padding counts as zeros.
func (t *Tensor) AvgPool(w Window) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	d := promote(t).floating()
	return d.number().pool(kernels.Add, t.Cast(d.working()), w).Div(Scalar(float64(w.Size[0] * w.Size[1]))).Cast(d)
}

func (numberOf[T]) pool(op kernels.Op, x *Tensor, w Window) *Tensor {
	shape := x.Shape()
	var moves [2]kernels.Window
	for i := range moves {
		if w.Stride[i] == 0 {
			w.Stride[i] = w.Size[i]
		}
		if len(shape) < 2 || w.Size[i] < 1 || w.Stride[i] < 1 || w.Padding[i] < 0 || w.Padding[i] > w.Size[i]/2 ||
			x.size(i-2) == 0 || badSize(w.Size[:]) != nil || w.Size[i] > x.size(i-2)+2*w.Padding[i] {
			return failf("window %+v does not fit shape %v", w, x.Shape())
		}
		moves[i] = kernels.Window{Length: x.size(i - 2), Stride: w.Stride[i], Padding: w.Padding[i]}
		shape[len(shape)-2+i] = (x.size(i-2)+2*w.Padding[i]-w.Size[i])/w.Stride[i] + 1
	}
	in := often(x)
	if w.Stride[0] >= w.Size[0] && w.Stride[1] >= w.Size[1] {
		in = once(x)
	}
	return operator(x.node.dtype, shape, shape[len(shape)-1], func(c *call) weft.Op {
		return generate(c, kernels.PoolFn(valueOf[T](c, 0, moves[1].Length), moves[0], moves[1], shape[len(shape)-2],
			identity[T](op), kernels.ArithmeticFn[T](op), w.Size[0], w.Size[1]), false)
	}, in)
}

// ResizeNearest gives the last two axes a new size. Each new pixel is the old one in which it starts.
func (t *Tensor) ResizeNearest(height, width int) *Tensor {
	shape, y, x, bad := t.resized(height, width)
	if bad != nil {
		return bad
	}
	t = t.Cast(promote(t))
	return operator(t.node.dtype, shape, width, func(c *call) weft.Op { return elements[t.node.dtype].nearest(c, y, x) }, often(t))
}

func (elementOf[T]) nearest(c *call, y, x kernels.Stretch) weft.Op {
	return generate(c, kernels.NearestFn(valueOf[T](c, 0, x.From), y, x), true)
}

// ResizeBilinear gives the last two axes a new size. Each new pixel is interpolated at its
// centre, as PyTorch does without align_corners. Integers give Float32.
func (t *Tensor) ResizeBilinear(height, width int) *Tensor {
	shape, y, x, bad := t.resized(height, width)
	if bad != nil {
		return bad
	}
	d := promote(t).floating()
	return d.float().bilinear(t.Cast(d.working()), shape, y, x).Cast(d)
}

func (floatOf[T]) bilinear(t *Tensor, shape []int, y, x kernels.Stretch) *Tensor {
	return operator(t.node.dtype, shape, x.To, func(c *call) weft.Op {
		return generate(c, kernels.BilinearFn(valueOf[T](c, 0, x.From), y, x), true)
	}, often(t))
}

func (t *Tensor) resized(height, width int) (shape []int, y, x kernels.Stretch, bad *Tensor) {
	if bad := broken(t); bad != nil {
		return nil, y, x, bad
	}
	if t.rank() < 2 || t.size(-2) == 0 || t.size(-1) == 0 ||
		badSize([]int{height, t.size(-2)}) != nil || badSize([]int{width, t.size(-1)}) != nil {
		return nil, y, x, failf("shape %v cannot be resized to %v", t.Shape(), []int{height, width})
	}
	return append(t.Shape()[:t.rank()-2], height, width), kernels.Stretch{From: t.size(-2), To: height}, kernels.Stretch{From: t.size(-1), To: width}, nil
}
