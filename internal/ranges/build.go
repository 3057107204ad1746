package ranges

import (
	"math"

	"github.com/weft-gpu/weft/internal/flat"
)

type builder struct {
	f         *flat.Func
	nodes     []node
	numbered  map[node]slot
	questions []question

	defined []slot // by ID: where the value is computed; of a construct, whether it is left
	refined []slot // by ID: here, if some condition has narrowed it
	undo    []refinement
	live    slot // whether this place can be reached

	inputs     []input
	steadies   []slot // by ID; negative for what is not steady
	divisors   []slot
	divisorOf  map[int]int
	neighbours map[neighbourhood]int
	fallback   slot
	onAccess   func(*flat.Value) // set only for a Probe
}

type refinement struct {
	id     int
	before slot
}

func newBuilder(f *flat.Func) *builder {
	n := f.NumValues()
	return &builder{
		f: f, nodes: []node{{span: always}}, numbered: make(map[node]slot, 4*n),
		defined: make([]slot, n), refined: make([]slot, n), steadies: make([]slot, n),
		divisorOf: map[int]int{}, neighbours: countNeighbours(f),
	}
}

func (b *builder) add(n node) slot {
	s, ok := b.numbered[n]
	if !ok {
		s = slot(len(b.nodes))
		b.nodes, b.numbered[n] = append(b.nodes, n), s
	}
	return s
}

func (b *builder) fixed(s span) slot { return b.add(node{span: s, typ: flat.I64}) }

func (b *builder) point(n int64) slot { return b.fixed(span{n, n}) }

func (b *builder) combine(k kind, x, y slot) slot {
	return b.add(node{kind: k, typ: flat.I64, a: x, b: y})
}

func (b *builder) operate(op flat.Op, t flat.Type, x, y slot) slot {
	return b.add(node{kind: operation, op: op, typ: t, from: t, a: x, b: y})
}

// apply does v's operation on spans for its first and last operands.
func (b *builder) apply(v *flat.Value, x, y slot) slot {
	return b.add(node{kind: operation, op: v.Op, typ: v.Type, from: v.Args[0].Type, a: x, b: y})
}

func tracked(v *flat.Value) bool {
	return v.Type == flat.Bool || v.Type == flat.I32 || v.Type == flat.I64
}

// unknown is all that v's type and Max allow.
func (b *builder) unknown(v *flat.Value) slot {
	switch {
	case v.Op == flat.Const:
		return b.point(v.Int())
	case v.Type == flat.Bool || v.NonNegative():
		return b.fixed(span{0, int64(v.Max)})
	case v.Op == flat.Load && v.Signed:
		return b.fixed(span{-1 << (8*v.Size - 1), 1<<(8*v.Size-1) - 1})
	case v.Type == flat.I32:
		return b.fixed(any32)
	}
	return b.fixed(any64)
}

// lookBack is how many operations back a condition is seen to narrow a value that
// was computed before it.
const lookBack = 3

// here returns v's span at the current place.
func (b *builder) here(v *flat.Value) slot { return b.recompute(v, lookBack) }

func (b *builder) recompute(v *flat.Value, depth int) slot {
	switch {
	case v.Op == flat.Const:
		return b.unknown(v)
	case b.refined[v.ID] != 0:
		return b.refined[v.ID]
	case depth == 0 || !v.Op.Pure() || len(v.Args) == 0 || v.Op == flat.Select:
		return b.defined[v.ID]
	}
	return b.combine(equal, b.compute(v, depth-1), b.defined[v.ID])
}

func (b *builder) compute(v *flat.Value, depth int) slot {
	if !v.Op.Pure() || len(v.Args) == 0 || !tracked(v.Args[0]) || len(v.Args) > 2 && v.Op != flat.Select {
		return b.source(v)
	}
	if v.Op == flat.Select {
		branch := func(yes bool, x *flat.Value) (s slot) {
			b.scoped(func() { b.assume(v.Args[0], yes); s = b.ifLive(b.here(x)) })
			return s
		}
		return b.combine(join, branch(true, v.Args[1]), branch(false, v.Args[2]))
	}
	x := b.recompute(v.Args[0], depth)
	y := x
	if len(v.Args) > 1 {
		y = b.recompute(v.Args[1], depth)
	}
	if v.Op == flat.Eq && v.Args[1].Is(0) && v.Args[0].Op == flat.And {
		x = b.lowBits(v.Args[0], x)
	}
	s := b.apply(v, x, y)
	if (v.Op == flat.SLess || v.Op == flat.ULess || v.Op == flat.Sub) && v.Args[0].Type == flat.I64 {
		s = b.byDifference(v, s, x, y)
	}
	if v.Type == flat.Bool || v.NonNegative() {
		return b.combine(equal, s, b.unknown(v))
	}
	return s
}

