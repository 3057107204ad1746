package numbers

import (
	"math/rand/v2"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// A family is a function that computes many named results from one input. Natively
// it gives the names and the right results; in a kernel it fills a row.
type family[In, Out any] = func(in In, put func(name string, result Out))

// row is an item's share of a buffer.
type row[T any] struct{ rest []T }

func rowOf[T any](it gpu.Item, out []T) row[T] {
	return row[T]{out[it.X()*(len(out)/it.GridSizeX()):]}
}

func (r *row[T]) put(_ string, result T) { r.rest[0], r.rest = result, r.rest[1:] }

func evaluate[In, Out any](ops family[In, Out], in In) (names []string, results []Out) {
	ops(in, func(name string, result Out) { names, results = append(names, name), append(results, result) })
	return names, results
}

// checkFamily reports the results of launch that accept rejects, given those of ops.
func checkFamily[In, Out any](t *testing.T, dev *weft.Device, launch rig.Launcher[Out, In], ops family[In, Out], inputs []In,
	accept func(got, want Out) bool,
) {
	t.Helper()
	names, _ := evaluate(ops, inputs[0])
	out := rig.Alloc[Out](t, dev, len(inputs)*len(names))
	rig.Run(t, dev, launch(weft.Grid(len(inputs)), out, rig.Upload(t, dev, inputs)))
	got, mismatch := rig.Read(t, out), rig.Mismatch(t)
	for _, in := range inputs {
		ops(in, func(name string, want Out) {
			if !accept(got[0], want) {
				mismatch("%s of %v: got %v, want %v", name, in, got[0], want)
			}
			got = got[1:]
		})
	}
}

func equal[T comparable](got, want T) bool { return got == want }

func truth[T gpu.Number](b bool) T {
	if b {
		return 1
	}
	return 0
}

func comparisons[T, Out gpu.Number](x, y T, put func(string, Out)) {
	put("x == y", truth[Out](x == y))
	put("x != y", truth[Out](x != y))
	put("x < y", truth[Out](x < y))
	put("x <= y", truth[Out](x <= y))
	put("x > y", truth[Out](x > y))
	put("x >= y", truth[Out](x >= y))
	put("!(x < y)", truth[Out](!(x < y))) //nolint:staticcheck // It is not x >= y for NaN.
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }
