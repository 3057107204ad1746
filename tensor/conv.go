package tensor

import (
	"cmp"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/product"
)

// Conv2DOptions is how filters move over an image, by height and then width. A Stride, Dilation or Groups of 0 means 1.
type Conv2DOptions struct {
	Stride, Padding, Dilation [2]int
	// OutputPadding is added to the end of a transposed convolution's result. It is less than the stride or the dilation.
	OutputPadding [2]int
	// Groups divides the channels of the input and of the result into runs that do not mix.
	Groups int
	// ChannelsLast means that the channels are the last axis of the input and of the result, not the second. That is faster.
	ChannelsLast bool
}

// Conv1DOptions is [Conv2DOptions] for one axis.
type Conv1DOptions struct {
	Stride, Padding, Dilation, OutputPadding, Groups int
	ChannelsLast                                     bool
}

// Conv2D slides filters [out, in/groups, height, width] over images [batch, in, height, width], without
// flipping them, as PyTorch does. A bias that is added next is fused in. 16-bit floats are summed in float32.
func Conv2D(x, filters *Tensor, o Conv2DOptions) *Tensor { return convolve(x, filters, o, 2, false) }

// ConvTranspose2D is the gradient of [Conv2D] with respect to its input. Its filters are [in, out/groups, height, width].
func ConvTranspose2D(x, filters *Tensor, o Conv2DOptions) *Tensor {
	return convolve(x, filters, o, 2, true)
}

// Conv1D is [Conv2D] for filters [out, in/groups, length] over [batch, in, length].
func Conv1D(x, filters *Tensor, o Conv1DOptions) *Tensor {
	return convolve(x, filters, o.in2D(), 1, false)
}

// ConvTranspose1D is the gradient of [Conv1D] with respect to its input. Its filters are [in, out/groups, length].
func ConvTranspose1D(x, filters *Tensor, o Conv1DOptions) *Tensor {
	return convolve(x, filters, o.in2D(), 1, true)
}

func (o Conv1DOptions) in2D() Conv2DOptions {
	return Conv2DOptions{[2]int{1: o.Stride}, [2]int{1: o.Padding}, [2]int{1: o.Dilation}, [2]int{1: o.OutputPadding}, o.Groups, o.ChannelsLast}
}

// sweep returns how filters of so many taps move along an axis of some size, if they can.
func (o Conv2DOptions) sweep(axis, size, taps int, transposed bool) (s product.Sweep, ok bool) {
	const most = 1 << 30 // so that nothing here overflows
	s = product.Sweep{Stride: cmp.Or(o.Stride[axis], 1), Padding: o.Padding[axis], Dilation: cmp.Or(o.Dilation[axis], 1)}
	extra := o.OutputPadding[axis]
	if min(s.Stride, s.Dilation, size, taps) < 1 || min(s.Padding, extra) < 0 || max(s.Stride, s.Dilation, s.Padding, taps) > most {
		return s, false
	}
	reach := (taps-1)*s.Dilation + 1
	if transposed {
		s.Output = (size-1)*s.Stride - 2*s.Padding + reach + extra
		return s, s.Output > 0 && extra < max(s.Stride, s.Dilation) && badSize([]int{size, s.Stride}) == nil
	}
	s.Output = (size+2*s.Padding-reach)/s.Stride + 1
	return s, reach <= size+2*s.Padding && extra == 0
}

// convolve works along the last of two axes if it is given one.
func convolve(x, filters *Tensor, o Conv2DOptions, axes int, transposed bool) *Tensor {
	if bad := broken(x, filters); bad != nil {
		return bad
	}
	if x.rank() != 2+axes || filters.rank() != 2+axes {
		return failf("shapes %v and %v do not have %d axes each", x.Shape(), filters.Shape(), 2+axes)
	}
	d := promote(x, filters)
	images, taps := x.Cast(d.factor()), filters.Cast(d.factor())
	if axes == 1 {
		height := 2
		if o.ChannelsLast {
			height = 1
		}
		images, taps = images.withUnitAxis(height), taps.withUnitAxis(2)
	}
	if o.ChannelsLast {
		images = images.Permute(0, 3, 1, 2)
	}
	if bad := broken(images, taps); bad != nil {
		return bad
	}
	how := product.Convolution{Groups: cmp.Or(o.Groups, 1), Transposed: transposed, ByPixel: o.ChannelsLast}
	in, out := taps.size(1)*how.Groups, taps.size(0)
	if transposed {
		in, out = out, in
	}
	if how.Groups < 1 || how.Groups > max(taps.size(0), 1) || taps.size(0)%how.Groups != 0 || in != images.size(1) {
		return failf("the channels of shapes %v and %v do not match in %d groups", x.Shape(), filters.Shape(), how.Groups)
	}
	var fits [2]bool
	how.Y, fits[0] = o.sweep(0, images.size(2), taps.size(2), transposed)
	how.X, fits[1] = o.sweep(1, images.size(3), taps.size(3), transposed)
	if !fits[0] || !fits[1] {
		return failf("filters of shape %v do not fit shape %v with these options", filters.Shape(), x.Shape())
	}
	pixels := []int{how.Y.Output, how.X.Output}[2-axes:]
	shape, width := append([]int{x.size(0), out}, pixels...), how.Y.Output*how.X.Output
	if o.ChannelsLast {
		shape, width = append(append([]int{x.size(0)}, pixels...), out), out
	}
	if in == 0 {
		return zerosFor(d, shape, x)
	}
	return operator(d.working(), shape, width, func(c *call) weft.Op { return factors[d.factor()].convolve(c, how, out) },
		buffered(images), buffered(taps)).Cast(d)
}

// withUnitAxis inserts an axis of size 1.
func (t *Tensor) withUnitAxis(axis int) *Tensor {
	if t.err != nil {
		return t
	}
	return t.reshaped(slices.Insert(t.Shape(), axis, 1)...)
}

func (factorOf[T, S]) convolve(c *call, how product.Convolution, channels int) weft.Op {
	images := func(i int) product.Images[T] {
		data, at := bufferOf[T](c, i)
		return product.Images[T]{Data: data, Offset: at.Offset, Axes: [4]product.Axis(at.Axes)}
	}
	return product.Convolve(how, images(0), images(1), product.InRowsFn(storeOf[S](c), channels))
}
