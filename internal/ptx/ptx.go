// Package ptx spells a lowered kernel in NVIDIA's PTX.
package ptx

import (
	"fmt"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// architectures lists, newest first, those whose instructions are used, each with
// the oldest PTX that has it. A driver compiles that for any later card.
var architectures = []struct {
	sm      int
	version string
}{{90, "7.8"}, {80, "7.0"}, {75, "6.3"}, {70, "6.3"}, {60, "6.3"}}

// Emit returns the text of a module whose one entry is f.
func Emit(f *flat.Func) ([]byte, error) {
	i := 0
	for ; architectures[i].sm > f.Target.SM; i++ {
		if i == len(architectures)-1 {
			return nil, fmt.Errorf("compute capability %d.%d is below 6.0, the oldest that Weft supports", f.Target.SM/10, f.Target.SM%10)
		}
	}
	e := &emitter{Func: f, next: f.NumValues(), declared: map[*flat.Root]bool{}, strips: map[*flat.Value]strip{}, early: earlyLoads(f)}
	e.hasStrips = f.Body.Find(func(v *flat.Value) bool { return v.Op == flat.StripOf }) != nil
	e.placeShared()
	e.settled = f.Apart && !f.Chains && f.Body.Find(func(v *flat.Value) bool { return v.Op == flat.Fence }) == nil
	if f.Chains {
		// Every thread waits, so that this launch cannot end before the one before it.
		// Waiting first keeps the launches from running far ahead, which slows them.
		e.line("griddepcontrol.wait")
		e.line("griddepcontrol.launch_dependents")
	}
	e.construct(f.Body)

	var out strings.Builder
	version, target := architectures[i].version, fmt.Sprint(architectures[i].sm)
	if e.hasStrips {
		version, target = "8.0", "90a"
	}
	fmt.Fprintf(&out, "// %+q\n.version %s\n.target sm_%s\n.address_size 64\n\n", f.Kernel, version, target)
	if f.LaunchShared > 0 {
		fmt.Fprintf(&out, ".extern .shared .align %d .b8 %s[];\n", abi.PanelPeriod, arena)
	}
	fmt.Fprintf(&out, ".visible .entry %s(", abi.Entry)
	if f.Args.Size > 0 {
		fmt.Fprintf(&out, ".param .align 8 .b8 args[%d]", f.Args.Size)
	}
	fmt.Fprintf(&out, ")\n.reqntid %d, 1, 1\n{\n", f.GroupItems())
	for t := flat.Bool; t <= flat.Quad; t++ {
		fmt.Fprintf(&out, "\t.reg .%s %s<%d>;\n", types[t].bits, types[t].register, e.next)
	}
	fmt.Fprintf(&out, "\t.reg .b16 %%half;\n%s%s\tret;\n}\n", &e.variables, &e.code)
	return []byte(out.String()), nil
}

var types = [...]struct{ register, bits, signed, unsigned string }{
	flat.Bool: {"%p", "pred", "pred", "pred"},
	flat.I32:  {"%r", "b32", "s32", "u32"},
	flat.I64:  {"%rd", "b64", "s64", "u64"},
	flat.F32:  {"%f", "f32", "f32", "f32"},
	flat.F64:  {"%fd", "f64", "f64", "f64"},
	flat.Pair: {register: "%v", bits: "v2.b32"},
	flat.Quad: {register: "%q", bits: "v4.b32"},
}

type emitter struct {
	*flat.Func
	next            int // register number
	declared        map[*flat.Root]bool
	variables, code strings.Builder
	inArena         map[*flat.Root]int // the offsets of shared arrays that come with the launch
	strips          map[*flat.Value]strip
	hasStrips       bool
	// settled means that the buffers that the kernel only reads do not change while it runs.
	settled bool
	early   map[*flat.Value]bool
}

func (e *emitter) line(format string, args ...any) {
	e.code.WriteByte('\t')
	fmt.Fprintf(&e.code, format, args...)
	e.code.WriteString(";\n")
}

func (e *emitter) label(kind string, c *flat.Value) { fmt.Fprintf(&e.code, "%s%d:\n", kind, c.ID) }

func (e *emitter) temporary(t flat.Type) string {
	e.next++
	return fmt.Sprint(types[t].register, e.next-1)
}

// operand returns a register or a literal.
func (e *emitter) operand(v *flat.Value) string {
	switch {
	case v.Op != flat.Const:
		return fmt.Sprint(types[v.Type].register, v.ID)
	case v.Type.Wide():
		return "{0" + strings.Repeat(", 0", v.Type.Size()/4-1) + "}"
	case v.Type == flat.F32:
		return fmt.Sprintf("0f%08X", v.Imm)
	case v.Type == flat.F64:
		return fmt.Sprintf("0d%016X", v.Imm)
	case v.Int() < -1<<31:
		return fmt.Sprintf("%#x", v.Imm)
	}
	return fmt.Sprint(v.Int())
}

// register is operand for where a literal is not allowed.
func (e *emitter) register(v *flat.Value) string {
	if v.Op != flat.Const {
		return e.operand(v)
	}
	r := e.temporary(v.Type)
	e.line("mov.%s %s, %s", types[v.Type].bits, r, e.operand(v))
	return r
}

func (e *emitter) construct(c *flat.Value) {
	switch c.Op {
	case flat.If:
		e.line("@!%s bra else%d", e.register(c.Args[0]), c.ID)
	case flat.Loop:
		e.move(c.Params, c.Args)
		e.label("loop", c)
	}
	for i, b := range c.Blocks {
		if i == 1 {
			e.label("else", c)
		}
		for _, v := range b.Instrs {
			if v.Op == flat.Exit && v.Target == c && i == len(c.Blocks)-1 {
				e.move(c.Results, v.Args)
			} else {
				e.instr(v)
			}
		}
	}
	e.label("end", c)
}

// move assigns all at once, since a source may be one of the destinations.
func (e *emitter) move(to, from []*flat.Value) {
	sources := make([]string, len(from))
	for i, v := range from {
		if sources[i] = e.operand(v); v.Op == flat.Param && v.Target == to[i].Target {
			sources[i] = e.temporary(v.Type)
			e.line("mov.%s %s, %s", types[v.Type].bits, sources[i], e.operand(v))
		}
	}
	for i, v := range to {
		e.line("mov.%s %s, %s", types[v.Type].bits, e.operand(v), sources[i])
	}
}

func (e *emitter) instr(v *flat.Value) {
	switch {
	case v.Blocks != nil:
		e.construct(v)
	case v.Op == flat.Exit:
		e.move(v.Target.Results, v.Args)
		e.line("bra end%d", v.Target.ID)
	case v.Op == flat.Repeat:
		e.move(v.Target.Params, v.Args)
		e.line("bra loop%d", v.Target.ID)
	case v.Op == flat.StripOf:
		e.makeStrip(v)
	case v.Op.Accesses():
		e.access(v)
	default:
		e.fill(e.template(v), v)
	}
}
