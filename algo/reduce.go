package algo

import (
	"errors"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Reduce combines all of src into dst's one element, which is op's identity if src is empty.
func Reduce[T any](dst, src weft.Buffer[T], op Operator[T]) weft.Op {
	return compose("Reduce", func(p plan) error {
		if err := errors.Join(op.check(), needLen("dst", dst, 1)); err != nil {
			return err
		}
		return reduce(p, dst, src, plainly(op))
	})
}

// reduction turns elements of type T into values of type A, and combines those.
type reduction[T, A any] struct {
	op   Operator[A]
	lift weft.Func[func(v T, i int) A]
	fold weft.Func[foldFunc[T, A]] // does both
}

func plainly[T any](op Operator[T]) reduction[T, T] {
	return reduction[T, T]{op, itselfFn[T](), op.fold}
}

// reduce goes in rounds, each of which leaves a total for each span of the last.
func reduce[T, A any](p plan, dst weft.Buffer[A], src weft.Buffer[T], r reduction[T, A]) error {
	// Spans are as short as lets one group take their totals at once.
	tile := tileFor[T, A](p.machine)
	steps := clamp(parts(src.Len(), tile*tileFor[A, A](p.machine)), 1, maxSteps)
	if p.serial {
		steps = 1
	} else if src.Len() <= 4*tile { // a few steps take less time than a launch
		steps = parts(src.Len(), tile)
	}
	spans := parts(src.Len(), steps*tile)
	if spans == 1 {
		reduceEachSpan(p, dst, src, steps, r)
		return nil
	}
	totals, err := weft.Scratch[A](p.Composer, spans)
	if err != nil {
		return err
	}
	reduceEachSpan(p, totals, src, steps, r)
	return reduce(p, dst, totals, plainly(r.op))
}

// tileFor is how many elements a group takes at once, or else an item of a serial machine.
func tileFor[T, A any](m machine) int {
	if m.serial {
		return serialRun
	}
	return tilingFor[T, A](m).held() * m.group
}

// reduceEachSpan writes a total for each span of so many tiles.
func reduceEachSpan[T, A any](p plan, totals weft.Buffer[A], src weft.Buffer[T], steps int, r reduction[T, A]) {
	op := r.op
	if p.serial {
		p.Add(reduceRunsOp(weft.Grid(totals.Len()), totals, src, steps*serialRun, op.identity, op.combine, r.fold))
		return
	}
	p.Add(reduceSpansOp(p.groups(totals.Len()), totals, src, steps, tilingFor[T, A](p.machine), op.commutes, op.identity, op.combine, r.lift))
}

//weft:kernel
func reduceRuns[T, A any](it gpu.Item, totals []A, src []T, run int, identity A, combine func(a, b A) A, fold foldFunc[T, A]) {
	totals[it.X()] = fold(runOf(it, src, run), it.X()*run, identity, combine)
}

// reduceSpans gives each subgroup consecutive chunks, so that it needs the others only at the end.
//
//weft:kernel const=t,commutes,identity
func reduceSpans[T, A any](it gpu.Item, totals []A, src []T, steps int, t tiling, commutes bool,
	identity A, combine func(a, b A) A, lift func(v T, i int) A,
) {
	slots := gpu.SharedSlice[A](it, subgroups(it))
	total := identity
	for step := range steps {
		var held [maxHeld]A
		load(it, t, &held, src, t.chunkOf(it, it.GroupX())*steps+step*t.chunk(it), identity, lift)
		part := identity // of its own, so that floats are added more nearly in pairs
		for row := range t.rows {
			v := foldRow(t, &held, row, combine)
			if !commutes {
				_, v = scanLanes(it, v, identity, combine)
			}
			part = combine(part, v)
		}
		total = combine(total, part)
	}
	if commutes {
		_, total = scanLanes(it, total, identity, combine)
	}
	if _, total = scanSubgroups(it, slots, total, identity, combine); it.LocalX() == 0 {
		totals[it.GroupX()] = total
	}
}

// foldRow combines the item's elements in a row.
func foldRow[T any](t tiling, held *[maxHeld]T, row int, combine func(a, b T) T) T {
	v := held[row*t.width]
	for k := 1; k < t.width; k++ {
		v = combine(v, held[row*t.width+k])
	}
	return v
}
