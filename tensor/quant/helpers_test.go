package quant_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/tensor/quant"
)

func TestMain(m *testing.M) { rig.Main(m) }

func eachFormat(t *testing.T, formats []quant.Format, test func(t *testing.T, dev *weft.Device, f quant.Format)) {
	for _, f := range formats {
		rig.Case(t, f.String(), func(t *testing.T, dev *weft.Device) { test(t, dev, f) })
	}
}

func upload(t *testing.T, dev *weft.Device, f quant.Format, data []byte) quant.Blocks {
	t.Helper()
	blocks, err := f.Over(rig.Upload(t, dev, data))
	rig.Must(t, err)
	return blocks
}

func normals(n int) []float32 {
	r := rand.New(rand.NewPCG(uint64(n), 1))
	return rig.Tabulate(n, func(int) float32 { return float32(r.NormFloat64()) })
}

// wantBits takes all NaNs to be alike.
func wantBits(t *testing.T, got, want []float32) {
	t.Helper()
	bits := func(x []float32) []uint32 {
		return rig.Tabulate(len(x), func(i int) uint32 {
			if x[i] != x[i] {
				return math.MaxUint32
			}
			return math.Float32bits(x[i])
		})
	}
	rig.Equal(t, bits(got), bits(want))
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

//weft:func bind=x
func element(x []float32, block, k int) float32 { return x[32*block+k] }

//weft:func bind=x,cols,depth
func vectorElement(x []float32, cols, depth, batch, col, k int) float32 {
	return x[(batch*cols+col)*depth+k]
}

// addResult shows a result that is stored twice.
//
//weft:func bind=y,rows,cols
func addResult(y []float32, rows, cols, batch, row, col int, sum float32) {
	y[(batch*cols+col)*rows+row] += sum
}
