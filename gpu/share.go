package gpu

import "github.com/weft-gpu/weft/internal/native"

// TileShare is how many of a tile's rows and columns each item of a subgroup works on in
// [Sums.Each], [Sums.Map] and [ToLeft]: 2 and 4 in a subgroup of 32. The TileSide/columns
// items that have the same rows are neighbours, so shuffles can reduce a row.
func (it Item) TileShare() (rows, columns int) {
	across := min(it.SubgroupSize(), 4)
	return TileSide * across / it.SubgroupSize(), TileSide / across
}

// TileRow is the ith row of the item's share of a tile.
func (it Item) TileRow(i int) int {
	across := min(it.SubgroupSize(), 4)
	return it.Lane()/across + it.SubgroupSize()/across*i
}

// TileColumn is the jth column of the item's share of a tile. They come in adjacent pairs.
func (it Item) TileColumn(j int) int {
	across := min(it.SubgroupSize(), 4)
	return it.Lane()%across*2 + j/2*2*across + j%2
}

// Each visits the item's share of s, row by row: the sums at TileRow(i) and TileColumn(j).
// i and j are constants in each call, so arrays that they index stay in registers.
func (s Sums[S]) Each(it Item, visit func(i, j int, sum S)) {
	native.EachSum(native.Item(it), s.first, visit)
}

// Map returns the tile of what f makes of each sum. It calls f as [Sums.Each] does.
func (s Sums[S]) Map(it Item, f func(i, j int, sum S) S) Sums[S] {
	return Sums[S]{native.MapSums(native.Item(it), s.first, f)}
}

// ToLeft is [Sums.Map] with a result that is the left factor of a further product.
func ToLeft[T Float16 | BFloat16](it Item, s Sums[float32], f func(i, j int, sum float32) T) Left[T] {
	return Left[T]{native.MapSums(native.Item(it), s.first, f)}
}
