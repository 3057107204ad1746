package quant_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/internal/quanttest"
	"github.com/weft-gpu/weft/tensor/quant"
)

type shape struct {
	matrices, rows, cols, depth int
	ids                         []int32 // or else a batch for each matrix
}

// setUp returns a product of random numbers, and a function that checks its results.
func setUp(t *testing.T, dev *weft.Device, f quant.Format, s shape) (p quant.Product, check func()) {
	data := quanttest.Random(f, s.matrices*s.rows*s.depth)
	p = quant.Product{
		Batches: s.matrices, Rows: s.rows, Cols: s.cols, Depth: s.depth,
		Weights: upload(t, dev, f, data), RowStart: quant.Stacked(s.rows, s.depth/f.BlockLen()),
	}
	if s.ids != nil {
		p.Batches, p.RowStart = len(s.ids), quant.Indexed(rig.Upload(t, dev, s.ids), s.rows, s.depth/f.BlockLen())
	}
	x, y := normals(p.Batches*s.cols*s.depth), rig.Alloc[float32](t, dev, p.Batches*s.cols*s.rows)
	p.X, p.Store = vectorElementFn(rig.Upload(t, dev, x), s.cols, s.depth), addResultFn(y, s.rows, s.cols)

	return p, func() {
		t.Helper()
		weights := quanttest.Decode(f, data)
		for i, got := range rig.Read(t, y) {
			vector, row := i/s.rows, i%s.rows
			matrix := vector / s.cols
			if s.ids != nil {
				matrix = int(s.ids[matrix])
			}
			var want, magnitude float64
			for k := range s.depth {
				term := float64(weights[(matrix*s.rows+row)*s.depth+k]) * float64(x[vector*s.depth+k])
				want, magnitude = want+term, magnitude+math.Abs(term)
			}
			if !(math.Abs(float64(got)-want) <= 1e-6*magnitude) {
				t.Fatalf("%+v: row %d of vector %d is %v, want %v", s, row, vector, got, want)
			}
		}
	}
}

func multiply(t *testing.T, dev *weft.Device, f quant.Format, s shape) {
	t.Helper()
	p, check := setUp(t, dev, f, s)
	rig.Run(t, dev, quant.MatVec(p))
	check()
}

func TestMatVecInEachFormat(t *testing.T) {
	eachFormat(t, quant.Formats(), func(t *testing.T, dev *weft.Device, f quant.Format) {
		multiply(t, dev, f, shape{matrices: 2, rows: 37, cols: 1, depth: 768 + f.BlockLen()})
	})
}

func TestMatVecOfOddAndEmptySizes(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, s := range []shape{
			{1, 1, 1, 32, nil}, {3, 5, 7, 96, nil}, {1, 130, 2, 32 * 131, nil},
			{0, 4, 1, 32, nil}, {1, 0, 1, 32, nil}, {1, 4, 0, 32, nil}, {2, 3, 1, 0, nil},
		} {
			multiply(t, dev, quant.Q4_0, s)
		}
	})
}

func TestMatVecInTeamsOfAnyShape(t *testing.T) {
	for _, c := range []struct{ group, team, rows, cols int }{{64, 4, 2, 3}, {128, 64, 4, 1}, {32, 32, 1, 4}} {
		rig.Case(t, fmt.Sprint(c), func(t *testing.T, dev *weft.Device) {
			quant.UseTeams(t, c.group, c.team, c.rows, c.cols)
			multiply(t, dev, quant.Q4_K, shape{matrices: 2, rows: 9, cols: 5, depth: 9 * 256})
		})
	}
}

func TestMatVecOfExperts(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		multiply(t, dev, quant.MXFP4, shape{4, 19, 1, 96, []int32{3, 0, 3, 1, 2}})
		for _, id := range []int32{-1, 4, math.MaxInt32} {
			p, _ := setUp(t, dev, quant.MXFP4, shape{4, 19, 1, 96, []int32{3, 0, id, 1, 2}})
			err := dev.Run(quant.MatVec(p))
			if _, ok := errors.AsType[*weft.Fault](err); !ok {
				t.Errorf("expert %d: got %v, want a fault", id, err)
			}
			wantError(t, err, "outside the quantised weights")
		}
	})
}

func TestBadProductsAreErrors(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		for part, spoil := range map[string]func(p *quant.Product){
			"not whole Q4_0 blocks": func(p *quant.Product) { p.Depth = 48 },
			"negative":              func(p *quant.Product) { p.Rows = -1 },
			"zero Blocks":           func(p *quant.Product) { p.Weights = quant.Blocks{} },
		} {
			p, _ := setUp(t, dev, quant.Q4_0, shape{1, 1, 1, 32, nil})
			spoil(&p)
			wantError(t, dev.Run(quant.MatVec(p)), part)
		}
	})
}
