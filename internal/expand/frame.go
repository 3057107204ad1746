package expand

import (
	"reflect"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
)

// Limits that turn a runaway expansion into an error.
const (
	maxDepth  = 256
	maxValues = 1 << 20
)

type expander struct {
	*flat.Builder
	params  []value // the kernel's, and then those bound to its function arguments
	stack   []*activation
	loops   []uint64
	tables  map[*ir.Table]flat.Pointer
	strings map[string]flat.Pointer
	// funcs holds the function values in memory, which never reach the device.
	funcs map[slot]callable
	// unknownConsts means that the kernel has const parameters and the variant no values for them.
	unknownConsts bool
	probes        bool // see Variant
}

func newExpander(b *flat.Builder) *expander {
	return &expander{Builder: b, tables: map[*ir.Table]flat.Pointer{}, strings: map[string]flat.Pointer{}, funcs: map[slot]callable{}}
}

// frame is one inlined copy of a declared function, shared with its closures.
type frame struct {
	unit   *Unit
	fn     *ir.Func
	types  []*ir.Type
	values map[*ir.Value]value
}

func (e *expander) newFrame(u *Unit, fn *ir.Func, types []*ir.Type) *frame {
	return &frame{u, fn, types, map[*ir.Value]value{}}
}

func (f *frame) instantiate(types []*ir.Type) []*ir.Type {
	all := make([]*ir.Type, len(types))
	for i, t := range types {
		all[i] = t.With(f.types)
	}
	return all
}

// activation is one call of a function or closure.
type activation struct {
	*frame
	body     *ir.Block
	caller   *flat.Where
	targets  []*flat.Value // for Break
	branches int           // Ifs and Loops around the current instruction
	leave    func(results []value)
}

// call is a call's operands.
type call struct {
	args    []value
	types   []*ir.Type
	results []*ir.Type
}

func (e *expander) call(u *Unit, name string, c call) []value {
	if primitive := primitives[name]; primitive != nil {
		return c.wrap(primitive(e, c))
	}
	if shortcut := shortcuts[name]; shortcut != nil {
		if v := shortcut(e, c); v != nil {
			return c.wrap(v)
		}
	}
	if special := specials[name]; special != nil {
		return special(e, c)
	}
	if strings.HasPrefix(name, ir.Library) {
		if u = libraryUnit(); must(u.Func(name)) == nil {
			e.refuse(strings.Replace(strings.TrimPrefix(name, ir.Library), ":", ".", 1)+" cannot be used like this in a kernel",
				"call it directly, and check that Weft is no older than the weftgen that was run")
		}
	}
	if name == ir.CallsItselfOnce {
		switch len(slices.DeleteFunc(slices.Clone(e.stack), func(a *activation) bool { return a.fn.Name != name })) {
		case 1:
			c.args[0].scalar = e.Const(flat.F64, 1<<63) // as a constant, it folds most of the copy away
		case 2:
			return e.zeros(c.results)
		}
	}
	fn := mustFind(u, name)
	if len(c.args) != len(fn.Body.Params) || len(c.types) < fn.TypeParams || len(c.results) != len(fn.Results) {
		e.refuse("the call does not match "+name, "run weftgen")
	}
	return e.enter(e.newFrame(u, fn, c.types), fn.Body, fn.Results, c.args, e.Here)
}

// wrap makes a scalar the call's result, if it has one.
func (c call) wrap(v *flat.Value) []value {
	if len(c.results) == 0 {
		return nil
	}
	t := c.results[0]
	if t.Kind == reflect.Struct { // a 16-bit float
		return []value{{typ: t, fields: []value{{typ: t.Fields[0].Type, scalar: v}}}}
	}
	return []value{{typ: t, scalar: v}}
}

// enter inlines the body of a function or closure.
func (e *expander) enter(f *frame, body *ir.Block, resultTypes []*ir.Type, args []value, caller *flat.Where) (results []value) {
	if len(e.stack) > maxDepth || slices.ContainsFunc(e.stack, func(a *activation) bool { return a.frame == f && a.body == body }) {
		e.refuse("this call is recursive, and a device has no call stack", "write a loop, with an array for a stack")
	}
	if e.NumValues() > maxValues {
		e.refuse("the kernel has over a million instructions once its calls are inlined", "call large functions from fewer places, as in a loop")
	}
	a := &activation{frame: f, body: body, caller: caller}
	e.stack = append(e.stack, a)
	defer func(here *flat.Where) { e.stack, e.Here = e.stack[:len(e.stack)-1], here }(e.Here)
	for i, param := range body.Params {
		f.values[param] = args[i]
	}

	if !returnsEarly(body) {
		a.leave = func(values []value) { results = values }
		if e.block(a, body); !e.Ended() && len(results) == len(resultTypes) {
			return results
		}
		return e.zeros(f.instantiate(resultTypes))
	}
	t := tuple(f.instantiate(resultTypes))
	returned := e.local(t)
	e.Scope(func(self *flat.Value) {
		a.leave = func(values []value) {
			e.store(returned, value{typ: t, fields: values}, false)
			e.Exit(self)
		}
		e.block(a, body)
	})
	return e.load(returned, t).fields
}

