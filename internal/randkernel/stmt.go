package randkernel

import (
	"fmt"
	"slices"
)

// statements writes up to n, or fewer if the function is big enough.
func (g *generator) statements(n int) {
	for ; n > 0 && g.fn.size < g.fn.budget; n-- {
		g.fn.size++
		g.removable(g.statement)
	}
}

func (g *generator) statement() {
	nested := 0
	if g.nesting < maxNesting {
		nested = 1
	}
	g.choose(
		option{6, func() { g.declareValue(g.anyType()) }},
		option{8, g.assign},
		option{2, g.assignMany},
		option{3, g.declareReference},
		option{5, g.moveReference},
		option{2, g.copyOrClear},
		option{1, g.wideArithmetic},
		option{4, g.callStatement},
		option{4, g.conditionalJump},
		option{3, g.faultStatement},
		option{4 * nested, func() { g.ifStatement(g.condition, g.body) }},
		option{2 * nested, g.switchStatement},
		option{4 * nested, g.loop},
		option{4 * nested, func() { g.accessPattern(false) }},
		option{1 * nested, g.closure},
		option{1 * nested, g.foldStatement},
	)
}

// block writes a scope whose variables are observed when it ends.
func (g *generator) block(write func()) {
	g.scoped(func() {
		outer := len(g.variables)
		g.nesting++
		write()
		g.observeFrom(outer)
	})
}

// body fills a block.
func (g *generator) body() { g.statements(g.between(1, 4)) }

func (g *generator) observeFrom(first int) {
	for _, v := range g.variables[first:] {
		if !g.chance(6) { // some code should be dead
			g.observe(v)
		}
	}
}

// observe makes the kernel's output depend on v, or on a part of it.
func (g *generator) observe(v variable) {
	g.removable(func() {
		if v.typ.reaches((*typ).isScalar) {
			g.mix(g.descend(v, (*typ).isScalar, 1))
		} else {
			g.mix(variable{name: "len(" + v.name + ")", typ: intType})
		}
	})
}

func (g *generator) mix(scalar variable) {
	x := scalar.name
	switch scalar.typ.kind {
	case boolean:
		x = "pick(" + x + ", 1, 0)"
	case float:
		x = fmt.Sprintf("bits%d(%s)", scalar.typ.bits, x)
	}
	g.emit("%s = mix(%[1]s, uint64(%s))", g.hash, x)
}

// declare brings variables into scope, and returns them with their new names.
func (g *generator) declare(initial string, variables ...variable) []variable {
	variables = slices.Clone(variables)
	for i := range variables {
		variables[i].name = g.name("v")
	}
	names := list(variables, func(v variable) string { return v.name })
	g.emit("%s := %s; %s = %[1]s", names, initial, list(variables, func(variable) string { return "_" }))
	g.variables = append(g.variables, variables...)
	return variables
}

func (g *generator) declareValue(t *typ) {
	if !g.chance(8) {
		g.declare(g.operand(t, g.expressions), variable{typ: t})
		return
	}
	v := variable{name: g.name("v"), typ: t}
	g.emit("var %s %s; _ = %[1]s", v.name, t)
	g.add(v)
}

func (g *generator) assign() {
	if p, ok := g.place((*typ).isPlain, writing, 2); ok {
		g.update(p)
	}
}

func (g *generator) update(p variable) {
	t := p.typ
	switch {
	case !t.isNumber() || g.chance(2):
		g.emit("%s = %s", p.name, g.operand(t, g.expressions))
	case g.chance(8):
		g.emit("%s%s", p.name, oneOf(g, "++", "--"))
	case t.kind == float:
		g.emit("%s %s= %s", p.name, oneOf(g, "+", "-"), g.value(t))
	case g.chance(8): //nolint:gocritic // Each is a new draw.
		g.emit("%s %s= %s", p.name, oneOf(g, "/", "%"), g.divisor(t, 1))
	case g.chance(8): //nolint:gocritic // Each is a new draw.
		g.emit("%s %s= %s", p.name, oneOf(g, "<<", ">>"), g.shiftCount(t, 1))
	default:
		g.emit("%s %s= %s", p.name, oneOf(g, "+", "+", "-", "*", "^", "|", "&", "&^"), g.value(t))
	}
}

// assignMany writes to places that may overlap, or appear in each other's indexes.
func (g *generator) assignMany() {
	a, ok := g.place((*typ).isPlain, writing, 1)
	if !ok {
		return
	}
	b, _ := g.place(a.typ.is, writing, 1)
	c, _ := g.place((*typ).isPlain, writing, 1)
	if g.chance(2) {
		g.emit("%s, %s = %[2]s, %[1]s", a.name, b.name)
	} else {
		g.emit("%s, %s, %s = %s, %s, %[2]s", c.name, a.name, b.name, g.value(c.typ), g.value(a.typ))
	}
}

func (g *generator) declareReference() {
	a := access(!g.chance(3))
	t, ok := g.referenceType(oneOf(g, pointer, slice), a)
	if !ok {
		return
	}
	v := variable{typ: t, readOnly: a == reading, horizon: len(g.variables)}
	first, second := g.reference(t, a, 2), g.reference(t, a, 1)
	switch {
	case t.kind == pointer && g.chance(4):
		v.typ, v.horizon = arrayOf(t, 2), 0
		g.declare(fmt.Sprintf("%s{%s, %s}", v.typ, first, second), v)
	case g.chance(2):
		g.declare(first+", "+second, v, v)
	default:
		g.declare(first, v)
	}
}

// moveReference makes pointers merge, when it falls in a branch or a loop.
func (g *generator) moveReference() {
	for _, i := range g.rand.Perm(len(g.variables)) {
		v := g.variables[i]
		if v.horizon == 0 {
			continue
		}
		if i > 0 && g.variables[i-1].horizon == v.horizon && g.chance(2) { // declared as a pair
			g.emit("%s, %s = %[2]s, %[1]s", v.name, g.variables[i-1].name)
			return
		}
		g.scoped(func() {
			g.visibleFrom(i)
			if a := access(!v.readOnly); g.canRefer(v.typ, a) {
				g.emit("%s = %s", v.name, g.reference(v.typ, a, 1))
			}
		})
		return
	}
}

func (g *generator) copyOrClear() {
	t, ok := g.referenceType(slice, writing)
	if !ok {
		return
	}
	if to := g.reference(t, writing, 1); g.chance(4) {
		g.emit("clear(%s)", to)
	} else {
		g.declare(fmt.Sprintf("copy(%s, %s)", to, g.reference(sliceOf(t.elem, 0), reading, 1)), variable{typ: intType})
	}
}

func (g *generator) wideArithmetic() {
	t := oneOf(g, uint32Type, uint64Type)
	name, args := "Mul", g.value(t)+", "+g.operand(t, 1)
	if g.chance(2) {
		name, args = oneOf(g, "Add", "Sub"), args+", "+g.expr(t, 0)+"&1"
	}
	g.declare(fmt.Sprintf("bits.%s%d(%s)", name, t.bits, args), variable{typ: t}, variable{typ: t})
}
