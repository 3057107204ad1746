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
		job := convolving[T, S]{input: input.Data, weights: filters.Data, filters: f, images: input.Axes[0].Size, byPixel: c.ByPixel, store: store}
		job.geometry = geometry{
			y: tapping{c.Y, input.Axes[2], f.y.Size}, x: tapping{c.X, input.Axes[3], f.x.Size},
			offset: input.Offset, imageStride: input.Axes[0].Stride, channelStride: input.Axes[1].Stride,
			groups: c.Groups, channels: f.in.Size, together: 1,
		}
		if job.channels >= RunLength {
			if job.input, err = withChannelRuns(p, &job.geometry, input); err != nil {
				return err
			}
		}
		if !c.Transposed {
			return job.add(p)
		}
		for y := range min(c.Y.Stride, c.Y.Output) {
			for x := range min(c.X.Stride, c.X.Output) {
				if err := job.phase(y, x).add(p); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// convolving is a convolution that is not transposed.
type convolving[T Element, S Number] struct {
	geometry
	input, weights weft.Buffer[T]
	filters        filterLayout
	images         int
	byPixel        bool
	store          Store[S]
}

func (c convolving[T, S]) add(p plan) error {
	s := Shape{c.images * c.groups, c.filters.out.Size, c.pixels(), c.depth()}
	if min(s.Batches, s.Rows, s.Columns, s.Depth, c.y.Size, c.x.Size) == 0 {
		s.Depth = 0
	} else if c.channels < RunLength && s.Rows < RunLength {
		return c.addDirectly(p)
	}
	if c.byPixel || c.pixels() < fewPixels && c.images > 1 {
		c.together, s.Batches, s.Columns = c.images, c.groups, c.images*c.pixels()
	}
	var filters, patches Factor[T]
	if s.Depth > 0 {
		stride := roundUp(s.Depth, RunLength)
		packed, err := weft.Scratch[T](p.Composer, c.groups*s.Rows*stride)
		if err != nil {
			return err
		}
		p.Add(packFiltersOp(weft.Grid(stride, s.Rows, c.groups).Group(128), packed, c.weights, c.filters, c.channels))
		rows := dense(packed, c.groups, s.Rows, stride)
		rows.Batch = append([]Axis{{Size: s.Batches / c.groups}}, rows.Batch...)
		filters, patches = rows.along(stride), Factor[T]{Load: pixelRunFn(c.input, c.geometry), Across: true, Slow: true}
		if c.channels >= RunLength {
			patches = Factor[T]{Load: channelRunFn(c.input, c.inRuns()), Verbatim: true}
		}
	}
	switch store := byGroupFn(c.store, c.groups, s.Rows); {
	case c.byPixel:
		return multiply(p, Shape{s.Batches, s.Columns, s.Rows, s.Depth}, patches, filters, byPixelFn(c.store, s.Rows))
	case c.together > 1:
		return multiply(p, s, filters, patches, byImageFn(store, c.groups, c.pixels()))
	default:
		return multiply(p, s, filters, patches, store)
	}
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
