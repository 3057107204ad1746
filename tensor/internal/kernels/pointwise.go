package kernels

import (
	"math"

	"github.com/weft-gpu/weft/gpu"
)

// Every result here is converted explicitly where it ends in a product. That stops the
// compiler from fusing it with a later sum, so fusing operators never changes an answer.

// Op is an elementwise operator.
type Op uint8

// The operators of [Arithmetic].
const (
	Add Op = iota
	Sub
	Mul
	Div
	Min
	Max
)

// Arithmetic computes as Go does.
//
//weft:func bind=op const=op
func Arithmetic[T Number](op Op, a, b T) T {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return T(a * b) //nolint:unconvert // see above
	case Div:
		return a / b
	case Min:
		return min(a, b)
	}
	return max(a, b)
}

// The operators of [Compare].
const (
	Equal Op = iota
	NotEqual
	Less
	LessEqual
)

// Compare returns 1 for true and 0 for false.
//
//weft:func bind=op const=op
func Compare[T Number](op Op, a, b T) uint8 {
	if op == Equal && a == b || op == NotEqual && a != b || op == Less && a < b || op == LessEqual && a <= b {
		return 1
	}
	return 0
}

// The operators of [Signed].
const (
	Neg Op = iota
	Abs
	Sign
)

// Signed has the functions of one number that integers have too.
//
//weft:func bind=op const=op
func Signed[T Number](op Op, x T) T {
	switch {
	case op == Neg:
		return -x
	case op == Abs:
		return max(x, -x)
	case x > 0:
		return 1
	case x < 0:
		return -1
	}
	return x
}

// The operators of [Function].
const (
	Sqrt Op = iota
	Rsqrt
	Exp
	Expm1
	Log
	Log1p
	Sin
	Cos
	Tanh
	Erf
	Floor
	Ceil
	Round
	Sigmoid
	Softplus
	SiLU
	GELU
	GELUTanh
)

// Function has the functions of one float.
//
//weft:func bind=op const=op
func Function[T Float](op Op, x T) T {
	switch op {
	case Sigmoid:
		return sigmoid(x)
	case Softplus:
		return max(x, 0) + basic(Log1p, basic(Exp, min(x, -x)))
	case SiLU:
		return T(x * sigmoid(x)) //nolint:unconvert // see above
	case GELU:
		return T(0.5 * x * (1 + basic(Erf, x*(1/math.Sqrt2)))) //nolint:unconvert // see above
	case GELUTanh: // (1 + tanh(y)) / 2 is the sigmoid of 2y
		return T(x * sigmoid(2*math.Sqrt2/math.SqrtPi*x*(1+0.044715*x*x))) //nolint:unconvert // see above
	}
	return T(basic(op, x)) //nolint:unconvert // see above
}

func sigmoid[T Float](x T) T { return 1 / (1 + basic(Exp, -x)) }

// single tells whether T is float32. The compiler folds it.
func single[T Float]() bool { return T(1+0x1p-30) == 1 }

func basic[T Float](op Op, x T) T {
	if single[T]() {
		return T(basic32(op, float32(x)))
	}
	return T(basic64(op, float64(x)))
}

func basic32(op Op, x float32) float32 {
	switch op {
	case Sqrt:
		return gpu.Sqrt(x)
	case Rsqrt:
		return gpu.Rsqrt(x)
	case Exp:
		return gpu.Exp(x)
	case Expm1:
		return gpu.Expm1(x)
	case Log:
		return gpu.Log(x)
	case Log1p:
		return gpu.Log1p(x)
	case Sin:
		return gpu.Sin(x)
	case Cos:
		return gpu.Cos(x)
	case Tanh:
		return gpu.Tanh(x)
	case Erf:
		return gpu.Erf(x)
	case Floor:
		return gpu.Floor(x)
	case Ceil:
		return gpu.Ceil(x)
	}
	return gpu.RoundToEven(x)
}

func basic64(op Op, x float64) float64 {
	switch op {
	case Sqrt:
		return math.Sqrt(x)
	case Rsqrt:
		return 1 / math.Sqrt(x)
	case Exp:
		return math.Exp(x)
	case Expm1:
		return math.Expm1(x)
	case Log:
		return math.Log(x)
	case Log1p:
		return math.Log1p(x)
	case Sin:
		return math.Sin(x)
	case Cos:
		return math.Cos(x)
	case Tanh:
		return math.Tanh(x)
	case Erf:
		return math.Erf(x)
	case Floor:
		return math.Floor(x)
	case Ceil:
		return math.Ceil(x)
	}
	return math.RoundToEven(x)
}

// Pow returns x to the power y.
//
//weft:func
func Pow[T Float](x, y T) T {
	if single[T]() {
		return T(gpu.Pow(float32(x), float32(y)))
	}
	return T(math.Pow(float64(x), float64(y)))
}

// Convert converts as Go does.
//
//weft:func
func Convert[From, To gpu.Number](v From) To { return To(v) }

// FromFloat16 is exact.
//
//weft:func
func FromFloat16(v gpu.Float16) float32 { return v.Float32() }

// FromBFloat16 is exact.
//
//weft:func
func FromBFloat16(v gpu.BFloat16) float32 { return v.Float32() }

// ToFloat16 rounds to the nearest.
//
//weft:func
func ToFloat16(v float32) gpu.Float16 { return gpu.ToFloat16(v) }

// ToBFloat16 rounds to the nearest.
//
//weft:func
func ToBFloat16(v float32) gpu.BFloat16 { return gpu.ToBFloat16(v) }
