package randkernel

import (
	"fmt"
	"strings"
)

// kernel is the function that is launched, and its launch.
type kernel struct {
	size, offset []int
	group        []int // nil leaves it to Weft
	typeArgument *typ  // nil unless it is generic
	mayFault     bool

	params, args []string
	consts       []string
	uniforms     []variable // the same for all items, and never addressed or written
	counters     variable   // a buffer that all items update atomically
}

var (
	groupShapes = [][]int{{1}, {4}, {6}, {8}, {12}, {20}, {32}, {48}, {64}, {96}, {4, 3}, {8, 4}, {16, 4}, {2, 3, 2}, {4, 2, 4}}
	gridOffsets = []int{0, 0, 0, 0, 5, -7, 1<<31 - 9, 1<<32 - 9, -1<<31 - 3, 1 << 40}
)

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}

func (g *generator) program() {
	g.expressions = g.between(1, 3)
	g.cooperative = g.chance(4)
	if g.risky = g.chance(4); g.risky {
		g.faultsLeft = g.between(1, 3)
	}
	k := g.shapeGrid()
	g.declareTypes()
	if g.chance(3) {
		g.removable(g.table)
	}
	for range g.between(0, 3) {
		g.removable(g.helper)
	}
	g.defineKernel(k)
	g.register(k)
}

func (g *generator) table() {
	v := variable{name: g.globalName("table"), typ: g.arrayFor(g.smallType(), 1), readOnly: true}
	g.emit("var %s = %s", v.name, g.constant(v.typ))
	g.add(v)
}

func (g *generator) shapeGrid() *kernel {
	k := &kernel{mayFault: g.risky}
	shape := oneOf(g, groupShapes...)
	if g.cooperative || g.chance(2) {
		k.group = shape
	}
	for _, extent := range shape {
		size := extent * g.between(1, max(1, 4-len(shape)))
		if !g.cooperative {
			size += g.between(0, 24>>len(shape)) // the last group is partial
		}
		k.size, k.offset = append(k.size, size), append(k.offset, oneOf(g, gridOffsets...))
	}
	return k
}

func (k *kernel) addParameter(name, typeName, argument string) {
	k.params, k.args = append(k.params, name+" "+typeName), append(k.args, argument)
}

// onHost names t outside the kernel.
func (k *kernel) onHost(t *typ) *typ {
	if t == typeParameter {
		return k.typeArgument
	}
	return t
}

func (g *generator) addBuffer(k *kernel, name string, elem *typ, length int) {
	skew := oneOf(g, 0, 0, 1, 2, 3)
	k.addParameter(name, "[]"+elem.name, fmt.Sprintf("harness.Buffer[%s](l, %q, %d, %d)", k.onHost(elem), name, length, skew))
}

func (g *generator) addValue(k *kernel, t *typ) variable {
	v := variable{name: g.name("arg"), typ: t}
	k.addParameter(v.name, t.name, fmt.Sprintf("harness.Value[%s](l)", k.onHost(t)))
	return v
}

func (g *generator) addParameters(k *kernel) {
	items := product(k.size)
	for range g.between(1, 2) { // each item has a run of its own
		out := variable{name: g.name("out"), typ: sliceOf(g.anyType(), oneOf(g, 1, 2, 3, 4, 4, 8))}
		out.offset = fmt.Sprint("id*", out.typ.length)
		g.addBuffer(k, out.name, out.typ.elem, items*out.typ.length)
		g.add(out)
	}
	for range g.between(1, 3) { // the items' runs may overlap
		in := variable{name: g.name("in"), typ: sliceOf(g.anyType(), g.between(1, 8)), readOnly: true, whole: true}
		stride := oneOf(g, 1, 1, 2, in.typ.length)
		in.offset = fmt.Sprint("id*", stride)
		g.addBuffer(k, in.name, in.typ.elem, (items-1)*stride+in.typ.length)
		g.add(in)
	}
	short := variable{name: g.name("short"), typ: sliceOf(g.scalarThat((*typ).isScalar), g.between(1, 8)), readOnly: true}
	g.addBuffer(k, short.name, short.typ.elem, g.between(short.typ.length, maxLength))
	g.add(short)
	k.uniforms = []variable{short, g.addValue(k, g.integerType())}
	for range g.between(0, 2) {
		v := g.addValue(k, g.anyType())
		if v.typ.isScalar() && v.typ != typeParameter && g.chance(2) {
			k.consts, v.readOnly = append(k.consts, v.name), true
		}
		g.add(v)
	}
	k.counters = variable{name: "counters", typ: sliceOf(oneOf(g, int32Type, uint32Type, int64Type, uint64Type), 4)}
	g.addBuffer(k, k.counters.name, k.counters.typ.elem, k.counters.typ.length)
	g.addBuffer(k, "hashes", uint64Type, items)
	if g.cooperative {
		k.addParameter("victim", "int", "l.Victim()")
	}
}

