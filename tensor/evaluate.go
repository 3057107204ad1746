package tensor

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/ints"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
	"github.com/weft-gpu/weft/tensor/internal/layout"
)

// evaluate returns the op that computes an expression into a part of the step's node.
func (c *call) evaluate(e *expression, to layout.Layout) weft.Op {
	if t := e.transposed(); t != nil && !c.serial {
		return elements[t.node.dtype].transpose(c, e, t, to)
	}
	width := to.Inner().Size
	for _, t := range e.leaves {
		width = gcd(width, t.at.Inner().Size)
	}
	run := gcd(c.run(e, width, c.node.dtype.size()), to.Run())
	return elements[c.node.dtype].tabulate(c.machine, c.put(to, width), c.bind(e, width, nil), to.Count()/width, width, run)
}

// transposed returns a leaf that is best read through tiles, if there is one.
func (e *expression) transposed() *term {
	for _, t := range e.leaves {
		if t.node.source == nil && t.at.Route(t.node.dtype.size()) == layout.Tiled {
			return t
		}
	}
	return nil
}

// tabulate returns the op that stores a value at each position.
func tabulate[T Element](m machine, to store[T], v value[T], rows, width, run int) weft.Op {
	switch {
	case rows == 1: // the compiler finds the runs by itself, whatever the length
		return kernels.TabulateOp(weft.Grid(width), to, v)
	case m.serial:
		return kernels.TabulateOp(weft.Grid(width, rows), to, v)
	}
	return kernels.TabulateRunsOp(weft.Grid(rows*(width/run)), to, v, width/run, run)
}

// generate is tabulate for an operator that has a width. Runs suit a value whose neighbours are alike.
func generate[T Element](c *call, v value[T], inRuns bool) weft.Op {
	width, run := c.maker.width, 1
	if inRuns {
		run = gcd(width, max(c.wide/max(c.maker.dtype.size(), c.node.dtype.size()), 1))
	}
	return tabulate(c.machine, storeOf[T](c), v, c.maker.count/width, width, run)
}

// transpose stages one leaf through tiles, and computes the rest of the expression as it writes them.
func transpose[T Element](c *call, e *expression, leaf *term, to layout.Layout) weft.Op {
	src, at := c.extent(leaf.node, leaf.at)
	size, count := leaf.node.dtype.size(), to.Count()
	tiling := at.Tile(c.tileVolume(count, size), size, max(c.wide/size, 1))
	volume := tiling.Read.Count()

	held := ints.RoundUp(ints.Parts(volume, c.group), min(4, c.held))
	_, staged := tiling.Stage.Extent()
	s := kernels.Staging{
		Size: ints.RoundUp(staged+staged/tiling.Period*tiling.Gap, c.group), Period: tiling.Period, Gap: tiling.Gap,
		Held: held, Exact: held*c.group == volume, ReadRun: gcd(tiling.ReadRun, held), WriteRun: gcd(tiling.WriteRun, held),
	}
	origin := kernels.FirstTileFn
	for _, step := range tiling.Steps {
		origin = kernels.StepTilesFn(origin, step.Tiles, step.Size, step.Last, step.From, step.To)
	}
	inBuffer := func(l layout.Layout, run int) index { return newIndex(l, run, compiledIn{run, true}) }
	inStage := inBuffer
	if volume == powerOfTwo(volume) { // there are few such boxes
		inStage = func(l layout.Layout, run int) index { return newIndex(l, run, compiledIn{staged, true}) }
	}
	return kernels.TransposeOp(c.groups(tiling.Count, c.group), kernels.FinishFn[T](c.consume(e, leaf, to, count)), as[T](src), origin,
		inBuffer(tiling.Read, s.ReadRun), inStage(tiling.Stage, s.ReadRun), inStage(tiling.Fetch, 1), inBuffer(tiling.Write, s.WriteRun), volume, s)
}

// tileVolume is the most elements in a tile. A small copy has small ones, to keep all units busy.
func (m machine) tileVolume(count, size int) int {
	volume := m.group * min(m.held, 64/size)
	for volume > 4*m.group && (count/volume < 4*m.units || 4*volume*size > 3*m.shared) {
		volume /= 2
	}
	return volume
}
