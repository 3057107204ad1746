package opt

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/expand"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/soft"
)

// axisPlace is where a group lies along one axis.
type axisPlace struct {
	position, group, gridSize *flat.Value // I64s; position is the thread's own
	inside                    *flat.Value // false for the threads of a last, partial group that are not items
}

// lowerGrid works out positions from what the hardware and the host supply.
func lowerGrid(f *flat.Func) (err error) {
	flat.RewriteBody(f, func(r *flat.Rewriter, old *flat.Value) {
		if f.GridInMemory {
			err = strideOverGrid(r, old)
			return
		}
		var places [3]axisPlace
		for axis := range f.Axes {
			places[axis] = placeInPiece(r.Builder, axis)
		}
		runGroup(r, old, &places)
	})
	if f.GridInMemory {
		promoteAll(f)
	}
	prune(f)
	return err
}

func placeInPiece(b *flat.Builder, axis int) axisPlace {
	group := b.Pure(flat.GroupID, flat.I32, flat.Attr{Imm: uint64(axis)})
	inTile := b.LocalAlong(axis)
	if !b.Shape.Spread {
		inTile = b.With(flat.Mul, inTile, b.Covers(axis)/b.Group[axis])
	}
	inPiece := b.Op(flat.Add, b.With(flat.Mul, group, b.Covers(axis)), inTile)
	plus := func(source abi.Source, v *flat.Value) *flat.Value {
		return b.Op(flat.Add, b.Arg(flat.I64, source, axis), b.Convert(flat.ZExt, flat.I64, v))
	}
	return axisPlace{
		position: plus(abi.PieceStart, inPiece), group: plus(abi.PieceGroup, group), gridSize: b.Arg(flat.I64, abi.GridSize, axis),
		inside: b.Op(flat.ULess, inPiece, b.Arg(flat.I32, abi.PieceSize, axis)),
	}
}

func (p *axisPlace) input(op flat.Op) *flat.Value {
	switch op {
	case flat.Position:
		return p.position
	case flat.GroupNumber:
		return p.group
	}
	return p.gridSize
}

// runGroup copies the kernel for one group of the grid.
func runGroup(r *flat.Rewriter, old *flat.Value, places *[3]axisPlace) {
	r.Scope(func(self *flat.Value) {
		inside := r.Truth(true)
		for axis, n := range r.Group {
			switch {
			case r.Cooperative || n == 1:
			case axis < r.Axes:
				inside = r.Op(flat.And, inside, places[axis].inside)
			default:
				inside = r.Op(flat.And, inside, r.With(flat.Eq, r.LocalAlong(axis), 0))
			}
		}
		if !r.GridInMemory && !r.Target.Lavapipe() { // which nests what follows a return
			self = r.Body
		}
		r.ExitIf(r.Op(flat.Not, inside), self)
		r.Set(old, self)
		r.Hook = func(v *flat.Value) *flat.Value {
			if v.Op == flat.Position || v.Op == flat.GroupNumber || v.Op == flat.GridSize {
				return places[v.Imm].input(v.Op)
			}
			return nil
		}
		r.Instrs(old.Blocks[0].Instrs)
	})
}

// strideOverGrid has the groups that were launched share out those of a grid whose
// size is in memory. CUDA has no indirect launch, and this needs none.
func strideOverGrid(r *flat.Rewriter, old *flat.Value) error {
	sizes, err := loadGrid(r.Builder)
	if err != nil {
		return err
	}
	var counts [3]*flat.Value
	total := r.Int(flat.I64, 1)
	for axis, size := range sizes {
		counts[axis] = r.With(flat.UDiv, r.With(flat.Add, size, r.Group[axis]-1), r.Group[axis])
		total = r.Op(flat.Mul, total, counts[axis])
	}
	first := r.Convert(flat.ZExt, flat.I64, r.Pure(flat.GroupID, flat.I32, flat.Attr{}))
	r.Loop([]*flat.Value{first}, func(self *flat.Value) []*flat.Value {
		rest := self.Params[0]
		r.ExitIf(r.Op(flat.Not, r.Op(flat.ULess, rest, total)), self)
		var places [3]axisPlace
		for axis, size := range sizes {
			group := rest
			if axis < r.Axes-1 {
				rest = r.Op(flat.UDiv, group, counts[axis])
				group = r.Op(flat.Sub, group, r.Op(flat.Mul, rest, counts[axis]))
			}
			offset := r.Op(flat.Add, r.With(flat.Mul, group, r.Group[axis]), r.Convert(flat.ZExt, flat.I64, r.LocalAlong(axis)))
			places[axis] = axisPlace{r.Op(flat.Add, r.Arg(flat.I64, abi.GridStart, axis), offset), group, size, r.Op(flat.ULess, offset, size)}
		}
		runGroup(r, old, &places)
		if r.Cooperative {
			r.Do(flat.Barrier, flat.Void) // the next group uses the same shared memory
		}
		return []*flat.Value{r.Op(flat.Add, self.Params[0], r.Arg(flat.I64, abi.GroupsLaunched, 0))}
	})
	if r.Target.LoopLimit != 0 {
		r.When(r.Op(flat.Not, loopsStillRun(r.Builder)), func() { failLaunch(r.Builder, loopLimitSite(r.Func)) })
	}
	return nil
}

// loadGrid returns the grid's sizes, and ends the kernel if they are no good.
func loadGrid(b *flat.Builder) (sizes []*flat.Value, err error) {
	items := b.Int(flat.I64, 1)
	for axis := range 3 {
		size, start, multiple := b.Int(flat.I64, 1), b.Int(flat.I64, 0), b.GridMultiple(axis)
		if axis < b.Axes {
			size, start = b.Load(flat.I64, at(b, b.Arg(flat.I64, abi.GridAddress, 0), 8*uintptr(axis))), b.Arg(flat.I64, abi.GridStart, axis)
			sizes = append(sizes, size)
		}
		good, err := expand.Predicate(b, "GoodSize", size, start, b.Int(flat.I64, multiple), items)
		if err != nil {
			return nil, err
		}
		b.When(b.Op(flat.Not, good), func() { failLaunch(b, badSizeSite(b.Program, axis), size) })
		items = b.Op(flat.Mul, items, size)
	}
	return sizes, nil
}

func badSizeSite(p *abi.Program, axis int) *abi.Site {
	site := &abi.Site{Negative: fmt.Sprintf("the grid's size is %%d along axis %d", axis)}
	site.Format = site.Negative + ", which overflows int"
	if n := p.GridMultiple(axis); n > 1 {
		site.Format = fmt.Sprintf("%s, which does not divide into groups of %d, or overflows int", site.Negative, n)
	}
	return site
}

// CheckGrid is loadGrid's check, for the CPU. It returns the message of the fault, if any.
func CheckGrid(p *abi.Program, size, start [3]int) (msg string, bad bool) {
	items := 1
	for axis, n := range size {
		if !soft.GoodSize(n, start[axis], p.GridMultiple(axis), items) {
			return badSizeSite(p, axis).Message([abi.MaxValues]uint64{uint64(n)}), true
		}
		items *= n
	}
	return "", false
}

// failLaunch ends the kernel with a fault that is blamed on the grid's first item.
func failLaunch(b *flat.Builder, site *abi.Site, values ...*flat.Value) {
	report(b, siteNumber(b, site, b.Where), values, func(axis int) *flat.Value { return b.Arg(flat.I64, abi.GridStart, axis) })
	b.Exit(b.Body)
}
