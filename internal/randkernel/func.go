package randkernel

import (
	"fmt"
	"slices"
	"strings"
)

// function is a kernel, helper, method or closure.
type function struct {
	name    string
	params  []variable
	results []*typ
	pure    bool // it has no effects and cannot fault, so expressions may call it
	method  bool // params[0] is the receiver
	generic bool

	// Every call is inlined, so a callee's size and repeats count in its caller.
	size, budget int
	repeats      int
}

// helper declares a function or method of the package.
func (g *generator) helper() {
	f := &function{name: g.globalName("helper"), pure: g.chance(2), budget: g.between(1, 7)}
	g.scoped(func() {
		if named := filter(g.types, func(t *typ) bool { return t.named }); len(named) > 0 && g.chance(2) {
			receiver := oneOf(g, named...)
			f.method, f.params = true, []variable{g.parameter(f, oneOf(g, receiver, pointerTo(receiver)))}
		} else if g.chance(3) {
			f.generic, f.params = true, []variable{g.parameter(f, typeParameter)}
		}
		g.signature(f)
		params, head := f.params, f.name
		switch {
		case f.method:
			params, head = params[1:], fmt.Sprintf("(%s) %s", declarations(params[:1]), f.name)
		case f.generic:
			head += "[T gpu.Integer]"
			f.results = append(f.results[:len(f.results)/2], typeParameter)
			g.types = append(g.types, typeParameter, typeParameter)
		}
		g.define(f, fmt.Sprintf("func %s(%s)", head, declarations(params)))
	})
	g.callees = append(g.callees, f)
}

func (g *generator) closure() {
	f := &function{name: g.name("closure"), pure: g.chance(2), budget: g.between(1, 3)}
	g.signature(f)
	g.defineClosure(f)
}

func (g *generator) defineClosure(f *function) {
	g.define(f, fmt.Sprintf("%s := func(%s)", f.name, declarations(f.params)))
	g.lines[len(g.lines)-1] += "; _ = " + f.name
	g.callees = append(g.callees, f)
}

// foldStatement passes a closure to a generic function.
func (g *generator) foldStatement() {
	s, ok := g.referenceType(slice, reading)
	if !ok || !g.canRepeat(maxLength) {
		return
	}
	t := g.anyType()
	f := &function{name: g.name("closure"), results: []*typ{t}, budget: 1}
	f.params = []variable{g.parameter(f, t), g.parameter(f, s.elem)}
	g.defineClosure(f)
	if g.canRepeat(maxLength * f.repeats) {
		g.charge(f, maxLength)
		g.declare(fmt.Sprintf("fold(%s, %s, %s)", g.reference(s, reading, 1), g.value(t), f.name), variable{typ: t})
	}
}

func (g *generator) parameter(f *function, t *typ) variable {
	return variable{name: g.name("p"), typ: t, readOnly: !t.isPlain() && (f.pure || g.chance(4))}
}

func (g *generator) signature(f *function) {
	for range g.between(1, 3) {
		t := g.anyType()
		f.params = append(f.params, g.parameter(f, oneOf(g, t, t, pointerTo(t), sliceOf(g.smallType(), g.between(0, 3)))))
	}
	results := 1
	if !f.pure {
		results = g.between(0, 3)
	}
	for range results {
		f.results = append(f.results, g.anyType())
	}
}

func declarations(params []variable) string {
	return list(params, func(p variable) string { return p.name + " " + p.typ.name })
}

// define writes f from its results on.
func (g *generator) define(f *function, head string) {
	g.scoped(func() {
		if f.pure {
			g.freeze()
		}
		g.risky = g.risky && !f.pure && !g.cooperative
		g.fn, g.targets, g.hash = f, nil, g.name("h")
		g.repeats, f.repeats = 1, 1
		g.nesting++
		outer := len(g.variables)
		g.variables = append(g.variables, f.params...)

		results := list(f.results, (*typ).String)
		named := len(f.results) > 0 && g.chance(2)
		if named {
			for _, t := range f.results {
				g.add(variable{name: g.name("r"), typ: t})
			}
			results = declarations(g.variables[outer+len(f.params):])
		}
		g.emit("%s (%s) {", head, results)
		g.emit("var %s uint64; _ = %[1]s", g.hash)
		g.leave = func() { g.returnStatement(f, named) }
		g.statements(f.budget)
		g.observeFrom(outer)
		if p, ok := g.place((*typ).isInteger, writing, 0); ok {
			g.removable(func() { g.emit("%s += %s(%s)", p.name, p.typ, g.hash) })
		}
		g.leave()
		g.emit("}")
	})
}

func (g *generator) returnStatement(f *function, named bool) {
	if named && g.chance(2) {
		g.emit("return")
		return
	}
	g.emit("return %s", list(f.results, func(t *typ) string {
		if t.isInteger() && g.chance(2) {
			return fmt.Sprintf("%s ^ %s(%s)", g.value(t), t, g.hash)
		}
		return g.value(t)
	}))
}

func (g *generator) affordable(f *function) bool {
	return g.canRepeat(f.repeats) && g.fn.size+f.size <= 2*g.fn.budget
}

func (g *generator) charge(f *function, calls int) {
	g.fn.size += 1 + f.size
	g.fn.repeats = max(g.fn.repeats, g.repeats*calls*f.repeats)
}

// instance is t in a call of f whose type argument, if it has one, is argument.
func (f *function) instance(t, argument *typ) *typ {
	if f.generic && t == typeParameter {
		return argument
	}
	return t
}

func (g *generator) lacks(param variable) bool {
	return !param.typ.isPlain() && !g.canRefer(param.typ, access(!param.readOnly))
}

func (g *generator) call(f *function, typeArgument *typ, depth int) string {
	g.charge(f, 1)
	var args []string
	for _, p := range f.params {
		if p.typ.isPlain() {
			args = append(args, g.operand(f.instance(p.typ, typeArgument), depth))
		} else {
			args = append(args, g.reference(p.typ, access(!p.readOnly), depth))
		}
	}
	if f.method {
		return fmt.Sprintf("%s.%s(%s)", strings.TrimPrefix(args[0], "&"), f.name, strings.Join(args[1:], ", "))
	}
	return fmt.Sprintf("%s(%s)", f.name, strings.Join(args, ", "))
}

func (g *generator) pureCall(t *typ, depth int) (string, bool) {
	callees := filter(g.callees, func(f *function) bool {
		return f.pure && (f.generic && t.isInteger() || !f.generic && f.results[0].is(t)) &&
			g.affordable(f) && !slices.ContainsFunc(f.params, g.lacks)
	})
	if len(callees) == 0 {
		return "", false
	}
	return g.call(oneOf(g, callees...), t, depth), true
}

func (g *generator) callStatement() {
	callees := filter(g.callees, g.affordable)
	if len(callees) == 0 {
		return
	}
	f, typeArgument := oneOf(g, callees...), g.integerType()
	for _, p := range f.params {
		switch {
		case !g.lacks(p):
		case p.typ.kind == pointer:
			g.declareValue(p.typ.elem)
		default:
			g.declareValue(g.arrayFor(p.typ.elem, max(1, p.typ.length)))
		}
	}
	var results []variable
	for _, t := range f.results {
		results = append(results, variable{typ: f.instance(t, typeArgument)})
	}
	if call := g.call(f, typeArgument, 1); len(results) == 0 {
		g.emit("%s", call)
	} else {
		g.declare(call, results...)
	}
}
