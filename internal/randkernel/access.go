package randkernel

import (
	"fmt"
	"regexp"
	"strings"
)

// pattern is a way to index a slice that invites an optimiser to drop the check, use
// narrower arithmetic or join accesses. Each {sound|flawed} has a version that only
// looks as safe. $s is the slice, $i a new variable, $x an int that is often near
// the slice's ends, $k and $c are small constants, and $far is a large one.
type pattern struct {
	header  string
	indexes []string
}

var patterns = []pattern{
	{"for $i := 0; $i {<|<=} len($s); $i++", []string{"$i"}},
	{"for $i := range $s", []string{"$i", "len($s)-{1|0}-$i"}},
	{"for $i := 0; $i+{$k|0} < len($s); $i += $c", []string{"$i", "$i+$k"}},
	{"for $i := {$k|$k-1}; $i < len($s); $i++", []string{"$i", "$i-$k"}},
	{"for $i := len($s) - 1; $i >= {0|-1}; $i -= $c", []string{"$i"}},
	{"for $i := uint32(len($s)); $i {>|>=} 0; $i--", []string{"$i-1"}},
	{"for $i := range (len($s) + {0|1}) / $c", []string{"$i*$c", "$i*$c+$c-1"}},
	{"for $i := 0; $i+{4|2} <= len($s); $i += 4", []string{"$i", "$i+1", "$i+2", "$i+3"}},
	{"for $i := {max($x, 0)|$x}; $i < len($s); $i += $c", []string{"$i"}},
	{"for $i := $far; $i < $far+len($s); $i++", []string{"{$i|int(int32($i))}-$far"}},

	{"if $i := $x; $i >= {0|-1} && $i < len($s)", []string{"$i"}},
	{"if $i := $x; $i >= 0 && $i {<|<=} len($s)", []string{"$i"}},
	{"if $i := $x; {uint($i) < uint(len($s))|uint32($i) < uint32(len($s))}", []string{"$i"}},
	{"if $i := $x; $i >= 0 && {$i < len($s)-$k|$i+$k < len($s)}", []string{"$i+$k", "$i"}},
	{"if $i := $x; $i >= 0 && {$i < len($s)/4|$i*4 < len($s)}", []string{"$i*4", "$i*4+1", "$i*4+2", "$i*4+3"}},
	{"if $i := int32($x); $i >= 0 && {int($i)+$k|int($i+$k)} < len($s)", []string{"$i+$k"}},
	{"if $i := uint32($x); $i+$k < uint32(len($s))", []string{"{$i|int($i)}+$k"}},
	{"if $i := uint8($x); int($i*$c) < len($s)", []string{"{$i|int($i)}*$c"}},
	{"if $i := $x + $far; $i >= $far && {$i < $far+len($s)|int(int32($i-$far)) < len($s)}", []string{"$i-$far"}},
	{"if $i := $x; len($s) > 0", []string{"{uint($i)%uint(len($s))|$i%len($s)}"}},
}

var versions = regexp.MustCompile(`\{(.*?)\|(.*?)\}`)

func (g *generator) accessPattern(flawed bool) {
	p := oneOf(g, patterns...)
	header, isLoop := strings.CutPrefix(p.header, "for ")
	if isLoop && !g.canRepeat(maxLength) {
		return
	}
	s, ok := g.wholeBuffer()
	if !ok || isLoop || g.chance(2) {
		if s, ok = g.fixedSlice(); !ok {
			return
		}
	}
	version := "$1"
	if flawed {
		version = "$2"
	}
	i := variable{name: g.name("i")}
	blanks := strings.NewReplacer("$s", s.name, "$i", i.name, "$x", g.nearIndex(), "$k", fmt.Sprint(g.between(1, 4)),
		"$c", fmt.Sprint(g.between(1, 4)), "$far", oneOf(g, "(1<<31 - 2)", "(1<<32 - 3)", "(1 << 32)", "(-1<<31 - 2)"))
	fill := func(text string) string { return blanks.Replace(versions.ReplaceAllString(text, version)) }
	body := func() {
		// Once these have passed, the elements are safe to use anywhere.
		for _, index := range p.indexes {
			element := variable{name: s.name + "[" + fill(index) + "]", typ: s.typ.elem, readOnly: s.readOnly}
			g.touch(element)
			g.add(element)
		}
		g.statements(g.between(0, 2))
	}
	if isLoop {
		g.loopWith(fill(header), maxLength, body)
		return
	}
	g.emit("%s {", fill(header))
	g.block(body)
	g.emit("}")
}

// touch reads or writes a place.
func (g *generator) touch(p variable) {
	if p.readOnly || g.chance(2) {
		g.mix(g.descend(p, (*typ).isScalar, 0))
	} else {
		g.update(g.descend(p, (*typ).isPlain, 0))
	}
}

func (g *generator) wholeBuffer() (variable, bool) {
	buffers := filter(g.variables, func(v variable) bool { return v.whole })
	if len(buffers) == 0 {
		return variable{}, false
	}
	return oneOf(g, buffers...), true
}

// fixedSlice declares a slice that never moves.
func (g *generator) fixedSlice() (variable, bool) {
	a := access(g.chance(2))
	t, ok := g.referenceType(slice, a)
	if !ok {
		return variable{}, false
	}
	return g.declare(g.reference(t, a, 1), variable{typ: t, readOnly: a == reading})[0], true
}

// nearIndex returns an int that is often a valid index, or looks like one in 32 bits.
func (g *generator) nearIndex() string {
	x := g.expr(intType, 1)
	switch g.rand.IntN(6) {
	case 0:
		return x
	case 1:
		return fmt.Sprintf("(%s&3 + %s&1<<%d)", x, g.expr(intType, 0), oneOf(g, 8, 31, 32, 32, 62, 63))
	case 2:
		return fmt.Sprintf("(%s%%4 + %s&1*(1<<%d-4))", x, g.expr(intType, 0), oneOf(g, 31, 32, 63))
	}
	return fmt.Sprintf("(%s %s %d)", x, oneOf(g, "%", "&"), oneOf(g, 3, 7, 15, 17))
}
