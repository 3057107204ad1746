package product

import (
	"fmt"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

type convolutionCase struct {
	Convolution
	input, filters  [4]int
	storage         storage
	software, large bool
}

var channelsLast = storage{order: []int{0, 2, 3, 1}}

var convolutionCases = map[string]convolutionCase{
	"same": {
		Convolution: Convolution{Y: Sweep{1, 1, 1, 6}, X: Sweep{1, 1, 1, 5}, Groups: 1},
		input:       [4]int{2, 16, 6, 5}, filters: [4]int{12, 16, 3, 3}, software: true,
	},
	"channels last": {
		Convolution: Convolution{Y: Sweep{2, 0, 1, 3}, X: Sweep{1, 2, 2, 7}, Groups: 2},
		input:       [4]int{1, 16, 7, 5}, filters: [4]int{20, 8, 3, 2}, storage: channelsLast,
	},
	"few channels": {
		Convolution: Convolution{Y: Sweep{2, 2, 1, 5}, X: Sweep{3, 1, 1, 4}, Groups: 1},
		input:       [4]int{3, 3, 9, 11}, filters: [4]int{10, 3, 5, 3}, storage: gaps,
	},
	"depthwise": {
		Convolution: Convolution{Y: Sweep{1, 1, 1, 33}, X: Sweep{1, 1, 1, 35}, Groups: 3},
		input:       [4]int{2, 3, 33, 35}, filters: [4]int{3, 1, 3, 3}, software: true,
	},
	"transposed": {
		Convolution: Convolution{Y: Sweep{2, 1, 1, 8}, X: Sweep{3, 0, 2, 12}, Groups: 2, Transposed: true},
		input:       [4]int{2, 18, 4, 3}, filters: [4]int{18, 9, 3, 3},
	},
	"sparse phases": {
		Convolution: Convolution{Y: Sweep{4, 1, 2, 13}, X: Sweep{3, 0, 1, 8}, Groups: 1, Transposed: true},
		input:       [4]int{2, 2, 3, 3}, filters: [4]int{2, 3, 4, 2},
	},
	"no channels": {
		Convolution: Convolution{Y: Sweep{1, 0, 1, 2}, X: Sweep{1, 0, 1, 2}, Groups: 1},
		input:       [4]int{2, 0, 2, 2}, filters: [4]int{3, 0, 1, 1}, software: true,
	},
	"large": {
		Convolution: Convolution{Y: Sweep{1, 1, 1, 56}, X: Sweep{1, 1, 1, 56}, Groups: 1},
		input:       [4]int{6, 64, 56, 56}, filters: [4]int{256, 64, 3, 3}, large: true,
	},
}

// tapped is the place in the input that a tap joins to one in the output, found by search.
func (c convolutionCase) tapped(s Sweep, size, out, tap int) (in int, ok bool) {
	for in := range size {
		from, to := in, out
		if c.Transposed {
			from, to = out, in
		}
		if from == to*s.Stride-s.Padding+tap*s.Dilation {
			return in, true
		}
	}
	return 0, false
}

func testConvolution[T Element](t *testing.T, kinds []kind, names ...string) {
	for _, name := range names {
		c := convolutionCases[name]
		t.Run(fmt.Sprintf("%T %s", *new(T), name), func(t *testing.T) {
			eachKind(t, c.software, kinds, func(t *testing.T, dev *weft.Device) {
				if c.large {
					onHardware(t, dev)
				}
				x, w := newArray[T](t, dev, c.storage, c.input[:]...), newArray[T](t, dev, c.storage, c.filters[:]...)
				ins, outs := c.input[1]/c.Groups, c.filters[0]/c.Groups
				if c.Transposed {
					outs = c.filters[1]
				}
				op := func(byPixel bool) func(Store[float32]) weft.Op {
					how := c.Convolution
					how.ByPixel = byPixel
					return func(store Store[float32]) weft.Op {
						return Convolve(how, Images[T]{x.data, x.offset, [4]Axis(x.axes)}, Images[T]{w.data, w.offset, [4]Axis(w.axes)}, store)
					}
				}
				want := func(image, out, pixel int) (sum float64) {
					for tap := range c.filters[2] * c.filters[3] {
						i, j := tap/c.filters[3], tap%c.filters[3]
						row, rowOK := c.tapped(c.Y, c.input[2], pixel/c.X.Output, i)
						column, columnOK := c.tapped(c.X, c.input[3], pixel%c.X.Output, j)
						for in := out / outs * ins; rowOK && columnOK && in < (out/outs+1)*ins; in++ {
							weight := w.at(out, in%ins, i, j)
							if c.Transposed {
								weight = w.at(in, out%outs, i, j)
							}
							sum += weight * x.at(image, in, row, column)
						}
					}
					return sum
				}
				pixels := c.Y.Output * c.X.Output
				check(t, dev, c.input[0], outs*c.Groups, pixels, 0, op(false), want)
				if dev.Info().Kind != weft.Software {
					check(t, dev, 1, c.input[0]*pixels, outs*c.Groups, 0, op(true), func(_, row, out int) float64 { return want(row/pixels, out, row%pixels) })
				}
			})
		})
	}
}

func TestConvolution(t *testing.T) {
	testConvolution[float32](t, []kind{noTiles}, "same", "few channels", "depthwise", "transposed", "sparse phases", "no channels")
	testConvolution[gpu.Float16](t, []kind{tiles}, "channels last", "few channels", "depthwise", "large")
}
