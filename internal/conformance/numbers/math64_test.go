package numbers

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

func exactMath(in [3]float64, put func(string, float64)) {
	x, y := in[0], in[1]
	put("Abs", math.Abs(x))
	put("Floor", math.Floor(x))
	put("Ceil", math.Ceil(x))
	put("Trunc", math.Trunc(x))
	put("Round", math.Round(x))
	put("RoundToEven", math.RoundToEven(x))
	put("Copysign", math.Copysign(x, y))
	put("Max", math.Max(x, y))
	put("Min", math.Min(x, y))
	put("Dim", math.Dim(x, y))
	put("Mod", math.Mod(x, y))
	put("Remainder", math.Remainder(x, y))
	put("Logb", math.Logb(x))
	put("Ilogb", float64(math.Ilogb(x)))
	put("IsNaN", truth[float64](math.IsNaN(x)))
	put("IsInf", truth[float64](math.IsInf(x, -1)))
	whole, part := math.Modf(x)
	put("Modf's integer", whole)
	put("Modf's fraction", part)
	fraction, exponent := math.Frexp(x)
	put("Frexp's fraction", fraction)
	put("Frexp's exponent", float64(exponent))
	put("Ldexp", math.Ldexp(y, exponent))
	put("Pow10", math.Pow10(exponent/4))
	put("Nextafter", math.Nextafter(x+0.25, y))
}

func exponentials(in [3]float64, put func(string, float64)) {
	x, y := in[0], in[1]
	put("Exp", math.Exp(x))
	put("Exp2", math.Exp2(x))
	put("Expm1", math.Expm1(x))
	put("Log", math.Log(x))
	put("Log2", math.Log2(x))
	put("Log10", math.Log10(x))
	put("Log1p", math.Log1p(x))
	put("Pow", math.Pow(x, y))
	put("Cbrt", math.Cbrt(x))
	put("Hypot", math.Hypot(x, y))
	put("Sinh", math.Sinh(x))
	put("Cosh", math.Cosh(x))
	put("Tanh", math.Tanh(x))
	put("Asinh", math.Asinh(x))
	put("Erf", math.Erf(x))
	put("Gamma", math.Gamma(x))
}

func trigonometry(in [3]float64, put func(string, float64)) {
	x, y := in[0], in[1]
	put("Sin", math.Sin(x))
	put("Cos", math.Cos(x))
	put("Tan", math.Tan(x))
	put("Sin, far out", math.Sin(float64(x*1e20)))
	put("Asin", math.Asin(x))
	put("Acos", math.Acos(x))
	put("Atan", math.Atan(x))
	put("Atan2", math.Atan2(x, y))
}

//weft:kernel
func exactMath64(it gpu.Item, out []float64, in [][3]float64) {
	r := rowOf(it, out)
	exactMath(in[it.X()], r.put)
}

//weft:kernel
func exponentials64(it gpu.Item, out []float64, in [][3]float64) {
	r := rowOf(it, out)
	exponentials(in[it.X()], r.put)
}

//weft:kernel
func trigonometry64(it gpu.Item, out []float64, in [][3]float64) {
	r := rowOf(it, out)
	trigonometry(in[it.X()], r.put)
}

// nearly allows for fusing, and for the assembly that Go has for some functions.
func nearly(got, want float64) bool {
	return identical(got, want) || want != 0 && !math.IsInf(want, 0) && math.Abs(got-want) <= 1e-13*math.Abs(want)
}

func moderateTriples() [][3]float64 {
	rng := seeded()
	all := rig.Tabulate(2000, func(int) [3]float64 { return [3]float64{rng.NormFloat64() * 4, rng.NormFloat64() * 4} })
	for _, p := range rig.Pairs([]float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 1, -1, 0.5, 2, -3, 1e-9, 100, -800, 800}) {
		all = append(all, [3]float64{p[0], p[1]})
	}
	return all
}

func TestMath64(t *testing.T) {
	rig.Case(t, "exact", func(t *testing.T, dev *weft.Device) {
		checkFamily(t, dev, exactMath64Op, exactMath, promised(t, dev, exactMath, floatTriples[float64]()[:6000]), identical)
	})
	rig.Case(t, "exponentials", func(t *testing.T, dev *weft.Device) {
		checkFamily(t, dev, exponentials64Op, exponentials, promised(t, dev, exponentials, moderateTriples()), nearly)
	})
	rig.Case(t, "trigonometry", func(t *testing.T, dev *weft.Device) {
		checkFamily(t, dev, trigonometry64Op, trigonometry, moderateTriples(), nearly)
	})
}
