package ir

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Parse reads the text form. It reads functions only when they are asked for.
func Parse(text string) (m *Module, err error) {
	defer catch(&err)
	m = &Module{}
	parts := strings.Split(text, "\nfunc ")
	for line := range strings.Lines(parts[0]) {
		if words := split(line); len(words) > 0 {
			m.parseHeader(words)
		}
	}
	for _, part := range parts[1:] {
		quoted, _ := strconv.QuotedPrefix(part)
		m.define(unquote(quoted), func() (*Func, error) { return m.parseFunc("func " + part) })
	}
	m.verifyHeader()
	return m, nil
}

// malformed carries an error up from the depths of the parser or the verifier.
type malformed struct{ error }

func failf(format string, args ...any) { panic(malformed{fmt.Errorf(format, args...)}) }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case malformed:
		*err = fmt.Errorf("malformed IR: %w", r.error)
	default:
		panic(r)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(malformed{err})
	}
	return v
}

func unquote(s string) string { return must(strconv.Unquote(s)) }

func number(s string) int { return int(must(strconv.ParseUint(s, 10, 62))) }

// split cuts a line at spaces outside quotes.
func split(line string) (words []string) {
	for line = strings.TrimSpace(line); line != ""; {
		word, _, _ := strings.Cut(line, " ")
		if line[0] == '"' {
			word = must(strconv.QuotedPrefix(line))
		}
		words = append(words, word)
		line = strings.TrimLeft(line[len(word):], " ")
	}
	return words
}

func (m *Module) parseHeader(words []string) {
	var names [3]string
	attrs := map[string]string{}
	for i, word := range words[1:] {
		if key, value, ok := strings.Cut(word, "="); ok && word[0] != '"' {
			attrs[key] = value
		} else if i < len(names) {
			names[i] = unquote(word)
		}
	}
	items := func(key string) []string {
		return strings.FieldsFunc(attrs[key], func(r rune) bool { return r == ',' })
	}
	numbers := func(key string) (ns []int) {
		for _, s := range items(key) {
			ns = append(ns, number(s))
		}
		return ns
	}
	switch words[0] {
	case "decl":
		d := Decl{Package: names[0], File: names[1], Key: names[2], Hash: attrs["hash"]}
		copy(d.Lines[:], numbers("lines"))
		m.Decls = append(m.Decls, d)
	case "require":
		m.Requires = append(m.Requires, Requirement{names[0], names[1]})
	case "table":
		m.Tables = append(m.Tables, &Table{
			Name: names[0], Type: parseType(attrs["type"]),
			Decl: number(attrs["decl"]), Bound: number(attrs["bound"]), Data: must(hex.DecodeString(attrs["data"])),
		})
	case "kernel", "export":
		e := &Entry{
			Name: names[0], Kernel: words[0] == "kernel", FastMath: attrs["math"] == "fast",
			Params: items("params"), Const: items("const"), Uses: numbers("uses"),
		}
		copy(e.Group[:], numbers("group"))
		m.Entries = append(m.Entries, e)
	default:
		failf("unknown line %q", words[0])
	}
}

type funcParser struct {
	lines  []string
	values map[string]*Value
}

func (m *Module) parseFunc(text string) (f *Func, err error) {
	defer catch(&err)
	p := &funcParser{lines: strings.Split(text, "\n"), values: map[string]*Value{}}
	head := p.instr(p.next())
	if len(head.Blocks) != 1 {
		failf("func %q has no body", head.Text)
	}
	f = &Func{Name: head.Text, Decl: head.Pos, TypeParams: head.N, Results: head.Types, Body: head.Blocks[0]}
	return f, m.Verify(f)
}

func (p *funcParser) next() []string {
	if len(p.lines) == 0 {
		failf("unexpected end")
	}
	words := split(p.lines[0])
	p.lines = p.lines[1:]
	if len(words) == 0 {
		return p.next()
	}
	return words
}

func (p *funcParser) define(words []string) (values []*Value) {
	for _, word := range words {
		name, typ, _ := strings.Cut(word, ":")
		v := &Value{ID: number(strings.TrimPrefix(name, "v")), Type: parseType(typ)}
		p.values[name] = v
		values = append(values, v)
	}
	return values
}

func (p *funcParser) instr(words []string) *Instr {
	in := &Instr{}
	if eq := slices.Index(words, "="); eq >= 0 && eq+1 < len(words) {
		in.Results, words = p.define(words[:eq]), words[eq+1:]
	}
	in.Op, words = Op(words[0]), words[1:]
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		switch word[0] {
		case '"':
			in.Text = unquote(word)
		case ':':
			in.Types = append(in.Types, parseType(word[1:]))
		case '#':
			in.N = number(word[1:])
		case '@':
			in.Pos = number(word[1:])
		case '{':
			b := &Block{Params: p.define(words)}
			for words = p.next(); words[0] != "}"; words = p.next() {
				b.Instrs = append(b.Instrs, p.instr(words))
			}
			in.Blocks, words = append(in.Blocks, b), words[1:]
		default:
			if p.values[word] == nil {
				failf("%s is not defined", word)
			}
			in.Args = append(in.Args, p.values[word])
		}
	}
	return in
}

var basicsByName = func() map[string]*Type {
	types := map[string]*Type{}
	for _, t := range basics {
		types[t.text] = t
	}
	return types
}()

func parseType(s string) *Type {
	if t := basicsByName[s]; t != nil {
		return t
	}
	for prefix, build := range map[string]func(*Type) *Type{"*": PointerTo, "[]": SliceOf, "view:": ViewOf} {
		if elem, ok := strings.CutPrefix(s, prefix); ok {
			return build(parseType(elem))
		}
	}
	switch {
	case strings.HasPrefix(s, "$"):
		return ParamOf(number(s[1:]))
	case strings.HasPrefix(s, "["):
		n, elem, _ := strings.Cut(s[1:], "]")
		return ArrayOf(number(n), parseType(elem))
	case strings.HasPrefix(s, "{") && strings.HasSuffix(s, "}"):
		return parseStruct(s)
	}
	failf("%q is not a type", s)
	return Basic(reflect.Invalid)
}

func parseStruct(s string) *Type {
	var fields []StructField
	depth, start := 0, 1
	for i, c := range s {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		}
		if (c == ',' && depth == 1 || depth == 0) && i > start {
			text, blank := strings.CutPrefix(s[start:i], "_")
			fields = append(fields, StructField{Type: parseType(text), Blank: blank})
			start = i + 1
		}
	}
	return StructOf(fields...)
}
