package tensor

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tensor/internal/product"
)

// AttentionOptions changes what [Attention] computes. The zero value lets every query see every key.
type AttentionOptions struct {
	// Scale multiplies the scores. 0 means one over the square root of the depth.
	Scale float64
	// Causal hides the keys after a query's position. The last query is at the last key's, as when
	// the earlier keys come from a cache.
	Causal bool
	// Window, unless it is 0, is how many keys a causal query sees, the one at its position included.
	Window int
	// Mask, unless it is nil, is broadcast to [..., heads, queries, keys] and added to the scaled
	// scores. A mask of Uint8 instead hides the keys where it is 0.
	Mask *Tensor
}

// Attention returns softmax(q kᵀ × scale + mask) v, of shape [..., heads, queries, value depth].
//
// q is [..., heads, queries, depth], k is [..., key heads, keys, depth] and v is [..., key heads, keys,
// value depth]. Each key head serves an equal run of the heads, and the axes before those broadcast.
// A query that sees no key gets zeros. Scores and sums are float32, so Float64 is refused.
func Attention(q, k, v *Tensor, o AttentionOptions) *Tensor {
	if bad := broken(q, k, v); bad != nil {
		return bad
	}
	shapes := listShapes([][]int{q.Shape(), k.Shape(), v.Shape()})
	if min(q.rank(), k.rank(), v.rank()) < 3 || q.size(-1) != k.size(-1) || k.size(-2) != v.size(-2) ||
		k.size(-3) != v.size(-3) || k.size(-3) == 0 || q.size(-3)%k.size(-3) != 0 || q.size(-1) == 0 {
		return failf("shapes %s are not those of queries, keys and values", shapes)
	}
	batch, ok := commonShape(q.Shape()[:q.rank()-3], k.Shape()[:k.rank()-3], v.Shape()[:v.rank()-3])
	d := promote(q, k, v).floating()
	switch {
	case !ok:
		return failf("the batches of shapes %s do not broadcast", shapes)
	case d == Float64:
		return failf("it does not take float64; cast to float32")
	case o.Window < 0 || o.Window > 0 && !o.Causal:
		return failf("a window of %d is negative, or is not causal", o.Window)
	}
	a := product.Attention{
		Group: q.size(-3) / k.size(-3), Queries: q.size(-2), Keys: k.size(-2), Depth: q.size(-1), ValueDepth: v.size(-1),
		Scale: float32(o.Scale), Causal: o.Causal, Window: o.Window,
	}
	if o.Scale == 0 {
		a.Scale = float32(1 / math.Sqrt(float64(a.Depth)))
	}
	var inputs []input
	for _, t := range []*Tensor{q, k, v} {
		inputs = append(inputs, buffered(t.Cast(d).inBatch(append(slices.Clip(batch), t.size(-3)))))
	}
	rows := slices.Concat(batch, []int{q.size(-3), a.Queries})
	if o.Mask != nil {
		mask := addedMask(o.Mask, append(slices.Clip(rows), a.Keys))
		if bad := broken(q, mask); bad != nil {
			return bad
		}
		inputs = append(inputs, once(mask))
	}
	shape := append(rows, a.ValueDepth) //nolint:gocritic // rows is not used again
	if a.Keys == 0 {
		return zerosFor(d, shape, q)
	}
	attend := map[DType]func(*call, product.Attention) weft.Op{Float16: attend[gpu.Float16], BFloat16: attend[gpu.BFloat16], Float32: attend[float32]}[d]
	return operator(Float32, shape, a.ValueDepth, func(c *call) weft.Op { return attend(c, a) }, inputs...).Cast(d)
}

// addedMask returns what a mask adds to scores of some shape.
func addedMask(mask *Tensor, scores []int) *Tensor {
	if bad := broken(mask); bad != nil {
		return bad
	}
	if _, ok := mask.view.Broadcast(scores); !ok {
		return failf("a mask of shape %v does not broadcast to scores of shape %v", mask.Shape(), scores)
	}
	if mask.node.dtype == Uint8 {
		mask = Where(mask, Scalar(0), Scalar(math.Inf(-1)))
	}
	return mask.Cast(Float32).Broadcast(scores...)
}

func attend[T product.Float](c *call, a product.Attention) weft.Op {
	a.Heads = c.maker.count / a.ValueDepth / a.Queries / a.Group
	if len(c.operands) > 3 {
		a.Mask = new(product.MaskInRowsFn(valueOf[float32](c, 3, a.Keys), a.Queries))
	}
	matrices := func(i int) product.Matrices[T] { return product.MatricesOf(bufferOf[T](c, i)) }
	return product.Attend(a, matrices(0), matrices(1), matrices(2), product.InRowsFn(storeOf[float32](c), a.Queries))
}
