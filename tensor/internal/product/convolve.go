package product

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// A convolution is a product for each image and group. Its rows are the filters and its columns the
// output's pixels, whose patches of the input are never written out. Depth runs over the taps, and within
// each over the channels.

// Images is an array of four axes: images, channels, rows and columns.
type Images[T any] struct {
	Data   weft.Buffer[T]
	Offset int
	Axes   [4]Axis
}

// Sweep is how filters move along one axis of an image.
type Sweep struct {
	Stride, Padding, Dilation int
	Output                    int // the size of the result
}

// Convolution is the settings of one.
type Convolution struct {
	Y, X   Sweep
	Groups int
	// Transposed makes it the gradient of the convolution with these settings, from its output to its input.
	Transposed bool
	// ByPixel makes the result one matrix, with a row for each pixel of each image and a column for each channel.
	ByPixel bool
}

// Convolve returns the op that stores a convolution, by image, channel and the pixel's number. The filters'
// axes are the output's channels, a group's input channels and the taps; or if it is transposed, the
// input's channels and a group's output channels.
func Convolve[T Element, S Number](c Convolution, input, filters Images[T], store Store[S]) weft.Op {
	return compose(func(p plan) error {
		f, err := filtersOf(c, input.Axes[1].Size, filters)
		if err != nil {
			return err
		}
		g := geometry{
			y: tapping{c.Y, input.Axes[2], f.y.Size}, x: tapping{c.X, input.Axes[3], f.x.Size},
			offset: input.Offset, imageStride: input.Axes[0].Stride, channelStride: input.Axes[1].Stride,
			groups: c.Groups, channels: f.in.Size, together: 1,
		}
		images := input.Axes[0].Size
		s := Shape{images * c.Groups, f.out.Size, g.pixels(), g.depth()}
		if c.ByPixel || g.pixels() < fewPixels && images > 1 {
			g.together, s.Batches, s.Columns = images, c.Groups, images*g.pixels()
		}
		finish := func(rows, patches Factor[T]) error {
			if c.ByPixel {
				return multiply(p, Shape{s.Batches, s.Columns, s.Rows, s.Depth}, patches, rows, byPixelFn(store, s.Rows))
			} else if g.together > 1 {
				return multiply(p, s, rows, patches, byImageFn(byGroupFn(store, c.Groups, s.Rows), c.Groups, g.pixels()))
			}
			return multiply(p, s, rows, patches, byGroupFn(store, c.Groups, s.Rows))
		}
		if min(s.Batches, s.Rows, s.Columns, s.Depth, g.y.Size, g.x.Size) == 0 {
			s.Depth = 0
			return finish(Factor[T]{}, Factor[T]{})
		}
		patches := Factor[T]{Load: pixelRunFn(input.Data, g, c.Transposed), Across: true}
		if g.channels >= RunLength {
			data, err := withChannelRuns(p, &g, input)
			if err != nil {
				return err
			}
			patches = Factor[T]{Load: channelRunFn(data, g.inRuns(), c.Transposed), Verbatim: true}
		}
		s.Depth = g.depth()
		stride := roundUp(s.Depth, RunLength)
		packed, err := weft.Scratch[T](p.Composer, c.Groups*s.Rows*stride)
		if err != nil {
			return err
		}
		p.Add(packFiltersOp(weft.Grid(stride, s.Rows, c.Groups).Group(128), packed, filters.Data, f, g.channels))
		rows := dense(packed, c.Groups, s.Rows, stride)
		rows.Batch = append([]Axis{{Size: s.Batches / c.Groups}}, rows.Batch...)
		return finish(rows.along(stride), patches)
	})
}

// fewPixels is how small an output must be for all images to make one product, in fuller blocks but with narrower writes.
const fewPixels = 1024

//weft:func bind=store,groups,channels
func byGroup[S Number](store func(batch, row, column int, sum S), groups, channels, batch, row, column int, sum S) {
	store(batch/groups, batch%groups*channels+row, column, sum)
}

//weft:func bind=store,groups,pixels
func byImage[S Number](store func(batch, row, column int, sum S), groups, pixels, batch, row, column int, sum S) {
	store(column/pixels*groups+batch, row, column%pixels, sum)
}

//weft:func bind=store,channels
func byPixel[S Number](store func(batch, row, column int, sum S), channels, group, row, column int, sum S) {
	store(0, row, group*channels+column, sum)
}

// filterLayout is where the filters of each group lie.
type filterLayout struct {
	offset, groupStride int
	out, in, y, x       Axis
}

func filtersOf[T any](c Convolution, channels int, filters Images[T]) (filterLayout, error) {
	whole, part := filters.Axes[0], filters.Axes[1]
	switch {
	case min(c.Groups, c.Y.Stride, c.X.Stride, c.Y.Dilation, c.X.Dilation) < 1 || min(c.Y.Output, c.X.Output) < 0:
		return filterLayout{}, fmt.Errorf("a convolution cannot have the settings %+v", c)
	case whole.Size%c.Groups != 0:
		return filterLayout{}, fmt.Errorf("%d filters do not make %d groups", whole.Size, c.Groups)
	}
	whole.Size /= c.Groups
	f := filterLayout{filters.Offset, whole.Size * whole.Stride, whole, part, filters.Axes[2], filters.Axes[3]}
	if c.Transposed {
		f.out, f.in = f.in, f.out
	}
	if f.in.Size*c.Groups != channels {
		return f, fmt.Errorf("the filters take %d channels, and the input has %d", f.in.Size*c.Groups, channels)
	}
	return f, nil
}

// packFilters writes each filter as a line of the product, with so many channels for each tap.
//
//weft:kernel
func packFilters[T any](it gpu.Item, dst, src []T, f filterLayout, channels int) {
	var x T
	if tap, channel := it.X()/channels, it.X()%channels; channel < f.in.Size && tap/f.x.Size < f.y.Size {
		x = src[f.offset+it.Z()*f.groupStride+it.Y()*f.out.Stride+channel*f.in.Stride+tap/f.x.Size*f.y.Stride+tap%f.x.Size*f.x.Stride]
	}
	dst[(it.Z()*it.GridSizeY()+it.Y())*it.GridSizeX()+it.X()] = x
}
