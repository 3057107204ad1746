package ranges

import (
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// Footprint is the positions of a view that some items may touch, and those that they are
// sure to write whole. The boxes may overlap.
type Footprint struct{ Reads, Writes, Covers []abi.Box }

// Probe finds footprints. It takes a kernel in which a view's index is the position's
// product with the view's Box.Min, and runs once for each axis. It is not safe for concurrent use.
type Probe struct {
	program  Program
	accesses []probed
	numbers  []int64
}

// probed is an access to a buffer.
type probed struct {
	param, elemSize int
	reads, writes   bool
	offset          slot
	sure            *affine // the offset of a whole element that every item stores
}

// CompileProbe analyses f.
func CompileProbe(f *flat.Func) *Probe {
	b, offsets := newBuilder(f), map[*flat.Value]slot{}
	b.onAccess = func(v *flat.Value) { offsets[v] = b.ifLive(b.here(v.Args[0])) }
	b.construct(f.Body)

	// What an item reads back after storing it does not count as read.
	type place struct {
		root   *flat.Root
		offset affine
	}
	p, forms, stored := new(Probe), map[*flat.Value]*affine{}, map[place]bool{}
	walkAccesses(f.Body, true, map[*flat.Value]bool{}, func(v *flat.Value, always bool) {
		if v.Root.Space != flat.Buffer || v.Op == flat.Address {
			return
		}
		a := probed{v.Root.Param, v.Root.Type.Size, v.Op.Reads(), v.Op.Writes(), offsets[v], nil}
		if form := b.affine(v.Args[0], forms); form != nil {
			at := place{v.Root, *form}
			if a.reads = a.reads && !stored[at]; always && v.Op == flat.Store && v.Size == a.elemSize {
				stored[at], a.sure = true, new(*form)
			}
		}
		p.accesses = append(p.accesses, a)
	})
	var wanted []*slot
	for i := range p.accesses {
		a := &p.accesses[i]
		if wanted = append(wanted, &a.offset); a.sure != nil {
			wanted = append(wanted, &a.sure[0], &a.sure[1], &a.sure[2])
		}
	}
	p.program = Program{machine: machine{nodes: b.nodes}, inputs: b.inputs}
	p.program.trim(wanted...)
	return p
}

// walkAccesses tells of each whether every item that does not fault reaches it. left holds
// the open constructs that an item may have left by now.
func walkAccesses(v *flat.Value, always bool, left map[*flat.Value]bool, visit func(v *flat.Value, always bool)) {
	if v.Op == flat.Exit {
		left[v.Target] = true
	} else if v.Op.Accesses() {
		visit(v, always && len(left) == 0)
	}
	for _, block := range v.Blocks {
		for _, inner := range block.Instrs {
			walkAccesses(inner, always && v.Op == flat.Scope, left, visit)
		}
	}
	delete(left, v)
}

// Arguments lists the parts of arguments that the footprints depend on.
func (p *Probe) Arguments() (slots []abi.Slot) {
	for _, in := range p.program.inputs {
		if in.edge == 0 && (in.Source == abi.ParamBytes || in.Source == abi.ParamLen) {
			slots = append(slots, abi.Slot{Input: in.Input, Size: in.size})
		}
	}
	return slots
}

// Footprints returns one for each parameter, clipped to its view's Array.
func (p *Probe) Footprints(in *abi.Launch) []Footprint {
	footprints := make([]Footprint, len(in.Args))
	if isEmpty(in.Grid) {
		return footprints
	}
	found := make([]struct {
		box   abi.Box
		moves [3]bool // whether the position along each of the grid's axes has moved the access
		holes bool
	}, len(p.accesses))
	viewOf := func(a probed) *abi.View { return (*abi.View)(unsafe.Pointer(unsafe.SliceData(in.Args[a.param].Bytes))) }
	for axis := range 3 {
		for _, a := range p.accesses {
			if view := viewOf(a); view != nil {
				view.Box.Min = [3]int{}
				view.Box.Min[axis] = 1
			}
		}
		p.numbers = p.program.Inputs(append(p.numbers[:0], 0), in)
		spans := p.program.machine.run(p.numbers[1:])
		for i, a := range p.accesses {
			view, s, f := viewOf(a), spans[a.offset], &found[i]
			if view == nil || s.empty() { // a slice, or never reached
				continue
			}
			size := int64(a.elemSize)
			f.box.Min[axis] = max(floorDiv(s.lo, size), view.Array.Min[axis])
			f.box.Max[axis] = min(floorDiv(s.hi, size), view.Array.Max[axis]-1) + 1
			f.holes = f.holes || a.sure == nil || !a.sure.dense(spans, size, &f.moves)
		}
	}
	for i, a := range p.accesses {
		note := func(list *[]abi.Box, applies bool) {
			if box := found[i].box; applies && !isEmpty(box) && !slices.Contains(*list, box) {
				*list = append(*list, box)
			}
		}
		f := &footprints[a.param]
		note(&f.Reads, a.reads)
		note(&f.Writes, a.writes)
		note(&f.Covers, !found[i].holes)
	}
	return footprints
}

// dense tells whether an offset goes element by element with at most one of the grid's
// axes, which has not been used before. Then a box of items gives a box with no holes.
func (form *affine) dense(spans []span, size int64, used *[3]bool) bool {
	moving := 0
	for axis, s := range form[:3] {
		switch stride := spans[s]; {
		case stride == never:
		case used[axis] || stride != span{size, size} && stride != span{-size, -size}:
			return false
		default:
			used[axis], moving = true, moving+1
		}
	}
	return moving <= 1
}

func floorDiv(n, d int64) int {
	if n%d < 0 {
		return int(n/d - 1)
	}
	return int(n / d)
}

func isEmpty(b abi.Box) bool {
	return b.Max[0] <= b.Min[0] || b.Max[1] <= b.Min[1] || b.Max[2] <= b.Min[2]
}
