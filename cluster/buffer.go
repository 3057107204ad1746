package cluster

import (
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster/internal/planner"
	"github.com/weft-gpu/weft/cluster/internal/region"
	"github.com/weft-gpu/weft/cluster/plan"
	"github.com/weft-gpu/weft/gpu"
)

// Buffer is an array of 1 to 3 dimensions that all ranks share. It takes memory only where
// it is used, so it may be larger than any one device or machine.
//
// Pass it to a launcher as a [weft.Viewer], and what each chunk touches of it is inferred
// from the kernel. Or pass what [Buffer.With] returns.
type Buffer[T any] struct{ buffer }

// buffer is what does not depend on the type of the elements.
type buffer struct {
	cluster  *Cluster
	planned  *planner.Buffer
	axes     int
	freed    bool
	partials *buffer // of its reductions
	window   func(memory weft.Buffer[byte], holds, allowed, array weft.Box) weft.Window
}

// NewBuffer returns a buffer with 1 to 3 sizes, of which the first varies fastest. Reading
// an element that has not been written is an error. The name is for errors and plans.
func NewBuffer[T any](c *Cluster, name string, size ...int) (b *Buffer[T], err error) {
	err = c.do(func() (err error) {
		if b, err = newBuffer[T](c, name, size...); err != nil {
			return fmt.Errorf("buffer %q: %w", name, err)
		}
		_, err = c.note(fmt.Sprintf("NewBuffer[%v](%q, %v)", reflect.TypeFor[T](), name, b.planned.Box))
		return err
	})
	return b, err
}

func newBuffer[T any](c *Cluster, name string, size ...int) (*Buffer[T], error) {
	// Reinterpret refuses what cannot be an element.
	if _, err := weft.Reinterpret[T](weft.Buffer[byte]{}); err != nil {
		return nil, err
	} else if len(size) < 1 || len(size) > 3 {
		return nil, fmt.Errorf("it needs 1 to 3 sizes, not %d", len(size))
	}
	elementSize, box := int(reflect.TypeFor[T]().Size()), region.Box{Max: [3]int{1, 1, 1}}
	bytes := elementSize
	for axis, n := range size {
		if n < 0 || n > math.MaxInt/bytes {
			return nil, fmt.Errorf("its sizes %v are negative, or their product overflows int", size)
		}
		box.Max[axis], bytes = n, bytes*max(n, 1)
	}
	window := func(memory weft.Buffer[byte], holds, allowed, array weft.Box) weft.Window {
		return elements[T](memory).Window(holds, allowed, array)
	}
	return &Buffer[T]{buffer{cluster: c, planned: c.planner.NewBuffer(name, box, elementSize), axes: len(size), window: window}}, nil
}

// elements returns memory that was allocated for a Buffer[T], which makes it fit.
func elements[T any](memory weft.Buffer[byte]) weft.Buffer[T] {
	typed, _ := weft.Reinterpret[T](memory)
	return typed
}

func (b *Buffer[T]) base() *buffer {
	if b == nil {
		return new(buffer)
	}
	return &b.buffer
}

// check tells why c cannot use b.
func (b *buffer) check(c *Cluster) error {
	switch {
	case b == nil || b.planned == nil:
		return errors.New("the Buffer did not come from NewBuffer")
	case b.cluster != c:
		return fmt.Errorf("buffer %q belongs to another Cluster", b.planned.Name)
	case b.freed:
		return fmt.Errorf("%q: %w", b.planned.Name, weft.ErrFreed)
	}
	return nil
}

// do is Cluster.do for a buffer's method.
func (b *buffer) do(call func(c *Cluster) error) error {
	return b.cluster.do(func() error {
		if err := b.check(b.cluster); err != nil {
			return err
		}
		return call(b.cluster)
	})
}

// Box is all of b's positions.
func (b *Buffer[T]) Box() weft.Box {
	if planned := b.base().planned; planned != nil {
		return weft.Box(planned.Box)
	}
	return weft.Box{}
}

// With returns b for a launcher, with a pattern in place of the inferred one.
func (b *Buffer[T]) With(p Pattern) weft.Viewer[T] { return &patterned[T]{view{b.base(), p}} }

