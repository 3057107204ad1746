package tensorcases

import (
	"math"

	"github.com/weft-gpu/weft/tensor"
)

var (
	small, large = []int{64, 1024}, []int{16384, 4096}
	positive     = Input{Lo: 0.25, Hi: 8}
	few          = Input{Lo: -3, Hi: 3, Type: i32}
)

func unary(name string, op func(*tensor.Tensor) *tensor.Tensor, f func(float64) float64, all types, inputs ...Input) Case {
	return Case{
		Name: name, Build: func(x tensors) *tensor.Tensor { return op(x[0]) },
		Want:  elementwise(func(v []float64) float64 { return f(v[0]) }),
		Types: all, Inputs: inputs, Shapes: each([]int{7, 37}, []int{0, 3}), Small: Shapes{small}, Large: Shapes{large},
	}
}

// function is for an operator that gives floats.
func function(name string, op func(*tensor.Tensor) *tensor.Tensor, f func(float64) float64, inputs ...Input) Case {
	return unary(name, op, f, types{f32, f64}, inputs...)
}

func binary(name string, op func(a, b *tensor.Tensor) *tensor.Tensor, f func(a, b float64) float64, all types, inputs ...Input) Case {
	return Case{
		Name: name, Build: func(x tensors) *tensor.Tensor { return op(x[0], x[1]) },
		Want:  elementwise(func(v []float64) float64 { return f(v[0], v[1]) }),
		Types: all, Inputs: inputs, Shapes: []Shapes{{{3, 1, 12}, {5, 12}}, {{2, 0}, {1}}}, Small: Shapes{small, small}, Large: Shapes{large, large},
	}
}

func comparison(name string, op func(a, b *tensor.Tensor) *tensor.Tensor, f func(a, b float64) bool) Case {
	c := binary(name, op, func(a, b float64) float64 {
		if f(a, b) {
			return 1
		}
		return 0
	}, types{i32, f32})
	c.Result = always(u8)
	return c
}

func cast(name string, to tensor.DType, from ...tensor.DType) Case {
	c := unary(name, func(x *tensor.Tensor) *tensor.Tensor { return x.Cast(to) }, func(v float64) float64 { return round(v, to) }, from, Input{Hi: 250})
	c.Result = always(to)
	return c
}

func (c Case) and(change func(*Case)) Case {
	change(&c)
	return c
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
func silu(x float64) float64    { return x * sigmoid(x) }
func gelu(x float64) float64    { return x / 2 * math.Erfc(-x/math.Sqrt2) }
func relu(x float64) float64    { return max(x, 0) }

func geluTanh(x float64) float64 {
	return x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)))
}

func gated(name string, op func(a, b *tensor.Tensor) *tensor.Tensor, f func(float64) float64) Case {
	return binary(name, op, func(a, b float64) float64 { return f(a) * b }, types{f32, f16}).and(func(c *Case) { c.Slack = 2 })
}

//weft:func
func smoothstep(x float32) float32 {
	x = min(max(x, 0), 1)
	return x * x * (3 - 2*x)
}

type method = tensor.Tensor

