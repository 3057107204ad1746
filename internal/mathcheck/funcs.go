// Package mathcheck states what package gpu's math functions promise, for the
// tests that hold each backend to it.
package mathcheck

import (
	"math"
	"math/rand/v2"

	"github.com/weft-gpu/weft/gpu"
)

// Func is one function of package gpu. Those of one argument ignore y.
type Func struct {
	Name      string
	Eval      func(x, y float32) float32
	Reference func(x, y float64) float64
	Bound     float64 // the most that [ULPs] may be, as the function's comment says

	draw func(*rand.Rand) (x, y float32) // inputs where errors are largest
}

// Funcs lists the functions. The results of Sincos have an entry each.
var Funcs = []Func{
	unary("Abs", gpu.Abs, math.Abs, 0, upTo(8)),
	unary("Floor", gpu.Floor, math.Floor, 0, nearMultiples(0.5)),
	unary("Ceil", gpu.Ceil, math.Ceil, 0, nearMultiples(0.5)),
	unary("Trunc", gpu.Trunc, math.Trunc, 0, nearMultiples(0.5)),
	unary("Round", gpu.Round, math.Round, 0, nearMultiples(0.5)),
	unary("RoundToEven", gpu.RoundToEven, math.RoundToEven, 0, nearMultiples(0.5)),
	unary("Sqrt", gpu.Sqrt, math.Sqrt, 0.5, upTo(4)),
	unary("Rsqrt", gpu.Rsqrt, func(x float64) float64 { return 1 / math.Sqrt(x) }, 2, upTo(4)),
	unary("Exp", gpu.Exp, math.Exp, 2.5, upTo(105)),
	unary("Exp2", gpu.Exp2, math.Exp2, 1.5, upTo(152)),
	unary("Expm1", gpu.Expm1, math.Expm1, 2, upTo(90)),
	unary("Log", gpu.Log, math.Log, 1.5, upTo(4)),
	unary("Log2", gpu.Log2, math.Log2, 2.5, upTo(4)),
	unary("Log1p", gpu.Log1p, math.Log1p, 2, upTo(4)),
	unary("Sin", gpu.Sin, math.Sin, 3, nearMultiples(math.Pi/4)),
	unary("Cos", gpu.Cos, math.Cos, 3, nearMultiples(math.Pi/4)),
	unary("Sincos.sin", func(x float32) float32 { sin, _ := gpu.Sincos(x); return sin }, math.Sin, 3, upTo(8)),
	unary("Sincos.cos", func(x float32) float32 { _, cos := gpu.Sincos(x); return cos }, math.Cos, 3, upTo(8)),
	unary("Tan", gpu.Tan, math.Tan, 7, nearMultiples(math.Pi/4)),
	unary("Asin", gpu.Asin, math.Asin, 3, upTo(1)),
	unary("Acos", gpu.Acos, math.Acos, 1.5, upTo(1)),
	unary("Atan", gpu.Atan, math.Atan, 4, upTo(4)),
	unary("Tanh", gpu.Tanh, math.Tanh, 3, upTo(11)),
	unary("Erf", gpu.Erf, math.Erf, 2, upTo(5)),
	{"Copysign", gpu.Copysign, math.Copysign, 0, upTo(8)},
	{"Atan2", gpu.Atan2, math.Atan2, 3, upTo(8)},
	{"Pow", gpu.Pow, pow, 5, finitePowers},
}

func unary(name string, eval func(float32) float32, reference func(float64) float64,
	bound float64, draw func(*rand.Rand) (x, y float32),
) Func {
	return Func{
		Name:      name,
		Eval:      func(x, _ float32) float32 { return eval(x) },
		Reference: func(x, _ float64) float64 { return reference(x) },
		Bound:     bound,
		draw:      draw,
	}
}

// pow avoids math.Pow's repeated squaring, whose error grows with y.
func pow(x, y float64) float64 {
	p := math.Pow(x, y)
	if math.Abs(y) < 1000 || math.Abs(p) == 1 || p == 0 || math.IsInf(p, 0) || math.IsNaN(p) {
		return p
	}
	return math.Copysign(math.Exp(y*math.Log(math.Abs(x))), p)
}

// ULPs returns how far got is from want, in units in the last place of a
// float32 of want's size. It is infinite for a wrong sign, even of zero, and
// if want is zero, infinite or NaN and got is not the same.
func ULPs(got float32, want float64) float64 {
	g := float64(got)
	switch {
	case math.IsNaN(g) && math.IsNaN(want):
		return 0
	case math.IsNaN(g) || math.IsNaN(want) || math.Signbit(g) != math.Signbit(want):
		return math.Inf(1)
	case g == want:
		return 0
	case want == 0 || math.IsInf(want, 0):
		return math.Inf(1)
	}
	// Infinity stands for everything from one ulp above the largest float32 up.
	g, want = min(math.Abs(g), 0x1p128), min(math.Abs(want), 0x1p128)
	_, exponent := math.Frexp(max(min(want, math.MaxFloat32), 0x1p-126))
	return math.Ldexp(math.Abs(g-want), 24-exponent)
}
