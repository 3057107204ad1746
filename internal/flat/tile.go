package flat

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/abi"
)

// Role is a tile's place in a product.
type Role uint8

// The roles, numbered as in SPIR-V.
const (
	Left Role = iota
	Right
	Sums
)

const (
	firstTile = Quad + 1
	roles     = 3
)

// TileType is that of a whole tile or, once tiles have been lowered, of one of the
// hardware's matrices. Its only constant is zero.
func TileType(role Role, format abi.TileFormat) Type {
	if role == Sums && format == abi.BrainTiles {
		format = abi.HalfTiles // whose sums are the same
	}
	return firstTile + Type(format)*roles + Type(role)
}

// IsTile tells whether t is a TileType.
func (t Type) IsTile() bool { return t >= firstTile }

// Tile undoes TileType.
func (t Type) Tile() (Role, abi.TileFormat) {
	return Role((t - firstTile) % roles), abi.TileFormat((t - firstTile) / roles)
}

func (t Type) String() string {
	if t.IsTile() {
		role, format := t.Tile()
		return fmt.Sprint([...]string{"left", "right", "sums"}[role], format)
	}
	return [...]string{"void", "bool", "i32", "i64", "f32", "f64", "pair", "quad"}[t]
}

// MakesTile tells whether op's result is one.
func (op Op) MakesTile() bool { return op == TileLoad || op == TileMulAdd || op == TileOf }

// OnTiles tells whether op makes or takes them.
func (op Op) OnTiles() bool { return op.MakesTile() || op == TileStore || op == TileElement }

// StripForm is a set of flags for a StripMulAdd.
const (
	StripOfBrains = 1 << iota // the factors are bfloat16
	StripAcross               // the lines of the right factors cross the rows in memory
)
