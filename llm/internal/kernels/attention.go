package kernels

import (
	"math"
	"sync/atomic"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Attention is causal attention over a cache.
type Attention struct {
	Heads Heads
	Scale float32
	// Window is how many positions a token sees, its own included. 0 means all.
	Window int
}

// maxSplits bounds the work of merging a head's splits, which one group does.
const maxSplits = 64

// Splits is the memory in which groups that share a head's positions meet. All of a sequence's layers can use one.
type Splits struct {
	partials weft.Buffer[float32]
	arrivals weft.Buffer[int32] // for each head; zero between launches
}

// NewSplits allocates the memory for heads of some shape.
func NewSplits(dev *weft.Device, h Heads) (s Splits, err error) {
	if s.arrivals, err = weft.Alloc[int32](dev, h.Query); err != nil {
		return Splits{}, err
	}
	if s.partials, err = weft.AllocUninit[float32](dev, h.Query*maxSplits*partialLen(h.Size)); err != nil {
		s.arrivals.Free()
		return Splits{}, err
	}
	return s, nil
}

// Reset makes the memory usable again after a launch that failed.
func (s Splits) Reset() weft.Op { return weft.Fill(s.arrivals, 0) }

// Free frees the memory.
func (s Splits) Free() {
	s.partials.Free()
	s.arrivals.Free()
}

// A partial result is a head of weighted sums, then the greatest score and the total of the weights, then padding.
func partialLen(size int) int { return size + 4 }

// Attend writes what each query takes from the values, after [Place]. A lone token's
// positions are split over enough groups to fill the device, so that depth costs little.
func Attend(dst, qkv weft.Buffer[float32], cache Cache, a Attention, s Splits, text Text) weft.Op {
	return onDevice(func(m machine) weft.Op {
		h, slots := a.Heads, cache.slots(a.Heads)
		if a.Window == 0 {
			a.Window = slots
		}
		tokens, splits := qkv.Len()/h.QKV(), 1
		if tokens == 1 {
			splits = min(parts(m.groups, h.Query), parts(min(a.Window, slots), m.span), maxSplits)
		}
		return attendOp(weft.Grid(splits*m.group, h.Query, tokens).Group(m.group), attentionForm{h.Size, m.span}, a, slots,
			dst, qkv, cache.Keys, cache.Values, s.partials, s.arrivals, text.Position)
	})
}

type attentionForm struct{ size, span int }

// softmax is what is known of some positions' scores: the greatest, and the total of their weights relative to it.
type softmax struct{ top, total float32 }

// attend has a group for each split of each head of each token. The last of a head's groups to finish merges them.
//
//weft:kernel const=form
func attend(it gpu.Item, form attentionForm, a Attention, slots int, dst, qkv []float32, keys, values []gpu.Float16,
	partials []float32, arrivals, position []int32,
) {
	query, sums := gpu.SharedSlice[float32](it, form.size), gpu.SharedSlice[float32](it, form.size)
	scores, weights := gpu.SharedSlice[float32](it, form.span), gpu.SharedSlice[float32](it, form.span)
	split, head, token, h := it.GroupX(), it.GroupY(), it.GroupZ(), a.Heads

	end := int(position[0]) + token + 1
	seen := min(end, a.Window)
	each := parts(parts(seen, it.GridSizeX()/it.GroupSizeX()), form.span) * form.span
	splits, start := parts(seen, each), end-seen+split*each
	if split >= splits {
		return
	}
	end = min(end, start+each)

	for k := it.LocalX(); k < form.size; k += it.GroupSizeX() {
		query[k] = a.Scale * qkv[token*h.QKV()+head*form.size+k]
	}
	it.Barrier()
	ring, state := head/(h.Query/h.KV)*slots, softmax{top: -math.MaxFloat32}
	for start < end {
		slot := start % slots
		n := min(form.span, end-start, slots-slot)
		from := (ring + slot) * form.size
		score(it, scores[:n], query, keys[from:][:n*form.size])
		it.Barrier()
		fade := weigh(it, &state, weights[:n], scores[:n])
		it.Barrier()
		blend(it, sums, fade, weights[:n], values[from:][:n*form.size])
		start += n
	}

	out := dst[(token*h.Query+head)*form.size:][:form.size]
	if splits == 1 {
		for k := it.LocalX(); k < form.size; k += it.GroupSizeX() {
			out[k] = sums[k] / state.total
		}
		return
	}
	partials = partials[head*maxSplits*partialLen(form.size):]
	if publish(it, partials[split*partialLen(form.size):], sums, state, &arrivals[head]) == splits {
		merge(it, out, partials, splits, &arrivals[head])
	}
}

// score has each subgroup take keys in turn.
func score(it gpu.Item, scores, query []float32, keys []gpu.Float16) {
	for p := it.Subgroup(); p < len(scores); p += subgroups(it) {
		key := keys[p*len(query):][:len(query)]
		var sum float32
		for k := it.Lane(); k < len(query); k += it.SubgroupSize() {
			sum += query[k] * key[k].Float32()
		}
		if sum = gpu.SubgroupSum(it, sum); it.Lane() == 0 {
			scores[p] = sum
		}
	}
}

// weigh adds scores to the state, and returns the factor by which earlier weights shrink.
// Each subgroup does it all, which is cheaper than a barrier.
func weigh(it gpu.Item, state *softmax, weights, scores []float32) (fade float32) {
	top, total := state.top, float32(0)
	for p := it.Lane(); p < len(scores); p += it.SubgroupSize() {
		top = max(top, scores[p])
	}
	top = gpu.SubgroupMax(it, top)
	for p := it.Lane(); p < len(scores); p += it.SubgroupSize() {
		w := gpu.Exp(scores[p] - top)
		if total += w; it.Subgroup() == 0 {
			weights[p] = w
		}
	}
	fade = gpu.Exp(state.top - top)
	*state = softmax{top, state.total*fade + gpu.SubgroupSum(it, total)}
	return fade
}

// blend adds weighted values to the sums. An element of sums belongs to one item throughout.
func blend(it gpu.Item, sums []float32, fade float32, weights []float32, values []gpu.Float16) {
	for k := it.LocalX(); k < len(sums); k += it.GroupSizeX() {
		sum := sums[k] * fade
		for p, w := range weights {
			sum += w * values[p*len(sums)+k].Float32()
		}
		sums[k] = sum
	}
}

// publish writes a group's partial result, and returns how many of the head's groups have done so.
func publish(it gpu.Item, partial, sums []float32, state softmax, arrivals *int32) int {
	for k := it.LocalX(); k < len(sums); k += it.GroupSizeX() {
		partial[k] = sums[k]
	}
	it.Barrier()
	var arrived int32
	if it.LocalX() == 0 {
		partial[len(sums)], partial[len(sums)+1] = state.top, state.total
		arrived = atomic.AddInt32(arrivals, 1)
	}
	return int(gpu.Uniform(it, arrived))
}

// merge combines partial results in the order of their positions, whichever group runs it.
func merge(it gpu.Item, out, partials []float32, splits int, arrivals *int32) {
	size, top := len(out), float32(-math.MaxFloat32)
	for s := range splits {
		top = max(top, partials[s*partialLen(size)+size])
	}
	for k := it.LocalX(); k < size; k += it.GroupSizeX() {
		var sum, total float32
		for s := range splits {
			partial := partials[s*partialLen(size):]
			fade := gpu.Exp(partial[size] - top)
			sum, total = sum+fade*partial[k], total+fade*partial[size+1]
		}
		out[k] = sum / total
	}
	if it.LocalX() == 0 {
		atomic.StoreInt32(arrivals, 0)
	}
}
