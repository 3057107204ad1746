package kernel

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/opt"
	"github.com/weft-gpu/weft/internal/ranges"
)

// family is all the code of one variant. A launch first picks a template, by how many
// items it has, and then some of that template's code, by what can be proved about it.
type family struct {
	head    *Program
	variant Variant
	buffers []buffer

	mu        sync.Mutex // for what follows, and for the instructions that forks share
	meaning   *flat.Func
	general   *flat.Func
	coarse    func() []flat.Shape // lazy, since small launches have no use for them
	small     flat.Shape
	joinCost  int
	reach     *ranges.Reach
	forms     []form
	templates []*template // for each form; nil for a shape that the kernel cannot take
}

// buffer is a parameter whose memory the kernel touches.
type buffer struct{ param, elemSize int }

// form tells templates apart.
type form struct {
	Trial
	chains bool
}

// Trial is a way to compile.
type Trial struct {
	Shape flat.Shape
	Skip  string // optional passes, between spaces
}

// Forced is nil, or how every launch is compiled, where the kernel can take its
// shape. It is for tests, whose grids are too small to be given most shapes.
var Forced atomic.Pointer[Trial]

func newFamily(head *Program, v Variant, f *flat.Func) *family {
	v.Types, v.Funcs, v.Consts = slices.Clone(v.Types), slices.Clone(v.Funcs), slices.Clone(v.Consts)
	m := &family{head: head, variant: v, meaning: f}
	f.Body.Walk(func(v *flat.Value) {
		if v.Op.Accesses() && v.Root.Space == flat.Buffer {
			if b := (buffer{v.Root.Param, v.Root.Type.Size}); !slices.Contains(m.buffers, b) {
				m.buffers = append(m.buffers, b)
			}
		}
	})
	return m
}

const (
	// threadsPerUnit is how many threads keep a compute unit busy. Only a launch that
	// would have as many gives each several items.
	threadsPerUnit = 1024
	// Each thread of a chained launch waits, which costs a long one more than it saves.
	chainedPerUnit = 4 * threadsPerUnit
	// farthest keeps the positions that a thread looks ahead to from overflowing.
	farthest = 1 << 62
)

// Choose returns the code for a launch's Args and Grid on a device with so many compute
// units, and sets in.Derived. It is safe for concurrent use, and compiles a bounded number of times.
func (p *Program) Choose(in *abi.Launch, units int) (chosen *Program, err error) {
	m := p.family
	if m == nil {
		return p, nil
	}
	defer guard(p.Kernel, &err)
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.prepare(); err != nil {
		return nil, err
	}
	items, near := measure(in.Grid)
	base := form{chains: m.variant.Chained && m.meaning.Target.CanChain() && items <= float64(units*chainedPerUnit)}
	var shapes []flat.Shape
	forced := Forced.Load()
	switch {
	case forced != nil:
		base.Skip, shapes = forced.Skip, []flat.Shape{forced.Shape}
	case items < float64(units*p.GroupItems()) && m.variant.Group == [3]int{}:
		base.Shape = m.small
	case items >= float64(units*threadsPerUnit):
		shapes = m.coarse()
	}
	for _, shape := range shapes {
		if !near || forced == nil && (items < float64(units*threadsPerUnit*shape.Factor) || !fills(in.Grid, shape, p.Group)) {
			continue
		}
		shaped := base
		shaped.Shape = shape
		if chosen, err := m.choose(shaped, in, forced == nil); chosen != nil || err != nil {
			return chosen, err
		}
	}
	return m.choose(base, in, false)
}

func measure(grid abi.Box) (items float64, near bool) {
	items, near = 1, true
	for axis, first := range grid.Min {
		items *= float64(grid.Max[axis] - first)
		near = near && first > -farthest && grid.Max[axis] < farthest
	}
	return items, near
}

// fills tells whether few of a shape's threads would be idle, or run their items one by one.
func fills(grid abi.Box, s flat.Shape, group [3]int) bool {
	size, tile := grid.Max[s.Axis]-grid.Min[s.Axis], s.Factor*group[s.Axis]
	return size%tile == 0 || size >= 8*tile
}

func (m *family) choose(f form, in *abi.Launch, onlyIfSuited bool) (*Program, error) {
	t, err := m.template(f)
	if t == nil {
		return nil, err
	}
	return t.choose(in, m.apart(in), onlyIfSuited)
}

// apart tells whether no buffer that is written overlaps another.
func (m *family) apart(in *abi.Launch) bool {
	for i, a := range m.buffers {
		for _, b := range m.buffers[:i] {
			x, y := &in.Args[a.param], &in.Args[b.param]
			if (m.head.Params[a.param].Writes || m.head.Params[b.param].Writes) &&
				x.Address < y.Address+uint64(y.Len*b.elemSize) && y.Address < x.Address+uint64(x.Len*a.elemSize) {
				return false
			}
		}
	}
	return true
}

func (m *family) prepare() error {
	if m.general != nil {
		return nil
	}
	job := m.job(m.meaning, "")
	if err := job.Run(opt.General, opt.General); err != nil {
		return err
	}
	m.general, m.small, m.joinCost = job.Func, opt.SmallShape(job.Func), opt.JoinCost(job.Func)
	m.coarse = sync.OnceValue(func() []flat.Shape { return opt.Shapes(m.general) })
	return nil
}

func (m *family) job(from *flat.Func, skip string) *opt.Job {
	return &opt.Job{Func: from.Fork(), Skip: strings.Fields(skip), Verify: Inspect != nil}
}

func (m *family) template(f form) (*template, error) {
	if i := slices.Index(m.forms, f); i >= 0 {
		return m.templates[i], nil
	}
	job, first := m.job(m.meaning, f.Skip), opt.General
	if m.general != nil && f.Skip == "" {
		job, first = m.job(m.general, ""), opt.Shaped
	}
	job.Shape, job.Chains = f.Shape, f.chains
	var t *template
	if err := job.Run(first, opt.Shaped); err == nil {
		t = &template{family: m, shaped: job.Func, skip: f.Skip, analysis: ranges.Compile(job.Func)}
	} else if !errors.Is(err, opt.ErrShape) {
		return nil, err
	}
	m.forms, m.templates = append(m.forms, f), append(m.templates, t)
	return t, nil
}
