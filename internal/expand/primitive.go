package expand

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
)

// The prefixes of the library's functions.
const (
	gpu    = ir.Library + "gpu:"
	soft   = ir.Library + "soft:"
	native = ir.Library + "native:"
)

// scalarFunc expands a function whose result, if it has one, is a scalar.
type scalarFunc func(e *expander, c call) *flat.Value

var (
	// primitives and specials have no IR.
	primitives = map[string]scalarFunc{}
	specials   = map[string]func(e *expander, c call) []value{}
	// shortcuts return nil where the function's IR must be used.
	shortcuts = map[string]scalarFunc{}
)

// IsPrimitive tells whether the compiler needs no IR for a function.
func IsPrimitive(name string) bool { return primitives[name] != nil || specials[name] != nil }

func (c call) scalars() []*flat.Value {
	all := make([]*flat.Value, len(c.args))
	for i, a := range c.args {
		all[i] = a.scalar
	}
	return all
}

func (c call) resultType() flat.Type { return flatType(c.results[0]) }

func instruction(op flat.Op) scalarFunc {
	return func(e *expander, c call) *flat.Value { return e.Op(op, c.scalars()...) }
}

func init() {
	defineItem()
	defineMemory()
	defineViews()
	defineFloats()
	defineBits()
	defineAtomics()
	defineTiles()
	defineCopies()
	definePacked()
}

func defineItem() {
	define := func(name string, f func(e *expander, axis int) *flat.Value) {
		primitives[native+"Item."+name] = func(e *expander, c call) *flat.Value {
			axis := 0
			if len(c.args) > 1 {
				axis = int(c.args[1].scalar.Imm)
			}
			return e.Convert(flat.ZExt, flat.I64, f(e, axis))
		}
	}
	define("Position", (*expander).Position)
	define("Local", (*expander).LocalAlong)
	define("Group", (*expander).GroupAlong)
	define("GridSize", (*expander).GridSize)
	define("GroupSize", func(e *expander, axis int) *flat.Value { return e.Int(flat.I64, e.Group[axis]) })
	define("LocalIndex", func(e *expander, _ int) *flat.Value { return e.LocalIndex() })
	define("SubgroupSize", func(e *expander, _ int) *flat.Value { return e.Int(flat.I64, e.SubgroupSize) })
	define("Subgroup", func(e *expander, _ int) *flat.Value { return e.Pure(flat.SubgroupID, flat.I32, flat.Attr{}) })

	primitives[native+"Unroll"] = func(e *expander, _ call) *flat.Value {
		if len(e.loops) == 0 {
			e.refuse("gpu.Unroll is called outside any loop", "call it in the loop's body")
		}
		e.Unrolled = append(e.Unrolled, e.loops[len(e.loops)-1])
		return nil
	}
	primitives[native+"Item.Barrier"] = func(e *expander, _ call) *flat.Value { return e.together(flat.Barrier, flat.Void) }
	primitives[native+"Item.Ballot"] = func(e *expander, c call) *flat.Value { return e.together(flat.Ballot, flat.I64, c.args[1].scalar) }
	primitives[native+"Broadcast"] = func(e *expander, c call) *flat.Value {
		return e.together(flat.Broadcast, c.resultType(), c.args[1].scalar)
	}
	specials[native+"Shuffle"] = (*expander).shuffle
	primitives[native+"SameInSubgroup"] = func(e *expander, c call) *flat.Value {
		return e.together(flat.SameInSubgroup, c.resultType(), c.args[0].scalar)
	}
}

// together emits an operation for which whole groups must run.
func (e *expander) together(op flat.Op, t flat.Type, args ...*flat.Value) *flat.Value {
	e.Cooperative = true
	return e.Do(op, t, args...)
}

func defineMemory() {
	specials[native+"Shared"] = func(e *expander, c call) []value { return []value{pointerTo(c.types[0], e.shared(c.types[0]))} }
	specials[native+"SharedSlice"] = (*expander).sharedSlice
	specials[native+"SharedUninit"] = func(e *expander, c call) []value {
		slice := e.sharedSlice(c)
		slice[0].ptr.Tag.Root.Overwritten = true
		return slice
	}
	specials[native+"Bitcast"] = (*expander).bitcast
	specials[native+"Element"] = func(e *expander, c call) []value { return []value{e.index(c.args[0], c.args[1], false)} }
	primitives[native+"Address"] = func(e *expander, c call) *flat.Value { return e.address(c.args[0].ptr) }
	primitives[native+"Require"] = func(e *expander, c call) *flat.Value {
		e.Check(c.args[0].scalar, &abi.Site{Format: e.constantString(c.args[1], "Require")}, c.scalars()[2:]...)
		return nil
	}
}

