package layout

import (
	"slices"

	"github.com/weft-gpu/weft/internal/ints"
)

// Compose returns the layout that puts position i at inner.At(outer.At(i)), if it finds
// strides for that. Its axes are outer's, some of them split in several. outer has positions.
//
// An element of outer is a number with a digit for each of inner's axes. Strides
// suffice if each of outer's axes moves one digit, and no digit ever carries.
func Compose(outer, inner Layout) (_ Layout, ok bool) {
	inner = inner.Merged()
	type digit struct{ place, lo, hi int }
	digits, place := make([]digit, len(inner.Axes)), 1
	for i, a := range slices.Backward(inner.Axes) {
		start := outer.Offset / place % a.Size
		digits[i], place = digit{place, start, start}, place*a.Size
	}
	var axes []Axis // fastest first
	for _, a := range slices.Backward(outer.Axes) {
		if a.Stride == 0 {
			axes = append(axes, a)
			continue
		}
		for a.Size > 1 {
			i := slices.IndexFunc(digits, func(d digit) bool { return d.place <= ints.Abs(a.Stride) })
			if i < 0 || a.Stride%digits[i].place != 0 {
				return Layout{}, false
			}
			d, size, step := &digits[i], a.Size, a.Stride/digits[i].place
			if turn := inner.Axes[i].Size / ints.Abs(step); turn > 1 && size%turn == 0 {
				size = turn // the rest of the axis moves the next digit
			}
			reach := (size - 1) * step
			if d.lo, d.hi = d.lo+min(reach, 0), d.hi+max(reach, 0); d.lo < 0 || d.hi >= inner.Axes[i].Size {
				return Layout{}, false
			}
			axes = append(axes, Axis{size, step * inner.Axes[i].Stride})
			a = Axis{a.Size / size, a.Stride * size}
		}
	}
	slices.Reverse(axes)
	return Layout{axes, inner.At(outer.Offset)}, true
}
