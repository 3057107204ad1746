package bind

import (
	"unsafe"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/native"
)

// Row is a run of items along X, for the CPU to execute.
type Row struct{ row native.Row }

// Span returns the items' X, from lo up to hi.
func (r *Row) Span() (lo, hi int) { return r.row.Lo, r.row.Hi }

// Next moves on to the following row, if there is one. Calling it spares fetching the
// arguments for each row.
func (r *Row) Next() bool { return r.row.Next() }

// Item starts the item at x.
func (r *Row) Item(x int) gpu.Item {
	r.row.At[0] = x // one call deeper, this would leave a no-op in the loop
	return gpu.Item(r.row.Item())
}

// ValueArg returns the ith argument, which [Value] or [Var] made.
func ValueArg[T any](r *Row, i int) T { return *(*T)(r.row.Args[i].Data) }

// SliceArg returns the ith argument, which [Slice] made. It is never nil, and its
// capacity is its length.
func SliceArg[T any](r *Row, i int) []T {
	arg := &r.row.Args[i]
	return unsafe.Slice((*T)(arg.Data), arg.Len)
}

// ViewArg returns the ith argument, which [View] made.
func ViewArg[T any](r *Row, i int) gpu.View[T] {
	return gpu.View[T](native.NewView[T](r.row.Args[i].View))
}

// FuncArg returns the ith argument, which [Func] made.
func FuncArg[F any](r *Row, i int) F { return r.row.Args[i].Func.(F) }
