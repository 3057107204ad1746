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
	kind      kind
	op        flat.Op
	typ, from flat.Type // of the result, and of an operation's operands
	a, b, c   slot
	input     int32
	span      span // of a fixed node
}

type kind uint8

const (
	fixed         kind = iota
	given              // an input, or span if there are none
	operation          // op, on a and b
	join               // a or b
	reached            // a, or empty unless b can be true
	ordered            // a comparison a, settled by the sign of b if that can be trusted, which c says
	bounded            // whether a and b are both within span
	multiple           // a, of which b low bits are zero
	trailingZeros      // a's, if it has one value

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
	if n.typ == flat.I64 {
		return any64
	}
	return any32
}

// machine is a list of nodes, with room to compute them.
type machine struct {
	nodes   []node
	spans   []span
	dropped []bool
}

// run computes every node. A guess that turns out wrong is dropped, and all done again.
// The last round replaces each guess by what its loop was found to give it.
func (m *machine) run(inputs []int64) []span {
	if len(m.spans) != len(m.nodes) {
		m.spans, m.dropped = make([]span, len(m.nodes)), make([]bool, len(m.nodes))
	}
	clear(m.dropped)
	loops := false
	for again := true; again; {
		m.round(inputs, false)
		again = false
		for i := range m.nodes {
			if n := &m.nodes[i]; n.kind >= rising {
				if loops = true; !m.spans[n.c].within(m.spans[i]) && !m.dropped[i] {
					m.dropped[i], again = true, true
				}
			}
		}
	}
	if loops {
		m.round(inputs, true)
	}
	return m.spans
}

func (m *machine) round(inputs []int64, last bool) {
	spans := m.spans
	for i := range m.nodes {
		var s span
		n := &m.nodes[i]
		switch {
		case n.kind == given && len(inputs) > 0:
			s = span{inputs[n.input], inputs[n.input]}
		case n.kind >= rising && last:
			s = spans[n.a].join(spans[n.c])
		case m.dropped[i]:
			s = any64
		default:
			s = n.compute(spans[n.a], spans[n.b], spans[n.c])
		}
		if spans[i] = s; !s.within(n.all()) {
			spans[i] = n.all()
		}
	}
}

// varying marks the nodes that depend on inputs.
func (m *machine) varying() []bool {
	varies := make([]bool, len(m.nodes))
	for range 2 { // as a guess looks forwards
		for i, n := range m.nodes {
			varies[i] = n.kind == given || varies[n.a] || varies[n.b] || varies[n.c]
		}
	}
	return varies
}

// keep drops the nodes that some slots do not depend on, and renumbers those.
func (m *machine) keep(wanted []*slot) {
	needed := make([]bool, len(m.nodes))
	var need func(s slot)
	need = func(s slot) {
		if n := &m.nodes[s]; !needed[s] {
			needed[s] = true
			need(n.a)
			need(n.b)
			need(n.c)
		}
	}
	for _, s := range wanted {
		need(*s)
	}
	var kept []node
	moved := make([]slot, len(m.nodes))
	for i, n := range m.nodes {
		if needed[i] {
			moved[i], kept = slot(len(kept)), append(kept, n)
		}
	}
	for i := range kept {
		n := &kept[i]
		n.a, n.b, n.c = moved[n.a], moved[n.b], moved[n.c]
	}
	for _, s := range wanted {
		*s = moved[*s]
	}
	*m = machine{nodes: kept}
}

func (n *node) compute(a, b, c span) span {
	switch {
	case n.kind <= given:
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
	case multiple:
		if mask := int64(1)<<min(b.lo, 32) - 1; a.lo <= math.MaxInt64-mask {
			return span{(a.lo + mask) &^ mask, a.hi &^ mask}
		}
	case trailingZeros:
		if a.lo != a.hi {
			return never
		}
		zeros := int64(bits.TrailingZeros64(uint64(a.lo)))
		return span{zeros, zeros}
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
	if a.lo == a.hi && b.lo == b.hi {
		if exact, ok := flat.Evaluate(n.op, n.typ, n.from, a.lo, b.lo); ok {
			return span{exact, exact}
		}
	}
	switch n.op {
	case flat.Add:
		return a.add(b)
	case flat.Sub:
		return a.sub(b)
	case flat.Mul:
		return a.mul(b)
	case flat.SDiv:
		return a.div(b)
	case flat.SRem:
		return a.rem(b)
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
		return span{0, min(a.hi, b.hi)}
	case flat.Or:
		return span{max(a.lo, b.lo), 1<<bits.Len64(uint64(a.hi|b.hi)) - 1}
	case flat.Xor:
		return span{0, 1<<bits.Len64(uint64(a.hi|b.hi)) - 1}
	}
	return any64
}
