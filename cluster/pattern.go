package cluster

import (
	"errors"
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster/internal/region"
)

// Pattern says which box of a buffer a chunk may touch. It is clipped to the buffer, and
// touching anything else is a [*weft.Fault]. The zero Pattern stands for the inferred one.
type Pattern struct {
	kind    patternKind
	numbers region.Box // the box if it is fixed; otherwise Max is the reach along each axis
	custom  func(chunk weft.Box) weft.Box
	err     error
}

type patternKind uint8

const (
	inferred patternKind = iota
	widened
	fixed
	custom
)

// whole is a reach that takes in all of an axis.
const whole = -1

// OneToOne is the chunk's own positions.
func OneToOne() Pattern { return Pattern{kind: widened} }

// Neighbourhood is the chunk's positions, and so many more on both sides along each axis.
func Neighbourhood(reach ...int) Pattern {
	p := OneToOne()
	for axis, n := range reach {
		if axis > 2 || n < 0 {
			return Pattern{err: fmt.Errorf("a neighbourhood needs up to 3 reaches, none negative, not %v", reach)}
		}
		p.numbers.Max[axis] = n
	}
	return p
}

// WholeAxis is the chunk's positions, stretched over all of the buffer along some axes.
// For a chunk of a matrix product, WholeAxis(0) is its rows and WholeAxis(1) its columns.
func WholeAxis(axes ...int) Pattern {
	p := OneToOne()
	for _, axis := range axes {
		if axis < 0 || axis > 2 {
			return Pattern{err: fmt.Errorf("there is no axis %d", axis)}
		}
		p.numbers.Max[axis] = whole
	}
	return p
}

// All is the whole buffer.
func All() Pattern { return WholeAxis(0, 1, 2) }

// Fixed is the same box for every chunk. It must be within the buffer.
func Fixed(box weft.Box) Pattern { return Pattern{kind: fixed, numbers: region.Box(box)} }

// Custom is what box returns. Each rank calls it during the submission for all ranks' chunks,
// and must get the same answers. It must not use the cluster.
func Custom(box func(chunk weft.Box) weft.Box) Pattern {
	if box == nil {
		return Pattern{err: errors.New("the function given to Custom is nil")}
	}
	return Pattern{kind: custom, custom: box}
}

// view is a buffer as one argument of a task.
type view struct {
	*buffer
	pattern Pattern
}

func (v view) check(c *Cluster) error {
	if err := v.buffer.check(c); err != nil {
		return err
	} else if box := v.pattern.numbers; v.pattern.kind == fixed && !v.planned.Box.Holds(box) {
		return fmt.Errorf("%v is not within buffer %q, which is %v", box, v.planned.Name, v.planned.Box)
	}
	return v.pattern.err
}

// box applies a pattern that is not inferred.
func (v view) box(chunk region.Box) region.Box {
	all := v.planned.Box
	switch v.pattern.kind {
	case fixed:
		return v.pattern.numbers
	case custom:
		return region.Box(v.pattern.custom(weft.Box(chunk))).Meet(all)
	}
	for axis, reach := range v.pattern.numbers.Max {
		lo, hi := chunk.Min[axis], chunk.Max[axis]
		chunk.Min[axis], chunk.Max[axis] = 0, all.Max[axis]
		// These comparisons cannot overflow, however far the reach.
		if reach != whole && axis < v.axes && lo > reach {
			chunk.Min[axis] = lo - reach
		}
		if reach != whole && axis < v.axes && hi < all.Max[axis]-reach {
			chunk.Max[axis] = hi + reach
		}
	}
	return chunk.Meet(all)
}
