package harness

import (
	"errors"
	"math/rand/v2"
	"reflect"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/randkernel/sample"
)

// everyone stands in for the number of an item when none is singled out.
const everyone = -1

// guardElements follow each buffer, to catch writes past its end.
const guardElements = 4

// Launch makes the arguments for one run of a program, the same on every device.
type Launch struct {
	program *Case
	dev     *weft.Device
	only    int
	rand    *rand.Rand
	buffers []buffer
	err     error
}

type buffer struct {
	read func() (contents, error)
	free func()
}

// Grid is the program's grid, or the one item that is singled out if it can run alone.
func (l *Launch) Grid() weft.Range {
	c := l.program
	if l.only == everyone || c.Cooperative {
		return weft.Grid(c.Size...).Offset(c.Offset...)
	}
	var ones, position []int
	rest := l.only
	for axis, size := range c.Size {
		ones, position = append(ones, 1), append(position, c.Offset[axis]+rest%size)
		rest /= size
	}
	return weft.Grid(ones...).Offset(position...)
}

// Victim is the number of the one item that may fault, or negative if all may. It
// singles out an item that cannot run without its group.
func (l *Launch) Victim() int { return l.only }

// Value returns a random T.
func Value[T any](l *Launch) (v T) {
	fill(l.rand, reflect.ValueOf(&v).Elem())
	return v
}

// Buffer returns n random elements that start skew elements into their allocation.
func Buffer[T any](l *Launch, name string, n, skew int) weft.Buffer[T] {
	host := make([]T, skew+n+guardElements)
	fill(l.rand, reflect.ValueOf(host))
	whole, err := weft.Upload(l.dev, host)
	if err != nil {
		l.err = errors.Join(l.err, err)
		return whole
	}
	read := func() (contents, error) { return contents{name, skew, reflect.ValueOf(host)}, whole.Read(host) }
	l.buffers = append(l.buffers, buffer{read, whole.Free})
	return whole.Slice(skew, skew+n)
}

func (l *Launch) read() (all []contents, err error) {
	for _, b := range l.buffers {
		c, readErr := b.read()
		all, err = append(all, c), errors.Join(err, readErr)
	}
	return all, err
}

func (l *Launch) free() {
	for _, b := range l.buffers {
		b.free()
	}
}

func fill(r *rand.Rand, v reflect.Value) {
	switch {
	case v.Kind() == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case v.CanInt():
		v.SetInt(int64(sample.Bits(r)))
	case v.CanUint():
		v.SetUint(sample.Bits(r))
	case v.CanFloat():
		v.SetFloat(sample.Float(r))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(r, v.Field(i))
		}
	default:
		for i := range v.Len() {
			fill(r, v.Index(i))
		}
	}
}
