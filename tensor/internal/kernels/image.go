package kernels

// An image here is rows of pixels, and planes follow each other.

// Window is how pooling steps along an axis of some length.
type Window struct{ Length, Stride, Padding int }

// Pool combines a window of the source, in which padding counts as the identity. The result's
// planes have so many rows.
//
//weft:func bind=src,y,x,rows,identity,combine,height,width const=height,width
func Pool[T any](src Value[T], y, x Window, rows int, identity T, combine func(a, b T) T, height, width int, p Place) T {
	plane, row := divide(p.Row, rows)
	total := identity
	for dy := range height {
		for dx := range width {
			atY, atX := row*y.Stride+dy-y.Padding, p.Col*x.Stride+dx-x.Padding
			nearY, nearX := max(min(atY, y.Length-1), 0), max(min(atX, x.Length-1), 0)
			v := src(Place{Row: plane*y.Length + nearY, Col: nearX})
			if nearY != atY || nearX != atX {
				v = identity
			}
			total = combine(total, v)
		}
	}
	return total
}

// Stretch is the length of an axis before and after resizing.
type Stretch struct{ From, To int }

// Nearest resizes by taking the pixel in which each new pixel starts.
//
//weft:func bind=src,y,x
func Nearest[T any](src Value[T], y, x Stretch, p Place) T {
	plane, row := divide(p.Row, y.To)
	atY, _ := divide(row*y.From, y.To)
	atX, _ := divide(p.Col*x.From, x.To)
	return src(Place{Row: plane*y.From + atY, Col: atX})
}

// between returns the two pixels whose centres a new pixel's lies between, and the second's weight.
func between[T Float](s Stretch, at int) (first, second int, weight T) {
	first, rest := divide(max((2*at+1)*s.From-s.To, 0), 2*s.To)
	return first, min(first+1, s.From-1), T(rest) * (1 / T(2*s.To))
}

// Bilinear resizes by weighing the four nearest pixels.
//
//weft:func bind=src,y,x
func Bilinear[T Float](src Value[T], y, x Stretch, p Place) T {
	plane, row := divide(p.Row, y.To)
	top, bottom, down := between[T](y, row)
	left, right, across := between[T](x, p.Col)
	line := func(row int) T {
		row += plane * y.From
		return (1-across)*src(Place{Row: row, Col: left}) + across*src(Place{Row: row, Col: right})
	}
	return (1-down)*line(top) + down*line(bottom)
}
