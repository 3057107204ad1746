package ranges

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// This file brings in what the host knows of a launch.

// input is a number that the host knows.
type input struct {
	abi.Input
	edge   edge // of the grid, along axis Index
	size   int  // of ParamBytes, or of a group
	signed bool
}

type edge uint8

const (
	firstItem edge = 1 + iota
	lastItem
	firstGroup
	lastGroup
)

func (in *input) of(l *abi.Launch) int64 {
	switch {
	case in.edge == firstItem:
		return int64(l.Grid.Min[in.Index])
	case in.edge == lastItem:
		return int64(l.Grid.Max[in.Index] - 1)
	case in.edge == firstGroup:
		return in.groupOf(l.Grid.Min[in.Index], l)
	case in.edge == lastGroup:
		return in.groupOf(l.Grid.Max[in.Index]-1, l)
	case in.Source == abi.ParamAddress:
		return int64(l.Number(in.Input) % flat.MaxAccess)
	case in.Source != abi.ParamBytes:
		return int64(l.Number(in.Input))
	}
	var word [8]byte
	copy(word[:in.size], l.Args[in.Index].Bytes[in.Offset:])
	n := int64(binary.LittleEndian.Uint64(word[:]))
	if unused := 64 - 8*in.size; in.signed {
		return n << unused >> unused
	}
	return n
}

func (in *input) groupOf(position int, l *abi.Launch) int64 {
	return int64((position - cmp.Or(l.Whole, l.Grid).Min[in.Index]) / in.size)
}

// given is an input, which is within a span in any launch.
func (b *builder) given(in input, within span) slot {
	i := slices.Index(b.inputs, in)
	if i < 0 {
		i, b.inputs = len(b.inputs), append(b.inputs, in)
	}
	return b.add(node{kind: given, typ: flat.I64, input: int32(i), span: within})
}

func (b *builder) gridInput(source abi.Source, axis uint64, e edge) slot {
	return b.given(input{Input: abi.Input{Source: source, Index: int(axis)}, edge: e}, any64)
}

// source is the span of a value that is not computed from others.
func (b *builder) source(v *flat.Value) slot {
	if s, ok := b.steady(v); ok {
		return s
	} else if b.f.GridInMemory {
		return b.unknown(v)
	}
	switch v.Op {
	case flat.Position:
		return b.combine(join, b.gridInput(0, v.Imm, firstItem), b.gridInput(0, v.Imm, lastItem))
	case flat.GroupNumber:
		group := func(e edge) slot {
			size := b.f.Group[v.Imm]
			return b.given(input{Input: abi.Input{Index: int(v.Imm)}, edge: e, size: size}, span{0, math.MaxInt64 / int64(size)})
		}
		return b.combine(join, group(firstGroup), group(lastGroup))
	}
	return b.unknown(v)
}

// steady returns v's value if the host can work it out. No condition has narrowed that,
// so it holds even where a failed check has been passed.
func (b *builder) steady(v *flat.Value) (s slot, ok bool) {
	if v.Op == flat.Const {
		return b.unknown(v), true
	}
	if b.steadies[v.ID] == 0 {
		b.steadies[v.ID] = b.findSteady(v)
	}
	return b.steadies[v.ID], b.steadies[v.ID] > 0
}

func (b *builder) findSteady(v *flat.Value) slot {
	const none = -1
	if !tracked(v) {
		return none
	}
	within := b.nodes[b.unknown(v)].span
	switch {
	case v.Op == flat.GridSize && !b.f.GridInMemory:
		return b.given(input{Input: abi.Input{Source: abi.GridSize, Index: int(v.Imm)}}, within)
	case v.Op == flat.Arg && v.Type == flat.I64 && (v.Input.Source == abi.ParamLen || v.Input.Source == abi.GridStart || v.Input.Source == abi.GridEnd):
		return b.given(input{Input: v.Input}, within)
	case v.Op == flat.Load:
		root, offset := v.Root, v.Args[0]
		// A bool's byte may be neither 0 nor 1.
		if root.Space != flat.Argument || root.InMemory || offset.Op != flat.Const || offset.Imm >= uint64(root.Type.Size) || v.Type == flat.Bool {
			return none
		}
		in := abi.Input{Source: abi.ParamBytes, Index: root.Param, Offset: int(offset.Imm)}
		return b.given(input{Input: in, size: v.Size, signed: v.Signed || v.Size >= 4}, within)
	case !v.Op.Pure() || len(v.Args) == 0:
		return none
	}
	x, xOK := b.steady(v.Args[0])
	y, yOK := b.steady(v.Args[len(v.Args)-1])
	if _, can := flat.Evaluate(v.Op, v.Type, v.Args[0].Type, 1, 1); !can || !xOK || !yOK {
		return none
	}
	return b.combine(equal, b.apply(v, x, y), b.unknown(v))
}

func (b *builder) askDivisor(v *flat.Value) {
	s, ok := b.steady(v.Args[1])
	if !ok || v.Args[1].Op == flat.Const { // which the driver's compiler deals with
		return
	}
	i := slices.Index(b.divisors, s)
	if i < 0 {
		i, b.divisors = len(b.divisors), append(b.divisors, s)
	}
	b.divisorOf[v.ID] = i
	// It is asked of a fresh input, so that it never holds of every launch: those have no Derived.
	b.ask(v, KnownDivisor, b.combine(join, s, b.given(input{Input: abi.Input{Source: abi.Two}}, any64)), span{1, math.MaxInt32}, important)
}
