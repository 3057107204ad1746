package gpu_test

import (
	"flag"
	"math"
	"testing"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/mathcheck"
	"github.com/weft-gpu/weft/internal/native"
)

var samples = flag.Int("samples", 100_000, "inputs for each math function")

func sameFloat(a, b float32) bool {
	return math.Float32bits(a) == math.Float32bits(b) || math.IsNaN(float64(a)) && math.IsNaN(float64(b))
}

// The bounds hold whether or not x*y+z is fused. GOAMD64=v3 and arm64 fuse it.
func TestErrorBounds(t *testing.T) {
	defer func() { native.Skew = 0 }()
	for _, f := range mathcheck.Funcs {
		t.Run(f.Name, func(t *testing.T) {
			skews := []int64{0, -native.MaxSkew, native.MaxSkew}
			if f.Name == "Rsqrt" {
				skews = skews[:1] // its bound is the device's own
			}
			var worst float64
			var worstX, worstY float32
			for x, y := range f.Inputs(*samples) {
				want := f.Reference(float64(x), float64(y))
				for _, native.Skew = range skews {
					if ulps := mathcheck.ULPs(f.Eval(x, y), want); ulps > worst {
						worst, worstX, worstY = ulps, x, y
					}
				}
			}
			t.Logf("%.3f ulp at (%g, %g)", worst, worstX, worstY)
			if worst > f.Bound {
				t.Errorf("the bound is %g ulp", f.Bound)
			}
		})
	}
}

func TestExactResults(t *testing.T) {
	for n := -149; n <= 127; n++ {
		exponent, power := float32(n), float32(math.Ldexp(1, n))
		if gpu.Exp2(exponent) != power || gpu.Pow(2, exponent) != power || gpu.Log2(power) != exponent {
			t.Errorf("Exp2, Pow or Log2 is inexact at 2^%d", n)
		}
	}
	inf := float32(math.Inf(1))
	for call, c := range map[string]struct{ got, want float32 }{
		"Exp(0)":        {gpu.Exp(0), 1},
		"Expm1(-Inf)":   {gpu.Expm1(-inf), -1},
		"Cos(0)":        {gpu.Cos(0), 1},
		"Tanh(100)":     {gpu.Tanh(100), 1},
		"Tanh(-100)":    {gpu.Tanh(-100), -1},
		"Erf(4)":        {gpu.Erf(4), 1},
		"Erf(-Inf)":     {gpu.Erf(-inf), -1},
		"Atan(Inf)":     {gpu.Atan(inf), math.Pi / 2},
		"Atan2(0, -1)":  {gpu.Atan2(0, -1), math.Pi},
		"Pow(1e30, 0)":  {gpu.Pow(1e30, 0), 1},
		"Pow(-1, 1e30)": {gpu.Pow(-1, 1e30), 1},
		"FMA":           {gpu.FMA(1+0x1p-23, 1-0x1p-23, -1), -0x1p-46},
		"Inf(0)":        {gpu.Inf(0), inf},
		"Inf(-1)":       {gpu.Inf(-1), -inf},
		"NaN()":         {gpu.NaN(), float32(math.NaN())},
	} {
		if !sameFloat(c.got, c.want) {
			t.Errorf("%s = %g, want %g", call, c.got, c.want)
		}
	}
}

func TestClassification(t *testing.T) {
	for _, x := range mathcheck.Specials() {
		if got := gpu.IsNaN(x); got != math.IsNaN(float64(x)) {
			t.Errorf("IsNaN(%g) = %t", x, got)
		}
		for sign := -1; sign <= 1; sign++ {
			if got := gpu.IsInf(x, sign); got != math.IsInf(float64(x), sign) {
				t.Errorf("IsInf(%g, %d) = %t", x, sign, got)
			}
		}
	}
}
