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

// alongAxis returns an I64 that the grid decides, or what it must be on an axis that the grid lacks.
func (b *Builder) alongAxis(op Op, axis, otherwise int) *Value {
	if axis >= b.Axes {
		return b.Int(I64, otherwise)
	}
	return b.Pure(op, I64, Attr{Imm: uint64(axis)})
}

// Position is the item's position in the grid.
func (b *Builder) Position(axis int) *Value { return b.alongAxis(Position, axis, 0) }

// GroupAlong is the number of the item's group.
func (b *Builder) GroupAlong(axis int) *Value { return b.alongAxis(GroupNumber, axis, 0) }

// GridSize is the grid's extent.
func (b *Builder) GridSize(axis int) *Value { return b.alongAxis(GridSize, axis, 1) }

// inputBound bounds what an item is given.
func (b *Builder) inputBound(v *Value) uint64 {
	switch v.Op {
	case LocalIndex:
		return uint64(b.GroupItems() - 1)
	case SubgroupID:
		return uint64(b.GroupItems()/b.SubgroupSize - 1)
	case GroupID:
		return uint64(math.MaxInt32/b.Covers(int(v.Imm)) - 1)
	case GroupNumber, GridSize:
		return math.MaxInt64
	case Arg:
		switch v.Input.Source {
		case abi.ParamLen:
			return MaxLen
		case abi.PieceGroup, abi.GridSize:
			return math.MaxInt64
		}
	}
	return v.Type.mask()
}
