package language

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

type position struct {
	Global, Local, Group, GroupSize, GridSize [3]int
	LocalIndex, Visits                        int
}

func notePosition(it gpu.Item, out gpu.View[position]) {
	p := out.At3(it.X(), it.Y(), it.Z())
	*p = position{
		[3]int{it.X(), it.Y(), it.Z()},
		[3]int{it.LocalX(), it.LocalY(), it.LocalZ()},
		[3]int{it.GroupX(), it.GroupY(), it.GroupZ()},
		[3]int{it.GroupSizeX(), it.GroupSizeY(), it.GroupSizeZ()},
		[3]int{it.GridSizeX(), it.GridSizeY(), it.GridSizeZ()},
		it.LocalIndex(), p.Visits + 1,
	}
}

//weft:kernel group=24
func inLines(it gpu.Item, out gpu.View[position]) { notePosition(it, out) }

//weft:kernel group=8x3
func inTiles(it gpu.Item, out gpu.View[position]) { notePosition(it, out) }

//weft:kernel group=4x3x2
func inBricks(it gpu.Item, out gpu.View[position]) { notePosition(it, out) }

//weft:kernel group=2x1x1
func inPairs(it gpu.Item, out gpu.View[position]) {
	it.Barrier()
	notePosition(it, out)
}

func TestPositions(t *testing.T) {
	lines, tiles, bricks, pairs := [3]int{24, 1, 1}, [3]int{8, 3, 1}, [3]int{4, 3, 2}, [3]int{2, 1, 1}
	for _, c := range []struct {
		name         string
		launch       func(weft.Range, weft.Viewer[position]) weft.Op
		group        [3]int
		size, offset []int
	}{
		{"one item", inLinesOp, lines, []int{1}, nil},
		{"a partial group", inLinesOp, lines, []int{100}, nil},
		{"a negative offset", inLinesOp, lines, []int{100}, []int{-37}},
		{"across 2^32", inLinesOp, lines, []int{100}, []int{1<<32 - 50}},
		{"lines in a volume", inLinesOp, lines, []int{30, 3, 2}, []int{1, 2, 3}},
		{"tiles", inTilesOp, tiles, []int{19, 7}, nil},
		{"tiles on a line", inTilesOp, tiles, []int{19}, nil},
		{"far tiles", inTilesOp, tiles, []int{19, 7}, []int{-1 << 40, 1 << 50}},
		{"bricks", inBricksOp, bricks, []int{9, 7, 5}, []int{-4, 5, -6}},
		{"over 65535 groups along X", inPairsOp, pairs, []int{2 * 66000}, []int{-5}},
		{"over 65535 groups along Y", inPairsOp, pairs, []int{2, 66000}, []int{0, 7}},
		{"over 65535 groups along Z", inBricksOp, bricks, []int{1, 1, 2*66000 + 1}, nil},
	} {
		rig.Case(t, c.name, func(t *testing.T, dev *weft.Device) {
			size := [3]int{1, 1, 1}
			var box weft.Box
			copy(size[:], c.size)
			copy(box.Min[:], c.offset)
			for axis := range size {
				box.Max[axis] = box.Min[axis] + size[axis]
			}
			want := rig.Tabulate(size[0]*size[1]*size[2], func(i int) position {
				p := position{GroupSize: c.group, GridSize: size, Visits: 1}
				for axis, at := range [3]int{i % size[0], i / size[0] % size[1], i / size[0] / size[1]} {
					p.Global[axis], p.Local[axis], p.Group[axis] = box.Min[axis]+at, at%c.group[axis], at/c.group[axis]
				}
				p.LocalIndex = p.Local[0] + c.group[0]*(p.Local[1]+c.group[1]*p.Local[2])
				return p
			})
			out := rig.Alloc[position](t, dev, len(want))
			rig.Run(t, dev, c.launch(weft.Grid(c.size...).Offset(c.offset...), out.Over(box)))
			rig.Holds(t, out, want...)
		})
	}
}

//weft:kernel
func stencil(it gpu.Item, out, in gpu.View[int16], bias gpu.View[int8]) {
	x, y := it.X(), it.Y()
	lo, hi := in.Bounds()
	*out.At2(x, y) = *in.At2(max(x-1, lo[0]), y) + *in.At2(x, min(y+1, hi[1]-1)) + int16(*bias.At(y))
}

func TestViewsOfDifferentBoxes(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		in := rig.Upload(t, dev, []int16{
			1, 2, 3,
			10, 20, 30,
			100, 200, 300,
		}).Over(weft.Box{Min: [3]int{-1, 0, 0}, Max: [3]int{2, 3, 1}})
		out := rig.Alloc[int16](t, dev, 6)
		rig.Run(t, dev, stencilOp(weft.Grid(2, 2).Offset(-1, 1),
			out.Over(weft.Box{Min: [3]int{-2, 1, 0}, Max: [3]int{1, 3, 1}}), in, rig.Upload(t, dev, []int8{0, -1, -2})))
		rig.Holds(t, out, 0, 109, 209, 0, 198, 298)
	})
}
