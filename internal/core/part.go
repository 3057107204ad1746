package core

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/kernel"
)

// Window is memory for a view. If it is invalid, the launch that uses it fails.
type Window struct {
	span    span // from the view's first element to its last
	view    abi.View
	element reflect.Type
	err     error
}

// NewWindow returns the part of b, which holds a box packed, that a kernel may touch.
// The kernel sees the bounds of array.
func NewWindow[T any](b Buffer[T], holds, allowed, array abi.Box) Window {
	w := Window{span: b.span, view: abi.Packed(holds), element: reflect.TypeFor[T]()}
	if err := checkBox(b.span, holds); err != nil {
		w.err = fmt.Errorf("the view's %w", err)
		return w
	}
	if w.view.Box, w.view.Array = allowed, array; allowed == holds {
		return w
	}
	count, err := volume(allowed)
	switch {
	case err != nil || count > 0 && !within(allowed, holds):
		w.err = fmt.Errorf("the window's box %v is not within its buffer's, %v", allowed, holds)
	case count == 0:
		w.span = b.Slice(0, 0).span
	default:
		index := func(x, y, z int) int {
			return x - holds.Min[0] + (y-holds.Min[1])*w.view.Row + (z-holds.Min[2])*w.view.Plane
		}
		lo, hi := allowed.Min, allowed.Max
		w.span = b.Slice(index(lo[0], lo[1], lo[2]), index(hi[0], hi[1]-1, hi[2]-1)).span
	}
	return w
}

func within(inner, outer abi.Box) bool {
	for axis := range inner.Min {
		if inner.Min[axis] < outer.Min[axis] || inner.Max[axis] > outer.Max[axis] {
			return false
		}
	}
	return true
}

// partStep runs some of a launch's items.
type partStep struct {
	whole   *launchStep
	survey  *kernel.Survey
	box     abi.Box
	windows []Window // one for each view, or none to ask the Viewers
}

func (p *partStep) plan(s *submission) error { return p.whole.planPart(s, p) }

// narrow leaves only the part's items to a launch.
func (p *partStep) narrow(l *launch) error {
	if p.box == l.whole {
		return nil
	}
	count, err := volume(p.box)
	if err != nil || count > 0 && !within(p.box, l.whole) {
		return fmt.Errorf("the part %v is not within the grid %v", p.box, l.whole)
	}
	for axis, step := range p.survey.Step {
		start, end := p.box.Min[axis]-l.whole.Min[axis], p.box.Max[axis]-l.whole.Min[axis]
		if count > 0 && step > 1 && (start%step != 0 || end%step != 0 && p.box.Max[axis] != l.whole.Max[axis]) {
			return fmt.Errorf("the part %v cuts through groups of %d along axis %d", p.box, step, axis)
		}
	}
	l.grid, l.empty = p.box, count == 0
	return nil
}

// nextWindow returns the memory for the first view that has none yet.
func (l *launch) nextWindow(v *viewer, d *Device) (w Window, err error) {
	if p := l.part; p != nil && len(p.windows) > 0 {
		w = p.windows[l.views]
	} else if w, err = v.resolve(d, l.grid); err != nil {
		return w, err
	}
	switch l.views++; {
	case w.element == nil:
		return w, errors.New("the zero Window cannot be used")
	case w.element != v.element:
		return w, fmt.Errorf("its window has elements of type %v, not %v", w.element, v.element)
	}
	return w, w.err
}
