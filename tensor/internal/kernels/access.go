package kernels

import "github.com/weft-gpu/weft/gpu"

// Pitch is what the compiler is told about a stride.
type Pitch uint8

// The pitches.
const (
	AnyPitch Pitch = iota
	ZeroPitch
	UnitPitch
)

func (p Pitch) times(i, stride int) int {
	switch p {
	case ZeroPitch:
		return 0
	case UnitPitch:
		return i
	}
	return i * stride
}

// Affine is the [Index] of one axis of rows and one of columns.
//
//weft:func bind=offset,rowStride,colStride,rows,cols const=rows,cols
func Affine(offset, rowStride, colStride int, rows, cols Pitch, row, col int) int {
	return offset + rows.times(row, rowStride) + cols.times(col, colStride)
}

// SplitRows adds to an [Index] a faster axis of rows. If shift is not 0, size is 1<<shift.
//
//weft:func bind=slower,size,stride,shift const=shift
func SplitRows(slower Index, size, stride int, shift uint8, row, col int) int {
	if shift != 0 {
		size = 1 << shift
	}
	row, at := divide(row, size)
	return slower(row, col) + at*stride
}

// SplitColumns adds to an [Index] a faster axis of columns.
//
//weft:func bind=slower,size,stride,pitch const=pitch
func SplitColumns(slower Index, size, stride int, pitch Pitch, row, col int) int {
	col, at := divide(col, size)
	return slower(row, col) + pitch.times(at, stride)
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
