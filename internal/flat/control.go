package flat

import "slices"

// Body fills a block of the construct self. If it can reach its end, that is an
// Exit from self without values.
type Body func(self *Value)

// Nothing is an empty Body.
func Nothing(*Value) {}

func (b *Builder) fill(construct *Value, body Body) {
	outer, depth := b.block, len(b.forget)
	b.block = &Block{}
	body(construct)
	b.Exit(construct)
	construct.Blocks = append(construct.Blocks, b.block)
	for _, l := range b.forget[depth:] {
		if construct == b.Body {
			break
		}
		delete(b.known, l.cond)
		delete(b.available, l.value)
	}
	b.block, b.forget = outer, b.forget[:depth]
}

// Exit leaves a construct with values for its results.
func (b *Builder) Exit(construct *Value, results ...*Value) {
	if b.Ended() {
		return
	}
	exit := b.Emit(&Value{Op: Exit, Target: construct})
	for _, v := range results {
		exit.Args = append(exit.Args, b.resolve(v))
	}
	construct.Exits = append(construct.Exits, exit)
}

// ExitIf is an Exit under a condition.
func (b *Builder) ExitIf(cond, construct *Value, results ...*Value) {
	b.When(cond, func() { b.Exit(construct, results...) })
}

// When runs do if cond holds.
func (b *Builder) When(cond *Value, do func()) { b.If(cond, func(*Value) { do() }, Nothing) }

// Scope runs body once and returns its results. Like If and Loop, it returns nil
// if nothing exits from it, and then what follows is Ended.
func (b *Builder) Scope(body Body) []*Value {
	if b.Ended() {
		return nil
	}
	c := b.number(&Value{Op: Scope})
	b.fill(c, body)
	if only := c.Blocks[0]; len(c.Exits) == 0 || leavesOnlyBy(c, only) {
		return b.splice(c, only)
	}
	return b.finish(c)
}

// If runs one of two bodies.
func (b *Builder) If(cond *Value, then, otherwise Body) []*Value {
	switch cond = b.resolve(cond); {
	case cond.Is(1):
		return b.Scope(then)
	case cond.Is(0), b.Ended():
		return b.Scope(otherwise)
	case cond.Op == Not:
		return b.If(cond.Args[0], otherwise, then)
	}
	c := b.number(&Value{Op: If, Args: []*Value{cond}})
	b.fill(c, func(self *Value) { b.assume(cond, true); then(self) })
	b.fill(c, func(self *Value) { b.assume(cond, false); otherwise(self) })
	for i, branch := range c.Blocks {
		if leavesOnlyBy(c, branch) { // the other never comes back, so this one can follow the If
			c.Exits = nil
			c.Blocks[i] = &Block{}
			outer := b.block
			b.block = c.Blocks[i]
			b.Exit(c)
			b.block = outer
			b.finish(c)
			b.assume(cond, i == 0)
			return b.splice(c, branch)
		}
	}
	if isCheap(c, c.Blocks[0]) && isCheap(c, c.Blocks[1]) {
		x, y := b.splice(c, c.Blocks[0]), b.splice(c, c.Blocks[1])
		results := make([]*Value, len(x))
		for i := range results {
			results[i] = b.Op(Select, cond, x[i], y[i])
		}
		return results
	}
	return b.finish(c)
}

// isCheap tells whether a branch of c may as well run either way.
func isCheap(c *Value, branch *Block) bool {
	work := branch.Instrs[:len(branch.Instrs)-1]
	return branch.Last().Target == c && len(work) <= 4 &&
		!slices.ContainsFunc(work, func(v *Value) bool { return !v.Op.Pure() || v.Op.Divides() || v.Op == FDiv || v.Op == Sqrt })
}

// Loop runs body until it exits. body returns the next values of self.Params.
func (b *Builder) Loop(initial []*Value, body func(self *Value) []*Value) []*Value {
	b.loops++
	return b.loop(uint64(b.loops), initial, body)
}

func (b *Builder) loop(name uint64, initial []*Value, body func(self *Value) []*Value) []*Value {
	if b.Ended() {
		return nil
	}
	c := b.number(&Value{Op: Loop, Args: initial, Attr: Attr{Imm: name}})
	for i, v := range initial {
		c.Params = append(c.Params, b.number(&Value{Op: Param, Type: v.Type, Target: c, Attr: Attr{Imm: uint64(i)}}))
	}
	b.fill(c, func(self *Value) { b.Emit(&Value{Op: Repeat, Args: body(self), Target: self}) })
	return b.finish(c)
}

// Count runs body for each index from start, by step, while it is below end.
func (b *Builder) Count(start, end *Value, step int, body func(i *Value)) {
	b.Loop([]*Value{start}, func(self *Value) []*Value {
		i := self.Params[0]
		b.ExitIf(b.Op(Not, b.Op(ULess, i, end)), self)
		body(i)
		return []*Value{b.With(Add, i, step)}
	})
}

func leavesOnlyBy(c *Value, block *Block) bool {
	return len(c.Exits) == 1 && c.Exits[0] == block.Last()
}

// splice moves a block of c into the current one.
func (b *Builder) splice(c *Value, block *Block) (results []*Value) {
	instrs := block.Instrs
	if last := block.Last(); last.Target == c {
		instrs, results = instrs[:len(instrs)-1], last.Args
	}
	b.block.Instrs = append(b.block.Instrs, instrs...)
	return results
}

func (b *Builder) finish(c *Value) (results []*Value) {
	b.block.Instrs = append(b.block.Instrs, c)
	if len(c.Exits) == 0 {
		b.Emit(&Value{Op: Unreachable})
		return nil
	}
	for i, first := range c.Exits[0].Args {
		r := b.number(&Value{Op: Result, Type: first.Type, Target: c, Attr: Attr{Imm: uint64(i)}})
		c.Results = append(c.Results, r)
		sources := r.Sources()
		r.Max = 0
		for _, s := range sources {
			r.Max = max(r.Max, s.Max)
		}
		outside := first.ID < c.ID || first.Op == Const || first.Op == Tag
		if outside && !slices.ContainsFunc(sources, func(s *Value) bool { return s != first }) {
			r = first
		}
		results = append(results, r)
	}
	return results
}
