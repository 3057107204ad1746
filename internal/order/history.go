// Package order derives, from the bytes that ops read and write, which of them
// must wait for which. It is plain data, and knows no device.
package order

import (
	"slices"
	"sort"
)

// Mode is how an op uses some bytes.
type Mode uint8

// The modes.
const (
	Read      Mode = iota
	Write          // may read them too, and may leave some as they were
	Overwrite      // replaces all of them without looking
)

// Span is a use of an allocation's bytes from Lo up to Hi. It is never empty.
type Span struct {
	Lo, Hi int
	Mode   Mode
}

// Access is a Span of the allocation that Of names.
type Access[K any] struct {
	Of K
	Span
}

// User identifies an op. Its zero value stands for none.
type User[U any] interface {
	comparable
	// Over tells whether nothing need ever wait for it again. The zero value is.
	Over() bool
	// Join returns readers with this later one added. It may drop those that
	// waiting for it makes redundant, and those that are over.
	Join(readers []U) []U
}

// History is the last writer of each byte of one allocation, and its readers since.
// The zero History is empty.
type History[U User[U]] struct {
	parts   []part[U] // in order, and disjoint
	pruneAt int       // the number of parts at which to drop those that are over
}

type part[U any] struct {
	lo, hi  int
	writer  U
	readers []U
}

// fewParts is how many a History keeps without merging or pruning. A program that
// repeats a few accesses thus finds their parts in place, and allocates nothing.
const fewParts = 8

// find returns the index of the first part that ends after at.
func (h *History[U]) find(at int) int {
	if len(h.parts) == 0 || h.parts[0].hi > at {
		return 0
	}
	return sort.Search(len(h.parts), func(i int) bool { return h.parts[i].hi > at })
}

// Conflicts appends the users that a new use of s must follow, perhaps repeating some.
// Ask about all of an op's spans before noting any.
func (h *History[U]) Conflicts(users []U, s Span) []U {
	for i := h.find(s.Lo); i < len(h.parts) && h.parts[i].lo < s.Hi; i++ {
		p := &h.parts[i]
		if !p.writer.Over() {
			users = append(users, p.writer)
		}
		if s.Mode == Read {
			continue
		}
		for _, reader := range p.readers {
			if !reader.Over() {
				users = append(users, reader)
			}
		}
	}
	return users
}

// Note records that u, which follows all that it conflicts with, uses s.
func (h *History[U]) Note(u U, s Span) {
	if len(h.parts) > max(h.pruneAt, fewParts) {
		h.prune()
	}
	first := h.splitAt(s.Lo)
	if s.Mode != Read {
		if end := h.splitAt(s.Hi); end-first > fewParts {
			h.parts = slices.Delete(h.parts, first, end)
		}
	}
	for i, at := first, s.Lo; at < s.Hi; i++ {
		switch {
		case i == len(h.parts) || h.parts[i].lo >= s.Hi:
			h.parts = slices.Insert(h.parts, i, part[U]{lo: at, hi: s.Hi})
		case h.parts[i].lo > at:
			h.parts = slices.Insert(h.parts, i, part[U]{lo: at, hi: h.parts[i].lo})
		case h.parts[i].hi > s.Hi:
			h.splitAt(s.Hi)
		}
		p := &h.parts[i]
		if at = p.hi; s.Mode == Read {
			p.readers = u.Join(p.readers)
		} else {
			p.writer, p.readers = u, p.readers[:0]
		}
	}
}

// splitAt makes sure that no part straddles at, and returns the index of the first after it.
func (h *History[U]) splitAt(at int) int {
	i := h.find(at)
	if i == len(h.parts) || h.parts[i].lo >= at {
		return i
	}
	rest := h.parts[i]
	rest.lo, rest.readers, h.parts[i].hi = at, slices.Clone(rest.readers), at
	h.parts = slices.Insert(h.parts, i+1, rest)
	return i + 1
}

func (h *History[U]) prune() {
	h.parts = slices.DeleteFunc(h.parts, func(p part[U]) bool {
		return p.writer.Over() && !slices.ContainsFunc(p.readers, func(u U) bool { return !u.Over() })
	})
	h.pruneAt = 2 * len(h.parts)
}
