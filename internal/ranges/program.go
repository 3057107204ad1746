package ranges

import (
	"math"
	"math/bits"

	"github.com/weft-gpu/weft/internal/flat"
)

// slot is a node's index. Slot 0 is always true.
type slot int32

// node computes a span from those of earlier nodes.
type node struct {
	kind    kind
	op      flat.Op
	wide    bool // an I64
	a, b, c slot
	span    span // of a fixed node
}

type kind uint8

const (
	fixed     kind = iota
	operation      // op, on a and b
	join           // a or b
	reached        // a, or empty unless b can be true
	ordered        // a comparison a, settled by the sign of b if that can be trusted, which c says
	bounded        // whether a and b are both within span

	// a, given its relation to b. With op ULess, that is unsigned.
	less
	atMost
	greater
	atLeast
	equal
	unequal

	// A guess at a loop's parameter that starts as a, which holds if its next value, c, stays inside.
	rising
	falling
	shrinking
)

func (n *node) all() span {
	if n.wide {
		return any64
	}
	return any32
}

// run computes every node. A guess that turns out wrong is dropped, and all done again.
func run(nodes []node, spans []span, dropped []bool) {
	clear(dropped)
	for again := true; again; {
		for i := range nodes {
			n := &nodes[i]
			if spans[i] = n.compute(spans[n.a], spans[n.b], spans[n.c]); dropped[i] || !spans[i].within(n.all()) {
				spans[i] = n.all()
			}
		}
		again = false
		for i := range nodes {
			if n := &nodes[i]; n.kind >= rising && !spans[n.c].within(spans[i]) {
				dropped[i], again = true, true
			}
		}
	}
}

func (n *node) compute(a, b, c span) span {
	switch {
	case n.kind == fixed:
		return n.span
	case n.kind == join:
		return a.join(b)
	case a.empty() || b.empty():
		return empty
	}
	unsigned := n.op == flat.ULess
	switch n.kind {
	case operation:
		return n.operate(a, b)
	case reached:
		if b == never {
			return empty
		}
	case ordered:
		if c == always {
			return a.meet(b.less(never))
		}
	case bounded:
		if a.within(n.span) && b.within(n.span) {
			return always
		}
		return maybe
	case less, atMost:
		if !unsigned {
			return a.below(b, gap(n.kind == less))
		} else if b.lo >= 0 {
			return a.meet(natural).below(b, gap(n.kind == less))
		}
	case greater, atLeast:
		if !unsigned || a.lo >= 0 {
			return a.above(b, gap(n.kind == greater))
		}
	case equal:
		return a.meet(b)
	case unequal:
		return a.without(b)
	case rising:
		return span{a.lo, n.all().hi}
	case falling:
		return span{n.all().lo, a.hi}
	case shrinking:
		return a.join(never)
	}
	return a
}

func gap(strict bool) int64 {
	if strict {
		return 1
	}
	return 0
}

func (n *node) operate(a, b span) span {
	switch n.op {
	case flat.Add:
		return a.add(b)
	case flat.Sub:
		return a.sub(b)
	case flat.Mul:
		return a.mul(b)
	case flat.SDiv:
		return a.div(b)
	case flat.AShr:
		return a.shiftRight(b)
	case flat.SMin:
		return span{min(a.lo, b.lo), min(a.hi, b.hi)}
	case flat.SMax:
		return span{max(a.lo, b.lo), max(a.hi, b.hi)}
	case flat.SExt, flat.Narrow:
		return a
	case flat.Not:
		return span{1 - a.hi, 1 - a.lo}
	case flat.SLess:
		return a.less(b)
	case flat.Eq:
		if a.meet(b).empty() {
			return never
		} else if a == b && a.lo == a.hi {
			return always
		}
		return maybe
	}
	if a.lo >= 0 && b.lo >= 0 {
		return n.operateOnNaturals(a, b)
	}
	switch {
	case n.op == flat.ULess:
		return maybe
	case n.op == flat.ZExt:
		return span{0, math.MaxUint32}
	case b.lo >= 0 && (n.op == flat.And || n.op == flat.UMin || n.op == flat.URem):
		return span{0, b.hi}
	case a.lo >= 0 && (n.op == flat.And || n.op == flat.UMin):
		return span{0, a.hi}
	case b.lo > 0 && n.op == flat.LShr:
		return span{0, n.all().hi >> min(b.lo-1, 63)}
	}
	return any64
}

func (n *node) operateOnNaturals(a, b span) span {
	points := a.lo == a.hi && b.lo == b.hi
	switch n.op {
	case flat.ULess:
		return a.less(b)
	case flat.ZExt:
		return a
	case flat.UDiv:
		return a.div(b)
	case flat.LShr:
		return a.shiftRight(b)
	case flat.URem:
		if points && b.lo > 0 {
			return span{a.lo % b.lo, a.lo % b.lo}
		}
		return span{0, min(a.hi, max(b.hi-1, 0))}
	case flat.Shl:
		if b.hi < 63 {
			return a.mul(span{1 << b.lo, 1 << b.hi})
		}
	case flat.UMin:
		return span{min(a.lo, b.lo), min(a.hi, b.hi)}
	case flat.UMax:
		return span{max(a.lo, b.lo), max(a.hi, b.hi)}
	case flat.And:
		if points {
			return span{a.lo & b.lo, a.lo & b.lo}
		}
		return span{0, min(a.hi, b.hi)}
	case flat.Or:
		return span{max(a.lo, b.lo), 1<<bits.Len64(uint64(a.hi|b.hi)) - 1}
	case flat.Xor:
		return span{0, 1<<bits.Len64(uint64(a.hi|b.hi)) - 1}
	}
	return any64
}