func defineViews() {
	specials[native+"View.Box"] = func(_ *expander, c call) []value { return c.args[0].fields[1].fields[3:] }
	at := func(e *expander, c call) []value {
		zero := value{typ: ir.Int, scalar: e.Int(flat.I64, 0)}
		c.args = slices.Concat(c.args[0].fields, c.args[1:], []value{zero, zero})[:5]
		return e.call(nil, soft+pick(e.probes, "ProbeAt", "ViewAt"), c)
	}
	specials[native+"View.At1"], specials[native+"View.At2"], specials[native+"View.At3"] = at, at, at
}

func (e *expander) sharedSlice(c call) []value {
	n := c.args[1].scalar
	if n.Op != flat.Const && e.unknownConsts { // the code is only to be checked or shown
		return []value{{typ: c.results[0], ptr: e.shared(ir.ArrayOf(1, c.types[0])), len: n, cap: n}}
	}
	if n.Op != flat.Const || n.Imm > math.MaxInt32 {
		e.refuse("gpu.SharedSlice needs a length that is known when the kernel is compiled, and is not negative",
			"compute it from constants, group sizes and const parameters that no closure or pointer shares")
	}
	return []value{{typ: c.results[0], ptr: e.shared(ir.ArrayOf(int(n.Imm), c.types[0])), len: n, cap: n}}
}

func (e *expander) shared(t *ir.Type) flat.Pointer {
	// The CPU tells a kernel's shared variables apart by the order of the calls.
	if len(e.stack) != 2 || e.stack[0].branches > 0 {
		e.refuse("gpu.Shared can be called only at a kernel's top level", "call it in the kernel, outside any loop or branch, and pass the pointer on")
	}
	if !t.Plain {
		e.refuse("shared memory cannot hold pointers, slices or functions", "store indexes")
	}
	e.Cooperative = true
	return e.PointTo(e.NewRoot(flat.Root{Space: flat.Shared, Type: t, Where: e.Here}))
}

func defineFloats() {
	for name, op := range map[string]flat.Op{
		"math:Abs": flat.FAbs, "math:Sqrt": flat.Sqrt, "math:Floor": flat.Floor, "math:Ceil": flat.Ceil,
		"math:Trunc": flat.Trunc, "math:RoundToEven": flat.RoundEven,
		native + "RoughDiv": flat.RoughDiv, native + "RoughRsqrt": flat.RoughRsqrt, native + "RoughExp2": flat.RoughExp2,
		native + "Fused": flat.FMA,
	} {
		primitives[name] = instruction(op)
	}
	for _, name := range []string{"Float32bits", "Float32frombits", "Float64bits", "Float64frombits"} {
		primitives["math:"+name] = func(e *expander, c call) *flat.Value {
			return e.Convert(flat.Bitcast, c.resultType(), c.args[0].scalar)
		}
	}

	primitives[native+"HasExp2"] = func(e *expander, _ call) *flat.Value { return e.Truth(e.Target.NVIDIA) }

	where := func(applies func(*expander) bool, name string, f scalarFunc) {
		earlier := shortcuts[name]
		shortcuts[name] = func(e *expander, c call) *flat.Value {
			if applies(e) {
				return f(e, c)
			} else if earlier != nil {
				return earlier(e, c)
			}
			return nil
		}
	}
	shortcuts[gpu+"MaxNumber"] = instruction(flat.FMaxNumber)
	fused := func(e *expander) bool { return e.Target.FusedFMA }
	where(fused, "math:FMA", instruction(flat.FMA))
	where(fused, gpu+"FMA", instruction(flat.FMA))

	// Vulkan promises neither rounding nor subnormals for these, unless it has controls for them.
	converts := func(e *expander) bool { return e.Target.NVIDIA && e.Target.HalfPairs }
	where(converts, gpu+"ToFloat16", func(e *expander, c call) *flat.Value { return e.Convert(flat.ToHalf, flat.I32, c.args[0].scalar) })
	where(converts, gpu+"Float16.Float32", func(e *expander, c call) *flat.Value {
		return e.Convert(flat.FromHalf, flat.F32, c.args[0].fields[0].scalar)
	})

	fast := func(e *expander) bool { return e.FastMath }
	for name, op := range map[string]flat.Op{
		"Rsqrt": flat.RoughRsqrt, "Exp2": flat.RoughExp2, "Log2": flat.RoughLog2, "Sin": flat.RoughSin, "Cos": flat.RoughCos,
	} {
		where(fast, gpu+name, instruction(op))
	}
	where(fast, gpu+"Exp", func(e *expander, c call) *flat.Value {
		return e.Op(flat.RoughExp2, e.Op(flat.FMul, c.args[0].scalar, e.Real(flat.F32, math.Log2E)))
	})
	where(fast, gpu+"Log", func(e *expander, c call) *flat.Value {
		return e.Op(flat.FMul, e.Op(flat.RoughLog2, c.args[0].scalar), e.Real(flat.F32, math.Ln2))
	})
	where(fast, gpu+"Pow", func(e *expander, c call) *flat.Value {
		return e.Op(flat.RoughExp2, e.Op(flat.FMul, c.args[1].scalar, e.Op(flat.RoughLog2, c.args[0].scalar)))
	})
}
