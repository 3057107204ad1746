package ptx

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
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
		if v.Root.Space == flat.Table || v.Root.Space == flat.Buffer && e.settled && !e.Params[v.Root.Param].Writes && !e.early[v] {
			space += ".nc"
		}
		template = fmt.Sprintf("ld.%s.%s $d, %s", space, width, address)
	case flat.Store:
		template = fmt.Sprintf("st.%s.%s %s, %s", space, width, address, stored)
		if load, condition := copied(v); load != nil { // which the driver's compiler then drops
			_, from := e.address(load)
			template = fmt.Sprintf("cp.async.%s.shared.global %s, %s, %d", [...]string{"ca", "cg"}[v.Size/16], address, from, v.Size)
			if condition != nil {
				read := e.temporary(flat.I32)
				template = fmt.Sprintf("selp.b32 %s, %d, 0, %s; %s, %[1]s", read, v.Size, e.register(condition), template)
			}
		}
	case flat.TileLoad:
		template = e.intoQuad("ldmatrix.sync.aligned.m8n8.x4"+[...]string{"", ".trans"}[v.Imm]+".shared.b16", address)
	case flat.PanelAddress:
		template = "add.s32 $d, " + strings.NewReplacer("[", "", "+", ", ", "]", "").Replace(address)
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
	name := root.String()
	offset, inArena := e.inArena[root]
	if inArena {
		name = arena
	} else if !e.declared[root] {
		e.declared[root] = true
		fmt.Fprintf(&e.variables, "\t.%s .align %d .b8 %v[%d];\n", space, flat.MaxAccess, root, paddedSize(root))
	}
	r := e.temporary(flat.I32)
	e.line("mov.u32 %s, %s", r, name)
	e.line("mad.lo.s32 %s, %s, %d, %[1]s", r, e.operand(base), root.Type.Elem.Size)
	return space, fmt.Sprintf("[%s+%d]", r, int64(offset)+constant*int64(root.Type.Elem.Size))
}

// paddedSize allows for a wide access that passes an array's end.
func paddedSize(array *flat.Root) int {
	return (array.Type.Size + flat.MaxAccess - 1) &^ (flat.MaxAccess - 1)
}

// arena names the shared memory that comes with a launch.
const arena = "arena"

// placeShared puts all shared arrays in the arena if they are too large to declare, or if some
// are panels. Those come first, where they are aligned.
func (e *emitter) placeShared() {
	arrays := slices.Clone(e.Panels)
	e.Body.Walk(func(v *flat.Value) {
		if v.Root != nil && v.Root.Space == flat.Shared && !slices.Contains(arrays, v.Root) {
			arrays = append(arrays, v.Root)
		}
	})
	offsets, size := map[*flat.Root]int{}, 0
	for _, array := range arrays {
		offsets[array], size = size, size+paddedSize(array)
	}
	if size > abi.MaxStaticShared || len(e.Panels) > 0 {
		e.inArena, e.LaunchShared = offsets, size
	}
}

// earlyLoads finds those that a loop starts before a barrier, and so means to overlap with what follows
// it. ptxas would put them off until their use if it knew that their memory is constant.
func earlyLoads(f *flat.Func) map[*flat.Value]bool {
	early := map[*flat.Value]bool{}
	f.Body.Walk(func(loop *flat.Value) {
		if loop.Op != flat.Loop {
			return
		}
		barrierNext := false
		for _, v := range slices.Backward(loop.Blocks[0].Instrs) {
			barrierNext = v.Op.WholeGroup() || barrierNext && !v.Op.Writes() && v.Blocks == nil
			early[v] = barrierNext
		}
	})
	return early
}
