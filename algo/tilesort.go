package algo

import (
	"math/bits"

	"github.com/weft-gpu/weft/gpu"
)

// tileSorter is the shared memory in which a group sorts a tile by one digit.
type tileSorter[W word, V any] struct {
	keys   []W
	values []V
	next   []uint32 // for each subgroup and digit, a count, and then a place in keys
	slots  []uint32 // for scanDigits

	held int
	code coding[W]
}

// hand is what one item holds of a tile.
type hand[W word, V any] struct {
	keys   [maxHeld]W
	values [maxHeld]V
	count  int // the rest are padding
}

// take loads a tile in rows of one key for each lane, which is the order that sort keeps.
func (s *tileSorter[W, V]) take(it gpu.Item, mine *hand[W, V], keys []W, values []V, tile int) {
	t := tiling{s.held, 1}
	for k := range s.held {
		mine.keys[k] = s.code.last
	}
	t.each(it, t.chunkOf(it, tile), len(keys), func(k, i int) { mine.keys[k], mine.values[k], mine.count = keys[i], values[i], k+1 })
}

// sort leaves the tile in s.keys and s.values, and ends with a barrier. s.next must be zeros.
// After an earlier barrier, one item calls found for each digit, with the place where it starts.
func (s *tileSorter[W, V]) sort(it gpu.Item, mine *hand[W, V], shift uint8, stable bool, found func(digit, start int)) {
	next := (*[digits]uint32)(s.next[it.Subgroup()*digits:])
	for k := range s.held {
		gpu.AtomicAdd(&next[s.code.digit(mine.keys[k], shift)], 1)
	}
	it.Barrier()
	scanDigits(it, s.slots, func(digit int) (n uint32) {
		for sub := range subgroups(it) {
			n += s.next[sub*digits+digit]
		}
		return n
	}, func(digit int, start uint32) {
		found(digit, int(start))
		for sub := range subgroups(it) {
			n := &s.next[sub*digits+digit]
			*n, start = start, start+*n
		}
	})
	it.Barrier()
	// This leaves shift as it is, but stops the driver's compiler from keeping every digit
	// and address from above in registers, which would halve the groups that run at once.
	shift = gpu.SubgroupShuffle(it, shift+uint8(it.Lane()), 0) % bitsOf[W]()
	for k := range s.held {
		var place uint32
		if digit := s.code.digit(mine.keys[k], shift); stable {
			place = claimInOrder(it, &next[digit], uint32(digit))
		} else if k < mine.count {
			place = gpu.AtomicAdd(&next[digit], 1)
		} else { // padding must stay at the end
			place = uint32((it.Subgroup()*s.held+k)*it.SubgroupSize() + it.Lane())
		}
		place = min(place, uint32(len(s.keys)-1)) // costs less than a check
		s.keys[place], s.values[place] = mine.keys[k], mine.values[k]
	}
	it.Barrier()
}

// claimInOrder is gpu.AtomicAdd(next, 1) in which the lanes that have the same digit go in order.
func claimInOrder(it gpu.Item, next *uint32, digit uint32) uint32 {
	alike := lanesWith(it, digit)
	ahead, last := uint32(bits.OnesCount64(alike&(1<<it.Lane()-1))), bits.Len64(alike)-1
	var first uint32
	if it.Lane() == last {
		first = gpu.AtomicAdd(next, ahead+1)
	}
	return gpu.SubgroupShuffle(it, first, last) + ahead
}

// lanesWith returns a mask of the lanes that have the same digit. It asks about each lane
// or about each bit, whichever are fewer.
func lanesWith(it gpu.Item, digit uint32) (alike uint64) {
	if it.SubgroupSize() < digitBits {
		for lane := range it.SubgroupSize() {
			alike |= uint64(oneIf(gpu.SubgroupShuffle(it, digit, lane) == digit)) << lane
		}
		return alike
	}
	alike = 1<<it.SubgroupSize() - 1
	for bit := range digitBits {
		set := digit&(1<<bit) != 0
		same := gpu.SubgroupBallot(it, set)
		if !set {
			same = ^same
		}
		alike &= same
	}
	return alike
}
