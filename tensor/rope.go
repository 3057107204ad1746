package tensor

import (
	"cmp"
	"math"
	"slices"
)

// Rotary says how [Tensor.RoPE] turns a tensor's last axis.
type Rotary struct {
	Dims  int     // how many of the first elements turn; 0 means all
	Base  float64 // pair i turns by position * Scale * Base^(-2i/Dims) radians; 0 means 10,000
	Scale float64 // 0 means 1
	// Halves pairs element i with i + Dims/2, as GPT-NeoX does, rather than 2i with 2i+1.
	Halves bool
	// Factors is nil, or has a number for each pair that its angle is divided by.
	Factors *Tensor
}

// RoPE turns pairs of elements along the last axis by angles that follow from positions, which
// is broadcast to the other axes. For t of [tokens, heads, size], positions is [tokens, 1].
func (t *Tensor) RoPE(positions *Tensor, r Rotary) *Tensor {
	if bad := broken(t, positions, cmp.Or(r.Factors, t)); bad != nil {
		return bad
	}
	if _, bad := t.axis(-1); bad != nil {
		return bad
	}
	size, outer := t.size(-1), t.Shape()[:t.rank()-1]
	dims := cmp.Or(r.Dims, size)
	switch _, fits := positions.view.Broadcast(outer); {
	case dims < 0 || dims > size || dims%2 != 0:
		return failf("shape %v does not have %d elements to turn in pairs", t.Shape(), dims)
	case !fits:
		return failf("positions of shape %v do not broadcast to shape %v without its last axis", positions.Shape(), t.Shape())
	case r.Factors != nil && !slices.Equal(r.Factors.Shape(), []int{dims / 2}):
		return failf("factors of shape %v are not one for each of the %d pairs in shape %v", r.Factors.Shape(), dims/2, t.Shape())
	}
	d := promote(t).floating()
	if t.Len() == 0 {
		return t.Cast(d)
	}

	// With an axis for the two of a pair, the result is x*cos + flipped(x)*sin, where the first's angle is negated.
	pairs, across, pairAxis := []int{dims / 2, 2}, []int{dims / 2, 1}, -1
	if r.Halves {
		pairs, across, pairAxis = []int{2, dims / 2}, []int{1, dims / 2}, -2
	}
	rates := r.rates(t, dims, d.working()).reshaped(pairs...)
	angles := func() *Tensor {
		all := positions.Cast(d.working()).reshaped(append(positions.Shape(), 1, 1)...).Mul(rates)
		if r.Factors != nil {
			return all.Div(r.Factors.Cast(d.working()).reshaped(across...))
		}
		return all
	}
	x := t.Slice(-1, 0, dims, 1).reshaped(append(outer, pairs...)...)
	turned := x.Cast(d.working()).Mul(angles().Cos()).Add(x.Slice(pairAxis, 1, -1, -1).Cast(d.working()).Mul(angles().Sin()))
	turned = turned.Cast(d).reshaped(append(outer, dims)...)
	if dims < size {
		return Concat(-1, turned, t.Slice(-1, dims, size, 1).Cast(d))
	}
	return turned
}

// rates is each element's angle at position 1. The host works them out, since a float32
// power's error would grow with the position.
func (r Rotary) rates(like *Tensor, dims int, d DType) *Tensor {
	wide, narrow := make([]float64, dims), make([]float32, dims)
	for i := range dims / 2 {
		first, second := 2*i, 2*i+1
		if r.Halves {
			first, second = i, i+dims/2
		}
		rate := cmp.Or(r.Scale, 1) * math.Pow(cmp.Or(r.Base, 10_000), -2*float64(i)/float64(dims))
		wide[first], wide[second], narrow[first], narrow[second] = -rate, rate, float32(-rate), float32(rate)
	}
	if d == Float64 {
		return FromSlice(like.node.dev, wide)
	}
	return FromSlice(like.node.dev, narrow)
}
