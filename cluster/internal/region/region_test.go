package region

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

const side = 5

var anyBoxes = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) (b Box) {
	for axis := range b.Min {
		b.Min[axis] = rapid.IntRange(0, side-1).Draw(t, "min")
		b.Max[axis] = rapid.IntRange(b.Min[axis], side).Draw(t, "max")
	}
	return b
}), 0, 5)

func TestOperationsAgreeWithSetsOfCells(t *testing.T) {
	for seed := range 300 {
		a, b := anyBoxes.Example(2*seed), anyBoxes.Example(2*seed+1)
		check := func(name string, got Region, keep func(inA, inB bool) bool) {
			var cells []Box
			for i := range side * side * side {
				x, y, z := i%side, i/side%side, i/side/side
				cell := Box{[3]int{x, y, z}, [3]int{x + 1, y + 1, z + 1}}
				want := keep(Region(a).Touches(cell), Region(b).Touches(cell))
				if got.Touches(cell) != want {
					t.Fatalf("%s of %v and %v is %v, which is wrong at %v", name, a, b, got, cell)
				} else if want {
					cells = append(cells, cell)
				}
			}
			volume := 0
			for _, box := range got {
				volume += box.Volume()
			}
			if volume != len(cells) || !slices.Equal(got, Of(cells...)) {
				t.Fatalf("%s of %v and %v is %v, but its cells give %v", name, a, b, got, Of(cells...))
			}
		}
		check("union", Of(a...).Union(Of(b...)), func(a, b bool) bool { return a || b })
		check("minus", Of(a...).Minus(Of(b...)), func(a, b bool) bool { return a && !b })
		check("meet", Of(a...).Meet(Of(b...)), func(a, b bool) bool { return a && b })
	}
}

func TestStringLeavesOutUnusedAxes(t *testing.T) {
	got := Of(Box{Max: [3]int{4, 1, 1}}, Box{[3]int{0, 2, 0}, [3]int{4, 3, 1}}).String()
	if want := "[0,4) and [0,4)x[2,3)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