// byDifference settles the likes of i*n <= (i+1)*n and (i+1)*n - i*n, whose sides overlap.
func (b *builder) byDifference(v *flat.Value, outcome, x, y slot) slot {
	left, right := flat.SumOf(v.Args[0]), flat.SumOf(v.Args[1])
	difference := left.Plus(-1, right)
	if len(difference.Terms) >= len(left.Terms)+len(right.Terms) {
		return outcome
	} else if v.Op == flat.Sub {
		return b.combine(equal, outcome, b.sum(difference))
	}
	trusted := b.add(node{kind: bounded, a: x, b: y, span: span{0, math.MaxInt64}})
	return b.add(node{kind: ordered, a: outcome, b: b.sum(difference), c: trusted})
}

func (b *builder) sum(s flat.Sum) slot {
	total := b.point(s.Constant)
	for _, t := range s.Terms {
		term := b.operate(flat.Mul, flat.I64, b.recompute(t.X, 0), b.point(t.K))
		if t.Y != nil {
			term = b.operate(flat.Mul, flat.I64, term, b.recompute(t.Y, 0))
		}
		total = b.operate(flat.Add, flat.I64, total, term)
	}
	return total
}

func (b *builder) ifLive(s slot) slot { return b.combine(reached, s, b.live) }

// scoped forgets, afterwards, what do assumes.
func (b *builder) scoped(do func()) {
	depth, live := len(b.undo), b.live
	do()
	for ; len(b.undo) > depth; b.undo = b.undo[:len(b.undo)-1] {
		last := b.undo[len(b.undo)-1]
		b.refined[last.id] = last.before
	}
	b.live = live
}

func (b *builder) assume(cond *flat.Value, yes bool) {
	holds := b.here(cond)
	if !yes {
		holds = b.operate(flat.Not, flat.Bool, holds, holds)
	}
	b.live = b.operate(flat.And, flat.Bool, b.live, holds)
	b.narrow(cond, yes, lookBack+1)
}

func (b *builder) narrow(cond *flat.Value, yes bool, depth int) {
	relations := [2]kind{atLeast, atMost}
	switch op := cond.Op; {
	case depth == 0:
		return
	case op == flat.Not:
		b.narrow(cond.Args[0], !yes, depth)
		return
	case op == flat.And && yes, op == flat.Or && !yes:
		b.narrow(cond.Args[0], yes, depth-1)
		b.narrow(cond.Args[1], yes, depth-1)
		return
	case op == flat.Eq && yes:
		relations = [2]kind{equal, equal}
	case op == flat.Eq:
		relations = [2]kind{unequal, unequal}
	case op != flat.SLess && op != flat.ULess:
		return
	case yes:
		relations = [2]kind{less, greater}
	}
	sides := [2]slot{b.here(cond.Args[0]), b.here(cond.Args[1])}
	for i, v := range cond.Args {
		if v.Op != flat.Const {
			b.undo = append(b.undo, refinement{v.ID, b.refined[v.ID]})
			b.refined[v.ID] = b.add(node{kind: relations[i], op: cond.Op, typ: flat.I64, a: sides[i], b: sides[1-i]})
			if base, _ := v.SplitConstant(); base.Op == flat.Param && v.Type != flat.Bool { // a loop that steps by tiles stops a tile short
				b.refined[v.ID] = b.combine(multiple, b.refined[v.ID], b.zeros(v, zerosDepth))
			}
		}
	}
}

func (b *builder) ask(v *flat.Value, fact Fact, s slot, within span, w weight) {
	b.questions = append(b.questions, question{id: v.ID, fact: fact, slot: s, within: within, weight: w})
}

func (b *builder) askOutcome(v *flat.Value, s slot) {
	b.ask(v, True, s, always, onlyAlways)
	b.ask(v, False, s, never, onlyAlways)
}

// weightOfSize is what it is worth to compute v in 32 bits.
func weightOfSize(v *flat.Value) weight {
	if v.Op == flat.Param || v.Op.Divides() {
		return important
	}
	return incidental
}

func (b *builder) askSize(v *flat.Value, s slot) {
	if v.Type == flat.I64 {
		b.ask(v, Fits, s, any32, weightOfSize(v))
	}
	if v.Type == flat.I64 || v.Type == flat.I32 && v.Op == flat.Param {
		b.ask(v, NonNegative, s, natural, incidental)
	}
}

