package native

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
)

// Natively, lane 0 does all of a tile's work. It holds a pointer to the tile's lines,
// which never change: the rows, or the columns of a right factor. Nil stands for zeros.

// The sizes and formats of tiles.
const (
	TileSide   = abi.TileSide
	HalfTiles  = int(abi.HalfTiles)
	BrainTiles = int(abi.BrainTiles)
	ByteTiles  = int(abi.ByteTiles)
)

// SizeOf is the size of a T.
func SizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// TileDepth is the length of a line, given the size of its elements.
func TileDepth(size int) int { return max(TileSide, 32/size) }

// leads checks where a tile starts, and tells whether the item is to do the work.
func leads[T any](it Item, first *T) bool {
	Require(uintptr(unsafe.Pointer(first))%abi.TileAlignment == 0, abi.MisalignedTile, 0, 0, 0)
	return it.LocalIndex()%it.SubgroupSize() == 0
}

func linesOf[T any](tile *T) []T {
	n := TileSide * TileDepth(SizeOf[T]())
	if tile == nil {
		return make([]T, n)
	}
	return unsafe.Slice(tile, n)
}

func elementAt[T any](first *T, i int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(first), i*SizeOf[T]()))
}

// LoadTile reads lines that lie along the rows in memory, or across them.
func LoadTile[T any](it Item, first *T, stride int, across bool) *T {
	if !leads(it, first) {
		return nil
	}
	tile, depth, steps := linesOf[T](nil), TileDepth(SizeOf[T]()), [2]int{stride, 1}
	if across {
		steps = [2]int{1, stride}
	}
	for i := range tile {
		tile[i] = *elementAt(first, i/depth*steps[0]+i%depth*steps[1])
	}
	return &tile[0]
}

// StoreTile writes a tile of sums.
func StoreTile[S any](it Item, first *S, stride int, tile *S) {
	if leads(it, first) {
		for i, sum := range linesOf(tile) {
			*elementAt(first, i/TileSide*stride+i%TileSide) = sum
		}
	}
}

// MulAddTiles returns a×b + c. The format is for the compiler, to which the types look alike.
func MulAddTiles[T any, S float32 | int32](_ Item, _ int, a, b *T, c *S, widen func(T) S) *S {
	if a == nil && b == nil {
		return c
	}
	var factors [2][]S
	for i, tile := range [...]*T{a, b} {
		for _, x := range linesOf(tile) {
			factors[i] = append(factors[i], widen(x))
		}
	}
	sums, depth := linesOf[S](nil), TileDepth(SizeOf[T]())
	for i, sum := range linesOf(c) {
		for k := range depth {
			sum += factors[0][i/TileSide*depth+k] * factors[1][i%TileSide*depth+k]
		}
		sums[i] = sum
	}
	return &sums[0]
}

// EachSum visits the item's share of a tile.
func EachSum[S any](it Item, tile *S, visit func(i, j int, sum S)) {
	all, share := Shuffle(it, [TileSide * TileSide]S(linesOf(tile)), 0), abi.ShareOf(it.SubgroupSize())
	for i := range share.Rows {
		for j := range share.Columns {
			visit(i, j, all[share.Place(it.LocalIndex()%it.SubgroupSize(), i, j)])
		}
	}
}

// MapSums returns a tile of what f makes of each sum.
func MapSums[S, T any](it Item, tile *S, f func(i, j int, sum S) T) *T {
	share, lanes := abi.ShareOf(it.SubgroupSize()), it.SubgroupSize()
	var own []T
	EachSum(it, tile, func(i, j int, sum S) { own = append(own, f(i, j, sum)) })
	made := linesOf[T](nil)
	for lane := range lanes {
		for n, x := range own {
			made[share.Place(lane, n/share.Columns, n%share.Columns)] = Shuffle(it, x, lane)
		}
	}
	if it.LocalIndex()%lanes != 0 {
		return nil
	}
	return &made[0]
}
