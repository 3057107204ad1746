package kernels

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tensor"
)

// This file has the ops for many tokens, whose arithmetic is worth package tensor's matrix kernels.

// Staging is the memory on either side of a product. It has room for a vector, a result for each
// row of the matrix, and a factor, for each token.
type Staging struct {
	Vectors, Sums, Factors weft.Buffer[float32]
}

// MultiplyMany is [Multiply] for many vectors. It may round them, the weights and the sums to 16 bits.
func MultiplyMany(out Output, w Matrix, in Input, s Staging) weft.Op {
	return onDevice(func(m machine) weft.Op {
		form, size := m.product(out, w, in)
		tokens := in.X.Len() / w.Depth
		s = Staging{s.Vectors.Slice(0, in.X.Len()), s.Sums.Slice(0, tokens*w.Rows), s.Factors.Slice(0, tokens)}
		ops := []weft.Op{prepareOp(weft.Grid(m.group, tokens).Group(m.group), form.normed, form.joined, size,
			s.Vectors, s.Factors, orElse(in.Branch, 0), in.read(), orElse(in.Norm.Gain, 1))}

		vectors, sums, row := tensor.FromBuffer(s.Vectors, tokens, w.Depth), tensor.FromBuffer(s.Sums, tokens, w.Rows), 0
		for _, part := range w.parts {
			end := row + part.Shape()[0]
			product := tensor.MatMul(vectors.Cast(factorType(part)), part.Transpose(0, 1))
			ops, row = append(ops, tensor.Assign(sums.Slice(1, row, end, 1), product.Cast(tensor.Float32))), end
		}
		return weft.Sequence(append(ops, finishOp(weft.Grid(size.rows, tokens), form.paired, s.Sums, s.Factors, out.store))...)
	})
}

// factorType is what some weights are multiplied in. Matrix hardware takes 16-bit floats.
func factorType(weights *tensor.Tensor) tensor.DType {
	if _, quantised := weights.Quantized(); quantised {
		return tensor.Float16
	}
	return weights.DType()
}

// prepare has a group for each token. It scales the vector to an RMS of 1, so that neither it nor
// its sums overflow a float16, and keeps the factor that undoes that and applies the norm.
//
//weft:kernel const=normed,joined
func prepare(it gpu.Item, normed, joined bool, size productSize, vectors, factors []float32, branch elementFunc, input inputFunc, gain elementFunc) {
	slots := gpu.SharedSlice[float32](it, 3*subgroups(it))
	vector := it.GroupY() * size.depth
	var branchFactor, squares, gainedSquares float32
	if joined {
		branchFactor = branchNorm(it, slots[2*subgroups(it):], size, branch, vector)
	}
	for k := it.LocalX(); k < size.depth; k += it.GroupSizeX() {
		v := input(vector+k, k, branchFactor, true)
		gained := v * gain(k)
		vectors[vector+k], squares, gainedSquares = gained, squares+v*v, gainedSquares+gained*gained
	}
	const tiny = 1e-30 // for a vector of zeros
	shrink := inverseRMS(groupSum(it, slots[:subgroups(it)], gainedSquares), size.depth, tiny)
	for k := it.LocalX(); k < size.depth; k += it.GroupSizeX() {
		vectors[vector+k] *= shrink
	}
	factor := 1 / shrink
	if normed {
		factor *= inverseRMS(groupSum(it, slots[subgroups(it):][:subgroups(it)], squares), size.depth, size.epsilon)
	}
	if it.LocalX() == 0 {
		factors[it.GroupY()] = factor
	}
}

//weft:kernel group=256x1 const=paired
func finish(it gpu.Item, paired bool, sums, factors []float32, store storeFunc) {
	row, token, rows := it.X(), it.Y(), it.GridSizeX()
	if factor := factors[token]; paired {
		store(token*rows+row, row, factor*sums[2*token*rows+row], factor*sums[(2*token+1)*rows+row])
	} else {
		store(token*rows+row, row, factor*sums[token*rows+row], 0)
	}
}

// AttendMany is [Attend] for many tokens, the first of which is at a position that the host knows.
// It rounds the queries and the results to float16.
func AttendMany(dst, qkv weft.Buffer[float32], cache Cache, a Attention, position int) weft.Op {
	h, slots := a.Heads, cache.slots(a.Heads)
	tokens, first := qkv.Len()/h.QKV(), 0
	if a.Window > 0 {
		first = max(position+1-a.Window, 0)
	}
	seen := func(rings weft.Buffer[gpu.Float16]) *tensor.Tensor {
		t, from := tensor.FromBuffer(rings, h.KV, slots, h.Size), first%slots
		to := from + position + tokens - first
		if to <= slots {
			return t.Slice(1, from, to, 1)
		}
		return tensor.Concat(1, t.Slice(1, from, slots, 1), t.Slice(1, 0, to-slots, 1))
	}
	queries := tensor.FromBuffer(qkv, tokens, h.Query+2*h.KV, h.Size).Slice(1, 0, h.Query, 1).Transpose(0, 1).Cast(tensor.Float16)
	result := tensor.Attention(queries, seen(cache.Keys), seen(cache.Values), tensor.AttentionOptions{Scale: float64(a.Scale), Causal: true, Window: a.Window})
	return tensor.Assign(tensor.FromBuffer(dst, tokens, h.Query, h.Size).Transpose(0, 1), result.Cast(tensor.Float32))
}
