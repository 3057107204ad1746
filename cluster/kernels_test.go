package cluster_test

import "github.com/weft-gpu/weft/gpu"

type view = gpu.View[uint32]

//weft:kernel
func number(it gpu.Item, out view, seed uint32) {
	*out.At3(it.X(), it.Y(), it.Z()) = seed + uint32(it.X()+100*it.Y()+10000*it.Z()+7*it.GridSizeY())
}

// near reads in at a position that is clamped to its bounds.
func near(in view, x, y, z int) uint32 {
	_, hi := in.Bounds()
	return *in.At3(min(max(x, 0), hi[0]-1), min(max(y, 0), hi[1]-1), min(max(z, 0), hi[2]-1))
}

//weft:kernel
func smooth(it gpu.Item, out, in view, r [3]int) {
	x, y, z := it.X(), it.Y(), it.Z()
	*out.At3(x, y, z) = near(in, x-r[0], y, z) + 3*near(in, x+r[0], y, z) + 5*near(in, x, y-r[1], z) +
		7*near(in, x, y+r[1], z) + 11*near(in, x, y, z-r[2]) + 13*near(in, x, y, z+r[2])
}

//weft:kernel
func transposeSome(it gpu.Item, out, in view) {
	if v := near(in, it.Y(), it.X(), it.Z()); v%3 != 0 {
		*out.At3(it.X(), it.Y(), it.Z()) = v
	}
}

//weft:kernel
func addColumn(it gpu.Item, out, in view, height int) {
	for y := range height {
		*out.At3(it.X(), it.Y(), it.Z()) += *in.At3(it.X(), y, it.Z()) >> 3
	}
}

//weft:kernel
func gather(it gpu.Item, out, in view, height uint32) {
	own := out.At3(it.X(), it.Y(), it.Z())
	*own ^= *in.At3(it.X(), int(*own%height), it.Z())
}

//weft:kernel group=2x2
func turnGroups(it gpu.Item, out, in view) {
	tile := gpu.Shared[[4]uint32](it)
	tile[it.LocalIndex()] = *in.At3(it.X(), it.Y(), it.Z())
	it.Barrier()
	*out.At3(it.X(), it.Y(), it.Z()) = tile[3-it.LocalIndex()] + uint32(it.GroupX()+10*it.GroupY())
}

// chain is associative and not commutative: it composes affine maps modulo 2^16.
//
//weft:func
func chain(a, b uint32) uint32 { return (a>>16|1)*(b>>16|1)<<16 | ((b>>16|1)*(a&0xffff)+b)&0xffff }

//weft:kernel
func failAt(it gpu.Item, out view, row int) {
	gpu.Assert(it.Y() != row)
	*out.At2(it.X(), it.Y()) = 0
}

//weft:kernel
func followNil(it gpu.Item, out view) {
	var p *uint32
	if it.Y() > 0 {
		p = out.At2(it.X(), it.Y())
	}
	*p = 1
}

//weft:kernel
func copyEnds(it gpu.Item, to, from view, onlyItem, last int) {
	if it.X() == onlyItem {
		*to.At(0) = *from.At(0) + *from.At(last)
	}
}
