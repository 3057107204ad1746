package weft_test

import (
	"sync/atomic"

	"github.com/weft-gpu/weft/gpu"
)

//go:generate go tool weftgen

//weft:kernel
func add(it gpu.Item, y []int32, k int32) { y[it.X()] += k }

//weft:kernel var=k
func addVar(it gpu.Item, y []int32, k int32) { y[it.X()] += k }

// mix gives another result if it changes places with any op that it conflicts with.
//
//weft:kernel
func mix(it gpu.Item, dst, src []int32, k int32) {
	i := it.X()
	dst[i] = 3*dst[i] + src[len(src)-1-i] + k
}

//weft:kernel var=n
func setSize(_ gpu.Item, size []int, n int) { size[0] = n }

//weft:kernel
func mark(it gpu.Item, cells []int32, width int) { cells[it.Y()*width+it.X()]++ }

//weft:kernel group=64
func sumGroups(it gpu.Item, total []int32) {
	shared := gpu.Shared[[64]int32](it)
	shared[it.LocalX()] = int32(it.X())
	it.Barrier()
	atomic.AddInt32(&total[0], shared[63-it.LocalX()])
}

// forgetBarrier is sumGroups with a bug.
//
//weft:kernel group=64
func forgetBarrier(it gpu.Item, out []int32) {
	shared := gpu.Shared[[64]int32](it)
	shared[it.LocalX()] = int32(it.X())
	out[it.X()] = shared[63-it.LocalX()]
}

//weft:kernel
func collide(it gpu.Item, out []int32) { out[0] += int32(it.X()) }

//weft:kernel var=k
func say(it gpu.Item, y []int32, k int32) {
	y[it.X()] += k
	gpu.Printf("y is %d\n", y[it.X()])
}

//weft:kernel
func lookUp(it gpu.Item, y []int32, table [100]int32) { y[it.X()] += table[it.X()] }

// push faults if it runs twice on the same count.
//
//weft:kernel const=by
func push(it gpu.Item, list, count []int32, by int32) {
	list[atomic.AddInt32(&count[0], 1)-1] = by * int32(it.X())
}
