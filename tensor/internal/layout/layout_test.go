package layout

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft/internal/ints"
)

func (l Layout) elements() []int {
	all := make([]int, l.Count())
	for i := range all {
		all[i] = l.At(i)
	}
	return all
}

// factors splits n at random.
func factors(r *rand.Rand, n int) (shape []int) {
	for n > 1 {
		if f := 1 + r.IntN(n); n%f == 0 {
			shape, n = append(shape, f), n/f
		}
	}
	return shape
}

// randomView permutes, slices and broadcasts n elements.
func randomView(r *rand.Rand, n int) Layout {
	l := Dense(factors(r, n)...)
	if r.IntN(2) == 0 {
		l = l.Permuted(r.Perm(len(l.Axes)))
	}
	for axis, a := range l.Axes {
		switch first, step := r.IntN(a.Size), 1+r.IntN(2); r.IntN(8) {
		case 0:
			l = l.Sliced(axis, first, ints.Parts(a.Size-first, step), step)
		case 1:
			l = l.Sliced(axis, first, ints.Parts(first+1, step), -step)
		case 2:
			l.Axes[axis] = Axis{3, 0}
		}
	}
	return l
}

func TestCompose(t *testing.T) {
	r, composed := rand.New(rand.NewPCG(1, 2)), 0
	const trials = 5000
	for range trials {
		inner := randomView(r, 144)
		outer := randomView(r, inner.Count())
		got, ok := Compose(outer, inner)
		if !ok {
			continue
		}
		composed++
		want := outer.elements()
		for i, position := range want {
			want[i] = inner.At(position)
		}
		if !slices.Equal(got.elements(), want) {
			t.Fatalf("%v over %v is not %v", outer, inner, got)
		}
		for axis := range outer.Axes {
			if _, _, ok := got.Split(Layout{Axes: outer.Axes[axis:]}.Count()); !ok {
				t.Fatalf("%v lacks the boundary before axis %d of %v", got, axis, outer)
			}
		}
	}
	if composed < trials/2 {
		t.Errorf("only %d of %d pairs were composed", composed, trials)
	}
}

func TestReshapedAndExtent(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		l := randomView(r, 120)
		want := l.elements()
		if lo, hi := l.Extent(); lo != slices.Min(want) || hi != slices.Max(want)+1 {
			t.Fatalf("%v does not lie in [%d,%d)", l, lo, hi)
		}
		shape := factors(r, l.Count())
		if got, ok := l.Reshaped(shape); ok && !slices.Equal(got.elements(), want) || !ok && l.Contiguous() {
			t.Fatalf("%v as %v is %v, %v", l, shape, got, ok)
		}
	}
}

func TestRoute(t *testing.T) {
	for _, c := range []struct {
		shape, order []int
		want         Route
	}{
		{[]int{64, 1}, []int{1, 0}, Linear},
		{[]int{1, 64}, []int{1, 0}, Linear},
		{[]int{1, 1, 4096}, []int{2, 0, 1}, Linear},
		{[]int{4096, 1, 1}, []int{2, 1, 0}, Linear},
		{[]int{6, 1, 7}, []int{1, 0, 2}, Linear},
		{[]int{32, 32}, []int{1, 0}, Tiled},
		{[]int{80, 48}, []int{1, 0}, Tiled},
		{[]int{80, 1, 48}, []int{2, 0, 1}, Tiled},
		{[]int{8, 256, 7, 7}, []int{0, 2, 3, 1}, Tiled},
		{[]int{100, 100, 3}, []int{1, 0, 2}, Tiled},
		{[]int{4, 100, 16, 64}, []int{0, 2, 1, 3}, Strided},
		{[]int{100, 16, 8, 8, 1}, []int{4, 1, 0, 2, 3}, Strided},
	} {
		if got := Dense(c.shape...).Permuted(c.order).Route(4); got != c.want {
			t.Errorf("%v permuted by %v goes by the %v route, want %v", c.shape, c.order, got, c.want)
		}
	}
	if got := Dense(10, 10).Sliced(1, 0, 5, 2).Route(4); got != Strided {
		t.Errorf("every other element goes by the %v route", got)
	}
}

func TestTilesAreFullAndCoverAll(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	const volume = 256
	for range 500 {
		l := randomView(r, 5040)
		if l.Route(4) != Tiled {
			continue
		}
		tiling, got := l.Tile(volume, 4, 4), slices.Repeat([]int{-1}, l.Count())
		if n := tiling.Read.Count(); n > volume || n < min(l.Count(), volume/8) || n*tiling.Count > 2*l.Count() {
			t.Fatalf("%v has %d tiles of %d", l, tiling.Count, n)
		}
		for tile := range tiling.Count {
			from, to, staged := 0, 0, map[int]int{}
			for _, s := range slices.Backward(tiling.Steps) {
				start := min(tile%s.Tiles*s.Size, s.Last)
				from, to, tile = from+start*s.From, to+start*s.To, tile/s.Tiles
			}
			for i := range tiling.Read.Count() {
				staged[tiling.Stage.At(i)] = from + tiling.Read.At(i)
			}
			for i := range tiling.Write.Count() {
				got[to+tiling.Write.At(i)] = staged[tiling.Fetch.At(i)]
			}
		}
		if !slices.Equal(got, l.elements()) {
			t.Fatalf("%v is copied wrongly by %+v", l, tiling)
		}
	}
}

func TestStagingAvoidsCrowdedBanks(t *testing.T) {
	for _, c := range [][2][]int{
		{{4096, 4096}, {1, 0}}, {{4096, 8}, {1, 0}}, {{4096, 3}, {1, 0}}, {{8, 4096}, {1, 0}}, {{4, 915, 410, 32}, {1, 3, 2, 0}},
	} {
		if tiling := Dense(c[0]...).Permuted(c[1]).Tile(8192, 2, 8); tiling.cost(2) > 8 {
			t.Errorf("%v permuted by %v takes %v turns with %+v", c[0], c[1], tiling.cost(2), tiling)
		}
	}
}
