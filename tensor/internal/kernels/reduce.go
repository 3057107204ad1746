package kernels

import "github.com/weft-gpu/weft/gpu"

// Reduce combines each row's columns into so many parts. A row has some runs, and part p is the
// spans p, p+parts and so on, for some turns. The result has a row for each part.
//
//weft:kernel const=t
func Reduce[T any](it gpu.Item, store Store[T], value Value[T], rows, runs, parts, turns int, t Team, identity T, combine func(a, b T) T) {
	slots := gpu.SharedSlice[T](it, t.slots(it))
	team, member := t.place(it)
	part, row := divide(min(team, rows*parts-1), rows)
	total := identity
	for turn := range turns {
		var held [MaxHeld]T
		first := (part+turn*parts)*t.Size*t.Steps + member
		gather(t, &held, value, row, first, runs)
		total = combine(total, fold(t, &held, first, runs, identity, itself[T], combine))
	}
	if total = agree(it, t, slots, total, combine); member == 0 && team < rows*parts {
		store(part, row, total)
	}
}

// Normalise does in one pass what takes two reductions of a row, which is at most a span wide.
// If it is centred, each element x is replaced by shift(x, c), where c is the row combined and
// then adjusted. Each is then multiplied by scale of the sum of their terms.
//
//weft:kernel const=t,centred
func Normalise[T Float](it gpu.Item, store Store[T], value Value[T], rows, runs int, t Team,
	centred bool, identity T, combine, shift func(a, b T) T, adjust, term, scale func(T) T,
) {
	centres, sums := gpu.SharedSlice[T](it, t.slots(it)), gpu.SharedSlice[T](it, t.slots(it))
	team, member := t.place(it)
	row := min(team, rows-1)
	var held [MaxHeld]T
	gather(t, &held, value, row, member, runs)
	if centred {
		centre := adjust(agree(it, t, centres, fold(t, &held, member, runs, identity, itself[T], combine), combine))
		for i := range t.Steps * t.Run {
			held[i] = shift(held[i], centre)
		}
	}
	add := func(a, b T) T { return a + b }
	by := scale(agree(it, t, sums, fold(t, &held, member, runs, 0, term, add), add))
	for k := range t.Steps {
		if at := member + k*t.Size; at < runs && team < rows {
			for j := range t.Run {
				store(row, min(at, runs-1)*t.Run+j, T(held[k*t.Run+j]*by)) //nolint:unconvert // or it would fuse with a bias
			}
		}
	}
}

// Norm is a way to normalise rows.
type Norm uint8

// The norms.
const (
	Softmax Norm = iota
	LayerNorm
	RMSNorm
	L2Norm
)

// NormAdjust is a norm's adjust for [Normalise].
//
//weft:func bind=norm,width const=norm
func NormAdjust[T Float](norm Norm, width T, combined T) T {
	if norm == LayerNorm {
		return combined / width
	}
	return combined
}

// NormShift is a norm's shift for [Normalise].
//
//weft:func bind=norm const=norm
func NormShift[T Float](norm Norm, x, centre T) T {
	if norm == Softmax {
		return basic(Exp, x-centre)
	}
	return x - centre
}

// NormTerm is a norm's term for [Normalise].
//
//weft:func bind=norm const=norm
func NormTerm[T Float](norm Norm, x T) T {
	if norm == Softmax {
		return x
	}
	return x * x
}

// NormScale is a norm's scale for [Normalise].
//
//weft:func bind=norm,width,epsilon const=norm
func NormScale[T Float](norm Norm, width, epsilon T, sum T) T {
	switch norm {
	case Softmax:
		return 1 / sum
	case L2Norm:
		return 1 / max(basic(Sqrt, sum), epsilon)
	}
	return basic(Rsqrt, sum/width+epsilon)
}

// SumAlong gives each team a row, and stores its running sums.
//
//weft:kernel const=t
func SumAlong[T Number](it gpu.Item, store Store[T], value Value[T], rows, runs int, t Team) {
	slots := gpu.SharedSlice[T](it, t.slots(it))
	team, member := t.place(it)
	row := min(team, rows-1)
	var carried T
	for start := 0; start < runs; start += t.Size * t.Steps {
		var held [MaxHeld]T
		gather(t, &held, value, row, start+member, runs)
		for k := range t.Steps {
			for j := 1; j < t.Run; j++ {
				held[k*t.Run+j] += held[k*t.Run+j-1]
			}
			before, all := sumBefore(it, t, slots, held[k*t.Run+t.Run-1])
			if at := start + member + k*t.Size; at < runs && team < rows {
				for j := range t.Run {
					store(row, min(at, runs-1)*t.Run+j, carried+before+held[k*t.Run+j])
				}
			}
			carried += all
		}
	}
}

// SumDown gives each item a column of a stretch of rows, and stores its running sums.
//
//weft:kernel const=steps
func SumDown[T Number](it gpu.Item, store Store[T], value Value[T], length, width, steps int) {
	stretch, col := divide(it.X(), width)
	var sum T
	for start := 0; start < length; start += steps {
		var held [MaxHeld]T
		for k := range steps {
			held[k] = value(Place{Row: stretch*length + min(start+k, length-1), Col: col})
		}
		for k := range steps {
			if sum += held[k]; start+k < length {
				store(stretch*length+min(start+k, length-1), col, sum)
			}
		}
	}
}