// askOperands is for the operations that are not the same on the low halves of any operands.
func (b *builder) askOperands(v *flat.Value) {
	switch v.Op {
	case flat.SDiv, flat.SRem, flat.UDiv, flat.URem:
		b.askDivisor(v)
	case flat.SMin, flat.SMax, flat.UMin, flat.UMax, flat.LShr, flat.AShr, flat.Eq, flat.SLess, flat.ULess, flat.SToF, flat.UToF:
	default:
		return
	}
	both := b.combine(join, b.here(v.Args[0]), b.here(v.Args[len(v.Args)-1]))
	if v.Args[0].Type == flat.I64 {
		b.ask(v, OperandsFit, both, any32, weightOfSize(v))
	}
	if v.Type != flat.Bool && v.Op != flat.SMin && v.Op != flat.SMax && v.Op != flat.SToF {
		b.ask(v, OperandsNonNegative, both, natural, weightOfSize(v))
	}
}

func (b *builder) instr(v *flat.Value) {
	switch {
	case v.Blocks != nil:
		b.construct(v)
	case v.Op == flat.Check:
		b.ask(v, True, b.ifLive(b.here(v.Args[0])), always, important)
		if b.onAccess == nil { // a footprint includes the items that fault, or later launches would find holes first
			b.assume(v.Args[0], true)
		}
	case v.Op == flat.Exit:
		b.defined[v.Target.ID] = b.combine(join, b.defined[v.Target.ID], b.live)
		for i, r := range v.Target.Results {
			if tracked(r) {
				b.defined[r.ID] = b.combine(join, b.defined[r.ID], b.ifLive(b.here(v.Args[i])))
			}
		}
	case v.Op == flat.Repeat:
		b.repeat(v)
	case v.Op.Accesses():
		b.access(v)
	}
	if !tracked(v) {
		return
	}
	b.defined[v.ID] = b.compute(v, lookBack)
	if !v.Op.Pure() {
		return
	}
	if b.askSize(v, b.defined[v.ID]); v.Type == flat.Bool {
		b.askOutcome(v, b.defined[v.ID])
	}
	b.askOperands(v)
}

func (b *builder) access(v *flat.Value) {
	if b.onAccess != nil {
		b.onAccess(v)
	}
	offset := flat.SumOf(v.Args[0])
	b.askAlignment(v, offset)
	stride := offset.Stride()
	if stride <= 0 || stride >= 1<<31 || magnitude(offset.Constant) >= 1<<31 {
		return
	}
	// The offset's own span is the tighter, but its terms may have wrapped round, which
	// only a power of two survives.
	s := b.sum(offset)
	if stride&(stride-1) == 0 {
		s = b.here(v.Args[0])
	}
	b.ask(v, Fits, s, any32.mul(span{stride, stride}).add(span{offset.Constant, offset.Constant}), important)
}

func (b *builder) construct(c *flat.Value) {
	if c.Op == flat.If {
		b.askOutcome(c, b.here(c.Args[0]))
	}
	if c.Op == flat.Loop && c.Imm == b.f.Fallback {
		b.fallback = b.live
	}
	b.defined[c.ID] = b.fixed(empty)
	for _, r := range c.Results {
		b.defined[r.ID] = b.fixed(empty)
	}
	for _, p := range c.Params {
		if tracked(p) {
			b.guess(p)
		}
	}
	for i, block := range c.Blocks {
		b.scoped(func() {
			if c.Op == flat.If {
				b.assume(c.Args[0], i == 0)
			}
			for _, v := range block.Instrs {
				b.instr(v)
			}
		})
	}
	for _, r := range c.Results {
		if tracked(r) {
			b.askSize(r, b.defined[r.ID])
		}
	}
	b.live = b.defined[c.ID]
	for i, block := range c.Blocks {
		if c.Op == flat.If && len(c.Exits) == 1 && c.Exits[0] == block.Last() {
			b.assume(c.Args[0], i == 0)
		}
	}
}

// guess starts a loop's parameter off by the way that it steps.
func (b *builder) guess(p *flat.Value) {
	sources := p.Sources()
	next, direction := sources[len(sources)-1], shrinking
	switch step := next.Op; {
	case p.Type == flat.Bool:
		b.defined[p.ID] = b.fixed(maybe)
		return
	case step == flat.Sub, step == flat.Add && next.Args[1].Op == flat.Const && next.Args[1].Int() < 0:
		direction = falling
	case step == flat.Add, step == flat.Mul, step == flat.Result, step == flat.Select:
		direction = rising
	}
	// Not numbered, because repeat completes it.
	start := b.here(sources[0])
	b.defined[p.ID] = slot(len(b.nodes))
	b.nodes = append(b.nodes, node{kind: direction, typ: p.Type, a: start, c: start})
}

func (b *builder) repeat(v *flat.Value) {
	for i, p := range v.Target.Params {
		if tracked(p) && p.Type != flat.Bool {
			guess, next := b.defined[p.ID], b.ifLive(b.here(v.Args[i]))
			b.nodes[guess].c = next
			b.askSize(p, b.combine(join, b.nodes[guess].a, next))
		}
	}
}
