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

// Share is how a square tile is dealt out to a subgroup for work on its elements. The lanes form
// a grid of Down by Across, each cell a pair of columns wide, which repeats over the tile.
type Share struct{ Down, Across, Rows, Columns int }

// ShareOf returns that of a subgroup's size. For 32, it is how NVIDIA's hardware holds tiles.
func ShareOf(lanes int) Share {
	across := min(lanes, 4)
	return Share{Down: lanes / across, Across: across, Rows: TileSide * across / lanes, Columns: TileSide / across}
}

// Place is the index in the tile, row by row, of a lane's element i, j.
func (s Share) Place(lane, i, j int) int {
	return (lane/s.Across+s.Down*i)*TileSide + lane%s.Across*2 + j/2*2*s.Across + j%2
}

// A panel is a shared array of factors whose rows are PanelRow bytes apart. On CUDA the pieces of
// its rows are permuted, in a pattern that repeats after PanelPeriod bytes, so that tiles cross all banks.
const (
	PanelRow    = 128
	PanelPeriod = 8 * PanelRow
)

// StripSubgroups is how many subgroups multiply a strip of tiles together, where Target.HasStrips.
const StripSubgroups = 4
