package region

import (
	"fmt"
	"slices"
	"strings"
)

// Region is a set of positions, as boxes that do not overlap. Equal sets have equal
// boxes, so two ranks that come by one in different ways cut it into the same messages.
// A Region is never changed.
type Region []Box

// Of returns the union of any boxes.
func Of(boxes ...Box) Region {
	kept := slices.DeleteFunc(slices.Clone(boxes), Box.Empty)
	if len(kept) < 2 {
		return kept
	}
	return sweep(nil, kept, nil, Box{}, 2)
}

// Union returns the positions in either region.
func (r Region) Union(s Region) Region {
	switch {
	case len(s) == 0:
		return r
	case len(r) == 0:
		return s
	}
	return sweep(nil, slices.Concat(r, s), nil, Box{}, 2)
}

// Minus returns r without the positions of s.
func (r Region) Minus(s Region) Region {
	if !r.Overlaps(s) {
		return r
	}
	return sweep(nil, r, s, Box{}, 2)
}

// Meet returns the positions in both regions.
func (r Region) Meet(s Region) Region {
	var shared []Box
	for _, b := range r {
		for _, c := range s {
			if both := b.Meet(c); !both.Empty() {
				shared = append(shared, both)
			}
		}
	}
	return Of(shared...)
}

// Overlaps tells whether the regions share a position.
func (r Region) Overlaps(s Region) bool { return slices.ContainsFunc(s, r.Touches) }

// Touches tells whether r has a position in b.
func (r Region) Touches(b Box) bool { return slices.ContainsFunc(r, b.Overlaps) }

// Bounds returns the least box that holds some boxes.
func Bounds(boxes []Box) (bounds Box) {
	for _, b := range boxes {
		bounds = bounds.Join(b)
	}
	return bounds
}

// String lists the first few boxes.
func (r Region) String() string {
	const most = 4
	var names []string
	for _, b := range r[:min(len(r), most)] {
		names = append(names, b.String())
	}
	if len(r) > most {
		names = append(names, fmt.Sprint(len(r)-most, " more boxes"))
	}
	return strings.Join(names, " and ")
}

// sweep appends what is in some box of plus and in none of minus. All of them span slab
// along the axes after axis. It cuts wherever a box begins or ends, and joins
// neighbouring slices that come out alike.
func sweep(out Region, plus, minus []Box, slab Box, axis int) Region {
	if len(plus) == 0 || axis < 0 && len(minus) > 0 {
		return out
	} else if axis < 0 {
		return append(out, slab)
	}
	cuts := make([]int, 0, 16)
	for _, boxes := range [2][]Box{plus, minus} {
		for _, b := range boxes {
			cuts = append(cuts, b.Min[axis], b.Max[axis])
		}
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	previous := len(out)
	for i, lo := range cuts[:len(cuts)-1] {
		slab.Min[axis], slab.Max[axis] = lo, cuts[i+1]
		first := len(out)
		out = sweep(out, crossing(plus, axis, lo), crossing(minus, axis, lo), slab, axis-1)
		if !slices.EqualFunc(out[previous:first], out[first:], func(a, b Box) bool { return alikeBelow(a, b, axis) }) {
			previous = first
			continue
		}
		out = out[:first]
		for j := previous; j < first; j++ {
			out[j].Max[axis] = slab.Max[axis]
		}
	}
	return out
}

func crossing(boxes []Box, axis, at int) []Box {
	misses := func(b Box) bool { return at < b.Min[axis] || at >= b.Max[axis] }
	if !slices.ContainsFunc(boxes, misses) {
		return boxes
	}
	var kept []Box
	for _, b := range boxes {
		if !misses(b) {
			kept = append(kept, b)
		}
	}
	return kept
}

func alikeBelow(a, b Box, axis int) bool {
	return slices.Equal(a.Min[:axis], b.Min[:axis]) && slices.Equal(a.Max[:axis], b.Max[:axis])
}
