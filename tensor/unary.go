package tensor

import "github.com/weft-gpu/weft/tensor/internal/kernels"

// Neg returns -t.
func (t *Tensor) Neg() *Tensor { return t.signed(kernels.Neg) }

// Abs returns the absolute values.
func (t *Tensor) Abs() *Tensor { return t.signed(kernels.Abs) }

// Sign returns -1, 0 or 1 for each element, and NaN for NaN.
func (t *Tensor) Sign() *Tensor { return t.signed(kernels.Sign) }

func (t *Tensor) signed(op kernels.Op) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	d := promote(t)
	return d.number().signed(op, t.working()).Cast(d)
}

func (numberOf[T]) signed(op kernels.Op, x *Tensor) *Tensor { return Map(x, kernels.SignedFn[T](op)) }

// Square returns t * t.
func (t *Tensor) Square() *Tensor { return t.Mul(t) }

// ReLU returns max(t, 0).
func (t *Tensor) ReLU() *Tensor { return t.Maximum(Scalar(0)) }

// Sqrt returns the square roots. Like Exp and the other such functions, it makes integers Float32.
func (t *Tensor) Sqrt() *Tensor { return t.function(kernels.Sqrt) }

// Rsqrt returns 1 / sqrt(t).
func (t *Tensor) Rsqrt() *Tensor { return t.function(kernels.Rsqrt) }

// Exp returns e to the power t.
func (t *Tensor) Exp() *Tensor { return t.function(kernels.Exp) }

// Expm1 returns exp(t) - 1, accurately near 0.
func (t *Tensor) Expm1() *Tensor { return t.function(kernels.Expm1) }

// Log returns the natural logarithms.
func (t *Tensor) Log() *Tensor { return t.function(kernels.Log) }

// Log1p returns log(1 + t), accurately near 0.
func (t *Tensor) Log1p() *Tensor { return t.function(kernels.Log1p) }

// Sin returns the sines.
func (t *Tensor) Sin() *Tensor { return t.function(kernels.Sin) }

// Cos returns the cosines.
func (t *Tensor) Cos() *Tensor { return t.function(kernels.Cos) }

// Tanh returns the hyperbolic tangents.
func (t *Tensor) Tanh() *Tensor { return t.function(kernels.Tanh) }

// Erf returns the error function.
func (t *Tensor) Erf() *Tensor { return t.function(kernels.Erf) }

// Sigmoid returns 1 / (1 + exp(-t)).
func (t *Tensor) Sigmoid() *Tensor { return t.function(kernels.Sigmoid) }

// Softplus returns log(1 + exp(t)).
func (t *Tensor) Softplus() *Tensor { return t.function(kernels.Softplus) }

// SiLU returns t * sigmoid(t).
func (t *Tensor) SiLU() *Tensor { return t.function(kernels.SiLU) }

// GELU returns t times the normal distribution function of t.
func (t *Tensor) GELU() *Tensor { return t.function(kernels.GELU) }

// GELUTanh returns the approximation of GELU by tanh.
func (t *Tensor) GELUTanh() *Tensor { return t.function(kernels.GELUTanh) }

func (t *Tensor) function(op kernels.Op) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	d := promote(t).floating()
	return d.float().function(op, t.Cast(d.working())).Cast(d)
}

func (floatOf[T]) function(op kernels.Op, x *Tensor) *Tensor {
	return Map(x, kernels.FunctionFn[T](op))
}

// Floor rounds down.
func (t *Tensor) Floor() *Tensor { return t.round(kernels.Floor) }

// Ceil rounds up.
func (t *Tensor) Ceil() *Tensor { return t.round(kernels.Ceil) }

// Round rounds to the nearest integer, and halves to an even one.
func (t *Tensor) Round() *Tensor { return t.round(kernels.Round) }

func (t *Tensor) round(op kernels.Op) *Tensor {
	if broken(t) == nil && t.node.dtype.integer() {
		return t
	}
	return t.function(op)
}

// SwiGLU returns t.SiLU() * up.
func (t *Tensor) SwiGLU(up *Tensor) *Tensor { return t.SiLU().Mul(up) }

// GEGLU returns t.GELU() * up.
func (t *Tensor) GEGLU(up *Tensor) *Tensor { return t.GELU().Mul(up) }

// GEGLUTanh returns t.GELUTanh() * up.
func (t *Tensor) GEGLUTanh(up *Tensor) *Tensor { return t.GELUTanh().Mul(up) }

// ReGLU returns t.ReLU() * up.
func (t *Tensor) ReGLU(up *Tensor) *Tensor { return t.ReLU().Mul(up) }