var pointwiseCases = []Case{
	binary("add", (*method).Add, func(a, b float64) float64 { return a + b }, allTypes).and(func(c *Case) {
		c.Shapes = append(c.Shapes, Shapes{{}, {}}, Shapes{{1031}, {1031}}, Shapes{{9, 1}, {1, 16}}, Shapes{{2, 1, 3, 1, 2, 1, 3, 2}, {2, 1, 2, 1, 3, 1, 2}})
	}),
	binary("add-bias", (*method).Add, func(a, b float64) float64 { return a + b }, types{f16}).and(func(c *Case) {
		c.Shapes, c.Small, c.Large = []Shapes{{{2, 3, 4, 6}, {3, 1, 1}}}, Shapes{{1, 64, 32, 32}, {64, 1, 1}}, Shapes{{128, 256, 56, 56}, {256, 1, 1}}
	}),
	binary("sub", (*method).Sub, func(a, b float64) float64 { return a - b }, types{f32, i64}),
	binary("mul", (*method).Mul, func(a, b float64) float64 { return a * b }, types{f32, bf16, i32}),
	binary("div", (*method).Div, func(a, b float64) float64 { return a / b }, types{f32, f64}, Input{Lo: -4, Hi: 4}, positive),
	binary("div-integers", (*method).Div, func(a, b float64) float64 { return math.Trunc(a / b) }, types{i32, i64, u8}, Input{Lo: -99, Hi: 99}, Input{Lo: 1, Hi: 9}),
	binary("pow", (*method).Pow, math.Pow, types{f32, f64}, positive),
	binary("minimum", (*method).Minimum, math.Min, types{f32, u8}),
	binary("maximum", (*method).Maximum, math.Max, types{f32, i32}),
	comparison("equal", (*method).Equal, func(a, b float64) bool { return a == b }),
	comparison("not-equal", (*method).NotEqual, func(a, b float64) bool { return a != b }),
	comparison("less", (*method).Less, func(a, b float64) bool { return a < b }),
	comparison("less-equal", (*method).LessEqual, func(a, b float64) bool { return a <= b }),
	comparison("greater", (*method).Greater, func(a, b float64) bool { return a > b }),
	comparison("greater-equal", (*method).GreaterEqual, func(a, b float64) bool { return a >= b }),
	{
		Name: "where", Build: func(x tensors) *tensor.Tensor { return tensor.Where(x[0], x[1], x[2]) },
		Want: elementwise(func(v []float64) float64 {
			if v[0] != 0 {
				return v[1]
			}
			return v[2]
		}),
		Types: types{f32, f16, i64}, Inputs: []Input{{Hi: 2, Type: u8}}, Shapes: []Shapes{{{5, 8}, {8}, {3, 5, 1}}, {{0}, {0}, {}}},
		Small: Shapes{small, small, small}, Large: Shapes{large, large, large},
	},
	unary("clamp", func(x *tensor.Tensor) *tensor.Tensor { return x.Clamp(1, 3) }, func(v float64) float64 { return min(max(v, 1), 3) }, types{f32, bf16, u8}),
	unary("scale", func(x *tensor.Tensor) *tensor.Tensor { return x.Scale(0.1) }, func(v float64) float64 { return v * 0.1 }, types{f32, f16, f64, i32}).
		and(func(c *Case) { c.Result = integersGive(f32) }),
	cast("to-float16", f16, f32, f64, bf16, i32, u8),
	cast("to-bfloat16", bf16, f32, f16, i64),
	cast("to-float32", f32, f16, bf16, f64, i32, i64, u8),
	cast("to-float64", f64, f32, f16, i32, i64, u8),
	cast("to-int32", i32, f32, f16, f64, i64, u8),
	cast("to-int64", i64, f32, f64, i32, u8),
	cast("to-uint8", u8, f32, bf16, i32, i64),

	unary("neg", (*method).Neg, func(v float64) float64 { return -v }, signed),
	unary("abs", (*method).Abs, math.Abs, types{f32, i32}),
	unary("sign", (*method).Sign, func(v float64) float64 { return v / max(math.Abs(v), 1e-300) }, types{f32, i64}),
	unary("square", (*method).Square, func(v float64) float64 { return v * v }, types{f32, i32}),
	unary("relu", (*method).ReLU, relu, types{f32, f16, i32}),
	unary("floor", (*method).Floor, math.Floor, types{f32, f64, i32}),
	unary("ceil", (*method).Ceil, math.Ceil, types{f32, f64}),
	unary("round", (*method).Round, math.RoundToEven, types{f32, bf16, f64}),
	function("sqrt", (*method).Sqrt, math.Sqrt, positive).and(func(c *Case) { c.Types, c.Result = allTypes, integersGive(f32) }),
	function("rsqrt", (*method).Rsqrt, func(v float64) float64 { return 1 / math.Sqrt(v) }, positive),
	function("exp", (*method).Exp, math.Exp),
	function("expm1", (*method).Expm1, math.Expm1),
	function("log", (*method).Log, math.Log, positive),
	function("log1p", (*method).Log1p, math.Log1p, positive),
	function("sin", (*method).Sin, math.Sin),
	function("cos", (*method).Cos, math.Cos),
	function("tanh", (*method).Tanh, math.Tanh),
	function("erf", (*method).Erf, math.Erf),
	function("sigmoid", (*method).Sigmoid, sigmoid),
	function("softplus", (*method).Softplus, func(v float64) float64 { return math.Log(1 + math.Exp(v)) }),
	function("silu", (*method).SiLU, silu),
	function("gelu", (*method).GELU, gelu),
	function("gelu-float16", (*method).GELU, gelu).and(func(c *Case) { c.Types = types{f16} }),
	function("gelu-tanh", (*method).GELUTanh, geluTanh),
	gated("swiglu", (*method).SwiGLU, silu),
	gated("geglu", (*method).GEGLU, gelu),
	gated("geglu-tanh", (*method).GEGLUTanh, geluTanh),
	gated("reglu", (*method).ReGLU, relu),
	unary("map", func(x *tensor.Tensor) *tensor.Tensor { return tensor.Map(x, smoothstepFn) }, func(v float64) float64 {
		v = min(max(v, 0), 1)
		return 3*v*v - 2*v*v*v
	}, types{f32}),
	{
		Name: "fused", // eight operators
		Build: func(x tensors) *tensor.Tensor {
			return x[0].Mul(x[1]).Add(x[0]).Tanh().Scale(0.5).Sub(x[1]).Abs().Add(tensor.Scalar(1)).Sqrt()
		},
		Want:  elementwise(func(v []float64) float64 { return math.Sqrt(math.Abs(math.Tanh(v[0]*v[1]+v[0])*0.5-v[1]) + 1) }),
		Types: types{f32}, Shapes: []Shapes{{{33, 20}, {33, 20}}}, Small: Shapes{small, small}, Large: Shapes{{1 << 26}, {1 << 26}},
	},
	{
		Name: "mixed-types", Build: func(x tensors) *tensor.Tensor { return x[0].Mul(x[1]).Add(x[2]) },
		Want:  elementwise(func(v []float64) float64 { return round(v[0]*v[1], f16) + v[2] }),
		Types: types{f16}, Result: always(f32), Inputs: []Input{few, {Lo: -4, Hi: 4}, {Lo: -4, Hi: 4, Type: bf16}}, Shapes: []Shapes{{{6, 8}, {8}, {6, 1}}},
	},
	{
		Name: "arange", Build: func(x tensors) *tensor.Tensor {
			return tensor.Arange[float32](x[0].Device(), -3, 0.5, x[0].Len()).Reshape(x[0].Shape()...)
		},
		Want: func(x []Array) Array {
			return Array{x[0].Shape, func(at []int) float64 { return -3 + 0.5*float64(at[0]*x[0].Shape[1]+at[1]) }}
		},
		Types: types{f32}, Shapes: each([]int{7, 37}, []int{0, 3}), Small: Shapes{small}, Large: Shapes{large},
	},
	unary("fill", func(x *tensor.Tensor) *tensor.Tensor { return tensor.Full(x.Device(), float32(2.5), x.Shape()...) }, func(float64) float64 { return 2.5 }, types{f32}),
}
