package tensor

import (
	"slices"

	"github.com/weft-gpu/weft/tensor/internal/kernels"
	"github.com/weft-gpu/weft/tensor/internal/layout"
)

type madeIndex struct {
	at    layout.Layout
	width int
	index index
}

// index returns the same Func for the same layout, so that the compiler works it out once.
func (c *call) index(at layout.Layout, width int) index {
	at = at.Merged()
	i := slices.IndexFunc(c.indexes, func(k madeIndex) bool {
		return k.width == width && k.at.Offset == at.Offset && slices.Equal(k.at.Axes, at.Axes)
	})
	if i < 0 {
		i, c.indexes = len(c.indexes), append(c.indexes, madeIndex{at, width, newIndex(at, width, compiledIn{strides: 1})})
	}
	return c.indexes[i].index
}

// compiledIn says which of a layout's numbers are. Each that is makes for more programs.
type compiledIn struct {
	strides     int  // from 0 up to this
	powersOfTwo bool // sizes that are
}

// newIndex takes a layout that splits at the width.
func newIndex(at layout.Layout, width int, fixed compiledIn) index {
	knownIf := func(yes bool, n int) kernels.Known {
		if yes {
			return kernels.Known(n)
		}
		return kernels.Unknown
	}
	stride := func(n int) kernels.Known { return knownIf(0 <= n && n <= fixed.strides, n) }
	axis := func(a layout.Axis) [2]kernels.Known {
		return [2]kernels.Known{knownIf(fixed.powersOfTwo && a.Size == powerOfTwo(a.Size), a.Size), stride(a.Stride)}
	}
	slowest := func(l layout.Layout) (stride int, faster []layout.Axis) {
		if len(l.Axes) == 0 {
			return 0, nil
		}
		return l.Axes[0].Stride, l.Axes[1:]
	}
	rows, columns, _ := at.Split(width)
	rowStride, fasterRows := slowest(rows)
	colStride, fasterColumns := slowest(columns)
	f := kernels.AffineFn(at.Offset, rowStride, colStride, [3]kernels.Known{knownIf(at.Offset == 0, 0), stride(rowStride), stride(colStride)})
	for _, a := range fasterRows {
		f = kernels.SplitRowsFn(f, a.Size, a.Stride, axis(a))
	}
	for _, a := range fasterColumns {
		f = kernels.SplitColumnsFn(f, a.Size, a.Stride, axis(a))
	}
	return f
}
