package mathcheck

import (
	"math"
	"testing"
)

func TestULPs(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for _, c := range []struct{ got, want, ulps float64 }{
		{1, 1, 0},
		{1 + 0x1p-22, 1, 2},
		{1, 1 - 0x1p-25, 0.5},
		{0, 0x3p-149, 3},
		{0x1p-149, 0, inf},
		{0, math.Copysign(0, -1), inf},
		{inf, 1e300, 0},
		{inf, math.MaxFloat32, 1},
		{math.MaxFloat32, inf, inf},
		{nan, nan, 0},
		{nan, 1, inf},
		{1, nan, inf},
	} {
		if ulps := ULPs(float32(c.got), c.want); ulps != c.ulps {
			t.Errorf("ULPs(%g, %g) = %g, want %g", c.got, c.want, ulps, c.ulps)
		}
	}
}
