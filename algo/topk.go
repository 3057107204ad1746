package algo

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// TopK fills dst with the elements that [Sort] would put first, in that order: the greatest
// for [Descending] and the least for [Ascending]. dst is no longer than src.
func TopK[K Key](dst weft.Buffer[Indexed[K]], src weft.Buffer[K], order Order) weft.Op {
	return compose("TopK", func(p plan) error {
		if dst.Len() > src.Len() {
			return fmt.Errorf("dst has %d elements and src only %d", dst.Len(), src.Len())
		}
		if err := errors.Join(order.check(), needApart("dst and src", dst, src)); err != nil {
			return err
		}
		switch sizeOf[K]() {
		case 1:
			return topK[uint8](p, dst, src, order)
		case 2:
			return topK[uint16](p, dst, src, order)
		case 4:
			return topK[uint32](p, dst, src, order)
		}
		return topK[uint64](p, dst, src, order)
	})
}

func topK[W word, K Key](p plan, dst weft.Buffer[Indexed[K]], src weft.Buffer[K], order Order) error {
	code := codingFor[K, W](order)
	keys, err := weft.Reinterpret[W](src)
	if err != nil {
		return err
	}
	top, err := weft.Reinterpret[Indexed[W]](dst)
	if err != nil {
		return err
	}
	// So few keys are sorted sooner than a selection is launched.
	if keys.Len() <= choose(p.serial, serialRun, 4*p.group) {
		return topBySorting(p, top, keys, code)
	}
	return topBySelecting(p, top, keys, code)
}

func topBySorting[W word](p plan, dst weft.Buffer[Indexed[W]], keys weft.Buffer[W], code coding[W]) error {
	all, err := scratchPairs[W, Indexed[W]](p, keys.Len())
	if err != nil {
		return err
	}
	p.Add(addIndexesOp(weft.Grid(keys.Len()), all.values, keys))
	if err := radixSort(p, all, pairs[W, Indexed[W]]{keys, all.values}, code); err != nil {
		return err
	}
	p.Add(weft.Copy(dst, all.values.Slice(0, dst.Len())))
	return nil
}

//weft:kernel
func addIndexes[T any](it gpu.Item, dst []Indexed[T], src []T) {
	dst[it.X()] = withIndex(src[it.X()], it.X())
}

// topBySelecting finds the rank of the last key that is wanted, collects those before it and
// enough of its equals, and sorts only those.
func topBySelecting[W word](p plan, dst weft.Buffer[Indexed[W]], keys weft.Buffer[W], code coding[W]) (err error) {
	top := pairs[W, Indexed[W]]{values: dst}
	if top.keys, err = weft.Scratch[W](p.Composer, dst.Len()); err != nil {
		return err
	}
	last, err := findCutoff(p, keys, dst.Len(), code)
	if err != nil {
		return err
	}
	n := parts(keys.Len(), maskBits)
	marks, err := scratchPairs[uint64, int](p, 2*n)
	if err != nil {
		return err
	}
	masks, ends := marks.keys, marks.values
	p.Add(markTopOp(weft.Grid(2*n), masks, ends, keys, last, code))
	if err := scan(p, ends, ends, Sum[int](), inclusive); err != nil {
		return err
	}
	p.Add(collectTopOp(weft.Grid(2*n), top.keys, top.values, keys, masks, ends))
	return radixSort(p, top, top, code)
}

// cutoff is what is known of the rank of the last key that is wanted.
type cutoff[W word] struct {
	code        coding[W]
	rank, known W     // its high digits, and their mask
	shift       uint8 // of the next digit
	wanted      int   // how many of the keys with those high digits
}

// findCutoff settles a digit at a time, from the highest.
func findCutoff[W word](p plan, keys weft.Buffer[W], k int, code coding[W]) (c weft.Buffer[cutoff[W]], err error) {
	if c, err = weft.Scratch[cutoff[W]](p.Composer, 1); err != nil {
		return c, err
	}
	counts, err := weft.Scratch[int](p.Composer, digits)
	if err != nil {
		return c, err
	}
	p.Add(weft.Fill(counts, 0), weft.Fill(c, cutoff[W]{code: code, shift: uint8((sizeOf[W]() - 1) * digitBits), wanted: k}))
	for range sizeOf[W]() {
		if err := tally(p, counts, keys, binning[W, cutoff[W]]{nextDigitFn[W](), countAnyFn[W, cutoff[W]]()}, c); err != nil {
			return c, err
		}
		p.Add(settleDigitOp(p.groups(1), c, counts))
	}
	return c, nil
}

//weft:func
func nextDigit[W word](key W, c cutoff[W]) int {
	rank := c.code.rank(key)
	return choose(rank&c.known == c.rank, int(uint8(rank>>c.shift)), -1)
}

// settleDigit also clears the counts for the next one.
//
//weft:kernel
func settleDigit[W word](it gpu.Item, state []cutoff[W], counts []int) {
	slots := gpu.SharedSlice[int](it, subgroups(it))
	c := state[0]
	scanDigits(it, slots, func(digit int) int { return counts[digit] }, func(digit, before int) {
		if before < c.wanted && c.wanted <= before+counts[digit] {
			state[0] = cutoff[W]{c.code, c.rank | W(digit)<<c.shift, c.known | (digits-1)<<c.shift, c.shift - digitBits, c.wanted - before}
		}
		counts[digit] = 0
	})
}

// markTop writes masks of the keys before the cutoff, and then masks of its equals.
//
//weft:kernel const=code
func markTop[W word](it gpu.Item, masks []uint64, counts []int, keys []W, state []cutoff[W], code coding[W]) {
	half, last := len(masks)/2, state[0].rank
	// Neighbouring items take the two masks of the same keys, which are then read once.
	n, equal := it.X()/2, it.X()%2
	lo, width := choose(equal == 1, last, 0), choose(equal == 1, 1, last)
	mask := maskOf(keys, n, func(key W) bool { return code.rank(key)-lo < width })
	masks[equal*half+n], counts[equal*half+n] = mask, bits.OnesCount64(mask)
}

//weft:kernel
func collectTop[W word](it gpu.Item, topKeys []W, top []Indexed[W], keys []W, masks []uint64, ends []int) {
	eachMarked(masks[it.X()], it.X()%(len(masks)/2), ends[it.X()], len(top), func(to, from int) {
		topKeys[to], top[to] = keys[from], Indexed[W]{keys[from], from}
	})
}
