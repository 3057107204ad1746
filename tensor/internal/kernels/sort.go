package kernels

import (
	"math"

	"github.com/weft-gpu/weft/gpu"
)

// Ranking is an order of numbers.
type Ranking struct {
	Descending bool
	NaNFirst   bool // otherwise it is the least number
}

// Rank packs a 32-bit number and an index below 2^32 into a key. Keys ascend in the
// ranking's order, and among equal numbers by index.
//
//weft:func bind=r const=r
func Rank[T float32 | int32](r Ranking, v T, index int64) int64 {
	rank := gpu.Bitcast[int32](v)
	if T(1)/2 != 0 && rank < 0 { // a float is its sign and magnitude
		rank = -(rank & math.MaxInt32)
	}
	isNaN := T(1)/2 != 0 && gpu.IsNaN(float32(v))
	if isNaN {
		rank = math.MinInt32
	}
	if r.Descending && (!isNaN || !r.NaNFirst) {
		rank = ^rank
	}
	return int64(rank)<<32 | int64(uint32(index))
}

// RankIndex returns the index in a key from [Rank].
//
//weft:func
func RankIndex(key int64) int64 { return int64(uint32(key)) }

// MaxKeys is the most that an item of [SortChunks] holds.
const MaxKeys = 16

// SortChunks cuts each row into chunks of some size, a power of two, and stores the least few
// keys of each in order. A short chunk is filled with the greatest int64. Each item holds so
// many neighbouring keys, and a group whole chunks.
//
// It is a bitonic sort in which every exchange puts the lesser key first.
//
//weft:kernel const=size,each
func SortChunks(it gpu.Item, store Store[int64], keys Value[int64], rows, width, chunks, keep, size, each int) {
	group := it.GroupSizeX()
	staged := gpu.SharedUninit[int64](it, group*(each+1))
	slot := func(i int) *int64 { return &staged[i+i/each] } // padded, so that items' runs start in different banks
	locate := func(i int) (row, chunk, at int) {
		chunk, at = divide(it.GroupX()*group*each+i, size)
		row, chunk = divide(chunk, chunks)
		return row, chunk, at
	}
	var held [MaxKeys]int64
	for k := range each {
		row, chunk, at := locate(k*group + it.LocalX())
		if held[k] = keys(Place{Row: min(row, rows-1), Col: min(chunk*size+at, width-1)}); chunk*size+at >= width {
			held[k] = math.MaxInt64
		}
	}
	for k := range each {
		*slot(k*group + it.LocalX()) = held[k]
	}
	it.Barrier()
	for k := range each {
		held[k] = *slot(it.LocalX()*each + k)
	}

	sortHeld := func(length int) {
		if length <= min(size, each) {
			exchangeHeld(&held, each, length-1)
			mergeHeld(&held, each, length/2)
		}
	}
	sortHeld(2)
	sortHeld(4)
	sortHeld(8)
	sortHeld(MaxKeys)
	for items := 2; items*each <= size; items *= 2 {
		exchangeItems(it, staged, &held, each, items-1, items/2, each-1)
		for distance := items / 4; distance > 0; distance /= 2 {
			exchangeItems(it, staged, &held, each, distance, distance, 0)
		}
		mergeHeld(&held, each, each)
	}

	it.Barrier()
	for k := range each {
		*slot(it.LocalX()*each + k) = held[k]
	}
	it.Barrier()
	for k := range each {
		if row, chunk, at := locate(k*group + it.LocalX()); row < rows && at < keep {
			store(row, chunk*keep+at, *slot(k*group + it.LocalX()))
		}
	}
}

// mergeHeld sorts bitonic runs of some length. It is written out so that the keys stay in registers.
func mergeHeld(held *[MaxKeys]int64, each, length int) {
	exchange := func(distance int) {
		if distance < length {
			exchangeHeld(held, each, distance)
		}
	}
	exchange(8)
	exchange(4)
	exchange(2)
	exchange(1)
}

// exchangeHeld orders each of an item's keys with the one whose number differs by a mask.
func exchangeHeld(held *[MaxKeys]int64, each, mask int) {
	for k := range each {
		if other := k ^ mask; k < other {
			held[k], held[other] = min(held[k], held[other]), max(held[k], held[other])
		}
	}
}

// exchangeItems does so between items whose numbers differ by a mask, of which bit is the
// highest. Key k is paired with the other item's k^turn.
func exchangeItems(it gpu.Item, staged []int64, held *[MaxKeys]int64, each, mask, bit, turn int) {
	var others [MaxKeys]int64
	if mask < it.SubgroupSize() {
		for k := range each {
			others[k] = gpu.SubgroupShuffle(it, held[k^turn], it.Lane()^mask)
		}
	} else {
		it.Barrier()
		for k := range each {
			staged[k*it.GroupSizeX()+it.LocalX()] = held[k^turn]
		}
		it.Barrier()
		for k := range each {
			others[k] = staged[k*it.GroupSizeX()+(it.LocalX()^mask)&(it.GroupSizeX()-1)]
		}
	}
	for k := range each {
		if (others[k] < held[k]) == (it.LocalX()&bit == 0) {
			held[k] = others[k]
		}
	}
}

// Classes cuts a row of keys into classes by their column modulo Count, a power of two.
type Classes struct{ Count, Width int }

// key is the ith of a class, or else the greatest int64.
func (c Classes) key(keys Value[int64], row, class, i int) int64 {
	col := class + i*c.Count
	key := keys(Place{Row: row, Col: min(col, c.Width-1)})
	if col >= c.Width {
		key = math.MaxInt64
	}
	return key
}

// LeastOfClass has a column for each class of some size, with its least key.
//
//weft:func bind=keys,c,size const=size
func LeastOfClass(keys Value[int64], c Classes, size int, p Place) int64 {
	least := int64(math.MaxInt64)
	for i := range size {
		least = min(least, c.key(keys, p.Row, p.Col, i))
	}
	return least
}

// KeysOfClasses lays side by side the classes, of some size, that some chosen keys from [Rank] are in.
//
//weft:func bind=keys,chosen,c,size
func KeysOfClasses(keys, chosen Value[int64], c Classes, size int, p Place) int64 {
	which, i := divide(p.Col, size)
	return c.key(keys, p.Row, int(RankIndex(chosen(Place{Row: p.Row, Col: which})))&(c.Count-1), i)
}
