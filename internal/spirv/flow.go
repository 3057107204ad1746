package spirv

import (
	"slices"

	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/spirv/spv"
)

const (
	maxNesting = 1023 // SPIR-V's limit
	// lavapipe silently ignores conditions beyond this depth, and it nests whatever
	// follows a break from a switch. So there, a construct that is left in more than
	// fewBreaks places becomes a loop that runs once.
	maxLavapipeNesting = 78
	fewBreaks          = 3
)

// breaks counts the exits from c, to its own end or beyond.
func breaks(c *flat.Value) (n int) {
	c.Walk(func(v *flat.Value) {
		if v.Op == flat.Exit && c.Within(v.Target) {
			n++
		}
	})
	return n
}

// nesting returns how many levels c adds, and whether it is to be a loop.
func (e *emitter) nesting(c *flat.Value) (levels int, loop bool) {
	switch {
	case c.Op == flat.Loop || !needsBreak(c):
		return 1, c.Op == flat.Loop
	case !e.Target.Lavapipe():
		return 2, false
	}
	if n := breaks(c); n <= fewBreaks {
		return 2 + n, false
	}
	return 2, true
}

// flow is the state of structured control flow. SPIR-V can leave only the innermost
// loop or switch, so a Scope is a switch of one case, and an Exit that goes further
// sets a flag that is tested after each loop or switch on its way. Parameters and
// results travel in variables, which every driver promotes.
type flow struct {
	breakable      []*open
	opens          map[*flat.Value]*open
	depth, deepest int
}

// open is a construct that is being emitted.
type open struct {
	end, next       id   // its merge block and, for a loop, its continue block
	params, results []id // variables
	flag            id   // set on the way to it, if some Exit needs that
	passing         []*open
}

func (e *emitter) label(l id) { e.code.Add(spv.OpLabel, l) }

func (e *emitter) body() {
	e.Link()
	e.opens = map[*flat.Value]*open{}
	e.block(e.Body.Blocks[0])
}

func (e *emitter) block(b *flat.Block) {
	for _, v := range b.Instrs {
		switch {
		case v.Blocks != nil:
			e.construct(v)
		case v.Op == flat.Unreachable, v.Op == flat.Exit && v.Target == e.Body:
			e.code.Add(spv.OpReturn)
		case v.Op == flat.Exit:
			e.exit(v)
		case v.Op == flat.Repeat:
			e.assign(e.opens[v.Target].params, v.Args)
			e.code.Add(spv.OpBranch, e.opens[v.Target].next)
		case v.Op.Accesses():
			e.values[v.ID] = e.access(v)
		default:
			e.values[v.ID] = e.compute(v)
		}
	}
}

func (e *emitter) variablesFor(values []*flat.Value) (variables []id) {
	for _, v := range values {
		variables = append(variables, e.variable(spv.StorageClassFunction, e.typeOf(v.Type)))
	}
	return variables
}

func (e *emitter) assign(variables []id, values []*flat.Value) {
	for i, v := range values {
		e.code.Add(spv.OpStore, variables[i], e.operand(v))
	}
}

func (e *emitter) read(values []*flat.Value, variables []id) {
	for i, v := range values {
		e.values[v.ID] = e.do(spv.OpLoad, e.typeOf(v.Type), variables[i])
	}
}

// needsBreak tells whether c must be a loop or a switch.
func needsBreak(c *flat.Value) bool {
	return c.Op != flat.If || slices.ContainsFunc(c.Exits, func(exit *flat.Value) bool { return exit.Parent != c })
}

func (e *emitter) construct(c *flat.Value) {
	o := &open{end: e.newID(), results: e.variablesFor(c.Results)}
	e.opens[c] = o
	if e.Target.Lavapipe() { // see carriesLoad
		for i, r := range c.Results {
			e.code.Add(spv.OpStore, o.results[i], e.constant(r.Type, 0))
		}
	}
	levels, loop := e.nesting(c)
	e.depth += levels
	e.deepest = max(e.deepest, e.depth)
	for _, exit := range c.Exits {
		for inner := exit.Parent; inner != c && o.flag == 0; inner = inner.Parent {
			if needsBreak(inner) {
				o.flag = e.variable(spv.StorageClassFunction, e.typeOf(flat.Bool))
				e.code.Add(spv.OpStore, o.flag, e.constant(flat.Bool, 0))
			}
		}
	}
	if needsBreak(c) {
		e.breakable = append(e.breakable, o)
		e.enclose(c, o, loop)
		e.breakable = e.breakable[:len(e.breakable)-1]
	} else {
		e.branches(c, o.end)
	}
	e.depth -= levels
	e.label(o.end)
	e.passOn(o.passing)
	e.read(c.Results, o.results)
}

