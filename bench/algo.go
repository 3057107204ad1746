package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
)

// algoProblem has op turn n random words into so many results, and leave the words as they were.
func algoProblem(n, results int, op func(dst, src weft.Buffer[uint32]) weft.Op, check func(got, src []uint32) error) problem {
	src := randomWords(n)
	return problem{
		size:   n,
		arrays: [][]byte{unwritten(4 * results), cast[byte](src)},
		prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
			return repeat(dev, op(typed[uint32](arrays[0]), typed[uint32](arrays[1])))
		},
		check:  func(result []byte) error { return check(cast[uint32](result), src) },
		figure: billionsPerSecond(float64(n)),
	}
}

func sumProblem(n int) problem {
	op := func(dst, src weft.Buffer[uint32]) weft.Op { return algo.Reduce(dst, src, algo.Sum[uint32]()) }
	return algoProblem(n, 1, op, func(got, src []uint32) error {
		var want uint32
		for _, v := range src {
			want += v
		}
		if got[0] != want {
			return fmt.Errorf("got %d, want %d", got[0], want)
		}
		return nil
	})
}

func scanProblem(n int) problem {
	op := func(dst, src weft.Buffer[uint32]) weft.Op { return algo.Scan(dst, src, algo.Sum[uint32]()) }
	return algoProblem(n, n, op, func(got, src []uint32) error {
		var want uint32
		for i, v := range src {
			if want += v; got[i] != want {
				return fmt.Errorf("element %d is %d, want %d", i, got[i], want)
			}
		}
		return nil
	})
}

func sortProblem(n int) problem {
	op := func(dst, src weft.Buffer[uint32]) weft.Op { return algo.Sort(dst, src, algo.Ascending) }
	return algoProblem(n, n, op, func(got, src []uint32) error {
		if !slices.IsSorted(got) {
			return errors.New("the keys are not in order")
		} else if fingerprint(got) != fingerprint(src) {
			return errors.New("the keys are not those that were given")
		}
		return nil
	})
}

// fingerprint is a hash that does not depend on the keys' order. Sorting them on the host would take far longer.
func fingerprint(keys []uint32) (sum uint64) {
	for _, key := range keys {
		h := (uint64(key) + 1) * 0x9e3779b97f4a7c15
		h = (h ^ h>>32) * 0xd6e8feb86659fd93
		sum += h ^ h>>32
	}
	return sum
}
