package expand

import (
	"math/big"
	"reflect"
	"strconv"

	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
)

// compute expands an instruction that has one result, of type t.
func (e *expander) compute(in *ir.Instr, t *ir.Type, args []value) value {
	switch in.Op {
	case ir.Const:
		return e.constant(in.Text, t)
	case ir.Zero:
		return e.zero(t)
	case ir.Compose:
		return e.compose(t, args)
	}
	x := args[0]
	switch in.Op {
	case ir.Var:
		return e.variable(x)
	case ir.Load:
		return e.load(e.deref(x), t)
	case ir.Convert:
		return e.convert(x, t)
	case ir.Field:
		if x.typ.Kind != reflect.Pointer {
			return x.fields[in.N]
		}
		return pointerTo(t.Elem, e.Advance(e.deref(x), x.typ.Elem.Fields[in.N].Offset))
	case ir.Index, ir.Element:
		return e.index(x, args[1], in.Op == ir.Index)
	case ir.Reslice:
		return e.reslice(x, args[1:])
	case ir.Len:
		return value{scalar: e.length(x)}
	case ir.Cap:
		return value{scalar: e.capacity(x)}
	case ir.Copy:
		src := args[1]
		src.typ = x.typ // a string's bytes
		return e.call(nil, soft+"Copy", call{[]value{x, src}, []*ir.Type{x.typ.Elem}, []*ir.Type{ir.Int}})[0]
	case ir.Equal:
		return value{scalar: e.equal(x, args[1])}
	}
	switch y := args[len(args)-1]; {
	case x.typ.Kind == reflect.String:
		e.refuse("a kernel cannot join or order strings", "index their bytes, or use integer constants")
	case x.typ.Float():
		return value{scalar: e.floatOp(in.Op, x.scalar, y.scalar)}
	case x.typ.Integer():
		return value{scalar: e.integerOp(in.Op, x, y)}
	}
	return value{scalar: e.Op(flat.Not, x.scalar)}
}

func (e *expander) constant(text string, t *ir.Type) value {
	switch {
	case t.Kind == reflect.String:
		return e.stringOf(text)
	case t.Kind == reflect.Bool:
		return value{scalar: e.Truth(must(strconv.ParseBool(text)))}
	case t.Float():
		return value{scalar: e.Real(flatType(t), must(strconv.ParseFloat(text, 8*t.Size)))}
	}
	n, ok := new(big.Int).SetString(text, 10)
	if !ok || !t.Integer() {
		e.refuse("the constant "+text+" does not fit "+t.String(), "run weftgen")
	}
	if n.Sign() < 0 {
		return value{scalar: e.Const(flatType(t), uint64(n.Int64()))}
	}
	return value{scalar: e.Const(flatType(t), n.Uint64())}
}

func (e *expander) compose(t *ir.Type, parts []value) value {
	if t.Kind != reflect.Array {
		return value{fields: parts}
	}
	p := e.local(t)
	for i, part := range parts {
		e.store(e.Advance(p, i*t.Elem.Size), part, true)
	}
	return value{ptr: p}
}

func (e *expander) equal(x, y value) *flat.Value {
	switch t := x.typ; t.Kind {
	case reflect.Struct, ir.View:
		all := e.Truth(true)
		for i, f := range t.Fields {
			if !f.Blank {
				all = e.Op(flat.And, all, e.equal(x.fields[i], y.fields[i]))
			}
		}
		return all
	case reflect.Array:
		all := e.Variable(e.Truth(true))
		e.eachIndex(t, func(i *flat.Value) {
			e.Store(all, e.Op(flat.And, e.Load(flat.Bool, all), e.equal(e.element(x, i), e.element(y, i))))
		})
		return e.Load(flat.Bool, all)
	case reflect.Func: // one of them is nil
		return e.Truth(x.call == nil && y.call == nil)
	case reflect.Pointer, reflect.Slice:
		if null := e.Tag(nil); x.ptr.Tag == null || y.ptr.Tag == null {
			return e.Op(flat.Eq, x.ptr.Tag, y.ptr.Tag)
		}
		return e.Op(flat.Eq, e.address(x.ptr), e.address(y.ptr)) // two buffers may be one
	case reflect.String:
		return e.call(nil, soft+"SameString", call{args: []value{x, y}, results: []*ir.Type{ir.Bool}})[0].scalar
	case reflect.Float32, reflect.Float64:
		return e.Op(flat.FEq, x.scalar, y.scalar)
	}
	return e.Op(flat.Eq, x.scalar, y.scalar)
}

func (e *expander) address(p flat.Pointer) *flat.Value {
	return e.Access(flat.Address, flat.I64, flat.Attr{}, p)
}

func (e *expander) convert(x value, to *ir.Type) value {
	from, t := x.typ, flatType(to)
	switch {
	case from.Integer() && to.Integer():
		return value{scalar: e.resize(x, to)}
	case from.Integer() && to.Float():
		return value{scalar: e.Convert(pick(from.Signed(), flat.SToF, flat.UToF), t, x.scalar)}
	case from.Float() && to.Integer():
		return value{scalar: e.wrap(to, e.Convert(pick(to.Signed() || to.Size < 4, flat.FToS, flat.FToU), t, x.scalar))}
	case from.Float() && from.Is(to):
		return value{scalar: e.Op(flat.Round, x.scalar)}
	case from.Float():
		return value{scalar: e.Convert(flat.FToF, t, x.scalar)}
	case from.Kind == reflect.Slice && to.Kind == reflect.Pointer:
		e.Check(e.atMost(e.Int(flat.I64, to.Elem.Len), x.len), shortSliceSite(to.Elem.Len), x.len)
		return value{ptr: x.ptr, notNil: to.Elem.Len > 0}
	case from.Kind == reflect.String && to.Kind == reflect.Slice: // only to be indexed
	case !from.Is(to):
		e.refuse("a kernel cannot convert "+from.String()+" to "+to.String(), "copy the elements one by one")
	}
	return x
}

func pick[T any](cond bool, yes, no T) T {
	if cond {
		return yes
	}
	return no
}
