package algo

import (
	"errors"
	"math/bits"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Compact copies the elements of src for which keep is true to the front of dst, in order,
// and writes their number to count's one element. It leaves the rest of dst as it was.
// If dst is too short it gets the first of them, and count is greater than its length.
// dst must not overlap src.
func Compact[T any](dst weft.Buffer[T], count weft.Buffer[int], src weft.Buffer[T], keep weft.Func[func(T) bool]) weft.Op {
	return compose("Compact", func(p plan) error { return compact(p, dst, count, src, src, keep) })
}

// CompactBy is [Compact] for the elements whose flags are true. There is one flag for each.
func CompactBy[T any](dst weft.Buffer[T], count weft.Buffer[int], src weft.Buffer[T], flags weft.Buffer[bool]) weft.Op {
	return compose("CompactBy", func(p plan) error { return compact(p, dst, count, src, flags, isTrueFn) })
}

//weft:func
func isTrue(flag bool) bool { return flag }

// Elements are chosen by masks, with a bit for each. A scan of the bits in each mask
// then tells where the elements go.
const (
	maskBits = 64
	// So many items share so many masks when they copy.
	copyItems, copyMasks = 32, 4
)

func compact[T, F any](p plan, dst weft.Buffer[T], count weft.Buffer[int], src weft.Buffer[T], flags weft.Buffer[F], keep weft.Func[func(F) bool]) error {
	if err := errors.Join(needLen("count", count, 1), needLen("flags", flags, src.Len()), needApart("dst and src", dst, src),
		needApart("count and dst", count, dst), needApart("count and src", count, src)); err != nil {
		return err
	}
	teams := parts(src.Len(), copyMasks*maskBits)
	marks, err := scratchPairs[uint64, int](p, teams*copyMasks)
	if err != nil {
		return err
	}
	masks, ends := marks.keys, marks.values
	p.Add(markKeptOp(weft.Grid(masks.Len()), masks, ends, flags, keep))
	if err := scan(p, ends, ends, Sum[int](), inclusive); err != nil {
		return err
	}
	if p.serial {
		p.Add(copyByMaskOp(weft.Grid(masks.Len()), dst, count, src, masks, ends))
	} else {
		p.Add(copyByRowOp(weft.Grid(teams*copyItems), dst, count, src, masks, ends))
	}
	return nil
}

//weft:kernel
func markKept[T any](it gpu.Item, masks []uint64, counts []int, src []T, keep func(T) bool) {
	mask := maskOf(src, it.X(), keep)
	masks[it.X()], counts[it.X()] = mask, bits.OnesCount64(mask)
}

// maskOf returns the nth mask of src.
func maskOf[T any](src []T, n int, keep func(T) bool) (mask uint64) {
	first := n * maskBits
	if first > len(src)-maskBits {
		for i := first; i < len(src); i++ {
			mask |= uint64(oneIf(keep(src[i]))) << (i % maskBits)
		}
		return mask
	}
	const batch = 16 // copied at once, so that the loads are wide
	for bit := 0; bit < maskBits; bit += batch {
		var some uint32
		for k, v := range [batch]T(src[first+bit:][:batch]) {
			some |= oneIf(keep(v)) << k
		}
		mask |= uint64(some) << bit
	}
	return mask
}

func oneIf(b bool) (n uint32) {
	if b {
		n = 1
	}
	return n
}

// eachMarked visits the elements of the nth mask, with the places below limit that they go to.
// end is the place after the last of them.
func eachMarked(mask uint64, n, end, limit int, visit func(to, from int)) {
	for to := end - bits.OnesCount64(mask); mask != 0 && to < limit; to, mask = to+1, mask&(mask-1) {
		visit(to, n*maskBits+bits.TrailingZeros64(mask))
	}
}

//weft:kernel
func copyByMask[T any](it gpu.Item, dst []T, count []int, src []T, masks []uint64, ends []int) {
	n := it.X()
	if n == 0 {
		count[0] = ends[len(ends)-1]
	}
	eachMarked(masks[n], n, ends[n], len(dst), func(to, from int) { dst[to] = src[from] })
}

// copyByRow has neighbouring items copy neighbouring elements, and each load several before it stores.
//
//weft:kernel
func copyByRow[T any](it gpu.Item, dst []T, count []int, src []T, masks []uint64, ends []int) {
	const rows = copyMasks * maskBits / copyItems
	var held [rows]T
	var to [rows]uint
	for row := range rows {
		n, bit := it.X()/copyItems*copyMasks+row*copyItems/maskBits, row*copyItems%maskBits+it.X()%copyItems
		rest, end := masks[n]>>bit, ends[n]
		to[row] = uint(len(dst))
		if from := n*maskBits + bit; rest&1 != 0 && from < len(src) {
			to[row], held[row] = uint(end-bits.OnesCount64(rest)), src[from]
		}
	}
	for row := range rows {
		if i := to[row]; i < uint(len(dst)) {
			dst[i] = held[row]
		}
	}
	if it.X() == 0 {
		count[0] = ends[len(ends)-1]
	}
}
