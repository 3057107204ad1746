package opt

import (
	"maps"
	"slices"

	"github.com/weft-gpu/weft/internal/flat"
)

// findOverwritten marks the shared variables that need no zeroing: those that the group
// has stored to in full, by the time of a barrier, before anything reads them. It follows
// only offsets and conditions that depend on nothing but an item's place in its group.
func findOverwritten(f *flat.Func) {
	if !f.Cooperative {
		return
	}
	f.Link()
	w := &coverage{items: f.GroupItems(), subgroup: f.SubgroupSize, values: map[*flat.Value][]int64{}, readEarly: rootSet{}, seen: rootSet{}}
	w.block(f.Body.Blocks[0], nil, rootSet{})
	for root := range w.seen {
		root.Overwritten = root.Overwritten || !w.readEarly[root]
	}
}

type coverage struct {
	items, subgroup int
	values          map[*flat.Value][]int64 // for each item; nil if unknown
	seen, readEarly rootSet
}

// write is a store that some items are sure to have done.
type write struct {
	*flat.Value
	offsets []int64 // for each item; negative for those that may not have
}

// block returns the writes that are sure by its end, given those by its start and the roots that are full.
func (w *coverage) block(b *flat.Block, writes []write, full rootSet) []write {
	writes, full = slices.Clip(writes), maps.Clone(full)
	for _, v := range b.Instrs {
		switch {
		case v.Op == flat.If && len(v.Exits) == 2 && v.Exits[0].Parent == v && v.Exits[1].Parent == v:
			then, otherwise := w.block(v.Blocks[0], writes, full), w.block(v.Blocks[1], writes, full)
			writes = append(writes, w.either(v.Args[0], then[len(writes):], otherwise[len(writes):])...)
		case v.Blocks != nil:
			for _, inner := range v.Blocks {
				w.block(inner, writes, full)
			}
		case v.Op.WholeGroup():
			for _, write := range writes {
				full[write.Root] = full[write.Root] || fills(write.Root, writes)
			}
		case !v.Op.Accesses() || v.Root.Space != flat.Shared:
		case v.Op != flat.Store:
			w.seen[v.Root], w.readEarly[v.Root] = true, w.readEarly[v.Root] || !full[v.Root]
		case !full[v.Root] && w.of(v.Args[0]) != nil:
			writes = append(writes, write{v, w.of(v.Args[0])})
		}
	}
	return writes
}

// either returns the writes that are sure after an If.
func (w *coverage) either(cond *flat.Value, then, otherwise []write) (sure []write) {
	taken := w.of(cond)
	if taken == nil {
		return slices.DeleteFunc(slices.Clone(then), func(a write) bool {
			return !slices.ContainsFunc(otherwise, func(b write) bool { return a.Root == b.Root && a.Size == b.Size && slices.Equal(a.offsets, b.offsets) })
		})
	}
	for side, writes := range [][]write{otherwise, then} {
		for _, write := range writes {
			write.offsets = slices.Clone(write.offsets)
			for i := range taken {
				if taken[i] != int64(side) {
					write.offsets[i] = -1
				}
			}
			sure = append(sure, write)
		}
	}
	return sure
}

func fills(root *flat.Root, writes []write) bool {
	stored, missing := make([]bool, root.Type.Size), 0
	for size := 1; size <= 8; size *= 2 {
		missing += count(root.Type, size)
	}
	for _, write := range writes {
		for _, offset := range write.offsets {
			if write.Root == root && offset >= 0 && offset < int64(len(stored)) && !stored[offset] {
				stored[offset], missing = true, missing-1
			}
		}
	}
	return missing == 0
}

// of returns v for each item.
func (w *coverage) of(v *flat.Value) []int64 {
	values, done := w.values[v]
	if !done {
		values = w.compute(v)
		w.values[v] = values
	}
	return values
}

func (w *coverage) compute(v *flat.Value) []int64 {
	if v.Op != flat.Const && (!v.Op.Pure() || slices.ContainsFunc(v.Args, func(a *flat.Value) bool { return w.of(a) == nil })) {
		return nil
	}
	values := make([]int64, w.items)
	for i := range values {
		switch v.Op {
		case flat.Const:
			values[i] = v.Int()
		case flat.LocalIndex:
			values[i] = int64(i)
		case flat.SubgroupID:
			values[i] = int64(i / w.subgroup)
		default:
			if len(v.Args) == 0 {
				return nil
			}
			x, y := v.Args[0], v.Args[len(v.Args)-1]
			result, ok := flat.Evaluate(v.Op, v.Type, x.Type, w.values[x][i], w.values[y][i])
			if !ok {
				return nil
			}
			values[i] = result
		}
	}
	return values
}
