package kernels

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Multiply multiplies each of a batch's vectors by a matrix, in one launch with the norms before it
// and the bias, activation or residual after it. All arithmetic is float32. It reads the weights once for each vector.
func Multiply(out Output, w Matrix, in Input) weft.Op {
	return onDevice(func(m machine) weft.Op {
		form, size := m.product(out, w, in)
		grid := weft.Grid(parts(size.rows, m.group/m.lanes*form.rows)*m.group, in.X.Len()/w.Depth).Group(m.group)
		return multiplyOp(grid, form, size, w.dot, orElse(in.Branch, 0), in.read(), orElse(in.Norm.Gain, 1), out.store)
	})
}

func (m machine) product(out Output, w Matrix, in Input) (productForm, productSize) {
	form := productForm{
		rows: m.rows, stage: min(m.stage, parts(w.Depth, stageUnit)*stageUnit),
		normed: in.Norm.Present(), joined: in.BranchNorm.Present(), paired: out.paired,
	}
	size := productSize{rows: w.Rows, depth: w.Depth, epsilon: in.Norm.Epsilon, branchEpsilon: in.BranchNorm.Epsilon}
	if out.paired {
		size.rows, form.rows = size.rows/2, parts(form.rows, 2)
	}
	return form, size
}

const maxRows = 64

// productForm is what a product's code depends on.
type productForm struct {
	rows, stage            int // as in machine
	normed, joined, paired bool
}

type productSize struct {
	rows, depth            int
	epsilon, branchEpsilon float32
}

// multiply has each group stage the vector, and each subgroup take a few rows, with a lane for every few chunks.
// The norm's factor is the same for every element, so it scales the results, and costs no pass of its own.
//
//weft:kernel const=form
func multiply(it gpu.Item, form productForm, size productSize, dot dotFunc, branch elementFunc, input inputFunc, gain elementFunc, store storeFunc) {
	staged := gpu.SharedSlice[float32](it, stagedAt(form.stage))
	slots := gpu.SharedSlice[float32](it, 2*subgroups(it))
	vector, firstRow := it.Y()*size.depth, (it.GroupX()*subgroups(it)+it.Subgroup())*form.rows

	var branchFactor, squares float32
	if form.joined {
		branchFactor = branchNorm(it, slots[subgroups(it):], size, branch, vector)
	}

	var sums [maxRows][2]float32
	for start := 0; start < size.depth; start += form.stage {
		end := min(start+form.stage, size.depth)
		if start > 0 {
			it.Barrier()
		}
		for k := start + it.LocalX(); k < end; k += it.GroupSizeX() {
			v := input(vector+k, k, branchFactor, it.GroupX() == 0)
			staged[stagedAt(k-start)] = v * gain(k)
			squares += v * v
		}
		it.Barrier()
		first := start / chunkLen
		for chunk := first + it.Lane(); chunk*chunkLen < end; chunk += it.SubgroupSize() {
			for r := range form.rows {
				row := min(firstRow+r, size.rows-1) // spare rows repeat the last, and are not stored
				sums[r][0] += dot(row, chunk, first, staged)
				if form.paired {
					sums[r][1] += dot(size.rows+row, chunk, first, staged)
				}
			}
		}
	}

	factor := float32(1)
	if form.normed {
		factor = inverseRMS(groupSum(it, slots[:subgroups(it)], squares), size.depth, size.epsilon)
	}
	for r := range form.rows {
		first, second := gpu.SubgroupSum(it, sums[r][0]), float32(0)
		if form.paired {
			second = gpu.SubgroupSum(it, sums[r][1])
		}
		if row := firstRow + r; it.Lane() == 0 && row < size.rows {
			store(it.Y()*size.rows+row, row, first*factor, second*factor)
		}
	}
}

// branchNorm has the group find the factor of the norm of the branch that starts at an element. slots is as for groupSum.
func branchNorm(it gpu.Item, slots []float32, size productSize, branch elementFunc, start int) float32 {
	var squares float32
	for k := it.LocalX(); k < size.depth; k += it.GroupSizeX() {
		v := branch(start + k)
		squares += v * v
	}
	return inverseRMS(groupSum(it, slots, squares), size.depth, size.branchEpsilon)
}
