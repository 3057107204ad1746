package ranges

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// Window is the bytes of a buffer that an item can touch: from Lo up to Hi, moved on by
// Stride for each step from position 0. It says nothing unless Known.
type Window struct {
	Known  bool
	Stride [3]int64
	Lo, Hi int64
}

// affine is a stride for each axis, and then a constant.
type affine [4]slot

// touch is an access to a buffer.
type touch struct {
	param, size int
	offset      affine
	known       bool
}

// Reach tells which bytes a launch's items touch. It is not safe for concurrent use.
type Reach struct {
	program Program
	touches []touch
	params  int

	numbers, last []int64
	windows       []Window
}

// CompileReach analyses f.
func CompileReach(f *flat.Func) *Reach {
	b := newBuilder(f)
	b.construct(f.Body)
	r, forms := &Reach{params: len(f.Params)}, map[*flat.Value]*affine{}
	checks := map[int]bool{}
	f.Body.Walk(func(v *flat.Value) {
		if checks[v.ID] = v.Op == flat.Check; v.Op.Accesses() && v.Root.Space == flat.Buffer {
			t := touch{param: v.Root.Param, size: v.Size}
			if form := b.affine(v.Args[0], forms); form != nil {
				t.offset, t.known = *form, true
			}
			r.touches = append(r.touches, t)
		}
	})
	r.program = Program{machine: machine{nodes: b.nodes}, inputs: b.inputs}
	r.program.questions = slices.DeleteFunc(b.questions, func(q question) bool { return !checks[q.id] })
	var offsets []*slot
	for i := range r.touches {
		for j := range r.touches[i].offset {
			offsets = append(offsets, &r.touches[i].offset[j])
		}
	}
	r.program.trim(offsets...)
	return r
}

// affine returns nil unless an I64 is a sum of multiples of positions that the host can work out.
func (b *builder) affine(v *flat.Value, forms map[*flat.Value]*affine) *affine {
	if form, done := forms[v]; done {
		return form
	}
	zero := b.point(0)
	form := &affine{zero, zero, zero, zero}
	switch s, steady := b.steady(v); {
	case steady:
		form[3] = s
	case v.Op == flat.Position:
		form[v.Imm] = b.point(1)
	case v.Op == flat.Add, v.Op == flat.Sub, v.Op == flat.Mul:
		form = b.combineAffine(v, b.affine(v.Args[0], forms), b.affine(v.Args[1], forms))
	default:
		form = nil
	}
	forms[v] = form
	return form
}

func (b *builder) combineAffine(v *flat.Value, x, y *affine) *affine {
	if x == nil || y == nil {
		return nil
	}
	if v.Op == flat.Mul {
		if _, steady := b.steady(v.Args[0]); steady {
			x, y = y, x
		} else if _, steady := b.steady(v.Args[1]); !steady {
			return nil
		}
		y = &affine{y[3], y[3], y[3], y[3]}
	}
	var result affine
	for i := range result {
		result[i] = b.operate(v.Op, flat.I64, x[i], y[i])
	}
	return &result
}

// farthest keeps a Window's arithmetic from overflowing.
const farthest = 1 << 56

// Windows returns one for each parameter, or nil if the launch may fault. Nobody may change them.
func (r *Reach) Windows(in *abi.Launch) []Window {
	if r.numbers = r.program.Inputs(append(r.numbers[:0], 0), in); slices.Equal(r.numbers, r.last) {
		return r.windows
	}
	r.numbers, r.last, r.windows = r.last, r.numbers, nil
	spans := r.program.machine.run(r.last[1:])
	if slices.ContainsFunc(r.program.questions, func(q question) bool { return !spans[q.slot].within(q.within) }) {
		return nil
	}
	r.windows = make([]Window, r.params)
	seen := make([]bool, r.params)
	for _, t := range r.touches {
		var numbers [4]int64
		for i, s := range t.offset {
			numbers[i] = spans[s].lo
			t.known = t.known && spans[s].lo == spans[s].hi && magnitude(numbers[i]) < farthest
		}
		w := Window{t.known, [3]int64(numbers[:]), numbers[3], numbers[3] + int64(t.size)}
		if seen[t.param] {
			w = w.Join(r.windows[t.param])
		}
		r.windows[t.param], seen[t.param] = w, true
	}
	return r.windows
}

// Join returns a Window that holds both.
func (w Window) Join(other Window) Window {
	return Window{w.Known && other.Known && w.Stride == other.Stride, w.Stride, min(w.Lo, other.Lo), max(w.Hi, other.Hi)}
}

// Own tells whether no two items of a grid share a byte.
func (w Window) Own(grid abi.Box) bool {
	if !w.Known {
		return false
	}
	axes := [3]int{0, 1, 2}
	slices.SortFunc(axes[:], func(a, b int) int { return int(magnitude(w.Stride[a]) - magnitude(w.Stride[b])) })
	covered := uint64(w.Hi - w.Lo)
	for _, axis := range axes {
		steps, stride := uint64(grid.Max[axis]-grid.Min[axis]-1), magnitude(w.Stride[axis])
		if steps > 0 && (stride < covered || steps > farthest/stride) {
			return false
		}
		covered += steps * stride
	}
	return true
}
