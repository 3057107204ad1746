package randkernel

import "fmt"

// target is a statement that break can leave.
type target struct {
	label string
	loop  bool
}

func (g *generator) condition() string { return g.value(boolType) }

func (g *generator) ifStatement(condition func() string, body func()) {
	branch := func() {
		g.block(body)
		if g.chance(8) {
			g.removable(g.jump)
		}
	}
	g.emit("if %s {", condition())
	branch()
	if g.chance(5) {
		g.emit("} else if %s {", condition())
		branch()
	}
	if g.chance(2) {
		g.emit("} else {")
		branch()
	}
	g.emit("}")
}

func (g *generator) conditionalJump() {
	if len(g.targets) == 0 && (g.leave == nil || !g.chance(3)) {
		return
	}
	g.emit("if %s {", g.rarely())
	g.jump()
	g.emit("}")
}

// rarely returns a condition that leaves most items to run what follows.
func (g *generator) rarely() string {
	return fmt.Sprintf("%s && %s%%%d == 1", g.condition(), g.expr(g.integerType(), 1), g.between(2, 4))
}

// jump writes a break, continue or return, if any is allowed here.
func (g *generator) jump() {
	if len(g.targets) == 0 || g.chance(6) {
		if g.leave != nil {
			g.leave()
		}
		return
	}
	i := g.rand.IntN(len(g.targets))
	keyword := "break"
	if g.targets[i].loop && g.chance(2) {
		keyword = "continue"
	}
	if i == len(g.targets)-1 && g.chance(2) {
		g.emit("%s", keyword)
	} else {
		g.emit("%s %s", keyword, g.targets[i].label)
	}
}

// breakable writes a labelled loop or switch.
func (g *generator) breakable(header string, loop bool, body func()) {
	label := g.name("label")
	g.emit("%s:", label)
	g.emit("%s {", header)
	g.block(func() {
		g.targets = append(g.targets, target{label, loop})
		body()
	})
	g.emit("}")
}

func (g *generator) switchStatement() {
	if g.chance(3) {
		g.switchOn("", g.condition, g.body)
	} else {
		g.switchOnValue(g.value(g.integerType()), g.body)
	}
}

func (g *generator) switchOnValue(tag string, body func()) {
	const modulus = 8
	unused := g.rand.Perm(modulus)
	g.switchOn(fmt.Sprint(tag, oneOf(g, " % 8", " & 7")), func() string {
		n := g.between(1, 2)
		values := unused[:n]
		unused = unused[n:]
		return list(values, func(v int) string { return fmt.Sprint(v) })
	}, body)
}

func (g *generator) switchOn(tag string, nextCase func() string, body func()) {
	g.breakable("switch "+tag, false, func() {
		clauses := g.between(1, 4)
		defaultAt := g.rand.IntN(clauses + 1)
		for i := range clauses {
			if i == defaultAt {
				g.emit("default:")
			} else {
				g.emit("case %s:", nextCase())
			}
			g.block(body)
			if i < clauses-1 && g.chance(3) {
				g.emit("fallthrough")
			}
		}
	})
}

func (g *generator) canRepeat(trips int) bool { return g.repeats*trips <= maxRepeats }

// repeat notes that what follows runs up to trips times as often.
func (g *generator) repeat(trips int) {
	g.repeats *= max(trips, 1)
	g.fn.repeats = max(g.fn.repeats, g.repeats)
}

// loopWith writes a loop of at most trips iterations, whose header declares counters.
func (g *generator) loopWith(header string, trips int, body func(), counters ...variable) {
	g.breakable("for "+header, true, func() {
		g.repeat(trips)
		for _, c := range counters {
			c.readOnly = true
			g.emit("_ = %s", c.name)
			g.add(c)
		}
		body()
	})
}

func (g *generator) loop() {
	trips := g.between(1, 8)
	if !g.canRepeat(trips) {
		return
	}
	i := variable{name: g.name("i"), typ: intType, bound: trips}
	wide := variable{name: i.name, typ: oneOf(g, integerTypes...)}
	write := func(counter variable, header string, args ...any) {
		g.loopWith(fmt.Sprintf(header, append([]any{i.name, trips}, args...)...), trips, g.body, counter)
	}
	switch g.rand.IntN(9) {
	case 0:
		write(i, "%s := range %d")
	case 1:
		write(i, "%s := 0; %[1]s < %d; %[1]s += %[3]d", g.between(1, 3))
	case 2:
		write(i, "%s := %d - 1; %[1]s >= 0; %[1]s--")
	case 3:
		write(wide, "%s := range %[3]s %% (%[2]d + 1)", g.value(wide.typ))
	case 4: // its ends may wrap round
		start := g.declare(g.operand(wide.typ, 1), variable{typ: wide.typ, readOnly: true})[0]
		write(wide, oneOf(g,
			"%s := %[3]s; %[1]s != %[3]s+%[2]d; %[1]s++",
			"%s := %[3]s; %[1]s < %[3]s+%[2]d; %[1]s++",
			"%s := %[3]s; %[1]s > %[3]s-%[2]d; %[1]s--"), start.name)
	case 5:
		write(wide, "%s := %[3]s & (1<<%[2]d/2 - 1); %[1]s != 0; %[1]s "+oneOf(g, ">>= 1", "&= %[1]s - 1"), g.value(wide.typ))
	case 6:
		g.whileLoop(trips)
	default:
		g.rangeLoop(i.name)
	}
}

func (g *generator) whileLoop(trips int) {
	n := g.declare("0", variable{typ: intType, readOnly: true})[0].name
	header, step := fmt.Sprintf("%s < %d && %s", n, trips, g.condition()), n+"++"
	if g.chance(2) {
		header, step = "", fmt.Sprintf("if %s++; %[1]s > %d { break }", n, trips)
	}
	g.loopWith(header, trips, func() {
		g.emit("%s", step)
		g.body()
	})
}

func (g *generator) rangeLoop(index string) {
	p, ok := g.place((*typ).isSequence, reading, 1)
	if !ok {
		return
	}
	trips := maxLength
	if p.typ.kind == array {
		trips, p.name = p.typ.length, oneOf(g, "", "", "&")+p.name
	}
	if g.canRepeat(trips) {
		element := variable{name: g.name("e"), typ: p.typ.elem}
		g.loopWith(fmt.Sprintf("%s, %s := range %s", index, element.name, p.name), trips, g.body,
			variable{name: index, typ: intType, bound: trips}, element)
	}
}