func (e *emitter) enclose(c *flat.Value, o *open, loop bool) {
	inside := e.newID()
	if !loop {
		e.code.Add(spv.OpSelectionMerge, o.end, 0)
		e.code.Add(spv.OpSwitch, e.word(0), inside)
		e.label(inside)
		e.contents(c, o)
		return
	}
	head := e.newID()
	o.next, o.params = e.newID(), e.variablesFor(c.Params)
	if c.Op == flat.Loop {
		e.assign(o.params, c.Args)
	}
	e.code.Add(spv.OpBranch, head)
	e.label(head)
	e.code.Add(spv.OpLoopMerge, o.end, o.next, loopControl(c))
	e.code.Add(spv.OpBranch, inside)
	e.label(inside)
	e.read(c.Params, o.params)
	if e.Target.Lavapipe() && c.Op == flat.Loop && (carriesLoad(c) || e.holdsIdleLanes(c)) {
		e.branchIf(e.do(spv.OpUGreaterThanEqual, e.typeOf(flat.Bool), e.builtIn(spv.BuiltInLocalInvocationId, 0), e.word(uint32(e.GroupItems()))), o.end)
	}
	e.contents(c, o)
	e.label(o.next)
	e.code.Add(spv.OpBranch, head)
}

// loopControl keeps a driver from unrolling a loop that multiplies tiles between barriers.
// NVIDIA's would, eight times over, and take as much longer.
func loopControl(loop *flat.Value) uint32 {
	holds := func(op flat.Op) bool { return loop.Find(func(v *flat.Value) bool { return v.Op == op }) != nil }
	if holds(flat.Barrier) && holds(flat.TileMulAdd) {
		return spv.LoopControlDontUnroll
	}
	return 0
}

// carriesLoad tells whether a value from memory may leave a loop. Where only one exit
// gives it, lavapipe loses it for the items that leave early, so the loop gets a second.
func carriesLoad(loop *flat.Value) bool {
	return loop.Find(func(v *flat.Value) bool { return v.Op == flat.Exit && len(v.Args) > 0 && loop.Within(v.Target) }) != nil &&
		loop.Find(func(v *flat.Value) bool { return !v.Op.Pure() && v.Type != flat.Void }) != nil
}

// holdsIdleLanes tells whether lanes beyond the group's last item may go round a loop
// after the items have left. On lavapipe they would then wait at a barrier for ever, and
// the items beside them too, so they take that second exit.
func (e *emitter) holdsIdleLanes(loop *flat.Value) bool {
	const mostLanes = 16
	return e.GroupItems()%mostLanes != 0 && loop.Find(func(v *flat.Value) bool { return v.Op == flat.Barrier }) != nil
}

func (e *emitter) contents(c *flat.Value, o *open) {
	if c.Op != flat.If {
		e.block(c.Blocks[0])
		return
	}
	unused := e.newID() // both branches break
	e.branches(c, unused)
	e.label(unused)
	e.code.Add(spv.OpBranch, o.end)
}

func (e *emitter) branches(c *flat.Value, merge id) {
	labels := []id{e.newID(), e.newID()}
	e.code.Add(spv.OpSelectionMerge, merge, 0)
	e.code.Add(spv.OpBranchConditional, e.operand(c.Args[0]), labels[0], labels[1])
	for i, b := range c.Blocks {
		e.label(labels[i])
		e.block(b)
	}
}

func (e *emitter) exit(v *flat.Value) {
	target := e.opens[v.Target]
	e.assign(target.results, v.Args)
	if target.flag != 0 && e.innermost() != target {
		e.code.Add(spv.OpStore, target.flag, e.constant(flat.Bool, 1))
		target = e.headFor(target)
	}
	e.leave(v.Parent, target)
}

// leave ends a block of the construct from with a break from target.
func (e *emitter) leave(from *flat.Value, target *open) {
	if target.next != 0 && from.Op != flat.Loop && e.opens[from] == target {
		// If lavapipe sees that the loop runs once, it nests after all.
		e.branchIf(e.compareGroups(spv.OpINotEqual), target.end)
		e.code.Add(spv.OpBranch, target.next)
		return
	}
	e.code.Add(spv.OpBranch, target.end)
}

// compareGroups compares the number of groups with zero, which it never is. The driver's
// compiler does not know that, and so cannot fold the outcome.
func (e *emitter) compareGroups(op uint32) id {
	return e.do(op, e.typeOf(flat.Bool), e.builtIn(spv.BuiltInNumWorkgroups, 0), e.word(0))
}

func (e *emitter) innermost() *open { return e.breakable[len(e.breakable)-1] }

// headFor returns the construct to break from on the way to target.
func (e *emitter) headFor(target *open) *open {
	o := e.innermost()
	if o != target && !slices.Contains(o.passing, target) {
		o.passing = append(o.passing, target)
	}
	return o
}

// passOn breaks again if an Exit is on its way to one of targets.
func (e *emitter) passOn(targets []*open) {
	if len(targets) == 0 {
		return
	}
	var leaving id
	for _, target := range targets {
		flag := e.do(spv.OpLoad, e.typeOf(flat.Bool), target.flag)
		if leaving != 0 {
			flag = e.do(spv.OpLogicalOr, e.typeOf(flat.Bool), leaving, flag)
		}
		leaving = flag
		e.headFor(target)
	}
	e.branchIf(leaving, e.innermost().end)
}

// branchIf is a conditional break or continue.
func (e *emitter) branchIf(cond, to id) {
	leave, stay := e.newID(), e.newID()
	e.code.Add(spv.OpSelectionMerge, stay, 0)
	e.code.Add(spv.OpBranchConditional, cond, leave, stay)
	e.label(leave)
	e.code.Add(spv.OpBranch, to)
	e.label(stay)
}
