package builtin

import "github.com/weft-gpu/weft/gpu"

// RowsPerItem is the most rows that an item of copyRows moves. With fewer loads in flight
// a GPU's memory idles.
const RowsPerItem = 4

// copyRows copies word X of rows Y, Y+step and so on, in plane Z. Strides are in words.
//
//weft:kernel
func copyRows[W any](it gpu.Item, dst, src []W, rows, step, dstRow, dstPlane, srcRow, srcPlane int) {
	y := it.Y()
	to, toStep := it.X()+y*dstRow+it.Z()*dstPlane, step*dstRow
	from, fromStep := it.X()+y*srcRow+it.Z()*srcPlane, step*srcRow
	if y+3*step < rows {
		a, b, c, d := src[from], src[from+fromStep], src[from+2*fromStep], src[from+3*fromStep]
		dst[to], dst[to+toStep], dst[to+2*toStep], dst[to+3*toStep] = a, b, c, d
		return
	}
	for ; y < rows; y += step {
		dst[to] = src[from]
		to, from = to+toStep, from+fromStep
	}
}