type patterned[T any] struct{ view }

var errNotSubmitted = errors.New("a cluster's buffer can be used only through Cluster.Submit")

// View makes b a [weft.Viewer]. It always fails, since only [Cluster.Submit] can find b's memory.
func (b *Buffer[T]) View(*weft.Device, weft.Box) (weft.Buffer[T], weft.Box, error) {
	return weft.Buffer[T]{}, weft.Box{}, errNotSubmitted
}

func (*patterned[T]) View(*weft.Device, weft.Box) (weft.Buffer[T], weft.Box, error) {
	return weft.Buffer[T]{}, weft.Box{}, errNotSubmitted
}

// viewer is any Viewer that this package makes.
type viewer interface{ asView() view }

func (b *Buffer[T]) asView() view    { return view{buffer: b.base()} }
func (p *patterned[T]) asView() view { return p.view }

//weft:kernel
func fill[T any](it gpu.Item, b gpu.View[T], value T) { *b.At3(it.X(), it.Y(), it.Z()) = value }

// Fill sets every element, and does not wait. The hints are as for [Cluster.Submit].
func (b *Buffer[T]) Fill(value T, hints ...Hint) error {
	size := b.Box().Max
	return b.base().cluster.Submit(fillOp(weft.Grid(size[:b.base().axes]...), b, value), hints...)
}

// readPiece bounds the bytes that Read holds besides the caller's.
const readPiece = 64 << 20

// Read copies a box to dst, packed, on every rank. All must ask for the same box. It then
// does as [Cluster.Wait].
func (b *Buffer[T]) Read(box weft.Box, dst []T) error {
	return b.transfer("Read", region.Box(box), len(dst), func(c *Cluster, box region.Box) error {
		pieces := planner.Split{Grid: box, Step: anywhere, Places: box.Volume()*b.planned.ElementSize/readPiece + 1, Parts: 1}
		for piece := range pieces.Chunks() {
			err := c.onHost("Read", c.byRank(region.Box{Max: [3]int{c.ranks, 1, 1}}), func(t *Task) error {
				data, _ := b.In(t)
				copy(dst[box.Index(piece.Min):], data)
				return nil
			}, Reads(b, Fixed(weft.Box(piece))))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Write sets a box from src, which must be the same on every rank. Each device takes a
// slab. It then does as [Cluster.Wait].
func (b *Buffer[T]) Write(box weft.Box, src []T) error {
	return b.transfer("Write", region.Box(box), len(src), func(c *Cluster, box region.Box) error {
		return c.onHost("Write", c.byDevice(box, anywhere), func(t *Task) error {
			data, slab := b.In(t)
			copy(data, src[box.Index(slab.Min):])
			return nil
		}, Writes(b, OneToOne()))
	})
}

func (b *Buffer[T]) transfer(call string, box region.Box, length int, start func(*Cluster, region.Box) error) error {
	return b.base().do(func(c *Cluster) error {
		if name := b.planned.Name; !b.planned.Box.Holds(box) {
			return fmt.Errorf("%s: %v is not within buffer %q, which is %v", call, box, name, b.planned.Box)
		} else if length != box.Volume() {
			return fmt.Errorf("%s: the slice has %d elements, but %v of buffer %q has %d", call, length, box, name, box.Volume())
		}
		_ = c.job.Fail(start(c, box)) // wait returns it
		return c.wait("Wait")
	})
}

// Free frees b's memory once the work on it has ended. Any later use is an error that matches
// [weft.ErrFreed]. Freeing again, or after the cluster has failed or closed, does nothing.
func (b *Buffer[T]) Free() {
	c := b.base().cluster
	_ = c.do(func() (err error) { // the next call returns it
		for part := &b.buffer; part != nil && !part.freed; part = part.partials {
			part.freed = true
			if _, err = c.note(fmt.Sprintf("Free of %q", part.planned.Name)); err == nil {
				err = c.carryOut(c.planner.Release(part.planned), 0, func(*plan.Plan, int) {})
			}
		}
		return err
	})
}
