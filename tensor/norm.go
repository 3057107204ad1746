package tensor

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
)

// Softmax returns exp(t) over its sum along an axis. A row that is all -Inf gives NaN.
func (t *Tensor) Softmax(axis int) *Tensor { return t.normalise(kernels.Softmax, axis, 0) }

// MaskedSoftmax is the [Tensor.Softmax] of t*scale + mask along the last axis, with nothing
// rounded to 16 bits on the way. The mask may be nil.
func (t *Tensor) MaskedSoftmax(scale float64, mask *Tensor) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	d := promote(t).floating()
	x := t.Cast(d.working()).Scale(scale)
	if mask != nil {
		x = x.Add(mask.Cast(d.working()))
	}
	return x.Softmax(-1).Cast(d)
}

// LayerNorm returns (t - mean) / sqrt(variance + epsilon) along the last axis. A weight
// and a bias that follow, by Mul and Add, are fused with it, as with the other norms.
func (t *Tensor) LayerNorm(epsilon float64) *Tensor {
	return t.normalise(kernels.LayerNorm, -1, epsilon)
}

// RMSNorm returns t / sqrt(mean(t*t) + epsilon) along the last axis.
func (t *Tensor) RMSNorm(epsilon float64) *Tensor { return t.normalise(kernels.RMSNorm, -1, epsilon) }

// L2Norm returns t / max(sqrt(sum(t*t)), epsilon) along the last axis.
func (t *Tensor) L2Norm(epsilon float64) *Tensor { return t.normalise(kernels.L2Norm, -1, epsilon) }

// GroupNorm is [Tensor.LayerNorm] over each group of channels of a tensor [batch, channels, ...].
func (t *Tensor) GroupNorm(groups int, epsilon float64) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	if t.rank() < 2 || groups < 1 || t.size(1)%groups != 0 {
		return failf("shape %v does not have channels for %d groups along axis 1", t.Shape(), groups)
	}
	rows := t.size(0) * groups
	return t.reshaped(rows, t.Len()/max(rows, 1)).LayerNorm(epsilon).reshaped(t.Shape()...)
}

func (t *Tensor) normalise(norm kernels.Norm, axis int, epsilon float64) *Tensor {
	axis, bad := t.axis(axis)
	if bad != nil {
		return bad
	}
	d := promote(t).floating()
	if t.Len() == 0 {
		return t.Cast(d)
	}
	if t.node.dev == nil {
		return failf("a Scalar has no device; use Full")
	}
	return d.float().normalise(norm, t, axis, epsilon).Cast(d)
}

func (floatOf[T]) normalise(norm kernels.Norm, t *Tensor, axis int, epsilon float64) *Tensor {
	m, d, width := machineOf(t.node.dev), dtypeOf[T](), t.size(axis)
	centred, centring := norm == kernels.Softmax || norm == kernels.LayerNorm, kernels.Add
	if norm == kernels.Softmax {
		centring = kernels.Max
	}
	adjust, shift := kernels.NormAdjustFn(norm, T(width)), kernels.NormShiftFn[T](norm)
	term, scale := kernels.NormTermFn[T](norm), kernels.NormScaleFn(norm, T(width), T(epsilon))

	// A group of the largest size has few registers for each item.
	if x := t.Transpose(axis, -1); width <= m.maxGroup*m.held*4/d.size() && !x.across(width) {
		rows := x.Len() / width
		return operator(d, x.Shape(), width, func(c *call) weft.Op {
			team := m.team(rows, width, c.runOf(0, width), m.maxGroup)
			return kernels.NormaliseOp(m.teams(rows, team), storeOf[T](c), valueOf[T](c, 0, width), rows, width/team.Run, team,
				centred, identity[T](centring), kernels.ArithmeticFn[T](centring), shift, adjust, term, scale)
		}, once(x.Cast(d))).Transpose(axis, -1)
	}

	// The same from separate reductions. Each use of a term makes it anew, since that costs less than storing it.
	kept := t.Shape()
	kept[axis] = 1
	reduce := func(op kernels.Op, x *Tensor) *Tensor { return x.reduce(op, []int{axis}).reshaped(kept...) }
	shifted := func() *Tensor { return t.Cast(d) }
	if centred {
		centre := Map(reduce(centring, t.Cast(d)), adjust)
		shifted = func() *Tensor { return Map2(t.Cast(d), centre, shift) }
	}
	return shifted().Mul(Map(reduce(kernels.Add, Map(shifted(), term)), scale))
}
