package randkernel

import (
	"fmt"
	"math"
	"strings"
)

// value returns an expression of the program's usual depth.
func (g *generator) value(t *typ) string { return g.expr(t, g.between(1, g.expressions)) }

// expr returns an operand of plain type t that has no effects, cannot fault, and is
// not a constant, for which Go has stricter rules.
func (g *generator) expr(t *typ, depth int) string {
	if depth <= 0 || g.chance(6) {
		return g.leaf(t, depth)
	}
	depth--
	if g.chance(6) {
		if call, ok := g.pureCall(t, depth); ok {
			return call
		}
	}
	if g.chance(16) {
		return fmt.Sprintf("pick(%s, %s, %s)", g.expr(boolType, depth), g.expr(t, depth), g.operand(t, depth))
	}
	switch t.kind {
	case boolean:
		return g.boolExpr(depth)
	case integer:
		return g.integerExpr(t, depth)
	case float:
		return g.floatExpr(t, depth)
	}
	return g.compositeExpr(t, depth)
}

// operand is like expr, but may be a constant.
func (g *generator) operand(t *typ, depth int) string {
	if t.isScalar() && g.chance(3) {
		return g.constant(t)
	}
	return g.expr(t, depth)
}

// operands returns two, of which at most one is a constant.
func (g *generator) operands(t *typ, depth int) (x, y string) {
	x, y = g.expr(t, depth), g.operand(t, depth)
	switch g.rand.IntN(16) {
	case 0:
		return x, x
	case 1, 2, 3, 4:
		return y, x
	}
	return x, y
}

func (g *generator) binary(t *typ, depth int, operators ...string) string {
	x, y := g.operands(t, depth)
	return fmt.Sprintf("(%s %s %s)", x, oneOf(g, operators...), y)
}

func (g *generator) minMax(t *typ, depth int) string {
	x, y := g.operands(t, depth)
	if g.chance(4) {
		y += ", " + g.operand(t, 0)
	}
	return fmt.Sprintf("%s(%s, %s)", oneOf(g, "min", "max"), x, y)
}

func (g *generator) leaf(t *typ, depth int) string {
	if p, ok := g.place(t.is, reading, depth); ok && !g.chance(12) {
		return p.name
	}
	if !t.isScalar() {
		return g.compositeExpr(t, 0)
	}
	p, ok := g.place((*typ).isInteger, reading, depth)
	switch {
	case !ok || g.chance(4):
		return "same(" + g.constant(t) + ")"
	case t.kind == boolean:
		return fmt.Sprintf("(%s&%d == 0)", p.name, g.between(1, 7))
	}
	return fmt.Sprintf("%s(%s)", t, p.name)
}

func (g *generator) boolExpr(depth int) string {
	switch g.rand.IntN(10) {
	case 0:
		return "(!" + g.expr(boolType, depth) + ")"
	case 1, 2:
		return g.binary(boolType, depth, "&&", "&&", "||", "||", "==", "!=")
	case 3, 4:
		if !g.uniform {
			return g.binary(g.anyType(), depth, "==", "!=")
		}
	}
	return g.binary(g.scalarThat((*typ).isNumber), depth, "<", "<=", ">", ">=", "<", ">", "==", "!=")
}

func (g *generator) integerExpr(t *typ, depth int) string {
	switch g.rand.IntN(16) {
	case 0:
		return fmt.Sprintf("(%s%s)", oneOf(g, "-", "^"), g.expr(t, depth))
	case 1, 2:
		return fmt.Sprintf("(%s %s %s)", g.expr(t, depth), oneOf(g, "/", "%"), g.divisor(t, depth))
	case 3, 4:
		return fmt.Sprintf("(%s %s %s)", g.expr(t, depth), oneOf(g, "<<", ">>"), g.shiftCount(t, depth))
	case 5:
		return g.minMax(t, depth)
	case 6, 7:
		return fmt.Sprintf("%s(%s)", t, g.expr(g.integerType(), depth))
	case 8:
		return fmt.Sprintf("%s(%s)", t, g.bitsCall(depth))
	case 9:
		return g.integerFromOther(t, depth)
	}
	return g.binary(t, depth, "+", "+", "-", "-", "*", "*", "&", "|", "^", "&^")
}

func (g *generator) divisor(t *typ, depth int) string {
	if c := g.constant(t); g.chance(2) && !strings.HasSuffix(c, "(0)") {
		return c
	}
	return fmt.Sprintf(oneOf(g, "(%s | 1)", "max(%s, 1)", "(%s&63 + 1)"), g.expr(t, depth))
}

