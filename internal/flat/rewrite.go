package flat

// Rewriter builds a new body from the old, so that every pass folds as it goes.
type Rewriter struct {
	*Builder
	// Hook sees each old instruction first. It returns the instruction's new value,
	// or Done if there is none, or nil to have it copied.
	Hook func(v *Value) *Value

	mapped []*Value // by old ID
}

// Done is what a Hook returns for an instruction that it has replaced or dropped.
var Done = &Value{}

// Rewrite copies f's body through a hook, which may be nil.
func Rewrite(f *Func, hook func(r *Rewriter, v *Value) *Value) {
	RewriteBody(f, func(r *Rewriter, old *Value) {
		if hook != nil {
			r.Hook = func(v *Value) *Value { return hook(r, v) }
		}
		r.Instrs(old.Blocks[0].Instrs)
	})
}

// RewriteBody leaves the copying to fill. Exits from the old body go to the new
// one unless fill maps it elsewhere.
func RewriteBody(f *Func, fill func(r *Rewriter, old *Value)) {
	old := *f
	Build(f, func(b *Builder) { fill(b.From(&old), old.Body) })
}

// From returns a Rewriter that copies old's instructions into b.
func (b *Builder) From(old *Func) *Rewriter {
	r := &Rewriter{Builder: b, mapped: make([]*Value, old.values)}
	r.Set(old.Body, b.Body)
	b.loops = max(b.loops, old.loops)
	return r
}

// Get returns the new form of an old value.
func (r *Rewriter) Get(old *Value) *Value {
	switch v := r.mapped[old.ID]; {
	case v == nil && old.Op == Const:
		return r.Const(old.Type, old.Imm)
	case v == nil && old.Op == Tag:
		return r.Tag(old.Root)
	default:
		return v
	}
}

// All returns the new forms of old values.
func (r *Rewriter) All(old []*Value) []*Value {
	values := make([]*Value, len(old))
	for i, v := range old {
		values[i] = r.Get(v)
	}
	return values
}

// Set gives an old value its new form.
func (r *Rewriter) Set(old, v *Value) {
	if old.Op == Param && v != nil && v.Op == Param && v.Target == r.mapped[old.Target.ID] {
		v.Max = min(v.Max, old.Max) // which only an analysis could work out again
	}
	r.mapped[old.ID] = v
}

// SetAll pairs old values with the first of the new ones, unless those were never reached.
func (r *Rewriter) SetAll(old, values []*Value) {
	for i := range min(len(old), len(values)) {
		r.Set(old[i], values[i])
	}
}

// Instrs rewrites instructions until the rest cannot be reached.
func (r *Rewriter) Instrs(instrs []*Value) {
	for _, v := range instrs {
		if r.Ended() {
			return
		}
		r.Here = v.Where
		var result *Value
		if r.Hook != nil {
			result = r.Hook(v)
		}
		if result == nil {
			result = r.Copy(v)
		}
		if result != Done {
			r.Set(v, result)
		}
	}
}

// Operands returns the new pointer of an old access, and its other operands.
func (r *Rewriter) Operands(access *Value) (Pointer, []*Value) {
	return r.pointer(access.Root, r.All(access.Args))
}

// Copy rewrites v without asking the Hook about v itself.
func (r *Rewriter) Copy(v *Value) *Value {
	switch op := v.Op; {
	case op.Pure():
		var args [3]*Value
		for i, a := range v.Args {
			args[i] = r.Get(a)
		}
		return r.Pure(op, v.Type, v.Attr, args[:len(v.Args)]...)
	case op.Accesses():
		p, operands := r.Operands(v)
		return r.Access(op, v.Type, v.Attr, p, operands...)
	case v.Blocks != nil:
		r.SetAll(v.Results, r.Construct(v, r.All(v.Args), func(block *Block, params []*Value) {
			r.SetAll(v.Params, params)
			r.Instrs(block.Instrs)
		}))
	case op == Exit:
		r.Exit(r.Get(v.Target), r.All(v.Args)...)
	case op == Repeat:
		r.Repeat(v, r.All(v.Args))
	case op == Check:
		r.CheckItem(r.Get(v.Args[0]), r.Get(v.Args[1]), v.Site, r.All(v.Args[2:])...)
	default:
		return r.Emit(&Value{Op: op, Type: v.Type, Attr: v.Attr, Args: r.All(v.Args), Print: v.Print})
	}
	return Done
}

// Repeat replaces an old Repeat.
func (r *Rewriter) Repeat(old *Value, next []*Value) {
	r.Emit(&Value{Op: Repeat, Target: r.Get(old.Target), Args: next})
}

// Decide replaces an old If by the side that an outcome of its test leads to.
func (r *Rewriter) Decide(old *Value, outcome bool) *Value {
	r.SetAll(old.Results, r.Construct(old, []*Value{r.Truth(outcome)}, func(b *Block, _ []*Value) { r.Instrs(b.Instrs) }))
	return Done
}

// Construct builds the new form of a construct with the given operands, and returns
// its results. fill rewrites each block that can still be reached, terminator and all.
func (r *Rewriter) Construct(old *Value, args []*Value, fill func(block *Block, params []*Value)) []*Value {
	body := func(i int) Body {
		return func(self *Value) {
			r.Set(old, self)
			fill(old.Blocks[i], self.Params)
		}
	}
	switch old.Op {
	case If:
		return r.If(args[0], body(0), body(1))
	case Loop:
		return r.loop(old.Imm, args, func(self *Value) []*Value { body(0)(self); return nil })
	}
	return r.Scope(body(0))
}
