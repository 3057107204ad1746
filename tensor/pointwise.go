package tensor

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
)

// Map applies your own function, marked //weft:func, to each element. It is fused like any other operator.
func Map[A, R Element](t *Tensor, f weft.Func[func(A) R]) *Tensor {
	if bad := mistyped[A](t); bad != nil {
		return bad
	}
	return pointwise(dtypeOf[R](), func(args []any) any { return kernels.Apply1Fn(f, args[0].(value[A])) }, t)
}

// Map2 is [Map] for a function of two tensors, which are broadcast.
func Map2[A, B, R Element](a, b *Tensor, f weft.Func[func(A, B) R]) *Tensor {
	if bad := mistyped[A](a); bad != nil {
		return bad
	}
	if bad := mistyped[B](b); bad != nil {
		return bad
	}
	return pointwise(dtypeOf[R](), func(args []any) any { return kernels.Apply2Fn(f, args[0].(value[A]), args[1].(value[B])) }, a, b)
}

func mistyped[T Element](t *Tensor) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	if want := dtypeOf[T](); t.node.dtype != want {
		return failf("the tensor holds %v, not %v; use Cast", t.node.dtype, want)
	}
	return nil
}

// Add returns t + u.
func (t *Tensor) Add(u *Tensor) *Tensor { return arithmetic(kernels.Add, t, u) }

// Sub returns t - u.
func (t *Tensor) Sub(u *Tensor) *Tensor { return arithmetic(kernels.Sub, t, u) }

// Mul returns t * u.
func (t *Tensor) Mul(u *Tensor) *Tensor { return arithmetic(kernels.Mul, t, u) }

// Scale returns t * by.
func (t *Tensor) Scale(by float64) *Tensor { return t.Mul(Scalar(by)) }

// Div returns t / u. Integers divide as in Go: towards zero, and by zero is an error.
func (t *Tensor) Div(u *Tensor) *Tensor { return arithmetic(kernels.Div, t, u) }

// Minimum returns the lesser of each pair, or NaN if either is.
func (t *Tensor) Minimum(u *Tensor) *Tensor { return arithmetic(kernels.Min, t, u) }

// Maximum returns the greater of each pair, or NaN if either is.
func (t *Tensor) Maximum(u *Tensor) *Tensor { return arithmetic(kernels.Max, t, u) }

// Clamp limits each element to the range from lo to hi.
func (t *Tensor) Clamp(lo, hi float64) *Tensor { return t.Maximum(Scalar(lo)).Minimum(Scalar(hi)) }

func arithmetic(op kernels.Op, a, b *Tensor) *Tensor {
	if bad := broken(a, b); bad != nil {
		return bad
	}
	d := promote(a, b)
	result := d.number().arithmetic(op, a.Cast(d.working()), b.Cast(d.working()))
	if op == kernels.Div && d.integer() {
		result.blame("Arithmetic")
	}
	return result.Cast(d)
}

func (numberOf[T]) arithmetic(op kernels.Op, a, b *Tensor) *Tensor {
	return Map2(a, b, kernels.ArithmeticFn[T](op))
}

// Pow returns t to the power u, as floats.
func (t *Tensor) Pow(u *Tensor) *Tensor {
	if bad := broken(t, u); bad != nil {
		return bad
	}
	d := promote(t, u).floating()
	return d.float().pow(t.Cast(d.working()), u.Cast(d.working())).Cast(d)
}

func (floatOf[T]) pow(x, y *Tensor) *Tensor { return Map2(x, y, kernels.PowFn[T]()) }

// Equal returns a Uint8 tensor with 1 where t == u, and 0 elsewhere.
func (t *Tensor) Equal(u *Tensor) *Tensor { return compare(kernels.Equal, t, u) }

// NotEqual is [Tensor.Equal] for t != u.
func (t *Tensor) NotEqual(u *Tensor) *Tensor { return compare(kernels.NotEqual, t, u) }

// Less is [Tensor.Equal] for t < u.
func (t *Tensor) Less(u *Tensor) *Tensor { return compare(kernels.Less, t, u) }

// LessEqual is [Tensor.Equal] for t <= u.
func (t *Tensor) LessEqual(u *Tensor) *Tensor { return compare(kernels.LessEqual, t, u) }

// Greater is [Tensor.Equal] for t > u.
func (t *Tensor) Greater(u *Tensor) *Tensor { return compare(kernels.Less, u, t) }

// GreaterEqual is [Tensor.Equal] for t >= u.
func (t *Tensor) GreaterEqual(u *Tensor) *Tensor { return compare(kernels.LessEqual, u, t) }

func compare(op kernels.Op, a, b *Tensor) *Tensor {
	if bad := broken(a, b); bad != nil {
		return bad
	}
	d := promote(a, b).working()
	return d.number().compare(op, a.Cast(d), b.Cast(d))
}

func (numberOf[T]) compare(op kernels.Op, a, b *Tensor) *Tensor {
	return Map2(a, b, kernels.CompareFn[T](op))
}

// Where returns a where the condition is not zero, and b elsewhere. Both are computed everywhere.
func Where(condition, a, b *Tensor) *Tensor {
	if bad := broken(condition, a, b); bad != nil {
		return bad
	}
	if condition.node.dtype != Uint8 {
		condition = condition.NotEqual(Scalar(0))
	}
	d := promote(a, b)
	return pointwise(d, elements[d].choose, condition, a.Cast(d), b.Cast(d))
}

func (elementOf[T]) choose(args []any) any {
	return kernels.SelectFn(args[0].(value[uint8]), args[1].(value[T]), args[2].(value[T]))
}
