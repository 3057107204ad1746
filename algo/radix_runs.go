package algo

import "github.com/weft-gpu/weft/gpu"

// This file has the kernels with which a serial machine does a radix sort.

// countRuns counts each digit in each run. The counts are by digit and then by run,
// which is the order of the keys once they have moved.
//
//weft:kernel
func countRuns[W word](it gpu.Item, counts []int, keys []W, run int, shift uint8, code coding[W]) {
	for digit, n := range countDigits(runOf(it, keys, run), shift, code) {
		counts[digit*it.GridSizeX()+it.X()] = n
	}
}

//weft:kernel
func moveRuns[W word, V any](it gpu.Item, dstKeys []W, dstValues []V, keys []W, values []V, starts []int, run int, shift uint8, code coding[W]) {
	var next [digits]int
	for digit := range next {
		next[digit] = starts[digit*it.GridSizeX()+it.X()]
	}
	move(dstKeys, dstValues, runOf(it, keys, run), runOf(it, values, run), &next, shift, code)
}

// sortOneRun does all the passes, since for few keys a launch costs more than a pass.
//
//weft:kernel
func sortOneRun[W word, V any](_ gpu.Item, dstKeys []W, dstValues []V, spareKeys []W, spareValues []V, keys []W, values []V, passes int, code coding[W]) {
	for pass := range passes {
		shift := uint8(pass * digitBits)
		next, start := countDigits(keys, shift, code), 0
		for digit, n := range &next {
			next[digit], start = start, start+n
		}
		toKeys, toValues := dstKeys, dstValues
		if (passes-pass)%2 == 0 {
			toKeys, toValues = spareKeys, spareValues
		}
		move(toKeys, toValues, keys, values, &next, shift, code)
		keys, values = toKeys, toValues
	}
}

func countDigits[W word](keys []W, shift uint8, code coding[W]) (counts [digits]int) {
	for _, key := range keys {
		counts[code.digit(key, shift)]++
	}
	return counts
}

// move puts each pair in the next place for its digit.
func move[W word, V any](dstKeys []W, dstValues []V, keys []W, values []V, next *[digits]int, shift uint8, code coding[W]) {
	for i, key := range keys {
		digit := code.digit(key, shift)
		to := next[digit]
		dstKeys[to], dstValues[to], next[digit] = key, values[i], to+1
	}
}
