package abi

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestPiecesCoverTheGridOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p Program
		var grid Box
		var limit [3]int
		items := 1
		for axis := range 3 {
			p.Group[axis], limit[axis] = rapid.IntRange(1, 4).Draw(t, "group"), rapid.IntRange(1, 3).Draw(t, "limit")
			grid.Min[axis] = rapid.IntRange(-5, 5).Draw(t, "offset")
			n := rapid.IntRange(0, 14).Draw(t, "size")
			grid.Max[axis], items = grid.Min[axis]+n, items*n
		}
		seen := map[[3]int]bool{}
		for piece := range p.Pieces(grid, limit) {
			for axis, g := range p.Group {
				if piece.Groups[axis] > limit[axis] || piece.Groups[axis]*g < piece.Size[axis] ||
					piece.Start[axis] != grid.Min[axis]+piece.FirstGroup[axis]*g || piece.Start[axis]+piece.Size[axis] > grid.Max[axis] {
					t.Fatalf("bad piece %+v", piece)
				}
			}
			size := piece.Size
			for i := range size[0] * size[1] * size[2] {
				seen[[3]int{piece.Start[0] + i%size[0], piece.Start[1] + i/size[0]%size[1], piece.Start[2] + i/size[0]/size[1]}] = true
				items--
			}
		}
		if want := (grid.Max[0] - grid.Min[0]) * (grid.Max[1] - grid.Min[1]) * (grid.Max[2] - grid.Min[2]); items != 0 || len(seen) != want {
			t.Fatalf("%d items left over; %d of %d seen", items, len(seen), want)
		}
	})
}

func TestPiecesFitIn31Bits(t *testing.T) {
	p := Program{Group: [3]int{256, 1, 1}}
	total := 0
	for piece := range p.Pieces(Box{Max: [3]int{1<<33 + 1, 1, 1}}, [3]int{math.MaxInt32, 1, 1}) {
		if total += piece.Size[0]; piece.Groups[0]*256 > math.MaxInt32 {
			t.Errorf("%+v is too large", piece)
		}
	}
	if total != 1<<33+1 {
		t.Errorf("the pieces hold %d items", total)
	}
}
