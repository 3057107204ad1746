package randkernel

import "fmt"

// leastSubgroup is the size that every device's subgroups reach.
const leastSubgroup = 4

// group writes the parts of a cooperative kernel that all of a group's items run
// together. Between them are phases, in which each item goes its own way.
type group struct {
	*generator
	items    int
	uniforms []variable
	tiles    []variable // each has typ.length elements for each item
	scratch  variable   // one element for each item
}

func (g *generator) cooperate(k *kernel) {
	c := &group{generator: g, items: product(k.group), uniforms: k.uniforms}
	for range g.between(1, 2) {
		c.tiles = append(c.tiles, c.declareShared(g.smallType(), g.between(1, 4)))
	}
	c.scratch = c.declareShared(g.scalarThat((*typ).isNumber), 1)
	c.declareUniform("it.GroupX()", intType)
	for range 2 {
		g.removable(func() { g.declareValue(g.anyType()) })
	}
	c.steps(g.between(3, 6))
	g.removable(c.phase)
}

func (c *group) declareShared(elem *typ, each int) variable {
	v := variable{name: c.name("shared"), typ: sliceOf(elem, each)}
	c.emit("%s := gpu.Shared[[%d]%s](it); _ = %[1]s", v.name, c.items*each, elem)
	return v
}

// declareUniform gives the items a copy, because a variable whose address is taken
// is not provably uniform.
func (c *group) declareUniform(initial string, t *typ) {
	u := variable{name: c.name("uniform"), typ: t}
	c.emit("%s := %s", u.name, initial)
	c.declare(u.name, u)
	c.uniforms = append(c.uniforms, u)
}

// uniformly returns what write makes of the uniform variables alone.
func (c *group) uniformly(write func() string) (text string) {
	c.scoped(func() {
		c.variables, c.callees, c.uniform = c.uniforms, nil, true
		text = write()
	})
	return text
}

func (c *group) uniformValue(t *typ) string {
	return c.uniformly(func() string { return c.value(t) })
}

func (c *group) steps(n int) {
	outer := c.uniforms
	for range n {
		c.removable(c.step)
	}
	c.uniforms = outer
}

func (c *group) step() {
	nested := 0
	if c.nesting < maxNesting-1 && c.fn.size < c.fn.budget {
		nested = 1
	}
	body := func() { c.steps(c.between(1, 3)) }
	t := c.scalarThat((*typ).isScalar)
	c.choose(
		option{6, c.phase},
		option{4, c.subgroupOperation},
		option{1, func() { c.declareUniform(fmt.Sprintf("gpu.Uniform(it, %s)", c.value(t)), t) }},
		option{3 * nested, func() { c.uniformLoop(body) }},
		option{2 * nested, func() { c.ifStatement(func() string { return c.uniformValue(boolType) }, body) }},
		option{1 * nested, func() { c.switchOnValue(c.uniformValue(c.integerType()), body) }},
		option{2 * min(1, len(c.targets)), func() {
			c.emit("if %s {", c.uniformly(c.rarely))
			c.jump()
			c.emit("}")
		}},
	)
}

func (c *group) uniformLoop(body func()) {
	trips := c.between(2, 4)
	if !c.canRepeat(trips) {
		return
	}
	i, count := c.name("i"), fmt.Sprint(trips)
	if c.chance(2) {
		count = fmt.Sprintf("int(uint(%s)%%%d) + 1", c.uniformValue(c.integerType()), trips)
	}
	outer := c.uniforms
	c.loopWith(i+" := range "+count, trips, func() {
		c.declareUniform(i, intType)
		body()
	})
	c.uniforms = outer
}

// phase is free of races because each tile is either read by all items or divided
// among them, until the barrier that ends it.
func (c *group) phase() {
	c.emit("{")
	c.scoped(func() {
		c.targets, c.leave = nil, nil
		c.block(func() {
			for _, tile := range c.tiles {
				each := tile.typ.length
				start := fmt.Sprintf("(it.LocalIndex() + %d) %% %d * %d", c.rand.IntN(c.items), c.items, each)
				if tile.readOnly = c.chance(3); tile.readOnly {
					start = fmt.Sprintf("int(uint(%s) %% %d)", c.value(intType), (c.items-1)*each+1)
				}
				c.removable(func() {
					tile.offset = c.declare(start, variable{typ: intType, readOnly: true})[0].name
					c.touch(c.descend(tile, (*typ).isPlain, 1))
					c.add(tile)
				})
			}
			c.body()
		})
	})
	c.emit("}")
	c.emit("it.Barrier()")
}

func (c *group) subgroupOperation() {
	scalar, number := c.scalarThat((*typ).isScalar), c.scalarThat((*typ).isNumber)
	result := func(t *typ, format string, args ...any) { c.declare(fmt.Sprintf(format, args...), variable{typ: t}) }
	// Subgroups divide the group, so some groups have the same ones on all devices.
	portable := 0
	if c.items%(2*leastSubgroup) != 0 {
		portable = 1
	}
	c.choose(
		option{2, func() {
			t := c.scratch.typ.elem
			name := oneOf(c.generator, "groupMin", "groupMax")
			if t.isInteger() {
				name = oneOf(c.generator, name, "groupSum", "groupScan")
			}
			result(t, "%s(it, %s[:], %s)", name, c.scratch.name, c.value(t))
		}},
		option{1, func() {
			result(scalar, "gpu.SubgroupShuffle(it, %s, it.Lane()^%s)", c.value(scalar), c.intBelow(leastSubgroup, 2))
		}},
		option{1, func() { result(uint64Type, "quadBallot(it, %s)", c.condition()) }},
		option{4 * portable, func() {
			result(number, "gpu.Subgroup%s(it, %s)", oneOf(c.generator, "Sum", "Min", "Max", "Scan", "ScanExclusive"), c.value(number))
		}},
		option{portable, func() { result(boolType, "gpu.Subgroup%s(it, %s)", oneOf(c.generator, "All", "Any"), c.condition()) }},
		option{portable, func() { result(scalar, "gpu.SubgroupFirst(it, %s)", c.value(scalar)) }},
		option{portable, func() { result(scalar, "gpu.SubgroupShuffle(it, %s, %s)", c.value(scalar), c.value(intType)) }},
		option{2 * portable, func() { // subgroups part ways
			c.emit("if gpu.SubgroupFirst(it, %s) {", c.condition())
			c.block(func() { result(number, "gpu.SubgroupScan(it, %s)", c.value(number)) })
			c.emit("}")
		}},
	)
}
