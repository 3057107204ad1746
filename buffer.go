package weft

import "github.com/weft-gpu/weft/internal/core"

// Buffer is a run of elements in a device's memory, laid out as in Go. Like a
// slice, it is a small value whose copies share the elements. T holds no pointers.
//
// The zero Buffer has length 0 and belongs to no device; using it is an error.
type Buffer[T any] core.Buffer[T]

// Alloc returns a buffer of n zero elements. If there is no room for it, the error
// matches [ErrOutOfMemory].
func Alloc[T any](d *Device, n int) (Buffer[T], error) {
	b, err := core.Alloc[T](d.core(), n, true)
	return Buffer[T](b), err
}

// AllocUninit is [Alloc] without the zeroing, for a buffer that is written before
// it is read. It may hold what a freed buffer held.
func AllocUninit[T any](d *Device, n int) (Buffer[T], error) {
	b, err := core.Alloc[T](d.core(), n, false)
	return Buffer[T](b), err
}

// AllocHost is [Alloc] in the host's memory, pinned, and mapped for the device. A [Copy]
// to or from it runs at the full speed of the bus, a [Host] task sees it in place, and
// kernels can use it directly, which suits data that they touch once.
func AllocHost[T any](d *Device, n int) (Buffer[T], error) {
	b, err := core.AllocHost[T](d.core(), n)
	return Buffer[T](b), err
}

// Upload returns a buffer that holds a copy of src.
func Upload[T any](d *Device, src []T) (Buffer[T], error) {
	b, err := AllocUninit[T](d, len(src))
	if err != nil {
		return b, err
	}
	if err := b.Write(src); err != nil {
		b.Free()
		return Buffer[T]{}, err
	}
	return b, nil
}

// Reinterpret returns b's memory as elements of type U. Its size must be a
// multiple of U's size, and its start a multiple of U's alignment.
func Reinterpret[U, T any](b Buffer[T]) (Buffer[U], error) {
	u, err := core.Reinterpret[U](b.core())
	return Buffer[U](u), err
}

// Overlap tells whether two buffers share a byte.
func Overlap[T, U any](a Buffer[T], b Buffer[U]) bool { return core.Overlap(a.core(), b.core()) }

func (b Buffer[T]) core() core.Buffer[T] { return core.Buffer[T](b) }

// Len is the number of elements.
func (b Buffer[T]) Len() int { return b.core().Len() }

// Device is the device that holds b, or nil for the zero Buffer.
func (b Buffer[T]) Device() *Device { return (*Device)(b.core().Device()) }

// Slice returns the elements from lo up to hi, without copying. It panics, as Go
// does, unless 0 <= lo <= hi <= b.Len().
func (b Buffer[T]) Slice(lo, hi int) Buffer[T] { return Buffer[T](b.core().Slice(lo, hi)) }

// Read copies the buffer to dst, after all work submitted on it. Their lengths
// must be equal. If an op that was to write the buffer has failed, and no call has
// returned its error yet, Read does.
func (b Buffer[T]) Read(dst []T) error { return b.core().Read(dst) }

// Write copies src to the buffer, after all work submitted on it. Their lengths
// must be equal.
func (b Buffer[T]) Write(src []T) error { return b.core().Write(src) }

// Free frees the whole allocation that b is a part of. Work in flight finishes
// first, and any later use of the allocation is an error that matches [ErrFreed].
// Freeing again, or after the device has closed, does nothing.
//
// A buffer that becomes unreachable is freed too, but the garbage collector does
// not know how large it is, and may come late.
func (b Buffer[T]) Free() { b.core().Free() }
