package product

// A transposed convolution is an ordinary one for each phase: the places in its output that lie a
// stride apart. Only some of the taps reach those, so nothing is multiplied by an inserted zero.

// phase returns the convolution for the places that start at y and x, given a transposed one's settings.
func (c convolving[T, S]) phase(y, x int) convolving[T, S] {
	whole := c.geometry
	var skipped [2]int
	c.y, c.filters.y, skipped[0] = c.y.phase(y, c.filters.y)
	c.x, c.filters.x, skipped[1] = c.x.phase(x, c.filters.x)
	c.filters.offset += skipped[0] + skipped[1]
	if c.pixels() != whole.pixels() {
		width := whole.x.sweep.Output
		c.store = spreadFn(c.store, c.byPixel, y*width+x, [3]Axis{
			{Stride: whole.pixels()}, {Size: c.y.sweep.Output, Stride: whole.y.sweep.Stride * width}, {Size: c.x.sweep.Output, Stride: whole.x.sweep.Stride},
		})
	}
	return c
}

// phase returns the ordinary sweep for the places from first on, its taps, and the offset of the first of those.
func (t tapping) phase(first int, taps Axis) (_ tapping, _ Axis, offset int) {
	s := t.sweep
	var reaching []int
	for tap := range taps.Size {
		if (first+s.Padding-tap*s.Dilation)%s.Stride == 0 {
			reaching = append(reaching, tap)
		}
	}
	tap, step := 0, 0
	if len(reaching) > 0 {
		tap, step = reaching[0], reaching[min(len(reaching)-1, 1)]-reaching[0]
	}
	t.sweep = Sweep{Stride: 1, Padding: (tap*s.Dilation - first - s.Padding) / s.Stride, Dilation: -step * s.Dilation / s.Stride, Output: pieces(s.Output-first, s.Stride)}
	t.taps = len(reaching)
	return t, Axis{Size: t.taps, Stride: step * taps.Stride}, tap * taps.Stride
}

// spread stores a phase's pixels in their places, given the axes of its images, rows and columns among all.
//
//weft:func bind=store,byPixel,first,axes const=byPixel
func spread[S Number](store func(batch, row, column int, sum S), byPixel bool, first int, axes [3]Axis, batch, row, column int, sum S) {
	place := func(pixel int) int {
		line := pixel / axes[2].Size
		return first + line/axes[1].Size*axes[0].Stride + line%axes[1].Size*axes[1].Stride + pixel%axes[2].Size*axes[2].Stride
	}
	if byPixel {
		store(batch, place(row), column, sum)
	} else {
		store(batch, row, place(column), sum)
	}
}
