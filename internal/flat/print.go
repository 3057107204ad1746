package flat

import (
	"fmt"
	"strings"
)

func (r *Root) String() string {
	if r == nil {
		return "nil"
	}
	return fmt.Sprint([...]string{"buffer", "argument", "table", "absolute", "shared", "local"}[r.Space], r.ID)
}

// String lists f's instructions, for tests and debugging.
func (f *Func) String() string {
	p := printer{names: map[*Value]int{}}
	p.instr(f.Body, "")
	return p.String()
}

type printer struct {
	strings.Builder
	names map[*Value]int
}

func (p *printer) name(v *Value) string {
	switch {
	case v == nil:
		return "missing"
	case v.Op == Tag:
		return "&" + v.Root.String()
	case v.Op == Const && v.Type.Float():
		return fmt.Sprint(v.real())
	case v.Op == Const:
		return fmt.Sprint(v.Int())
	}
	if _, ok := p.names[v]; !ok {
		p.names[v] = len(p.names)
	}
	return fmt.Sprint("v", p.names[v])
}

func (p *printer) list(values []*Value) {
	for _, v := range values {
		p.WriteString(" " + p.name(v))
	}
}

func (p *printer) instr(v *Value, indent string) {
	p.WriteString(indent)
	if v.Blocks != nil {
		fmt.Fprintf(p, "%s: ", p.name(v))
	} else if v.Type != Void {
		fmt.Fprintf(p, "%s %v = ", p.name(v), v.Type)
	}
	p.WriteString(v.Op.String())
	switch {
	case v.Op == Arg:
		fmt.Fprintf(p, " %v", v.Input)
	case v.Op >= Position && v.Op <= GroupID, v.Op == Part:
		fmt.Fprintf(p, " %d", v.Imm)
	case v.Op == AtomicUpdate:
		fmt.Fprintf(p, ".%v %v", Op(v.Imm), v.Root)
	case v.Root != nil:
		fmt.Fprintf(p, " %v", v.Root)
	case v.Site != nil:
		fmt.Fprintf(p, " %q", v.Site.Format)
	case v.Op == Exit:
		p.list([]*Value{v.Target})
	}
	p.list(v.Args)
	for _, b := range v.Blocks {
		p.WriteString(" {")
		p.list(v.Params)
		p.WriteString("\n")
		for _, inner := range b.Instrs {
			p.instr(inner, indent+"\t")
		}
		p.WriteString(indent + "}")
	}
	p.list(v.Results)
	p.WriteString("\n")
}
