package product

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// This file is for the CPU. An item computes a block, from pieces of the factors that stay in its cache.

const serialSide = 64

type serialBlock[S any] = [serialSide][serialSide]S

func serialMethod[S Number]() method[S, S] {
	op := func(s Shape, a, b Factor[S], store Store[S]) weft.Op {
		grid := weft.Grid(pieces(s.Columns, serialSide), pieces(s.Rows, serialSide), s.Batches)
		return multiplySeriallyOp(grid, s, a.Load, a.Across, b.Load, b.Across, store)
	}
	return method[S, S]{op, serialSide, serialSide, 1 << 12, 1}
}

//weft:kernel
func multiplySerially[S Number](it gpu.Item, s Shape,
	loadA func(batch, row, run int) ([RunLength]S, bool), aAcross bool, loadB func(batch, row, run int) ([RunLength]S, bool), bAcross bool,
	store func(batch, row, column int, sum S),
) {
	batch, top, left := it.Z(), it.Y()*serialSide, it.X()*serialSide
	rows, columns := min(serialSide, s.Rows-top), min(serialSide, s.Columns-left)
	var a, b, sums serialBlock[S]
	for k := 0; k < s.Depth; k += serialSide {
		depth := min(serialSide, s.Depth-k)
		copyLines(&a, loadA, aAcross, batch, top, rows, k, depth)
		copyLines(&b, loadB, bAcross, batch, left, columns, k, depth)
		for i := 0; i < rows; i += 2 {
			for j := 0; j < columns; j += 4 {
				addDots((*[2][serialSide]S)(sums[i:]), j, (*[2][serialSide]S)(a[i:]), (*[4][serialSide]S)(b[j:]), depth)
			}
		}
	}
	for i := range rows {
		for j, sum := range sums[i][:columns] {
			store(batch, top+i, left+j, sum)
		}
	}
}

// copyLines reads a piece of some lines of a factor into the rows of dst.
func copyLines[S Number](dst *serialBlock[S], load func(batch, row, run int) ([RunLength]S, bool), across bool, batch, first, lines, k, depth int) {
	if !across {
		for i := range lines {
			for at := 0; at < depth; at += RunLength {
				*(*[RunLength]S)(dst[i][at:]) = orZeros(load(batch, first+i, (k+at)/RunLength))
			}
		}
		return
	}
	for at := range depth {
		for i := 0; i < lines; i += RunLength {
			for e, x := range orZeros(load(batch, k+at, (first+i)/RunLength)) {
				dst[i+e][at] = x
			}
		}
	}
}

// addDots adds the products of two lines with four, whose sums fit in registers.
func addDots[S Number](sums *[2][serialSide]S, column int, a *[2][serialSide]S, b *[4][serialSide]S, depth int) {
	var p0, p1, p2, p3, q0, q1, q2, q3 S
	for k, x := range a[0][:depth] {
		y := a[1][k]
		p0, q0 = p0+x*b[0][k], q0+y*b[0][k]
		p1, q1 = p1+x*b[1][k], q1+y*b[1][k]
		p2, q2 = p2+x*b[2][k], q2+y*b[2][k]
		p3, q3 = p3+x*b[3][k], q3+y*b[3][k]
	}
	for i, dots := range [2][4]S{{p0, p1, p2, p3}, {q0, q1, q2, q3}} {
		for j, dot := range dots {
			sums[i][column+j] += dot
		}
	}
}
