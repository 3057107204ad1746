package expand

import (
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
)

func defineAtomics() {
	for _, suffix := range []string{"Int32", "Int64", "Uint32", "Uint64", "Uintptr"} {
		define := func(name string, f scalarFunc) { primitives["sync/atomic:"+name+suffix] = f }
		define("Load", atomicAccess(flat.AtomicLoad, true))
		define("Store", atomicAccess(flat.AtomicStore, true))
		define("Swap", atomicAccess(flat.AtomicSwap, true))
		define("CompareAndSwap", atomicAccess(flat.AtomicCAS, true))
		define("And", atomicUpdate(ir.And, true))
		define("Or", atomicUpdate(ir.Or, true))
		define("Add", func(e *expander, c call) *flat.Value { // alone in returning the new value
			return e.Op(flat.Add, atomicUpdate(ir.Add, true)(e, c), c.args[1].scalar)
		})
	}
	primitives[native+"Load"] = atomicAccess(flat.AtomicLoad, false)
	primitives[native+"Store"] = atomicAccess(flat.AtomicStore, false)
	primitives[native+"CompareAndSwap"] = atomicAccess(flat.AtomicCAS, false)
	primitives[gpu+"AtomicAdd"] = atomicUpdate(ir.Add, false)
	primitives[gpu+"AtomicMin"] = atomicUpdate(ir.Min, false)
	primitives[gpu+"AtomicMax"] = atomicUpdate(ir.Max, false)
}

// atomicAccess moves floats as their bits.
func atomicAccess(op flat.Op, ordered bool) scalarFunc {
	return func(e *expander, c call) *flat.Value {
		t := flatType(c.args[0].typ.Elem)
		operands := c.scalars()[1:]
		for i, v := range operands {
			operands[i] = e.ToBits(v)
		}
		old := e.Access(op, pick(op == flat.AtomicStore, flat.Void, t.Bits()), flat.Attr{Size: t.Size(), Ordered: ordered}, e.deref(c.args[0]), operands...)
		switch op {
		case flat.AtomicStore:
			return nil
		case flat.AtomicCAS:
			return e.Op(flat.Eq, old, operands[0])
		}
		return e.FromBits(t, old)
	}
}

func atomicUpdate(op ir.Op, ordered bool) scalarFunc {
	return func(e *expander, c call) *flat.Value {
		t, v := c.args[1].typ, c.args[1].scalar
		combine := integerOpFor(op, t)
		if t.Float() {
			combine, v = floatOps[op], e.Op(flat.Round, v)
		}
		return e.Access(flat.AtomicUpdate, v.Type, flat.Attr{Imm: uint64(combine), Size: t.Size, Ordered: ordered}, e.deref(c.args[0]), v)
	}
}
