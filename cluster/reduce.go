package cluster

import (
	"fmt"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/cluster/internal/planner"
	"github.com/weft-gpu/weft/cluster/internal/region"
	"github.com/weft-gpu/weft/cluster/plan"
)

// Reduce combines all of src, in the order of its elements, into dst's one element. It does
// not wait: later kernels can use dst, or [Buffer.Read] fetches it.
//
// Each device reduces a slab, and the first combines their results. So a float sum can differ
// in its last bits between clusters of different sizes.
func Reduce[T any](dst, src *Buffer[T], op algo.Operator[T]) error {
	return src.base().do(func(c *Cluster) error {
		if err := dst.base().check(c); err != nil {
			return fmt.Errorf("Reduce: %w", err)
		} else if n := dst.planned.Box.Volume(); n != 1 {
			return fmt.Errorf("Reduce: buffer %q has %d elements, but needs 1", dst.planned.Name, n)
		}
		// Only slabs that are not empty have a result, so idle devices add nothing.
		split := c.byDevice(src.planned.Box, anywhere)
		slabs := slices.Collect(split.Chunks())
		if src.partials == nil {
			partials, err := newBuffer[T](c, "partial results of "+src.planned.Name, len(slabs))
			if err != nil {
				return err
			}
			src.partials = partials.base()
		}
		number := make(map[weft.Box]int, len(slabs))
		for i, slab := range slabs {
			number[weft.Box(slab)] = i
		}
		own := Custom(func(slab weft.Box) weft.Box {
			return weft.Box{Min: [3]int{number[slab], 0, 0}, Max: [3]int{number[slab] + 1, 1, 1}}
		})
		if err := reduceChunks(c, split, view{src.partials, own}, view{src.base(), OneToOne()}, op); err != nil {
			return err
		}
		return reduceChunks(c, undivided, view{dst.base(), All()}, view{src.partials, All()}, op)
	})
}

// reduceChunks has each chunk reduce its box of src into its element of dst.
func reduceChunks[T any](c *Cluster, split planner.Split, dst, src view, op algo.Operator[T]) error {
	l := &layout{split: split, views: []view{dst, src}}
	c.key = append(c.key[:0], 'R')
	t := c.find(l)
	if t == nil {
		t = c.keep("Reduce", l, l.overwriting([]Use{{writes: true}, {reads: true}}))
	}
	return c.issue(t, 0, func(p *plan.Plan, _ int) {
		for _, chunk := range p.Chunks {
			c.executor.devices[chunk.Device].compute.Submit(weft.Compose(func(composer *weft.Composer) error {
				var packed [2]weft.Buffer[T]
				for i, v := range chunk.Views {
					var err error
					if packed[i], err = pack(composer, elements[T](c.executor.memory(v.Store, chunk.Device)), v.Store.Box, v.Box); err != nil {
						return err
					}
				}
				composer.Add(algo.Reduce(packed[0], packed[1], op))
				return nil
			}))
		}
	})
}

// pack returns a box of a store in place if it is contiguous, and otherwise a copy.
func pack[T any](c *weft.Composer, store weft.Buffer[T], holds, box region.Box) (weft.Buffer[T], error) {
	if box.Empty() {
		return store, nil
	}
	first, last := holds.Index(box.Min), holds.Index([3]int{box.Max[0] - 1, box.Max[1] - 1, box.Max[2] - 1})
	if last-first+1 == box.Volume() {
		return store.Slice(first, last+1), nil
	}
	packed, err := weft.Scratch[T](c, box.Volume())
	if err == nil {
		c.Add(weft.CopyBox(packed, weft.Box(box), store, weft.Box(holds), weft.Box(box)))
	}
	return packed, err
}