func (g *generator) shiftCount(shifted *typ, depth int) string {
	if g.chance(2) {
		return fmt.Sprint(oneOf(g, g.between(0, shifted.bits), g.between(0, 4), shifted.bits-1, oneOf(g, 31, 32, 33, 64, 256)))
	}
	t := g.integerType()
	if !t.signed && g.chance(2) {
		return g.expr(t, depth)
	}
	return fmt.Sprintf(oneOf(g, "(%s & 7)", "(%s & 31)", "(%s & 63)", "(%s & 127)", "max(%s, 0)"), g.expr(t, depth))
}

func (g *generator) bitsCall(depth int) string {
	t := oneOf(g, sizedUnsigned...)
	if g.chance(4) {
		return fmt.Sprintf("bits.RotateLeft%d(%s, %s)", t.bits, g.expr(t, depth), g.operand(intType, depth))
	}
	names := []string{"LeadingZeros", "TrailingZeros", "OnesCount", "Len", "Reverse"}
	if t.bits > 8 {
		names = append(names, "ReverseBytes")
	}
	return fmt.Sprintf("bits.%s%d(%s)", oneOf(g, names...), t.bits, g.expr(t, depth))
}

// integerFromOther makes an integer from a float, a slice or a string.
func (g *generator) integerFromOther(t *typ, depth int) string {
	if p, ok := g.place(func(t *typ) bool { return t.kind == slice }, reading, 0); ok && g.chance(3) {
		return fmt.Sprintf("%s(%s(%s))", t, oneOf(g, "len", "cap"), p.name)
	}
	if !g.uniform && g.chance(4) {
		index, _ := g.below(8, depth+1)
		return fmt.Sprintf(`%s("\x00Weft\x7f\x80\xff"[%s])`, t, index)
	}
	from := oneOf(g, float32Type, float64Type)
	if g.chance(3) {
		return fmt.Sprintf("%s(bits%d(%s))", t, from.bits, g.expr(from, depth))
	}
	above, below := -1.0, math.Ldexp(1, t.bits)
	if t.signed && t != typeParameter {
		above, below = -below/2, below/2
	}
	return fmt.Sprintf("toInt[%s](%s, %x, %x)", t, g.expr(from, depth), above, below)
}

// floatExpr converts every product, which forbids fusing it, and tames whatever can
// be small.
func (g *generator) floatExpr(t *typ, depth int) string {
	switch g.rand.IntN(12) {
	case 0:
		return "(-" + g.expr(t, depth) + ")"
	case 1:
		return g.minMax(t, depth)
	case 2:
		return fmt.Sprintf("tame(%s%s)", t, g.binary(t, depth, "*"))
	case 3:
		return fmt.Sprintf("tame(%s%s %s %s)", t, g.binary(t, depth, "*"), oneOf(g, "+", "-"), g.operand(t, depth))
	case 4:
		return fmt.Sprintf("tame(%s(%s / %s))", t, g.expr(t, depth), g.operand(t, depth))
	case 5:
		return fmt.Sprintf("%s(%s)", t, g.expr(g.integerType(), depth))
	case 6:
		return fmt.Sprintf("tame(%s(%s))", t, g.expr(oneOf(g, float32Type, float64Type), depth))
	case 7, 8:
		return g.mathCall(t, depth)
	}
	return g.binary(t, depth, "+", "-")
}

// mathCall uses only functions whose results are exact or correctly rounded.
func (g *generator) mathCall(t *typ, depth int) string {
	pkg := "math"
	if t.bits == 32 {
		pkg = "gpu"
	}
	name := oneOf(g, "Sqrt", "Sqrt", "Abs", "Floor", "Ceil", "Trunc", "Round", "RoundToEven")
	switch g.rand.IntN(8) {
	case 0:
		return fmt.Sprintf("tame(%s.FMA(%s, %s, %s))", pkg, g.expr(t, depth), g.operand(t, 0), g.operand(t, 0))
	case 1, 2:
		return fmt.Sprintf("%s(math.%s(float64(%s)))", t, name, g.expr(t, depth))
	}
	return fmt.Sprintf("%s.%s(%s)", pkg, name, g.expr(t, depth))
}

func (g *generator) compositeExpr(t *typ, depth int) string {
	if p, ok := g.place(t.is, reading, depth); ok && g.chance(2) {
		return p.name
	}
	if t.kind == array && g.chance(3) {
		if source := sliceOf(t.elem, t.length); g.canRefer(source, reading) {
			return fmt.Sprintf("%s(%s)", t, g.reference(source, reading, depth))
		}
	}
	keys := g.rand.Perm(t.length + len(t.fields))
	keys = keys[:min(len(keys), g.between(0, 4))]
	// The parentheses let it stand in the header of an if.
	return fmt.Sprintf("(%s{%s})", t, list(keys, func(i int) string {
		if t.kind == array {
			return fmt.Sprintf("%d: %s", i, g.operand(t.elem, depth-1))
		}
		return fmt.Sprintf("F%d: %s", i, g.operand(t.fields[i], depth-1))
	}))
}
