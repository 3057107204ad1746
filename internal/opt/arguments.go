package opt

import (
	"cmp"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ints"
)

type argument struct {
	abi.Input
	size int
}

// placeArguments lays out the inputs that the code uses. Those that fit go with the
// launch, and an Arg's Imm becomes its offset there; the rest are loaded from the spill.
func placeArguments(f *flat.Func) {
	var used []argument
	total := 0
	use := func(a argument) {
		if !slices.Contains(used, a) {
			used, total = append(used, a), total+a.size
		}
	}
	f.Body.Walk(func(v *flat.Value) {
		if v.Op == flat.Arg {
			use(argument{v.Input, v.Type.Size()})
		}
	})
	spillAddress := argument{abi.Input{Source: abi.SpillAddress}, 8}
	if total > f.Target.MaxArgBytes {
		use(spillAddress)
	}
	slices.SortStableFunc(used, func(a, b argument) int { return cmp.Compare(spillOrder(b), spillOrder(a)) })
	spilled := map[argument]int{}
	for total > f.Target.MaxArgBytes {
		last := used[len(used)-1]
		used, total = used[:len(used)-1], total-last.size
		spilled[last] = appendSlot(&f.Spill, last.Input, last.size)
	}
	slices.SortStableFunc(used, func(a, b argument) int { return cmp.Compare(b.size, a.size) })
	direct := map[argument]int{}
	for _, a := range used {
		direct[a] = appendSlot(&f.Args, a.Input, a.size)
	}

	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		if v.Op != flat.Arg {
			return nil
		}
		get := func(t flat.Type, a argument) *flat.Value {
			return r.Pure(flat.Arg, t, flat.Attr{Input: a.Input, Imm: uint64(direct[a])})
		}
		a := argument{v.Input, v.Type.Size()}
		if offset, ok := spilled[a]; ok {
			return r.Load(v.Type, at(r.Builder, get(flat.I64, spillAddress), uintptr(offset)))
		}
		return get(v.Type, a)
	})
}

// spillOrder is lowest for what is spilled first. The spill is shared by a launch's
// pieces and is packed before its own address is known, so those inputs stay.
func spillOrder(a argument) int {
	switch a.Source {
	case abi.ParamBytes:
		return 0
	case abi.ParamAddress, abi.ParamLen, abi.GridSize, abi.Derived:
		return 1
	}
	return 2
}

// appendSlot returns the slot's offset.
func appendSlot(l *abi.Layout, in abi.Input, size int) int {
	offset := 0
	if n := len(l.Slots); n > 0 {
		offset = ints.RoundUp(l.Slots[n-1].At+l.Slots[n-1].Size, min(size, 8))
	}
	l.Slots = append(l.Slots, abi.Slot{Input: in, At: offset, Size: size})
	l.Size = ints.RoundUp(offset+size, 8)
	return offset
}
