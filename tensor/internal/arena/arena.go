// Package arena places blocks of memory so that those with no time in common can share it.
package arena

import (
	"cmp"
	"slices"
)

// Alignment is that of every block's start, in bytes.
const Alignment = 64

// Block is Size bytes that are needed from step First to step Last, inclusive.
type Block struct {
	Size, First, Last int
	Arena, Offset     int // set by Place
}

// Place sets where each block lies, and returns the arenas' sizes. None is over the
// limit, unless for one block that is.
func Place(blocks []*Block, limit int) (sizes []int) {
	// No one order always suits first fit, so several are tried until one nears the bound.
	orders := []func(b *Block) int{
		func(b *Block) int { return -b.Size },
		func(b *Block) int { return b.First - b.Last },
		func(b *Block) int { return (b.First - b.Last - 1) * (b.Size / Alignment) },
		func(b *Block) int { return -b.Last },
		func(b *Block) int { return b.First },
	}
	var best []*Block
	least, bound := -1, Live(blocks)
	for _, key := range orders {
		order := slices.SortedStableFunc(slices.Values(blocks), func(a, b *Block) int { return cmp.Compare(key(a), key(b)) })
		for range retries {
			sizes = firstFit(order, limit)
			total := sum(sizes)
			if total <= bound+bound/20 {
				return sizes
			}
			if least < 0 || total < least {
				least, best = total, slices.Clone(order)
			}
			promoteHighest(order)
		}
	}
	return firstFit(best, limit)
}

const retries = 8

// promoteHighest gives the first choice to the block that fared worst.
func promoteHighest(order []*Block) {
	highest := slices.MaxFunc(order, func(a, b *Block) int { return cmp.Or(a.Arena-b.Arena, a.end()-b.end()) })
	copy(order[1:], order[:slices.Index(order, highest)])
	order[0] = highest
}

func firstFit(order []*Block, limit int) (sizes []int) {
	var placed []*Block // by arena and offset
	for _, b := range order {
		b.Arena, b.Offset = 0, 0
		for _, other := range placed {
			if other.Arena < b.Arena || other.Last < b.First || b.Last < other.First {
				continue
			}
			if other.Arena > b.Arena || b.end() <= other.Offset {
				break
			}
			if b.Offset = max(b.Offset, other.end()); b.end() > limit {
				b.Arena, b.Offset = b.Arena+1, 0
			}
		}
		at, _ := slices.BinarySearchFunc(placed, b, func(a, b *Block) int { return cmp.Or(a.Arena-b.Arena, a.Offset-b.Offset) })
		placed = slices.Insert(placed, at, b)
		if b.Arena == len(sizes) {
			sizes = append(sizes, 0)
		}
		sizes[b.Arena] = max(sizes[b.Arena], b.Offset+b.Size)
	}
	return sizes
}

func (b *Block) end() int { return b.Offset + b.padded() }

func (b *Block) padded() int { return (b.Size + Alignment - 1) &^ (Alignment - 1) }

// Live is the most bytes that are needed at once, which no placement can beat.
func Live(blocks []*Block) (most int) {
	var change []int
	for _, b := range blocks {
		change = append(change, make([]int, max(b.Last+2-len(change), 0))...)
		change[b.First] += b.padded()
		change[b.Last+1] -= b.padded()
	}
	live := 0
	for _, n := range change {
		live += n
		most = max(most, live)
	}
	return most
}

func sum(sizes []int) (total int) {
	for _, n := range sizes {
		total += n
	}
	return total
}
