package abi

import (
	"iter"
	"math"
)

// Piece is the part of a grid that one dispatch covers.
type Piece struct {
	Start, Size [3]int // in items
	FirstGroup  [3]int
	Groups      [3]int // to dispatch
}

// Pieces splits a grid so that no dispatch exceeds maxGroups, and so that
// positions within a piece fit in 31 bits. An empty grid has no pieces.
func (p *Program) Pieces(grid Box, maxGroups [3]int) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		var step [3]int
		tile := [3]int{p.Covers(0), p.Covers(1), p.Covers(2)}
		if whole, ok := onePiece(&grid, &tile, &maxGroups); ok {
			yield(whole)
			return
		}
		for axis, g := range tile {
			if grid.Max[axis] <= grid.Min[axis] {
				return
			}
			threads := g
			if axis == 0 {
				threads = max(g, p.GroupItems()) // drivers count a row's threads in 32 bits too
			}
			step[axis] = min(maxGroups[axis], math.MaxInt32/threads) * g
		}
		for at := grid.Min; ; {
			var piece Piece
			for axis, g := range tile {
				piece.Start[axis] = at[axis]
				piece.Size[axis] = min(step[axis], grid.Max[axis]-at[axis])
				piece.FirstGroup[axis] = (at[axis] - grid.Min[axis]) / g
				piece.Groups[axis] = (piece.Size[axis] + g - 1) / g
			}
			if !yield(piece) || !advance(&at, piece.Size, grid) {
				return
			}
		}
	}
}

// onePiece spares a small grid the slow divisions.
func onePiece(grid *Box, tile, maxGroups *[3]int) (whole Piece, ok bool) {
	const small = 1 << 20 // rows of this many groups have under 2^31 threads
	for axis, g := range tile {
		size := grid.Max[axis] - grid.Min[axis]
		if size <= 0 || size > min(small, maxGroups[axis]*g) {
			return whole, false
		}
		whole.Start[axis], whole.Size[axis], whole.Groups[axis] = grid.Min[axis], size, int(uint32(size+g-1)/uint32(g))
	}
	return whole, true
}

func advance(at *[3]int, by [3]int, grid Box) bool {
	for axis := range at {
		if at[axis] += by[axis]; at[axis] < grid.Max[axis] {
			return true
		}
		at[axis] = grid.Min[axis]
	}
	return false
}