func tuple(types []*ir.Type) *ir.Type {
	fields := make([]ir.StructField, len(types))
	for i, t := range types {
		fields[i].Type = t
	}
	return ir.StructOf(fields...)
}

func returnsEarly(body *ir.Block) bool {
	var returns func(in *ir.Instr) bool
	returns = func(in *ir.Instr) bool {
		return in.Op != ir.Closure && slices.ContainsFunc(in.Blocks, func(b *ir.Block) bool {
			return slices.ContainsFunc(b.Instrs, func(in *ir.Instr) bool { return in.Op == ir.Return || returns(in) })
		})
	}
	return slices.ContainsFunc(body.Instrs, returns)
}

func (e *expander) block(a *activation, b *ir.Block) {
	for _, in := range b.Instrs {
		if e.Ended() {
			return
		}
		e.locate(a, in)
		c := call{args: make([]value, len(in.Args)), types: a.instantiate(in.Types)}
		for i, arg := range in.Args {
			c.args[i] = a.values[arg]
		}
		for _, r := range in.Results {
			c.results = append(c.results, r.Type.With(a.types))
		}
		for i, v := range e.instr(a, in, c) {
			a.values[in.Results[i]] = v
		}
	}
}

func (e *expander) locate(a *activation, in *ir.Instr) {
	if in.Pos != 0 && a.fn.Decl != 0 {
		e.Here = a.caller.Enter(a.unit.Decls[a.fn.Decl-1].Key, a.unit.Locate(a.fn.Decl, in.Pos))
	}
}

// guard makes a check of an If that only panics, so that it can be proved, shared or put off like any other.
func (e *expander) guard(a *activation, in *ir.Instr, cond *flat.Value) (done bool) {
	body := in.Blocks[0].Instrs
	if len(in.Blocks) > 1 || len(body) != 2 || body[0].Op != ir.Const || body[1].Op != ir.Panic || body[1].Args[0] != body[0].Results[0] {
		return false
	}
	e.block(a, &ir.Block{Instrs: body[:1]})
	e.locate(a, body[1])
	e.Check(e.Op(flat.Not, cond), plainSite(e.constantString(a.values[body[1].Args[0]], "panic")))
	return true
}

func (e *expander) instr(a *activation, in *ir.Instr, c call) []value {
	switch in.Op {
	case ir.Call:
		return e.call(a.unit, in.Text, c)
	case ir.Apply:
		if f := c.args[0].call; f != nil {
			return f(c.args[1:], c.results)
		}
		e.Check(e.Truth(false), nilSite)
	case ir.Closure:
		return []value{{typ: ir.FuncValue, call: func(args []value, _ []*ir.Type) []value {
			return e.enter(a.frame, in.Blocks[0], in.Types, args, e.Here)
		}}}
	case ir.If, ir.Scope, ir.Loop:
		if in.Op != ir.If || !e.guard(a, in, c.args[0].scalar) {
			e.construct(a, in, c)
		}
	case ir.Break:
		e.Exit(a.targets[len(a.targets)-1-in.N])
	case ir.Return:
		a.leave(c.args)
	case ir.Panic:
		e.Check(e.Truth(false), plainSite(e.constantString(c.args[0], "panic")))
	case ir.Assert:
		e.Check(c.args[0].scalar, plainSite(AssertionMessage(in.Text)))
	case ir.Printf:
		e.printf(in.Text, c.args)
	case ir.Store:
		e.store(e.deref(c.args[0]), c.args[1], false)
	case ir.Clear:
		e.call(nil, soft+"Clear", call{args: c.args, types: []*ir.Type{c.args[0].typ.Elem}})
	case ir.TableOf:
		return []value{e.table(a.unit, in.Text)}
	default:
		v := e.compute(in, c.results[0], c.args)
		v.typ = c.results[0]
		return []value{v}
	}
	return nil
}

func (e *expander) construct(a *activation, in *ir.Instr, c call) {
	body := func(i int) flat.Body {
		return func(self *flat.Value) {
			if in.Op != ir.Scope {
				a.branches++
				defer func() { a.branches-- }()
			}
			if in.Op != ir.If {
				a.targets = append(a.targets, self)
				defer func() { a.targets = a.targets[:len(a.targets)-1] }()
			}
			if i < len(in.Blocks) {
				e.block(a, in.Blocks[i])
			}
		}
	}
	switch in.Op {
	case ir.If:
		e.If(c.args[0].scalar, body(0), body(1))
	case ir.Scope:
		e.Scope(body(0))
	default:
		e.Loop(nil, func(self *flat.Value) []*flat.Value {
			e.loops = append(e.loops, self.Imm)
			body(0)(self)
			e.loops = e.loops[:len(e.loops)-1]
			return nil
		})
	}
}
