package gpu

import "github.com/weft-gpu/weft/internal/native"

// TileSide is the number of rows and of columns in a [Sums].
const TileSide = native.TileSide

// Factor is the elements of the tiles that are multiplied.
type Factor interface{ Float16 | BFloat16 | int8 }

// Sum is the elements of the tiles that products are added to.
type Sum interface{ float32 | int32 }

// Left is the left factor of a product: TileSide rows of 32 bytes.
//
// A tile is a small matrix that a subgroup holds between its items. All of them must
// make the same calls with the same arguments. Tiles live in variables, or in arrays with
// indexes that are constant once loops are unrolled. The zero value is all zeros.
//
// In memory, a tile's rows are stride elements apart, in a buffer or a shared array.
// Both the first element and the stride must come to multiples of 16 bytes.
type Left[T Factor] struct{ first *T }

// Right is the right factor: TileSide columns of 32 bytes. See [Left].
type Right[T Factor] struct{ first *T }

// Sums is a square tile that gathers products. See [Left].
type Sums[S Sum] struct{ first *S }

// LoadLeft reads a tile from the start of src.
func LoadLeft[T Factor](it Item, src []T, stride int) Left[T] {
	return Left[T]{loadTile(it, src, stride, false)}
}

// LoadLeftTransposed reads a tile whose columns are the rows of src.
func LoadLeftTransposed[T Factor](it Item, src []T, stride int) Left[T] {
	return Left[T]{loadTile(it, src, stride, true)}
}

// LoadRight reads a tile from the start of src.
func LoadRight[T Factor](it Item, src []T, stride int) Right[T] {
	return Right[T]{loadTile(it, src, stride, true)}
}

// LoadRightTransposed reads a tile whose columns are the rows of src.
func LoadRightTransposed[T Factor](it Item, src []T, stride int) Right[T] {
	return Right[T]{loadTile(it, src, stride, false)}
}

// LoadSums reads a tile from the start of src. With a stride of 0, all its rows are alike.
func LoadSums[S Sum](it Item, src []S, stride int) Sums[S] {
	return Sums[S]{loadTile(it, src, stride, false)}
}

// Store writes s to the start of dst. Which item writes an element is unspecified, so
// none may read it before a barrier.
func (s Sums[S]) Store(it Item, dst []S, stride int) {
	native.Require(stride >= TileSide, "a stride of %d would make a tile's rows overlap", stride, 0, 0)
	native.StoreTile(native.Item(it), tileStart(dst, stride, TileSide, TileSide), stride, s.first)
}

func loadTile[T any](it Item, src []T, stride int, across bool) *T {
	rows, columns := TileSide, native.TileDepth(native.SizeOf[T]())
	if across {
		rows, columns = columns, rows
	}
	return native.LoadTile(native.Item(it), tileStart(src, stride, rows, columns), stride, across)
}

func tileStart[T any](s []T, stride, rows, columns int) *T {
	native.Require(uint(stride) < 1<<24, "a tile's stride is %d, outside [0,16777216)", stride, 0, 0)
	native.Require(stride*native.SizeOf[T]()&15 == 0, "a tile's stride of %d elements is not a multiple of 16 bytes", stride, 0, 0)
	_ = s[(rows-1)*stride+columns-1]
	return native.Element(s, 0)
}

// MulAddFloat16 returns a×b + c. The products are exact; the order and the rounding of
// the additions are the device's.
func MulAddFloat16(it Item, a Left[Float16], b Right[Float16], c Sums[float32]) Sums[float32] {
	return Sums[float32]{native.MulAddTiles(native.Item(it), native.HalfTiles, a.first, b.first, c.first, Float16.Float32)}
}

// MulAddBFloat16 is as [MulAddFloat16].
func MulAddBFloat16(it Item, a Left[BFloat16], b Right[BFloat16], c Sums[float32]) Sums[float32] {
	return Sums[float32]{native.MulAddTiles(native.Item(it), native.BrainTiles, a.first, b.first, c.first, BFloat16.Float32)}
}

// MulAddInt8 returns a×b + c, wrapping round as Go does.
func MulAddInt8(it Item, a Left[int8], b Right[int8], c Sums[int32]) Sums[int32] {
	return Sums[int32]{native.MulAddTiles(native.Item(it), native.ByteTiles, a.first, b.first, c.first, func(x int8) int32 { return int32(x) })}
}
