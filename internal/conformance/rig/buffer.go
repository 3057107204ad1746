package rig

import (
	"bytes"
	"slices"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft"
)

var guard = bytes.Repeat([]byte{0xa5}, 256)

// Upload returns a buffer that holds src between guard bytes. When the test ends,
// it fails if they have changed.
func Upload[T any](t *testing.T, dev *weft.Device, src []T) weft.Buffer[T] {
	t.Helper()
	size := len(src) * int(unsafe.Sizeof(src[0]))
	data := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(src))), size)
	whole, err := weft.Upload(dev, slices.Concat(guard, data, guard))
	Must(t, err)
	end := len(guard) + size
	t.Cleanup(func() {
		defer whole.Free()
		for _, start := range []int{0, end} {
			if !bytes.Equal(Read(t, whole.Slice(start, start+len(guard))), guard) {
				t.Errorf("a kernel wrote outside a %T of length %d", src, len(src))
			}
		}
	})
	inner, err := weft.Reinterpret[T](whole.Slice(len(guard), end))
	Must(t, err)
	return inner
}

// Alloc is [Upload] of n zeros.
func Alloc[T any](t *testing.T, dev *weft.Device, n int) weft.Buffer[T] {
	t.Helper()
	return Upload(t, dev, make([]T, n))
}

// Read returns what b holds.
func Read[T any](t *testing.T, b weft.Buffer[T]) []T {
	t.Helper()
	all := make([]T, b.Len())
	Must(t, b.Read(all))
	return all
}

// Launcher is that of a kernel with one output and one input.
type Launcher[Out, In any] = func(grid weft.Range, out weft.Buffer[Out], in weft.Buffer[In]) weft.Op

// Map runs an item for each input, and returns an output for each.
func Map[Out, In any](t *testing.T, dev *weft.Device, launch Launcher[Out, In], inputs []In) []Out {
	t.Helper()
	out := Alloc[Out](t, dev, len(inputs))
	Run(t, dev, launch(weft.Grid(len(inputs)), out, Upload(t, dev, inputs)))
	return Read(t, out)
}
