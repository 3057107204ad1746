package algo

import (
	"math/bits"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// board is where the groups of a one-pass scan post their totals for later ones.
//
// The totals form a tree. Its leaves are the tiles, and each node has as many children as
// a subgroup has lanes. What precedes a tile is the earlier siblings of it and of each of
// its ancestors, and a node is posted by the last tile under it. So no group waits for a
// chain of others, and floats are added in the same order whichever group is first.
//
// Each 32-bit word of a total is posted in one atomic with a mark, so no fence is needed.
type board[T any] struct {
	posts        []uint64 // the number of tiles claimed, and then the nodes by level
	tiles, words int
}

const (
	maxWords = 8
	posted   = 1 << 32
)

func wordsOf[T any]() int { return parts(sizeOf[T](), 4) }

// canPost tells whether a board will do. Each level of its tree takes a subgroup.
func canPost(m machine, tiles, words int) bool {
	return m.canWait && words <= maxWords && bits.Len(uint(tiles)) <= m.group/m.lanes*bits.TrailingZeros(uint(m.lanes))
}

func newBoard(p plan, tiles, words int) (weft.Buffer[uint64], error) {
	posts, err := weft.Scratch[uint64](p.Composer, 1+2*tiles*words)
	if err == nil {
		p.Add(weft.Fill(posts, 0))
	}
	return posts, err
}

// claimTile numbers groups as they start, so that each waits only for ones that are running.
func (b board[T]) claimTile(it gpu.Item) int {
	var tile uint64
	if it.LocalX() == 0 {
		tile = gpu.AtomicAdd(&b.posts[0], 1)
	}
	return int(min(gpu.Uniform(it, tile), uint64(b.tiles-1))) // the bound lets the compiler drop checks
}

// at is where a node's words start. Each level has half the room of the one below.
func (b board[T]) at(level, node int) int { return 1 + (2*b.tiles-2*b.tiles>>level+node)*b.words }

func (b board[T]) post(level, node int, total T) {
	words := gpu.Bitcast[[maxWords]uint32](total)
	for w := range b.words {
		gpu.AtomicStore(&b.posts[b.at(level, node)+w], posted|uint64(words[w]))
	}
}

func (b board[T]) await(level, node int) T {
	var words [maxWords]uint32
	for {
		marks := uint64(posted)
		for w := range b.words {
			post := gpu.AtomicLoad(&b.posts[b.at(level, node)+w])
			words[w], marks = uint32(post), marks&post
		}
		if marks != 0 {
			return gpu.Bitcast[T](words)
		}
	}
}

// exchange posts a tile's total and returns that of all tiles before it. It is a barrier,
// and needs a shared slot for each subgroup.
func (b board[T]) exchange(it gpu.Item, levels []T, tile int, total, identity T, combine func(a, b T) T) T {
	if it.LocalX() == 0 {
		b.post(0, tile, total)
	}
	level, lanes := it.Subgroup(), it.SubgroupSize()
	step := bits.TrailingZeros(uint(lanes))
	node := tile >> (level * step)
	place, closesParent := node&(lanes-1), (tile+1)&(lanes<<(level*step)-1) == 0

	sibling := identity
	if it.Lane() < place || closesParent {
		sibling = b.await(level, node-place+it.Lane())
	}
	before, all := scanLanes(it, sibling, identity, combine)
	if it.Lane() == place {
		if levels[level] = before; closesParent {
			b.post(level+1, node>>step, all)
		}
	}
	it.Barrier()
	before = levels[0]
	for level := 1; level < subgroups(it); level++ {
		before = combine(levels[level], before)
	}
	return before
}
