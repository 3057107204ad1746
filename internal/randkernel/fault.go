package randkernel

import "fmt"

// faultStatement writes a statement with one operation that may fault.
func (g *generator) faultStatement() {
	if !g.risky || g.faultsLeft == 0 {
		return
	}
	g.faultsLeft--
	if !g.cooperative {
		g.riskyOperation()
		return
	}
	// To learn one item's fault, the harness has all others skip this. So nothing
	// that happens here may reach them.
	g.emit("if victim < 0 || victim == id {")
	g.scoped(func() {
		g.freeze()
		g.hash = "sink"
		g.block(g.riskyOperation)
	})
	g.emit("}")
}

func (g *generator) riskyOperation() {
	t := g.integerType()
	g.choose(
		option{6, func() { g.accessPattern(true) }},
		option{3, g.riskyIndex},
		option{3, g.riskySlice},
		option{2, func() {
			g.declare(fmt.Sprint(g.operand(t, 1), oneOf(g, " / ", " % "), g.value(t)), variable{typ: t})
		}},
		option{1, func() {
			g.declare(fmt.Sprint(g.value(t), oneOf(g, " << ", " >> "), g.nearIndex()), variable{typ: t})
		}},
		option{1, func() { g.emit("gpu.Assert(!(%s))", g.rarely()) }},
		option{1, func() { g.emit("if %s { panic(%q) }", g.rarely(), g.name("trouble")) }},
	)
}

func (g *generator) riskyIndex() {
	if p, ok := g.place((*typ).isSequence, reading, 1); ok {
		g.touch(variable{name: fmt.Sprintf("%s[%s]", p.name, g.riskyBound()), typ: p.typ.elem, readOnly: p.readOnly})
	}
}

func (g *generator) riskySlice() {
	p, ok := g.place((*typ).isSequence, reading, 1)
	if !ok {
		return
	}
	if p.typ.kind == slice && g.chance(4) {
		t := arrayOf(p.typ.elem, g.between(1, 4))
		g.declare(fmt.Sprintf("%s(%s)", t, p.name), variable{typ: t})
		return
	}
	a, b, c := g.riskyBound(), g.riskyBound(), g.riskyBound()
	bounds := oneOf(g, a+":", ":"+a, a+":"+b, ":"+a+":"+b, a+":"+b+":"+c)
	g.declare(fmt.Sprintf("%s[%s]", p.name, bounds), variable{typ: sliceOf(p.typ.elem, 0), readOnly: p.readOnly})
}

func (g *generator) riskyBound() string {
	return fmt.Sprintf("%s(%s)", g.integerType(), g.nearIndex())
}
