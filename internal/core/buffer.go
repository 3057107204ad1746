package core

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
)

// Buffer is a run of elements in a device's memory.
type Buffer[T any] struct {
	_    [0]*T // forbids conversion between element types
	span span
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*(*T)(nil))) }

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[T]())
}

// Alloc returns n elements, which are zero only if asked.
func Alloc[T any](d *Device, n int, zeroed bool) (Buffer[T], error) {
	return alloc[T](d, driver.DeviceLocal, n, zeroed)
}

// AllocHost returns n zero elements in pinned host memory.
func AllocHost[T any](d *Device, n int) (Buffer[T], error) {
	return alloc[T](d, driver.Staging, n, true)
}

func alloc[T any](d *Device, kind driver.MemoryKind, n int, zeroed bool) (b Buffer[T], err error) {
	element := reflect.TypeFor[T]()
	err = d.use(func() error {
		size, err := arraySize(element, n)
		if err != nil {
			return err
		}
		if d.native() {
			kind = driver.DeviceLocal // kernels' pages must be apart from staging, which the host uses in place
		}
		o, err := d.allocate(kind, size, zeroed)
		if err != nil {
			return err
		}
		if b.span = (span{owner: o, size: size, len: n}); d.config.Debug {
			o.origin = callers()
			d.census.add(o.storage, 1)
		}
		return nil
	})
	if err != nil {
		err = d.returned(fmt.Errorf("allocating %d of %v: %w", n, element, err))
	}
	return b, err
}

func arraySize(element reflect.Type, n int) (int, error) {
	size := int(element.Size())
	switch {
	case n < 0:
		return 0, errors.New("negative length")
	case size > 0 && n > math.MaxInt/size:
		return 0, fmt.Errorf("%w: the size in bytes overflows int", driver.ErrOutOfMemory)
	}
	return n * size, checkElement(element)
}

var pointerFree sync.Map // of the reflect.Type that checkElement has passed

func checkElement(t reflect.Type) error {
	if _, ok := pointerFree.Load(t); ok {
		return nil
	}
	if part := firstPointer(t); part != nil {
		return fmt.Errorf("a buffer's elements cannot hold pointers, as %v does; use indexes instead", part)
	}
	pointerFree.Store(t, nil)
	return nil
}

// firstPointer returns the first part of t that is not plain data, or nil.
func firstPointer(t reflect.Type) reflect.Type {
	switch kind := t.Kind(); {
	case kind >= reflect.Bool && kind <= reflect.Complex128:
		return nil
	case kind == reflect.Array:
		return firstPointer(t.Elem())
	case kind == reflect.Struct:
		for field := range t.Fields() {
			if part := firstPointer(field.Type); part != nil {
				return part
			}
		}
		return nil
	}
	return t
}

// Len is the number of elements.
func (b Buffer[T]) Len() int { return b.span.len }

// Device is where b is, or nil for the zero Buffer.
func (b Buffer[T]) Device() *Device {
	if b.span.owner == nil {
		return nil
	}
	return b.span.owner.device
}

// Slice is b[lo:hi:hi].
func (b Buffer[T]) Slice(lo, hi int) Buffer[T] {
	n := len(make([]struct{}, b.span.len)[lo:hi]) // for Go's own panic
	size := sizeOf[T]()
	return Buffer[T]{span: span{b.span.owner, b.span.offset + lo*size, n * size, n}}
}

// Reinterpret views b's bytes as elements of another type.
func Reinterpret[U, T any](b Buffer[T]) (Buffer[U], error) {
	s, to := b.span, reflect.TypeFor[U]()
	size := int(to.Size())
	err := checkElement(to)
	switch {
	case err != nil:
	case size == 0 || s.size%size != 0:
		err = fmt.Errorf("%d bytes do not divide into elements of %d", s.size, size)
	case s.offset%to.Align() != 0:
		err = fmt.Errorf("it starts at byte %d, which is not a multiple of %d", s.offset, to.Align())
	default:
		s.len = s.size / size
		return Buffer[U]{span: s}, nil
	}
	return Buffer[U]{}, describe(fmt.Errorf("reinterpreting a buffer as %v: %w", to, err))
}

// Overlap tells whether a and b share a byte.
func Overlap[T, U any](a Buffer[T], b Buffer[U]) bool {
	s, t := a.span, b.span
	return s.owner == t.owner && max(s.offset, t.offset) < min(s.offset+s.size, t.offset+t.size)
}

// Read copies b to dst.
func (b Buffer[T]) Read(dst []T) error { return transferOf(toHost, b, dst).run() }

// Write copies src to b.
func (b Buffer[T]) Write(src []T) error { return transferOf(toDevice, b, src).run() }

// ReadOp returns the op that copies b to dst.
func (b Buffer[T]) ReadOp(dst []T) Op { return Op{transferOf(toHost, b, dst)} }

// WriteOp returns the op that copies src to b.
func (b Buffer[T]) WriteOp(src []T) Op { return Op{transferOf(toDevice, b, src)} }

// Free frees the whole allocation that b is part of.
func (b Buffer[T]) Free() {
	o := b.span.owner
	if o == nil || o.borrowed {
		return
	}
	if o.cleanup.Stop(); o.free() && o.origin != "" {
		o.device.census.add(o.storage, -1)
	}
}
