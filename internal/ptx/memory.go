package ptx

import (
	"fmt"
	"math"

	"github.com/weft-gpu/weft/internal/flat"
)

var updates = map[flat.Op]string{
	flat.Add: "add.$U", flat.FAdd: "add.$B", flat.And: "and.$B", flat.Or: "or.$B",
	flat.SMin: "min.$S", flat.SMax: "max.$S", flat.UMin: "min.$U", flat.UMax: "max.$U",
}

func (e *emitter) access(v *flat.Value) {
	space, address := e.address(v)
	width := fmt.Sprint("b", 8*v.Size)
	if v.Signed {
		width = fmt.Sprint("s", 8*v.Size)
	}
	stored := "#1"
	if v.Wide() && v.Op != flat.TileLoad {
		width = fmt.Sprintf("v%d.b32", v.Size/4)
		stored = "{#1, #2, #3, #4"[:v.Size-1] + "}"
	}
	single := "relaxed.gpu"
	if e.Target.SM < 70 {
		single = "volatile"
	}
	var template string
	switch v.Op {
	case flat.Load:
		if v.Root.Space == flat.Table || v.Root.Space == flat.Buffer && e.settled && !e.Params[v.Root.Param].Writes {
			space += ".nc"
		}
		template = fmt.Sprintf("ld.%s.%s $d, %s", space, width, address)
	case flat.Store:
		template = fmt.Sprintf("st.%s.%s %s, %s", space, width, address, stored)
		if load := copied(v); load != nil { // which the driver's compiler then drops
			_, from := e.address(load)
			template = fmt.Sprintf("cp.async.%s.shared.global %s, %s, %d", [...]string{"ca", "cg"}[v.Size/16], address, from, v.Size)
		}
	case flat.TileLoad:
		template = e.intoQuad("ldmatrix.sync.aligned.m8n8.x4"+[...]string{"", ".trans"}[v.Imm]+".shared.b16", address)
	case flat.AtomicLoad:
		template = fmt.Sprintf("ld.%s.%s.%s $d, %s", single, space, width, address)
	case flat.AtomicStore:
		template = fmt.Sprintf("st.%s.%s.%s %s, #1", single, space, width, address)
	case flat.AtomicSwap:
		template = fmt.Sprintf("atom.%s.exch.%s $d, %s, $1", space, width, address)
	case flat.AtomicCAS:
		template = fmt.Sprintf("atom.%s.cas.%s $d, %s, $1, $2", space, width, address)
	default:
		template = fmt.Sprintf("atom.%s.%s $d, %s, $1", space, updates[flat.Op(v.Imm)], address)
	}
	e.fill(template, v)
}

// maxDisplacement bounds the constant in an address.
const maxDisplacement = 1 << 20

func (e *emitter) address(v *flat.Value) (space, address string) {
	root := v.Root
	base, constant := v.Args[0].SplitConstant()
	if max(constant, -constant) >= maxDisplacement || constant == math.MinInt64 {
		base, constant = v.Args[0], 0
	}
	switch root.Space {
	case flat.Shared:
		space = "shared"
	case flat.Local:
		space = "local"
	default:
		return "global", fmt.Sprintf("[%s+%d]", e.register(base), constant)
	}
	if !e.declared[root] {
		e.declared[root] = true
		fmt.Fprintf(&e.variables, "\t.%s .align 16 .b8 %v[%d];\n", space, root, (root.Type.Size+15)&^15) // a wide load may pass the end
	}
	r := e.temporary(flat.I32)
	e.line("mov.u32 %s, %v", r, root)
	e.line("mad.lo.s32 %s, %s, %d, %[1]s", r, e.operand(base), root.Type.Elem.Size)
	return space, fmt.Sprintf("[%s+%d]", r, constant*int64(root.Type.Elem.Size))
}
