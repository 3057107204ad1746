// Package stored is what the file formats share: an array as bytes on the host.
package stored

import (
	"fmt"
	"io"
	"math"
)

// Type is that of an array's elements.
type Type uint8

// The types. A Bool is a byte.
const (
	Float32 Type = iota
	Float16
	BFloat16
	Float64
	Int32
	Int64
	Uint8
	Bool
)

// Size is the number of bytes in an element.
func (t Type) Size() int {
	return [...]int{Float32: 4, Float16: 2, BFloat16: 2, Float64: 8, Int32: 4, Int64: 8, Uint8: 1, Bool: 1}[t]
}

// MaxAxes is NumPy's limit. It also keeps errors that quote a shape short.
const MaxAxes = 64

// Array is elements in row-major order, little-endian.
type Array struct {
	Type  Type
	Shape []int
	Data  []byte
}

// Size returns the number of bytes in an array. Strides must fit an int even if an axis is empty.
func Size(t Type, shape []int) (int, error) {
	if len(shape) > MaxAxes {
		return 0, fmt.Errorf("the shape has over %d axes", MaxAxes)
	}
	size, bound := t.Size(), t.Size()
	for _, n := range shape {
		if n < 0 {
			return 0, fmt.Errorf("shape %v has a negative size", shape)
		}
		if n > math.MaxInt/bound {
			return 0, fmt.Errorf("shape %v is too large", shape)
		}
		size, bound = size*n, bound*max(n, 1)
	}
	return size, nil
}

// Check tells whether the array has as much data as its shape needs.
func (a Array) Check() error {
	size, err := Size(a.Type, a.Shape)
	if err == nil && size != len(a.Data) {
		return fmt.Errorf("shape %v needs %d bytes, not %d", a.Shape, size, len(a.Data))
	}
	return err
}

// File is a file of known size, such as an [io.SectionReader] or a [bytes.Reader].
type File interface {
	io.ReaderAt
	Size() int64
}

// Section returns n bytes of f, which errors call what. It allocates only if f has them.
func Section(f File, what string, at int64, n uint64) ([]byte, error) {
	if left := uint64(max(f.Size()-at, 0)); n > left {
		return nil, fmt.Errorf("the file is cut short: it has %d of the %d bytes of %s", left, n, what)
	}
	data := make([]byte, n)
	if _, err := io.ReadFull(io.NewSectionReader(f, at, int64(n)), data); err != nil {
		return nil, fmt.Errorf("reading %s: %w", what, err)
	}
	return data, nil
}
