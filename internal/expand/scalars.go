package expand

import (
	"reflect"

	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
)

// This file has the primitives that take a value of any plain type apart.

// eachScalar visits the scalars of v, which starts at a byte of something larger, in order.
func (e *expander) eachScalar(v value, at int, visit func(v value, at int)) {
	switch t := v.typ; t.Kind {
	case reflect.Struct:
		for i, f := range t.Fields {
			e.eachScalar(v.fields[i], at+f.Offset, visit)
		}
	case reflect.Array:
		for i := range t.Len {
			e.eachScalar(e.element(v, e.Int(flat.I64, i)), at+i*t.Elem.Size, visit)
		}
	default:
		visit(v, at)
	}
}

// assemble makes a t of the scalars that it asks for, in the order of eachScalar.
func (e *expander) assemble(t *ir.Type, at int, scalar func(t *ir.Type, at int) *flat.Value) value {
	v := value{typ: t}
	switch t.Kind {
	case reflect.Struct:
		for _, f := range t.Fields {
			v.fields = append(v.fields, e.assemble(f.Type, at+f.Offset, scalar))
		}
	case reflect.Array:
		v.ptr = e.local(t)
		for i := range t.Len {
			e.store(e.Advance(v.ptr, i*t.Elem.Size), e.assemble(t.Elem, at+i*t.Elem.Size, scalar), true)
		}
	default:
		v.scalar = scalar(t, at)
	}
	return v
}

func (e *expander) requirePlain(user string, types ...*ir.Type) {
	for _, t := range types {
		if !t.Plain {
			e.refuse(user+" cannot take pointers, slices or functions", "use indexes")
		}
		if scalars(t) > maxValues {
			e.refuse(user+" cannot take a value of over a million numbers", "take it in parts, in a loop")
		}
	}
}

func (e *expander) shuffle(c call) []value {
	e.requirePlain("gpu.SubgroupShuffle", c.results[0])
	e.Cooperative = true
	lane, theirs := e.Convert(flat.Narrow, flat.I32, c.args[2].scalar), map[int]*flat.Value{}
	e.eachScalar(c.args[1], 0, func(v value, at int) { theirs[at] = e.Do(flat.Shuffle, flatType(v.typ), v.scalar, lane) })
	return []value{e.assemble(c.results[0], 0, func(_ *ir.Type, at int) *flat.Value { return theirs[at] })}
}

// bitcast goes by way of 32-bit words, which no scalar of four bytes or fewer straddles.
func (e *expander) bitcast(c call) []value {
	from, to := c.args[0], c.results[0]
	e.requirePlain("gpu.Bitcast", from.typ, to)
	words := make([]*flat.Value, max(from.typ.Size, to.Size)/4+1)
	for i := range words {
		words[i] = e.Int(flat.I32, 0)
	}
	e.eachScalar(from, 0, func(v value, at int) {
		if bits := e.ToBits(v.scalar); v.typ.Size == 8 {
			words[at/4], words[at/4+1] = e.Halves(bits)
		} else {
			words[at/4] = e.Op(flat.Or, words[at/4], e.With(flat.Shl, e.With(flat.And, bits, 1<<(8*v.typ.Size)-1), at%4*8))
		}
	})
	return []value{e.assemble(to, 0, func(t *ir.Type, at int) *flat.Value {
		if t.Size == 8 {
			return e.FromBits(flatType(t), e.Join(words[at/4], words[at/4+1]))
		}
		top := e.With(flat.Shl, words[at/4], 32-8*(at%4+t.Size))
		return e.FromBits(flatType(t), e.With(pick(t.Signed(), flat.AShr, flat.LShr), top, 32-8*t.Size))
	})}
}
