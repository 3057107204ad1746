package randkernel

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/weft-gpu/weft/internal/randkernel/sample"
)

type kind uint8

const (
	boolean kind = iota
	integer
	float
	array
	structure
	pointer
	slice
)

// typ is a Go type. Two are the same if their names are.
type typ struct {
	name   string
	kind   kind
	bits   int
	signed bool // may be negative
	named  bool // declared by the program, so it can have methods
	elem   *typ
	length int // of an array; for a slice, the least that it ever has
	fields []*typ
}

func signedType(name string, bits int) *typ {
	return &typ{name: name, kind: integer, bits: bits, signed: true}
}

func unsignedType(name string, bits int) *typ { return &typ{name: name, kind: integer, bits: bits} }

var (
	boolType    = &typ{name: "bool", kind: boolean}
	intType     = signedType("int", 64)
	uint8Type   = unsignedType("uint8", 8)
	uint16Type  = unsignedType("uint16", 16)
	uint32Type  = unsignedType("uint32", 32)
	uint64Type  = unsignedType("uint64", 64)
	int32Type   = signedType("int32", 32)
	int64Type   = signedType("int64", 64)
	float32Type = &typ{name: "float32", kind: float, bits: 32}
	float64Type = &typ{name: "float64", kind: float, bits: 64}

	// typeParameter is any integer type, so its constants have 7 bits.
	typeParameter = signedType("T", 7)

	sizedUnsigned = []*typ{uint8Type, uint16Type, uint32Type, uint64Type}
	unsignedTypes = append([]*typ{unsignedType("uint", 64), unsignedType("uintptr", 64)}, sizedUnsigned...)
	integerTypes  = append([]*typ{intType, signedType("int8", 8), signedType("int16", 16), int32Type, int64Type}, unsignedTypes...)
	scalarTypes   = append([]*typ{boolType, float32Type, float32Type, float64Type, int32Type, uint32Type}, integerTypes...)
)

func arrayOf(elem *typ, length int) *typ {
	return &typ{name: fmt.Sprintf("[%d]%s", length, elem), kind: array, elem: elem, length: length}
}

func sliceOf(elem *typ, least int) *typ {
	return &typ{name: "[]" + elem.name, kind: slice, elem: elem, length: least}
}

func pointerTo(elem *typ) *typ { return &typ{name: "*" + elem.name, kind: pointer, elem: elem} }

func (t *typ) String() string { return t.name }
func (t *typ) is(u *typ) bool { return t.name == u.name }

func (t *typ) isScalar() bool  { return t.kind <= float }
func (t *typ) isInteger() bool { return t.kind == integer }
func (t *typ) isNumber() bool  { return t.kind == integer || t.kind == float }

// isPlain tells whether t holds no pointers.
func (t *typ) isPlain() bool {
	return t.kind < pointer && (t.kind != array || t.elem.isPlain())
}

func (t *typ) isSequence() bool { return (t.kind == array || t.kind == slice) && t.elem.isPlain() }

// scalars counts those in a plain type.
func (t *typ) scalars() (n int) {
	if t.kind == array {
		return t.length * t.elem.scalars()
	}
	for _, f := range t.fields {
		n += f.scalars()
	}
	return max(n, 1)
}

// reaches tells whether t is a wanted type or surely leads to one.
func (t *typ) reaches(want func(*typ) bool) bool { return want(t) || t.contains(want) }

func (t *typ) contains(want func(*typ) bool) bool {
	if t.elem != nil {
		return (t.kind == pointer || t.length > 0) && t.elem.reaches(want)
	}
	return slices.ContainsFunc(t.fields, func(f *typ) bool { return f.reaches(want) })
}

// declareTypes gives the program few types, so that its values often fit together.
func (g *generator) declareTypes() {
	g.types = []*typ{intType}
	for range g.between(2, 4) {
		t := *oneOf(g, scalarTypes...)
		if t.kind == integer && g.chance(5) {
			g.nameType(&t, t.name)
		}
		g.types = append(g.types, &t)
	}
	for range g.between(1, 3) {
		t := g.arrayFor(g.smallType(), 1)
		if g.chance(2) {
			t = &typ{kind: structure}
			for i := range g.between(1, 4) {
				t.fields = append(t.fields, oneOf(g, g.smallType(), oneOf(g, scalarTypes...)))
				t.name += fmt.Sprintf("F%d %s; ", i, t.fields[i])
			}
			t.name = "struct{ " + t.name + "}"
		}
		if t.kind == structure || g.chance(3) {
			g.nameType(t, t.name)
		}
		g.types = append(g.types, t)
	}
}

func (g *generator) nameType(t *typ, underlying string) {
	t.name, t.named = g.globalName("type"), true
	g.emit("type %s %s", t, underlying)
}

func (g *generator) arrayFor(elem *typ, least int) *typ {
	return arrayOf(elem, g.between(least, max(least, maxLength/elem.scalars())))
}

func (g *generator) anyType() *typ { return oneOf(g, g.types...) }

func (g *generator) typeThat(is func(*typ) bool) *typ { return oneOf(g, filter(g.types, is)...) }

func (g *generator) smallType() *typ {
	return g.typeThat(func(t *typ) bool { return t.scalars() <= 6 })
}

// scalarThat is mostly one of the program's own types.
func (g *generator) scalarThat(is func(*typ) bool) *typ {
	if g.chance(4) {
		return oneOf(g, filter(scalarTypes, is)...)
	}
	return g.typeThat(is)
}

func (g *generator) integerType() *typ { return g.scalarThat((*typ).isInteger) }

// constant returns a literal of a plain type.
func (g *generator) constant(t *typ) string {
	switch t.kind {
	case boolean:
		return strconv.FormatBool(g.chance(2))
	case float:
		return fmt.Sprintf("%s(%s)", t, strconv.FormatFloat(sample.Finite(g.rand), 'g', -1, t.bits))
	case integer:
		unused := 64 - t.bits
		n := sample.Bits(g.rand) << unused
		if t.signed && t != typeParameter {
			return fmt.Sprintf("%s(%d)", t, int64(n)>>unused)
		}
		return fmt.Sprintf("%s(%d)", t, n>>unused)
	case array:
		return fmt.Sprintf("%s{%s}", t, list(slices.Repeat([]*typ{t.elem}, t.length), g.constant))
	}
	return fmt.Sprintf("%s{%s}", t, list(t.fields, g.constant))
}
