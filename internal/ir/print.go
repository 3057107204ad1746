package ir

import (
	"fmt"
	"strconv"
	"strings"
)

// Text returns the text form, which can stand in a Go raw string.
func (m *Module) Text() (string, error) {
	var w strings.Builder
	for _, d := range m.Decls {
		fmt.Fprintf(&w, "decl %s %s %s", quote(d.Package), quote(d.File), quote(d.Key))
		if d.Hash != "" {
			fmt.Fprintf(&w, " hash=%s\n", d.Hash)
		} else {
			fmt.Fprintf(&w, " lines=%s\n", list(d.Lines[:]))
		}
	}
	for _, r := range m.Requires {
		fmt.Fprintf(&w, "require %s %s\n", quote(r.Path), quote(r.Version))
	}
	for _, t := range m.Tables {
		fmt.Fprintf(&w, "table %s type=%v decl=%d bound=%d data=%x\n", quote(t.Name), t.Type, t.Decl, t.Bound, t.Data)
	}
	for _, e := range m.Entries {
		e.print(&w)
	}
	for _, name := range m.names {
		f, err := m.Func(name)
		if err != nil {
			return "", err
		}
		w.WriteString("\n" + f.String())
	}
	return w.String(), nil
}

func (e *Entry) print(w *strings.Builder) {
	kind := "export"
	if e.Kernel {
		kind = "kernel"
	}
	fmt.Fprintf(w, "%s %s uses=%s", kind, quote(e.Name), list(e.Uses))
	if e.Kernel || len(e.Params) > 0 {
		fmt.Fprintf(w, " params=%s", list(e.Params))
	}
	if e.Group != [3]int{} {
		fmt.Fprintf(w, " group=%s", list(e.Group[:]))
	}
	if len(e.Const) > 0 {
		fmt.Fprintf(w, " const=%s", list(e.Const))
	}
	if e.FastMath {
		w.WriteString(" math=fast")
	}
	w.WriteString("\n")
}

func list[T any](items []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(items), "[]"), " ", ",")
}

func quote(s string) string { return strings.ReplaceAll(strconv.Quote(s), "`", `\x60`) }

// String returns the text form.
func (f *Func) String() string {
	var w strings.Builder
	fmt.Fprintf(&w, "func %s", quote(f.Name))
	printOperands(&w, &Instr{Types: f.Results, N: f.TypeParams, Pos: f.Decl, Blocks: []*Block{f.Body}}, "")
	return w.String()
}

func (in *Instr) print(w *strings.Builder, indent string) {
	w.WriteString(indent)
	for _, r := range in.Results {
		fmt.Fprintf(w, "v%d:%v ", r.ID, r.Type)
	}
	if len(in.Results) > 0 {
		w.WriteString("= ")
	}
	w.WriteString(string(in.Op))
	printOperands(w, in, indent)
}

func printOperands(w *strings.Builder, in *Instr, indent string) {
	if in.Text != "" {
		w.WriteString(" " + quote(in.Text))
	}
	for _, t := range in.Types {
		fmt.Fprintf(w, " :%v", t)
	}
	for _, a := range in.Args {
		fmt.Fprintf(w, " v%d", a.ID)
	}
	if in.N != 0 {
		fmt.Fprintf(w, " #%d", in.N)
	}
	if in.Pos != 0 {
		fmt.Fprintf(w, " @%d", in.Pos)
	}
	for _, b := range in.Blocks {
		w.WriteString(" {")
		for _, p := range b.Params {
			fmt.Fprintf(w, " v%d:%v", p.ID, p.Type)
		}
		w.WriteString("\n")
		for _, inner := range b.Instrs {
			inner.print(w, indent+"\t")
		}
		w.WriteString(indent + "}")
	}
	w.WriteString("\n")
}
