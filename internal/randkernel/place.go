package randkernel

import (
	"fmt"
	"math/bits"
	"slices"
)

// variable is anything addressable, such as v1 or s2[i3+1].
type variable struct {
	name     string
	typ      *typ
	readOnly bool // nothing is written to it or through it
	bound    int  // if positive, it is an int from 0 to bound-1

	// offset makes it a window: the typ.length elements of name that start there.
	offset string
	// whole means that any element of a window's buffer may be read.
	whole bool
	// horizon is how many of the variables in scope a pointer or slice may be aimed
	// at, all of which outlive it. If it is 0, the variable never moves.
	horizon int
}

func (g *generator) add(v variable) { g.variables = append(g.variables, v) }

// freeze keeps what follows from changing any variable now in scope.
func (g *generator) freeze() {
	for i := range g.variables {
		g.variables[i].readOnly, g.variables[i].horizon = true, 0
	}
	g.callees = filter(g.callees, func(f *function) bool { return f.pure })
	g.targets, g.leave = nil, nil
}

// access is whether a place will be written.
type access bool

const (
	reading access = false
	writing access = true
)

func (g *generator) roots(want func(*typ) bool, a access) []variable {
	return filter(g.variables, func(v variable) bool { return (a == reading || !v.readOnly) && v.typ.reaches(want) })
}

// place returns a variable, or a part of one, of a wanted type. Depth bounds the
// expressions in its indexes.
func (g *generator) place(want func(*typ) bool, a access, depth int) (variable, bool) {
	roots := g.roots(want, a)
	if len(roots) == 0 {
		return variable{}, false
	}
	if g.chance(2) { // recent values make longer chains
		roots = roots[max(0, len(roots)-3):]
	}
	return g.descend(oneOf(g, roots...), want, depth), true
}

func (g *generator) descend(v variable, want func(*typ) bool, depth int) variable {
	t := v.typ
	part := variable{typ: t.elem, readOnly: v.readOnly}
	switch {
	case want(t) && (!t.contains(want) || g.chance(2)):
		if v.offset != "" {
			v.name = fmt.Sprintf("%s[%s : %[2]s+%d : %[2]s+%[3]d]", v.name, v.offset, t.length)
		}
		return variable{name: v.name, typ: t, readOnly: v.readOnly}
	case v.offset != "":
		part.name = fmt.Sprintf("%s[%s+%s]", v.name, v.offset, g.intBelow(t.length, depth))
	case t.kind == pointer:
		part.name = "(*" + v.name + ")"
		if !want(t.elem) && g.chance(2) {
			part.name = v.name // fields and elements need no star
		}
	case t.kind == structure:
		i := g.rand.IntN(len(t.fields))
		for !t.fields[i].reaches(want) {
			i = (i + 1) % len(t.fields)
		}
		part.name, part.typ = fmt.Sprintf("%s.F%d", v.name, i), t.fields[i]
	case t.kind == slice && depth > 0 && g.chance(3):
		part.name = fmt.Sprintf(oneOf(g, "%s[uint(%s)%%uint(len(%[1]s))]", "%s[min(len(%[1]s)-1, int(uint8(%[2]s)))]"),
			v.name, g.expr(g.integerType(), depth-1))
	default:
		index, _ := g.below(t.length, depth)
		part.name = fmt.Sprintf("%s[%s]", v.name, index)
	}
	return g.descend(part, want, depth)
}

// below returns an expression from 0 to n-1, and its type.
func (g *generator) below(n, depth int) (string, *typ) {
	counters := filter(g.variables, func(v variable) bool { return v.bound > 0 && v.bound <= n })
	if len(counters) > 0 && !g.chance(3) {
		return g.affine(n, oneOf(g, counters...), oneOf(g, counters...)), intType
	}
	if depth <= 0 || g.chance(3) {
		return fmt.Sprint(g.rand.IntN(n)), intType
	}
	t := g.integerType()
	x, log := g.expr(t, depth-1), bits.Len(uint(n))-1
	u := oneOf(g, unsignedTypes...)
	switch g.rand.IntN(5) {
	case 0:
		return fmt.Sprintf("(%s & %d)", x, 1<<log-1), t
	case 1:
		return fmt.Sprintf("min(max(%s, 0), %d)", x, n-1), t
	case 2:
		return fmt.Sprintf("((%s%%%d + %[2]d) %% %[2]d)", x, n), t
	case 3:
		return fmt.Sprintf("(%s(%s) >> %d)", u, x, u.bits-log), u
	}
	return fmt.Sprintf("(%s(%s) %% %d)", u, x, n), u
}

// affine combines loop counters into an index below n.
func (g *generator) affine(n int, i, j variable) string {
	switch {
	case i.bound*j.bound <= n && g.chance(2):
		return fmt.Sprintf("(%s*%d + %s)", i.name, j.bound, j.name)
	case g.chance(4):
		return fmt.Sprintf("(%d - %s)", n-1, i.name)
	}
	stride := g.between(1, n/i.bound)
	return fmt.Sprintf("(%s*%d + %d)", i.name, stride, g.rand.IntN(n-(i.bound-1)*stride))
}

func (g *generator) intBelow(n, depth int) string {
	x, t := g.below(n, depth)
	if t.is(intType) {
		return x
	}
	return "int(" + x + ")"
}

// referent returns a test for the types that a pointer or slice of type t can be made from.
func referent(t *typ) func(*typ) bool {
	if t.kind == pointer {
		return t.elem.is
	}
	return func(s *typ) bool { return s.isSequence() && s.elem.is(t.elem) && s.length >= t.length }
}

func (g *generator) canRefer(t *typ, a access) bool { return len(g.roots(referent(t), a)) > 0 }

// reference returns a pointer or slice of type t, for which canRefer holds.
func (g *generator) reference(t *typ, a access, depth int) string {
	if depth > 0 && g.chance(4) {
		return fmt.Sprintf("pick(%s, %s, %s)", g.expr(boolType, depth), g.reference(t, a, depth-1), g.reference(t, a, depth-1))
	}
	p, _ := g.place(referent(t), a, depth)
	if t.kind == pointer {
		return "&" + p.name
	}
	spare := p.typ.length - t.length
	start, _ := g.below(spare+1, depth)
	lo := g.between(0, spare)
	hi := g.between(lo+t.length, p.typ.length)
	return p.name + oneOf(g,
		"[:]",
		fmt.Sprintf("[%s:]", start),
		fmt.Sprintf("[%s:][:%d]", start, t.length),
		fmt.Sprintf("[:%d+%s]", t.length, start),
		fmt.Sprintf("[%d:%d]", lo, hi),
		fmt.Sprintf("[%d:%d:%d]", lo, hi, g.between(hi, p.typ.length)))
}

// referenceType returns a pointer or slice type that something in scope can give.
func (g *generator) referenceType(k kind, a access) (*typ, bool) {
	if k == pointer {
		p, ok := g.place((*typ).isPlain, a, 0)
		if !ok {
			return nil, false
		}
		return pointerTo(p.typ), true
	}
	p, ok := g.place((*typ).isSequence, a, 0)
	if !ok {
		return nil, false
	}
	return sliceOf(p.typ.elem, g.between(0, p.typ.length)), true
}

// visibleFrom narrows the scope to what the i-th variable may be aimed at.
func (g *generator) visibleFrom(i int) {
	v := g.variables[i]
	g.variables = append(slices.Clone(g.variables[:v.horizon]), v)
}
