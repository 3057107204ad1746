package planner

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weft-gpu/weft/cluster/internal/region"
	"github.com/weft-gpu/weft/cluster/plan"
)

// Buffer is a virtual buffer, and what one rank knows of it.
type Buffer struct {
	plan.Buffer
	Box region.Box

	now  *state
	seen map[string]*state
}

// state never changes once a buffer has it, and equal ones are shared. So the states
// of a task's buffers tell at a glance whether it has been planned before.
type state struct {
	stores [][]region.Box  // for each device; they do not overlap
	held   []region.Region // for each device, where it has the newest values
	owned  region.Region   // what this rank wrote last, and so must send
	sent   shares          // what other ranks hold of that

	// Who wrote the rest is looked up in the last few tasks to write, which costs nothing
	// for far ranks until it is needed. Older tasks are spelt out.
	recent  []operand
	settled shares
}

const (
	maxRecent = 8
	maxSeen   = 256
)

// shares has a region for some ranks, in order.
type shares []share

type share struct {
	rank   int
	region region.Region
}

func (s shares) find(rank int) (int, bool) {
	return slices.BinarySearchFunc(s, rank, func(s share, rank int) int { return cmp.Compare(s.rank, rank) })
}

func (s shares) of(rank int) region.Region {
	if i, found := s.find(rank); found {
		return s[i].region
	}
	return nil
}

func (s *shares) add(rank int, r region.Region) {
	if i, found := s.find(rank); found {
		(*s)[i].region = (*s)[i].region.Union(r)
	} else if len(r) > 0 {
		*s = slices.Insert(*s, i, share{rank, r})
	}
}

// without returns new shares.
func (s shares) without(gone func(region.Region) region.Region) (left shares) {
	for _, share := range s {
		left.add(share.rank, share.region.Minus(gone(share.region)))
	}
	return left
}

func (s *state) clone() *state {
	return &state{slices.Clone(s.stores), slices.Clone(s.held), s.owned, slices.Clone(s.sent), slices.Clone(s.recent), s.settled}
}

// owners returns who last wrote each part of r, and what nobody has written.
func (s *state) owners(r region.Region, devicesPerRank int) (owners shares, unwritten region.Region) {
	for _, writer := range slices.Backward(s.recent) {
		var found []region.Box
		for _, c := range writer.writers(r) {
			part := writer.of(c).writes.Meet(r)
			owners.add(c.device/devicesPerRank, part)
			found = append(found, part...)
		}
		r = r.Minus(found)
	}
	for _, share := range s.settled {
		if len(r) == 0 {
			break
		}
		owners.add(share.rank, share.region.Meet(r))
		r = r.Minus(share.region)
	}
	return owners, r
}

// noteWriter makes a task the last to have written a buffer of the given box.
func (s *state) noteWriter(writer operand, box region.Box, devicesPerRank int) {
	s.recent = append(slices.DeleteFunc(s.recent, func(o operand) bool { return o == writer }), writer)
	if len(s.recent) <= maxRecent {
		return
	}
	oldest := s.recent[0]
	s.recent, s.settled = s.recent[1:], s.settled.without(oldest.written)
	for _, c := range oldest.writers(region.Of(box)) {
		s.settled.add(c.device/devicesPerRank, oldest.of(c).writes)
	}
}

// intern returns the state that b has had before, if one is equal to s.
func (b *Buffer) intern(s *state) *state {
	key := string(s.encode())
	if old := b.seen[key]; old != nil {
		return old
	}
	if b.seen == nil || len(b.seen) == maxSeen {
		b.seen = map[string]*state{}
	}
	b.seen[key] = s
	return s
}

func (s *state) encode() (key []byte) {
	numbers := func(list ...int) {
		for _, n := range list {
			key = binary.AppendVarint(key, int64(n))
		}
	}
	boxes := func(list []region.Box) {
		numbers(len(list))
		for _, b := range list {
			numbers(b.Min[:]...)
			numbers(b.Max[:]...)
		}
	}
	for device := range s.held {
		boxes(s.stores[device])
		boxes(s.held[device])
	}
	boxes(s.owned)
	for _, list := range [2]shares{s.sent, s.settled} {
		numbers(len(list))
		for _, share := range list {
			numbers(share.rank)
			boxes(share.region)
		}
	}
	for _, writer := range s.recent {
		numbers(writer.task.id)
	}
	return key
}
