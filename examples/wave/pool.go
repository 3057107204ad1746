package main

import (
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/cluster"
	"github.com/weft-gpu/weft/gpu"
)

// The kernels round each product before they add it, so that no device fuses the two and
// all give the same bits.

// drop makes a smooth hump, off the centre.
//
//weft:kernel
func drop(it gpu.Item, height gpu.View[float32], size int) {
	radius := float32(size/16 + 2)
	x, y := float32(it.X()-size/3)/radius, float32(it.Y()-size/4)/radius
	h := max(1-float32(x*x)-float32(y*y), 0)
	*height.At2(it.X(), it.Y()) = h * h
}

// step replaces the heights before now with those after. The walls reflect.
//
//weft:kernel
func step(it gpu.Item, other, now gpu.View[float32], last int) {
	x, y := it.X(), it.Y()
	around := *now.At2(max(x-1, 0), y) + *now.At2(min(x+1, last), y) + *now.At2(x, max(y-1, 0)) + *now.At2(x, min(y+1, last))
	// A wave crosses half a cell in a step, so this is 2*now - before + (around - 4*now)/4.
	h := *now.At2(x, y) - *other.At2(x, y) + float32(0.25*around)
	if h*h < 1e-36 { // subnormals are slow on CPUs, and some GPUs flush them
		h = 0
	}
	*other.At2(x, y) = h
}

// hashRows is FNV-1a over each row's words, seeded with its number.
//
//weft:kernel
func hashRows(it gpu.Item, hashes gpu.View[uint64], height gpu.View[float32], size int) {
	hash := 14695981039346656037 + uint64(it.Y())
	for x := range size {
		hash = (hash ^ uint64(math.Float32bits(*height.At2(x, it.Y())))) * 1099511628211
	}
	*hashes.At2(0, it.Y()) = hash
}

// checksum leaves the field where it is, since it may not fit on one machine.
func checksum(c *cluster.Cluster, height *cluster.Buffer[float32], size int) (uint64, error) {
	hashes, _ := cluster.NewBuffer[uint64](c, "hashes", 1, size)
	total, _ := cluster.NewBuffer[uint64](c, "checksum", 1)
	_ = c.Submit(hashRowsOp(weft.Grid(1, size), hashes, height, size))
	_ = cluster.Reduce(total, hashes, algo.Sum[uint64]())
	var sum [1]uint64
	err := total.Read(total.Box(), sum[:])
	return sum[0], err
}