// numbering returns an expression that counts the grid's items from 0.
func (g *generator) numbering(k *kernel) string {
	var terms []string
	for axis, offset := range k.offset {
		origin := fmt.Sprintf("(%d)", offset)
		if offset != 0 && g.chance(2) {
			origin = g.name("origin")
			k.addParameter(origin, "int", fmt.Sprint(offset))
		}
		terms = append(terms, fmt.Sprintf("(it.%c()-%s)*%d", "XYZ"[axis], origin, product(k.size[:axis])))
	}
	return strings.Join(terms, " + ")
}

func (g *generator) defineKernel(k *kernel) {
	g.fn, g.hash, g.repeats = &function{budget: g.between(6, 30)}, "hash", 1
	typeParams := ""
	if g.chance(6) {
		k.typeArgument, typeParams = g.integerType(), "[T gpu.Integer]"
		g.types = append(g.types, typeParameter)
	}
	g.addParameters(k)
	id := g.numbering(k)

	g.emit("%s", k.directive())
	g.emit("func kernel_§%s(it gpu.Item, %s) {", typeParams, strings.Join(k.params, ", "))
	g.emit("id := %s", id)
	g.emit("var hash, sink uint64")
	g.add(variable{name: "id", typ: intType, readOnly: true})
	g.leave = func() {
		g.emit("hashes[id] = hash + sink")
		g.emit("return")
	}
	g.block(func() {
		g.declarePositions(k)
		if g.cooperative {
			g.cooperate(k)
		} else {
			g.statements(g.fn.budget)
		}
		g.finish(k)
	})
	g.emit("hashes[id] = hash + sink")
	g.emit("}")
}

func (k *kernel) directive() string {
	text := "//weft:kernel"
	if k.group != nil {
		text += " group=" + strings.ReplaceAll(strings.Trim(fmt.Sprint(k.group), "[]"), " ", "x")
	}
	if k.consts != nil {
		text += " const=" + strings.Join(k.consts, ",")
	}
	return text
}

func (g *generator) declarePositions(k *kernel) {
	methods := []string{""}
	if k.group != nil && (g.cooperative || !k.mayFault) { // these change when an item runs alone
		methods = append(methods, "Local", "Group", "GroupSize", "GridSize")
	}
	for range 2 {
		g.removable(func() {
			g.declare(fmt.Sprintf("it.%s%c()", oneOf(g, methods...), "XYZ"[g.rand.IntN(len(k.size))]), variable{typ: intType})
		})
	}
	uniform := k.uniforms[1]
	g.removable(func() { g.declare(uniform.name, uniform) })
}

// finish makes sure that there is output, and a chance of a fault if one is due.
func (g *generator) finish(k *kernel) {
	g.removable(g.faultStatement)
	for _, v := range g.variables {
		if v.offset != "" && !v.readOnly {
			g.removable(func() { g.update(g.descend(v, (*typ).isPlain, 1)) })
		}
	}
	if g.chance(3) {
		g.removable(func() { g.atomicUpdate(k.counters) })
	}
}

// atomicUpdate drops the old value, which depends on the order of the items.
func (g *generator) atomicUpdate(counters variable) {
	t := counters.typ.elem
	suffix := strings.ToUpper(t.name[:1]) + t.name[1:]
	name := oneOf(g, "gpu.AtomicAdd", "gpu.AtomicMin", "gpu.AtomicMax", "atomic.Add"+suffix, "atomic.Or"+suffix, "atomic.And"+suffix)
	g.emit("%s(&%s, %s)", name, g.descend(counters, t.is, 2).name, g.value(t))
}

func (g *generator) register(k *kernel) {
	g.emit("func init() {")
	g.emit("harness.Register(&harness.Case{")
	g.emit(`Name: "§", Seed: %d, Size: %#v, Offset: %#v, Cooperative: %t, MayFault: %t,`, g.Seed, k.size, k.offset, g.cooperative, k.mayFault)
	g.emit("Op: func(l *harness.Launch) weft.Op {")
	typeArgs := ""
	if k.typeArgument != nil {
		typeArgs = "[" + k.typeArgument.name + "]"
	}
	g.emit("return kernel_§Op%s(l.Grid(), %s)", typeArgs, strings.Join(k.args, ", "))
	g.emit("},")
	g.emit("})")
	g.emit("}")
}
