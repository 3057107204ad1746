package abi

// A tile has TileSide lines: rows, or the columns of a right factor.
const (
	TileSide       = 16
	TileAlignment  = 16 // bytes
	MisalignedTile = "a tile does not start at a multiple of 16 bytes"
)

// TileFormat is the elements of a product's factors, which settle those of its sums.
type TileFormat uint8

// The formats.
const (
	HalfTiles  TileFormat = iota // float16, into float32
	BrainTiles                   // bfloat16, into float32
	ByteTiles                    // int8, into int32
)

// Size is that of a factor's element, in bytes.
func (f TileFormat) Size() int {
	if f == ByteTiles {
		return 1
	}
	return 2
}

// Depth is the length of a factor's lines.
func (f TileFormat) Depth() int { return 32 / f.Size() }

// MatrixShape is that of the hardware's product of an M×K and a K×N matrix. Each
// side divides a tile's.
type MatrixShape struct{ M, N, K int }
