package product

import (
	"errors"
	"fmt"
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Float is the elements that attention takes.
type Float interface {
	float32 | gpu.Float16 | gpu.BFloat16
}

// Mask gives what is added to a score, after scaling.
type Mask = weft.Func[func(head, query, key int) float32]

// Attention is softmax(Scale × q kᵀ + Mask) v for each head. A query that sees no key gets zeros.
type Attention struct {
	// There are Heads of keys and values, and Group times as many of queries, of which neighbours share one.
	Heads, Group      int
	Queries, Keys     int
	Depth, ValueDepth int
	Scale             float32
	// Causal hides the keys after a query's position. The last query is at the last key's.
	Causal bool
	// Window, unless it is 0, is how many keys a causal query sees, the one at its position included.
	Window int
	Mask   *Mask // or nil
}

// Attend returns the op that stores attention's results, by the head of the query. The lines of q, k and v are positions.
func Attend[T Float](a Attention, q, k, v Matrices[T], store Store[float32]) weft.Op {
	return compose(func(p plan) error {
		switch {
		case min(a.Heads, a.Group, a.Queries, a.Keys, a.Depth, a.ValueDepth, a.Window) < 0:
			return fmt.Errorf("attention cannot have the sizes %+v", a)
		case a.Window > 0 && !a.Causal:
			return errors.New("only causal attention can have a window")
		case min(a.Heads, a.Group, a.Queries, a.ValueDepth) == 0:
			return nil
		case a.Keys == 0:
			p.Add(storeZerosOp(weft.Grid(a.ValueDepth, a.Queries, a.Heads*a.Group), store))
			return nil
		}
		job := attending[T]{Attention: a, sight: sightOf(a), q: q.along(a.Depth), k: k.along(a.Depth), v: v.along(a.ValueDepth), mask: noMaskFn, store: store}
		if a.Mask != nil {
			job.mask = *a.Mask
		}
		if a.Group > 1 {
			job.q.Load, job.mask, job.store = groupedRowsFn(job.q.Load, a.Group), groupedMaskFn(job.mask, a.Group), groupedStoreFn(store, a.Group)
		}
		if f, ok := flashFor(p.machine, a); ok {
			switch job := any(job).(type) {
			case attending[gpu.Float16]:
				if p.multipliesHalves() {
					return flash(p, f, job, mulAddHalvesFn, toHalfFn)
				}
			case attending[gpu.BFloat16]:
				if p.multipliesBrains() {
					return flash(p, f, job, mulAddBrainsFn, toBrainFn)
				}
			}
		}
		return attendInSteps(p, job)
	})
}

// attending is attention in which the heads of a group have become rows of one: first all of
// their first queries, and so on. So they share each reading of the keys.
type attending[T any] struct {
	Attention
	sight   sight
	q, k, v Factor[T]
	mask    Mask
	store   Store[float32]
}

func (a Attention) rows() int { return a.Queries * a.Group }

//weft:func bind=load,group
func groupedRows[T any](load func(batch, row, run int) ([RunLength]T, bool), group, batch, row, run int) ([RunLength]T, bool) {
	return load(batch*group+row%group, row/group, run)
}

//weft:func bind=mask,group
func groupedMask(mask func(head, query, key int) float32, group, batch, row, key int) float32 {
	return mask(batch*group+row%group, row/group, key)
}

//weft:func bind=store,group
func groupedStore(store func(batch, row, column int, sum float32), group, batch, row, column int, sum float32) {
	store(batch*group+row%group, row/group, column, sum)
}

//weft:func
func noMask(_, _, _ int) float32 { return 0 }

// sight says which keys a row sees: those from its query's number plus from, and before that plus to.
type sight struct{ from, to, keys, group int }

func sightOf(a Attention) sight {
	s := sight{from: -a.Queries, to: a.Keys, keys: a.Keys, group: a.Group}
	if a.Causal {
		s.to = a.Keys - a.Queries + 1
	}
	if a.Window > 0 {
		s.from = s.to - min(a.Window, a.Keys)
	}
	return s
}

func (s sight) first(row int) int { return max(row/s.group+s.from, 0) }

func (s sight) end(row int) int { return max(min(row/s.group+s.to, s.keys), 0) }

// unseen is the score of a key that a query cannot see.
func unseen() float32 { return math.Float32frombits(0xff800000) }

// lowest stands for the greatest score of a row that has seen no key. Unlike -Inf, it can be subtracted from that.
const lowest = -math.MaxFloat32

// inverse is what makes weights add up to 1, or leaves them all 0.
func inverse(total float32) float32 {
	if total == 0 {
		return 0
	}
	return 1 / total
}
