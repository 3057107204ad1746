package product

import (
	"cmp"
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// RunLength is the number of elements that a [Loader] gives at once.
const RunLength = 8

// Number is the types that products are summed in.
type Number interface {
	float32 | float64 | int32 | int64
}

// Element is the types of factors. The 16-bit floats are summed in float32, and the others in themselves.
type Element interface {
	Number | gpu.Float16 | gpu.BFloat16
}

// Loader gives elements RunLength*run and on of a row of a matrix, with zeros past the row's end. If ok
// is false, they all count as zeros. It is asked only for runs that start within the matrix.
type Loader[T any] = weft.Func[func(batch, row, run int) (values [RunLength]T, ok bool)]

// Store takes each sum of a product, once.
type Store[S any] = weft.Func[func(batch, row, column int, sum S)]

// Factor is one side of a product. Its lines are the left side's rows or the right side's columns,
// and are as long as the product is deep.
type Factor[T any] struct {
	// Load reads a matrix whose rows are the lines, or with Across, one whose columns are.
	Load   Loader[T]
	Across bool
	// Verbatim means that Load returns a piece of a buffer as it is, which can be copied in the background.
	Verbatim bool
	// Slow means that a product that would call Load many times over for each run had better copy the factor first.
	Slow bool
}

// Shape is the sizes of a batch of products.
type Shape struct{ Batches, Rows, Columns, Depth int }

// Multiply returns the op that stores, for each batch, the sums of the products of each line of a
// with each line of b. What store writes must not be what the factors read.
func Multiply[T Element, S Number](shape Shape, a, b Factor[T], store Store[S]) weft.Op {
	return compose(func(p plan) error { return multiply(p, shape, a, b, store) })
}

func multiply[T Element, S Number](p plan, s Shape, a, b Factor[T], store Store[S]) error {
	switch {
	case min(s.Batches, s.Rows, s.Columns, s.Depth) < 0:
		return fmt.Errorf("a product cannot have the sizes %+v", s)
	case min(s.Batches, s.Rows, s.Columns) == 0:
		return nil
	case s.Depth == 0:
		p.Add(storeZerosOp(weft.Grid(s.Columns, s.Rows, s.Batches), store))
		return nil
	}
	if _, ok := widened[T, S](a); !ok {
		return notSummedIn[T, S]()
	}
	a, errA := a.quickened(p, s.Batches, s.Rows, s.Depth, s.Columns)
	b, errB := b.quickened(p, s.Batches, s.Columns, s.Depth, s.Rows)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	m := chooseMethod[T, S](p.machine, s, a, b)
	parts := m.parts(p.machine, s)
	if parts == 1 {
		p.Add(m.op(s, a, b, store))
		return nil
	}
	return multiplyInParts(p, m, s, parts, a, b, store)
}

// method is a kernel with its settings.
type method[T, S any] struct {
	op func(s Shape, a, b Factor[T], store Store[S]) weft.Op
	// A unit of its work has so many rows and columns, and is not worth less depth.
	rows, columns, depth int
	// perUnit is how many of those keep a compute unit busy.
	perUnit int
}

func chooseMethod[T Element, S Number](m machine, s Shape, a, b Factor[T]) method[T, S] {
	onTiles, tiled := tileMethod[T, S](m, s)
	few := mostThinLines
	if tiled {
		few /= 2
	}
	switch {
	case m.serial:
		return widening[T](serialMethod[S]())
	case s.Rows <= few && !a.Across && (s.Rows <= s.Columns || b.Across):
		return widening[T](thinMethod[S](m, s.Batches*s.Columns, s.Depth, b.Across))
	case s.Columns <= few && !b.Across:
		return swapping(widening[T](thinMethod[S](m, s.Batches*s.Rows, s.Depth, a.Across)))
	case tiled:
		return onTiles
	}
	return widening[T](blockMethod[S](m, s))
}

//weft:kernel
func storeZeros[S Number](it gpu.Item, store func(batch, row, column int, sum S)) {
	store(it.Z(), it.Y(), it.X(), 0)
}

// swapping has m compute the transposed product.
func swapping[T any, S Number](m method[T, S]) method[T, S] {
	op := m.op
	m.rows, m.columns = m.columns, m.rows
	m.op = func(s Shape, a, b Factor[T], store Store[S]) weft.Op {
		s.Rows, s.Columns = s.Columns, s.Rows
		return op(s, b, a, transposedFn(store))
	}
	return m
}

//weft:func bind=store
func transposed[S Number](store func(batch, row, column int, sum S), batch, row, column int, sum S) {
	store(batch, column, row, sum)
}
