package product

import (
	"math"
	"math/bits"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// This file is attention on matrix hardware, in one pass over the keys that never writes the scores.
// Each subgroup holds a row of tiles of queries, and of results.

// flashing is how a group works: on a row of tiles for each subgroup, and so many keys at a step.
type flashing struct{ subgroups, keys int }

const (
	deepestHead = mostTiles * side
	mostRows    = side * 4 / fewestLanes // of a tile, for an item
	// slack is how far a score, as a power of two, may pass the one that its row's weights are relative
	// to. So the results seldom need rescaling, and weights stay far below float16's limit.
	slack = 8
)

// headWidth is that of the windows for a head.
func headWidth(m machine, depth int) int {
	width := max(1<<bits.Len(uint(depth-1)), 2*side)
	if m.Panels {
		return max(width, panelWidth)
	}
	return width
}

// flashings lists the ways for heads of some width, best first.
var flashings = func(m machine, rows, width int) []flashing {
	subgroups := 8
	if rows <= 4*side || m.modest || m.Strips { // whose groups then take turns, one multiplying while another weighs
		subgroups = 4
	}
	var ways []flashing
	for keys := min(128, 1<<13/width); keys >= side; keys /= 2 {
		if !m.modest || keys <= 2*side {
			ways = append(ways, flashing{subgroups, keys})
		}
	}
	return append(ways, flashing{4, side})
}

func flashFor(m machine, a Attention) (_ flashing, ok bool) {
	if a.Depth == 0 || max(a.Depth, a.ValueDepth) > deepestHead || m.serial {
		return flashing{}, false
	}
	keyWidth, valueWidth := headWidth(m, a.Depth), headWidth(m, a.ValueDepth)
	for _, f := range flashings(m, a.rows(), max(keyWidth, valueWidth)) {
		perItem := func(width int) int { return f.keys * width / RunLength / (f.subgroups * m.SubgroupSize) }
		needs := 2*f.job(m, a, [3]bool{}).room() + (4+2)*side*side*f.subgroups // for a tile of each kind, on its way to or from elements
		if needs <= m.MaxSharedBytes && min(perItem(keyWidth), perItem(valueWidth)) >= 1 && max(perItem(keyWidth), perItem(valueWidth)) <= mostShare {
			return f, true
		}
	}
	return flashing{}, false
}

// flashJob is the constants of a launch of flashAttention.
type flashJob struct {
	q, k, v    window
	deep, wide int  // the tiles in a row of queries, and of results
	weighed    bool // every score is scaled and masked as soon as it is known
	edge       edge
	// queryRoom is what the queries keep of shared memory. With none, they move to registers.
	queryRoom int
}

func (f flashing) job(m machine, a Attention, verbatim [3]bool) flashJob {
	windowOf := func(rows, depth int, verbatim bool) window {
		w := tileWindow(m, rows, headWidth(m, depth), verbatim)
		w.raggedRuns = depth != w.width
		return w
	}
	job := flashJob{
		q: windowOf(f.subgroups*side, a.Depth, verbatim[0]), k: windowOf(f.keys, a.Depth, verbatim[1]), v: windowOf(f.keys, a.ValueDepth, verbatim[2]),
		deep: pieces(a.Depth, side), wide: pieces(a.ValueDepth, side), weighed: a.Mask != nil || !(a.Scale > 0),
		edge: tileEdgeOf(Shape{Rows: a.rows(), Columns: a.ValueDepth}, f.subgroups*side, side),
	}
	if job.v.raggedRows = a.Keys%f.keys != 0; m.Strips {
		job.queryRoom = job.q.size()
	}
	return job
}

// room is for the queries, and two stages of keys and values.
func (j flashJob) room() int { return max(j.queryRoom+2*(j.k.size()+j.v.size()), j.q.size()) }

//weft:func
func toHalf(x float32) gpu.Float16 { return gpu.ToFloat16(x) }

//weft:func
func toBrain(x float32) gpu.BFloat16 { return gpu.ToBFloat16(x) }

func flash[T gpu.Float16 | gpu.BFloat16](p plan, f flashing, a attending[T], mulAdd weft.Func[tileMulAdd[T]], narrow weft.Func[func(float32) T]) error {
	job := f.job(p.machine, a.Attention, [3]bool{a.q.Verbatim, a.k.Verbatim, a.v.Verbatim})
	blocks, seen := pieces(a.rows(), job.q.rows), a.Keys-a.sight.first(0)
	parts := max(min(2*p.ComputeUnits/(blocks*a.Heads), seen/256), pieces(seen, deepest))
	launch := func(job flashJob, store Store[float32], note Store[float32]) weft.Op {
		grid, bands := banded(f.subgroups*p.SubgroupSize, a.Heads*parts, blocks, 1, 8)
		s := Shape{a.Heads, a.rows(), a.ValueDepth, a.Depth}
		return flashAttentionOp(grid, job, job.room(), s, bands, parts, a.sight, a.Scale, a.q.Load, a.k.Load, a.v.Load, a.mask, mulAdd, narrow, store, note)
	}
	if parts == 1 {
		p.Add(launch(job, a.store, discardFn))
		return nil
	}
	rows := a.Heads * parts * a.rows()
	results, err := weft.Scratch[float32](p.Composer, rows*(a.ValueDepth+1))
	if err != nil {
		return err
	}
	results, totals := results.Slice(0, rows*a.ValueDepth), results.Slice(rows*a.ValueDepth, results.Len())
	p.Add(
		launch(job, storeDenseFn(results, a.rows(), a.ValueDepth), storeDenseFn(totals, a.rows(), 1)),
		mergePartsOp(weft.Grid(a.ValueDepth, a.rows(), a.Heads).Group(64), results, totals, parts, a.store))
	return nil
}

//weft:func
func discard(_, _, _ int, _ float32) {}

// softmax is the state of the rows that an item has a share of.
type softmax struct {
	// A weight is 2 to the power of (score - base) × factor.
	factor float32
	base   [mostRows]float32
	total  [mostRows]float32 // of the item's own weights
}

// acrossRow combines the values of the four items that share a row.
func acrossRow(it gpu.Item, x float32, combine func(x, y float32) float32) float32 {
	x = combine(x, gpu.SubgroupShuffle(it, x, it.Lane()^1))
	return combine(x, gpu.SubgroupShuffle(it, x, it.Lane()^2))
}

// admit raises the bases that some new scores are too far above, and rescales what was relative to them.
func (s *softmax) admit(it gpu.Item, scores, results []gpu.Sums[float32]) {
	rows, _ := it.TileShare()
	best := s.base
	for _, tile := range scores {
		gpu.Unroll()
		tile.Each(it, func(i, _ int, score float32) { best[i] = gpu.MaxNumber(best[i], score) })
	}
	var excess float32
	for i := range rows {
		excess = gpu.MaxNumber(excess, best[i]-s.base[i])
	}
	if !gpu.SubgroupAny(it, excess*s.factor > slack) {
		return
	}
	var shrink [mostRows]float32
	for i := range rows {
		gpu.Unroll()
		base := acrossRow(it, best[i], gpu.MaxNumber)
		shrink[i] = gpu.Exp2((s.base[i] - base) * s.factor)
		s.base[i], s.total[i] = base, s.total[i]*shrink[i]
	}
	for n, tile := range results {
		gpu.Unroll()
		results[n] = tile.Map(it, func(i, _ int, sum float32) float32 { return sum * shrink[i] })
	}
}

// flashAttention gives each group a block of a head's rows, and one of some parts of the keys that those see.
// It notes the base 2 logarithm of each row's total weight.
//
//weft:kernel const=job,room fastmath
func flashAttention[T gpu.Float16 | gpu.BFloat16](it gpu.Item, job flashJob, room int, s Shape, bands, parts int, see sight, scale float32,
	loadQ, loadK, loadV func(batch, row, run int) ([RunLength]T, bool), mask func(head, query, key int) float32,
	mulAdd tileMulAdd[T], narrow func(float32) T, store, note func(batch, row, column int, sum float32),
) {
	shared := gpu.SharedSlice[T](it, room)
	_, unit, block := blockOf(it, bands)
	unit = min(unit, s.Batches*parts-1)
	head, top := unit/parts, (it.GridSizeY()-1-block)*job.q.rows // the last rows see the most keys, so they start first
	bottom, own := min(top+job.q.rows, s.Rows)-1, top+it.Subgroup()*side

	var queries [mostTiles]gpu.Left[T]
	fill(it, job.q, shared, loadQ, factorSpot(false, head, top, s.Rows, 0, s.Depth), true)
	loadQueries := func() {
		for n := range job.deep {
			gpu.Unroll()
			queries[n] = loadLeft(it, job.q, false, shared, it.Subgroup(), n)
		}
	}
	if job.queryRoom == 0 {
		gpu.CommitCopies()
		gpu.AwaitCopies(0)
		it.Barrier()
		loadQueries()
		it.Barrier()
	}

	keys := job.k.rows
	start := see.first(top) / keys
	steps := max(pieces(see.end(bottom), keys)-start, 0)
	start, steps = start+unit%parts*steps/parts, max((unit%parts+1)*steps/parts-unit%parts*steps/parts, 0)
	windows := func(step int) (k, v []T) {
		stage := job.queryRoom + step%2*(job.k.size()+job.v.size())
		return shared[stage:], shared[stage+job.k.size():]
	}
	spots := func(step int) (k, v spot) {
		return factorSpot(false, head, (start+step)*keys, see.keys, 0, s.Depth), factorSpot(false, head, (start+step)*keys, see.keys, 0, s.Columns)
	}
	k, v := windows(0)
	atK, atV := spots(0)
	fill(it, job.k, k, loadK, atK, steps > 0)
	fill(it, job.v, v, loadV, atV, steps > 0)
	gpu.CommitCopies()

	state := softmax{factor: scale * math.Log2E}
	if job.weighed {
		state.factor = math.Log2E
	}
	for i := range state.base {
		state.base[i] = lowest
	}
	seenByAll := [2]int{see.first(bottom), see.end(top)}
	var results [mostTiles]gpu.Sums[float32]
	for step := range steps {
		k, v := windows(step)
		laterK, laterV := windows(step + 1)
		atK, atV := spots(step + 1)
		var nextK, nextV prefetch[T]
		finish := func(async bool) {
			if job.k.async == async {
				nextK.finish(it, job.k, laterK, loadK, atK, step+1 < steps)
			}
			if job.v.async == async {
				nextV.finish(it, job.v, laterV, loadV, atV, step+1 < steps)
			}
		}
		gpu.AwaitCopies(0)
		it.Barrier()
		nextK.start(it, job.k, loadK, atK)

		if job.queryRoom > 0 {
			loadQueries()
		}
		var scores [mostTiles]gpu.Sums[float32]
		for n := range job.deep {
			gpu.Unroll()
			for j := range keys / side {
				gpu.Unroll()
				scores[j] = mulAdd(it, queries[n], loadRight(it, job.k, false, k, j, n), scores[j])
			}
		}
		nextV.start(it, job.v, loadV, atV)
		finish(true)
		gpu.CommitCopies()

		if first := (start + step) * keys; job.weighed || first < seenByAll[0] || first+keys > seenByAll[1] {
			for n := range keys / side {
				gpu.Unroll()
				scores[n] = scores[n].Map(it, func(i, j int, score float32) float32 {
					row, key := min(own+it.TileRow(i), s.Rows-1), first+n*side+it.TileColumn(j)
					if job.weighed {
						score = score*scale + mask(head, row, min(key, see.keys-1))
					}
					if from, end := see.first(row), see.end(row); key < from || key >= end {
						score = unseen()
					}
					return score
				})
			}
		}
		state.admit(it, scores[:keys/side], results[:job.wide])
		var weights [mostTiles]gpu.Left[T]
		for n := range keys / side {
			gpu.Unroll()
			weights[n] = gpu.ToLeft(it, scores[n], func(i, _ int, score float32) T {
				weight := gpu.Exp2((score - state.base[i]) * state.factor)
				state.total[i] += weight
				return narrow(weight)
			})
		}
		for n := range keys / side {
			gpu.Unroll()
			for j := range job.wide {
				gpu.Unroll()
				results[j] = mulAdd(it, weights[n], loadRight(it, job.v, true, v, j, n), results[j])
			}
		}
		finish(false)
	}
	gpu.AwaitCopies(0)

	rows, _ := it.TileShare()
	var share [mostRows]float32
	for i := range rows {
		gpu.Unroll()
		total := acrossRow(it, state.total[i], func(x, y float32) float32 { return x + y })
		share[i], state.total[i] = inverse(total), gpu.Log2(total)+state.base[i]*state.factor
	}
	for n := range job.wide {
		gpu.Unroll()
		deliverTile(it, store, s, job.edge, unit, own, n*side, results[n].Map(it, func(i, _ int, sum float32) float32 { return sum * share[i] }))
	}
	for i := range rows {
		if row := own + it.TileRow(i); row < s.Rows && it.TileColumn(0) == 0 {
			note(unit, row, 0, state.total[i])
		}
	}
}

// mergeParts weighs the results of each part of the keys by its total, of which it has the base 2 logarithm.
//
//weft:kernel
func mergeParts(it gpu.Item, results, totals []float32, parts int, store func(batch, row, column int, sum float32)) {
	rowOf := func(part int) int { return (it.Z()*parts+part)*it.GridSizeY() + it.Y() }
	best := float32(lowest)
	for part := range parts {
		best = gpu.MaxNumber(best, totals[rowOf(part)])
	}
	var sum, total float32
	for part := range parts {
		weight := gpu.Exp2(totals[rowOf(part)] - best)
		sum, total = sum+weight*results[rowOf(part)*it.GridSizeX()+it.X()], total+weight
	}
	store(it.Z(), it.Y(), it.X(), sum*inverse(total))
}
