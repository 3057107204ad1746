package algo

import "github.com/weft-gpu/weft/gpu"

// This file has the kernels with which groups do a radix sort.

// countTiles is countRuns for spans of tiles. For each tile and digit, it also notes how many
// of the span's keys came before. Padding is counted too, where nothing comes after it.
//
//weft:kernel const=t,code
func countTiles[W word](it gpu.Item, counts []int, inSpan []uint32, keys []W, steps int, shift uint8, t tiling, code coding[W]) {
	sofar := gpu.Shared[[digits]uint32](it)
	for step := range steps {
		tile := it.GroupX()*steps + step
		if tile >= len(inSpan)/digits {
			break
		}
		var held [maxHeld]W
		load(it, t, &held, keys, t.chunkOf(it, tile), code.last, itself[W])
		share(it, digits, func(digit int) { inSpan[tile*digits+digit] = sofar[digit] })
		it.Barrier()
		for k := range t.held() {
			gpu.AtomicAdd(&sofar[code.digit(held[k], shift)], 1)
		}
		it.Barrier()
	}
	share(it, digits, func(digit int) { counts[digit*(len(counts)/digits)+it.GroupX()] = int(sofar[digit]) })
}

// moveTiles sorts each tile by one digit before it writes, so that neighbours write neighbours.
// With narrow, every position fits in 32 bits.
//
//weft:kernel const=held,code,stable,narrow
func moveTiles[W word, V any](it gpu.Item, dstKeys []W, dstValues []V, keys []W, values []V, starts []int, inSpan []uint32,
	steps int, shift uint8, held int, code coding[W], stable, narrow bool,
) {
	s := tileSorter[W, V]{
		gpu.SharedSlice[W](it, held*it.GroupSizeX()), gpu.SharedSlice[V](it, held*it.GroupSizeX()),
		gpu.SharedSlice[uint32](it, digits*subgroups(it)), gpu.SharedSlice[uint32](it, subgroups(it)), held, code,
	}
	moves := gpu.Shared[[digits]int](it) // from a key's place in the tile to its place in dst

	var mine hand[W, V]
	s.take(it, &mine, keys, values, it.GroupX())
	share(it, digits, func(digit int) {
		moves[digit] = starts[digit*(len(starts)/digits)+it.GroupX()/steps] + int(inSpan[it.GroupX()*digits+digit])
	})
	s.sort(it, &mine, shift, stable, func(digit, start int) { moves[digit] -= start })
	t := tiling{held, 1}
	t.each(it, t.chunkOf(it, 0), min(len(keys)-it.GroupX()*len(s.keys), len(s.keys)), func(_, i int) {
		key := s.keys[i]
		place, last := moves[code.digit(key, shift)]+i, len(dstKeys)-1 // a bound costs less than a check
		to := choose(narrow, uint(min(uint32(place), uint32(last))), min(uint(place), uint(last)))
		dstKeys[to], dstValues[to] = key, s.values[i]
	})
}

// sortOneTile does all the passes in shared memory.
//
//weft:kernel const=held,code
func sortOneTile[W word, V any](it gpu.Item, dstKeys []W, dstValues []V, keys []W, values []V, passes, held int, code coding[W]) {
	s := tileSorter[W, V]{
		gpu.SharedSlice[W](it, held*it.GroupSizeX()), gpu.SharedSlice[V](it, held*it.GroupSizeX()),
		gpu.SharedSlice[uint32](it, digits*subgroups(it)), gpu.SharedSlice[uint32](it, subgroups(it)), held, code,
	}
	var mine hand[W, V]
	s.take(it, &mine, keys, values, 0)
	for pass := range passes {
		s.sort(it, &mine, uint8(pass*digitBits), true, func(_, _ int) {})
		s.take(it, &mine, s.keys, s.values, 0)
		share(it, len(s.next), func(i int) { s.next[i] = 0 })
		it.Barrier()
	}
	share(it, len(keys), func(i int) { dstKeys[i], dstValues[i] = s.keys[i], s.values[i] })
}
