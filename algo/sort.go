package algo

import (
	"errors"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Sort writes the keys of src to dst in order. Equal keys keep their order, in either
// direction. The buffers have the same length, and may be the same buffer.
func Sort[K Key](dst, src weft.Buffer[K], order Order) weft.Op {
	return compose("Sort", func(p plan) error {
		none, err := weft.Scratch[struct{}](p.Composer, src.Len())
		if err := errors.Join(err, order.check(), needMatch("dst", "src", dst, src)); err != nil {
			return err
		}
		return sortKeys(p, pairs[K, struct{}]{dst, none}, pairs[K, struct{}]{src, none}, order)
	})
}

// SortPairs is [Sort] in which each key takes a value of any type along. All four buffers
// have the same length, and each destination may be the same buffer as its source.
func SortPairs[K Key, V any](dstKeys weft.Buffer[K], dstValues weft.Buffer[V], keys weft.Buffer[K], values weft.Buffer[V], order Order) weft.Op {
	return compose("SortPairs", func(p plan) error {
		if err := errors.Join(order.check(), needLen("values", values, keys.Len()),
			needMatch("dstKeys", "keys", dstKeys, keys), needMatch("dstValues", "values", dstValues, values),
			needApart("dstKeys and dstValues", dstKeys, dstValues),
			needApart("dstKeys and values", dstKeys, values), needApart("dstValues and keys", dstValues, keys),
		); err != nil {
			return err
		}
		dst, src := pairs[K, V]{dstKeys, dstValues}, pairs[K, V]{keys, values}
		if sizeOf[V]() > maxValueBytes {
			return sortByIndex(p, dst, src, order)
		}
		return sortKeys(p, dst, src, order)
	})
}

// pairs is keys and their values.
type pairs[K, V any] struct {
	keys   weft.Buffer[K]
	values weft.Buffer[V]
}

func scratchPairs[K, V any](p plan, n int) (pairs[K, V], error) {
	keys, err := weft.Scratch[K](p.Composer, n)
	if err != nil {
		return pairs[K, V]{}, err
	}
	values, err := weft.Scratch[V](p.Composer, n)
	return pairs[K, V]{keys, values}, err
}

// maxValueBytes is the size of the largest values that move with their keys in every pass.
const maxValueBytes = 16

// sortByIndex moves large values only once their places are known.
func sortByIndex[K Key, V any](p plan, dst, src pairs[K, V], order Order) error {
	all := weft.Grid(src.keys.Len())
	from, err := weft.Scratch[int](p.Composer, src.keys.Len())
	if err != nil {
		return err
	}
	if dst.values == src.values {
		if src.values, err = weft.Scratch[V](p.Composer, src.keys.Len()); err != nil {
			return err
		}
		p.Add(weft.Copy(src.values, dst.values))
	}
	p.Add(countUpOp(all, from))
	if err := sortKeys(p, pairs[K, int]{dst.keys, from}, pairs[K, int]{src.keys, from}, order); err != nil {
		return err
	}
	p.Add(gatherOp(all, dst.values, src.values, from))
	return nil
}

//weft:kernel
func countUp(it gpu.Item, dst []int) { dst[it.X()] = it.X() }

//weft:kernel
func gather[T any](it gpu.Item, dst, src []T, from []int) { dst[it.X()] = src[from[it.X()]] }

// sortKeys leaves the keys' type behind, so that all of one size share their kernels.
func sortKeys[K Key, V any](p plan, dst, src pairs[K, V], order Order) error {
	switch sizeOf[K]() {
	case 1:
		return sortAs[uint8](p, dst, src, order)
	case 2:
		return sortAs[uint16](p, dst, src, order)
	case 4:
		return sortAs[uint32](p, dst, src, order)
	}
	return sortAs[uint64](p, dst, src, order)
}

func sortAs[W word, K Key, V any](p plan, dst, src pairs[K, V], order Order) error {
	to, err := weft.Reinterpret[W](dst.keys)
	if err != nil {
		return err
	}
	from, err := weft.Reinterpret[W](src.keys)
	if err != nil {
		return err
	}
	return radixSort(p, pairs[W, V]{to, dst.values}, pairs[W, V]{from, src.values}, codingFor[K, W](order))
}
