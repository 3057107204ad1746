package kernel

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/opt"
	"github.com/weft-gpu/weft/internal/ranges"
)

// Window is the bytes of a buffer that an item can touch.
type Window = ranges.Window

// Fusible returns a Window for each parameter of a launch, and how much code the kernel
// adds to a fused one. It returns nil for a launch that may fault, or whose items are not
// independent of their groups and of each other.
func (p *Program) Fusible(in *abi.Launch) (windows []Window, cost int, err error) {
	m := p.family
	if m == nil {
		return nil, 0, nil
	}
	defer guard(p.Kernel, &err)
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.prepare(); err != nil || m.joinCost == 0 {
		return nil, 0, err
	}
	if m.reach == nil {
		m.reach = ranges.CompileReach(m.general)
	}
	return m.reach.Windows(in), m.joinCost, nil
}

// Matches tells whether two Fusible programs can be fused.
func (p *Program) Matches(q *Program) bool {
	a, b := p.family.meaning, q.family.meaning
	return a.Group == b.Group && a.Axes == b.Axes && a.FastMath == b.FastMath
}

// Part is a Fusible program, with the fused one's parameter for each of its own.
type Part struct {
	*Program
	Params []int
}

// Fuse returns the program in which each item runs those of some others in turn.
func Fuse(parts []Part) (fused *Program, err error) {
	first := parts[0].Program
	defer guard(first.Kernel, &err)
	joined := make([]opt.Part, len(parts))
	for i, part := range parts {
		joined[i] = opt.Part{Func: part.family.general, Params: part.Params}
	}
	f := opt.Join(joined)
	fused = &Program{Program: *f.Program, funcs: first.funcs, declared: first.declared}
	fused.family = newFamily(fused, first.family.variant, f)
	return fused, nil
}
