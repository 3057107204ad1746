package flat

import (
	"math"

	"github.com/weft-gpu/weft/internal/abi"
)

// MaxLen bounds the length of a buffer, in bytes and in elements.
const MaxLen = 1 << 56

// LocalIndex numbers a group's items, as an I32.
func (b *Builder) LocalIndex() *Value { return b.Pure(LocalIndex, I32, Attr{}) }

// LocalAlong is the item's position in its group, as an I32.
func (b *Builder) LocalAlong(axis int) *Value {
	i := b.LocalIndex()
	for _, n := range b.Group[:axis] {
		i = b.With(UDiv, i, n)
	}
	return b.With(URem, i, b.Group[axis])
}

func (b *Builder) groupID(axis int) *Value { return b.Pure(GroupID, I32, Attr{Imm: uint64(axis)}) }

func (b *Builder) inPiece(axis int) *Value {
	return b.Op(Add, b.With(Mul, b.groupID(axis), b.Group[axis]), b.LocalAlong(axis))
}

// alongAxis returns a launch's input, or what it must be on an axis that the grid lacks.
func (b *Builder) alongAxis(t Type, source abi.Source, axis, otherwise int) *Value {
	if axis >= b.Axes {
		return b.Int(t, otherwise)
	}
	return b.Arg(t, source, axis)
}

// Position is the item's position in the grid.
func (b *Builder) Position(axis int) *Value {
	return b.Op(Add, b.alongAxis(I64, abi.PieceStart, axis, 0), b.Convert(ZExt, I64, b.inPiece(axis)))
}

// GroupAlong is the number of the item's group.
func (b *Builder) GroupAlong(axis int) *Value {
	return b.Op(Add, b.alongAxis(I64, abi.PieceGroup, axis, 0), b.Convert(ZExt, I64, b.groupID(axis)))
}

// GridSize is the grid's extent.
func (b *Builder) GridSize(axis int) *Value { return b.alongAxis(I64, abi.GridSize, axis, 1) }

// InGrid tells whether this thread of a last, partial group is an item.
func (b *Builder) InGrid() *Value {
	inside := b.Truth(true)
	for axis, n := range b.Group {
		if n > 1 {
			inside = b.Op(And, inside, b.Op(ULess, b.inPiece(axis), b.alongAxis(I32, abi.PieceSize, axis, 1)))
		}
	}
	return inside
}

// inputBound bounds what an item is given.
func (b *Builder) inputBound(v *Value) uint64 {
	switch v.Op {
	case LocalIndex:
		return uint64(b.GroupItems() - 1)
	case SubgroupID:
		return uint64(b.GroupItems()/b.SubgroupSize - 1)
	case GroupID:
		if int(v.Imm) >= b.Axes {
			return 0
		}
		return uint64(math.MaxInt32/b.Group[v.Imm] - 1)
	}
	switch v.Input.Source {
	case abi.ParamLen:
		return MaxLen
	case abi.PieceGroup, abi.GridSize:
		return math.MaxInt64
	}
	return v.Type.mask()
}
