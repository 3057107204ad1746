package kernels

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// MaxHeadSize is the most elements in a head. A group holds a few heads' worth in shared memory.
const MaxHeadSize = 1024

// Heads is the shape of attention. A token's row of a QKV buffer has its queries, its keys and then its values.
type Heads struct {
	Query, KV int // how many; each key and value serves Query/KV neighbouring queries
	Size      int // the elements in each, an even number
}

// QKV is the length of a row of a QKV buffer.
func (h Heads) QKV() int { return (h.Query + 2*h.KV) * h.Size }

// Cache holds a layer's keys and values. Each head has a ring of slots, in which
// a position takes the place of the one that is a whole turn before it.
type Cache struct {
	Keys, Values weft.Buffer[gpu.Float16]
}

func (c Cache) slots(h Heads) int { return c.Keys.Len() / (h.KV * h.Size) }

// Rotation is a rotary position embedding.
type Rotation struct {
	// Frequencies has the radians for each position by which each pair of a head's elements turns.
	Frequencies weft.Buffer[float32]
	// Halves pairs each element of a head's first half with one of its second, rather than neighbours.
	Halves bool
}

// Place norms and rotates the queries where they are, does the same to the keys, and puts keys and values in the cache.
// Either both norms are present or neither is.
func Place(cache Cache, qkv weft.Buffer[float32], h Heads, queryNorm, keyNorm Norm, r Rotation, text Text) weft.Op {
	return onDevice(func(m machine) weft.Op {
		grid := weft.Grid(m.lanes, h.Query+2*h.KV, qkv.Len()/h.QKV()).Group(m.lanes)
		return placeOp(grid, placeForm{h.Size, queryNorm.Present(), r.Halves}, h, cache.slots(h), cache.Keys, cache.Values, qkv,
			orElse(queryNorm.Gain, 1), orElse(keyNorm.Gain, 1), queryNorm.Epsilon, r.Frequencies, text.Position)
	})
}

type placeForm struct {
	size           int
	normed, halves bool
}

func (f placeForm) pair(p int) (first, second int) {
	if f.halves {
		return p, p + f.size/2
	}
	return 2 * p, 2*p + 1
}

// place has a subgroup for each head of each token. A lane reads only the pairs that it writes.
//
//weft:kernel const=form
func place(it gpu.Item, form placeForm, h Heads, slots int, keys, values []gpu.Float16, qkv []float32,
	queryGain, keyGain elementFunc, epsilon float32, frequencies []float32, position []int32,
) {
	head, at := it.GroupY(), int(position[0])+it.GroupZ()
	x := qkv[(it.GroupZ()*it.GridSizeY()+head)*form.size:][:form.size]
	slot := func(head int) int { return (head*slots + at%slots) * form.size }
	if head >= h.Query+h.KV {
		for k, to := it.Lane(), slot(head-h.Query-h.KV); k < form.size; k += it.SubgroupSize() {
			values[to+k] = gpu.ToFloat16(x[k])
		}
		return
	}

	factor := float32(1)
	if form.normed {
		var squares float32
		for p := it.Lane(); p < form.size/2; p += it.SubgroupSize() {
			i, j := form.pair(p)
			squares += x[i]*x[i] + x[j]*x[j]
		}
		factor = inverseRMS(gpu.SubgroupSum(it, squares), form.size, epsilon)
	}
	for p := it.Lane(); p < form.size/2; p += it.SubgroupSize() {
		i, j := form.pair(p)
		sin, cos := gpu.Sincos(float32(at) * frequencies[p])
		turned := func(gain elementFunc) (float32, float32) {
			a, b := x[i]*factor*gain(i), x[j]*factor*gain(j)
			return a*cos - b*sin, a*sin + b*cos
		}
		if head < h.Query {
			x[i], x[j] = turned(queryGain)
		} else {
			a, b := turned(keyGain)
			to := slot(head - h.Query)
			keys[to+i], keys[to+j] = gpu.ToFloat16(a), gpu.ToFloat16(b)
		}
	}
}
