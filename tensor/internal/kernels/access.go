package kernels

import (
	"math"

	"github.com/weft-gpu/weft/gpu"
)

// Known is a number that is compiled in, or else [Unknown]. It stands beside the same number as an argument.
type Known int

// Unknown leaves the number to the argument.
const Unknown Known = math.MinInt

func (k Known) or(n int) int {
	if k == Unknown {
		return n
	}
	return int(k)
}

// Affine is the [Index] of one axis of rows and one of columns.
//
//weft:func bind=offset,rowStride,colStride,known const=known
func Affine(offset, rowStride, colStride int, known [3]Known, row, col int) int {
	return known[0].or(offset) + row*known[1].or(rowStride) + col*known[2].or(colStride)
}

// SplitRows adds to an [Index] a faster axis of rows.
//
//weft:func bind=slower,size,stride,known const=known
func SplitRows(slower Index, size, stride int, known [2]Known, row, col int) int {
	row, at := divide(row, known[0].or(size))
	return slower(row, col) + at*known[1].or(stride)
}

// SplitColumns adds to an [Index] a faster axis of columns.
//
//weft:func bind=slower,size,stride,known const=known
func SplitColumns(slower Index, size, stride int, known [2]Known, row, col int) int {
	col, at := divide(col, known[0].or(size))
	return slower(row, col) + at*known[1].or(stride)
}

// Load is the [Value] of a buffer.
//
//weft:func bind=src,index
func Load[T any](src []T, index Index, p Place) T { return src[index(p.Row, p.Col)] }

// Position is the [Value] of an array that holds its own indexes.
//
//weft:func bind=index
func Position(index Index, p Place) int64 { return int64(index(p.Row, p.Col)) }

// Constant is the same everywhere.
//
//weft:func bind=v
func Constant[T any](v T, _ Place) T { return v }

// Carried is the [Value] that [Finish] was given.
//
//weft:func
func Carried[T any](p Place) T { return gpu.Bitcast[T](p.Carried) }

// Put is the [Store] of a buffer.
//
//weft:func bind=dst,index
func Put[T any](dst []T, index Index, row, col int, v T) { dst[index(row, col)] = v }

// Consume stores a value.
//
//weft:func bind=store,value
func Consume[T any](store Store[T], value Value[T], p Place) { store(p.Row, p.Col, value(p)) }

// Finish is a [Store] that carries what it is given into a further computation.
//
//weft:func bind=consume
func Finish[T any](consume func(p Place), row, col int, v T) {
	consume(Place{row, col, gpu.Bitcast[uint64](v)})
}

// Apply1 is the [Value] of a function of another.
//
//weft:func bind=f,a
func Apply1[A, R any](f func(A) R, a Value[A], p Place) R { return f(a(p)) }

// Apply2 is the [Value] of a function of two others.
//
//weft:func bind=f,a,b
func Apply2[A, B, R any](f func(A, B) R, a Value[A], b Value[B], p Place) R { return f(a(p), b(p)) }

// Select is a where the condition is not zero, and b elsewhere.
//
//weft:func bind=condition,a,b
func Select[T any](condition Value[uint8], a, b Value[T], p Place) T {
	x, y := a(p), b(p) // loads behind a branch would be neither wide nor overlapped
	if condition(p) != 0 {
		y = x
	}
	return y
}
