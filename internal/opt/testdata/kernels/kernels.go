// Package kernels holds what the tests of the passes compile.
package kernels

import (
	"math"
	"sync/atomic"

	"github.com/weft-gpu/weft/gpu"
)

//weft:kernel
func cannotFault(it gpu.Item, a []float32) {
	var scale [4]float32
	scale[it.X()&3] = 2
	if len(a) > 0 && uint(it.X()) < uint(len(a)) {
		for _, v := range a {
			a[it.X()] += v * scale[it.LocalX()%4]
		}
	}
}

//weft:kernel
func accesses(it gpu.Item, read, written, both, unused, either, other []int32) {
	p := &either[0]
	if it.X() == len(unused) {
		p = &other[0]
	}
	written[0], both[0] = read[0]+*p, both[1]
}

//weft:kernel
func steered(it gpu.Item, count, data, out []int32) {
	for range count[it.GroupX()] {
		out[it.X()] += data[0]
		it.Barrier()
	}
}

//weft:kernel
func histogram(it gpu.Item, bins, keys []uint32) { atomic.AddUint32(&bins[keys[it.X()]], 1) }

//weft:kernel
func compaction(it gpu.Item, next, out, in []uint32) {
	out[atomic.AddUint32(&next[0], 1)-1] = in[it.X()]
}

//weft:kernel
func message(it gpu.Item, flag, data []uint32) {
	if it.X() == 0 {
		data[0] = 1
		atomic.StoreUint32(&flag[0], 1)
		return
	}
	for atomic.LoadUint32(&flag[0]) == 0 {
	}
	data[it.X()] = data[0]
}

//weft:kernel
func narrowRoot(it gpu.Item, a []float32) { a[0] = float32(math.Sqrt(float64(a[1]))) }

//weft:kernel
func wideRoot(it gpu.Item, a []float64) { a[0] = math.Sqrt(a[1]) }

//weft:kernel
func fused(it gpu.Item, a []float32) { a[0] = a[1]*a[2] + a[3] }

//weft:kernel
func rounded(it gpu.Item, a []float32) { a[0] = float32(a[1]*a[2]) + a[3] }

type pair struct {
	sum   int32
	items []int32
}

func (p *pair) add(i int) { p.sum += p.items[i] }

//weft:kernel
func scalarised(it gpu.Item, a []int32) {
	p := pair{items: a}
	for i := range 8 {
		p.add(i)
	}
	a[0] = p.sum
}

//weft:kernel group=4
func swapped(it gpu.Item, a []int32, n int32) {
	cur, next := &gpu.Shared[[4]int32](it)[0], &a[0]
	for range n {
		cur, next = next, cur
	}
	*cur = 1
}

//weft:kernel group=512
func roomy(it gpu.Item, a []uint8) {
	tile := gpu.Shared[[20000]uint8](it)
	tile[it.LocalX()] = a[0]
	it.Barrier()
	a[1] = tile[a[2]]
}

//weft:kernel
func twoTries(it gpu.Item, locks []uint32) {
	for i := range 2 {
		if atomic.SwapUint32(&locks[i], 1) == 0 {
			return
		}
	}
}

//weft:kernel
func rejoined(it gpu.Item, x []uint32) {
	w := x[0]
	x[1] = w&0xff | w>>8&0xff<<8 | w>>16<<16
}
