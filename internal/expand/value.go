package expand

import (
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
)

// value is a Go value in pieces. Its type says which fields are used.
type value struct {
	typ    *ir.Type
	scalar *flat.Value
	// ptr belongs to a pointer, a slice or a string. For an array it is where the
	// elements lie, never to change; an array of zeros has none.
	ptr      flat.Pointer
	len, cap *flat.Value
	notNil   bool
	fields   []value
	call     callable // nil for a nil function
}

type callable func(args []value, results []*ir.Type) []value

type slot struct {
	root   *flat.Root
	offset uint64
}

func flatType(t *ir.Type) flat.Type {
	switch {
	case t.Kind == reflect.Bool:
		return flat.Bool
	case t.Kind == reflect.Float32:
		return flat.F32
	case t.Kind == reflect.Float64:
		return flat.F64
	case t.Size == 8:
		return flat.I64
	}
	return flat.I32
}

func (e *expander) zero(t *ir.Type) value {
	v := value{typ: t}
	switch t.Kind {
	case reflect.Array, reflect.Func:
	case reflect.Struct, ir.View:
		for _, f := range t.Fields {
			v.fields = append(v.fields, e.zero(f.Type))
		}
	case reflect.Pointer, reflect.Slice, reflect.String:
		v.ptr, v.len, v.cap = e.PointTo(nil), e.Int(flat.I64, 0), e.Int(flat.I64, 0)
	default:
		v.scalar = e.Const(flatType(t), 0)
	}
	return v
}

func (e *expander) zeros(types []*ir.Type) []value { return e.zero(tuple(types)).fields }

func (e *expander) local(t *ir.Type) flat.Pointer {
	return e.PointTo(e.NewRoot(flat.Root{Space: flat.Local, Type: t, Loops: slices.Clone(e.loops), Where: e.Here}))
}

func (e *expander) constantData(t *ir.Type, data []byte) flat.Pointer {
	return e.PointTo(e.NewRoot(flat.Root{Space: flat.Table, Type: t, Data: data}))
}

func pointerTo(t *ir.Type, p flat.Pointer) value {
	return value{typ: ir.PointerTo(t), ptr: p, notNil: true}
}

func (e *expander) variable(initial value) value {
	p := e.local(initial.typ)
	e.store(p, initial, true)
	return pointerTo(initial.typ, p)
}

func (e *expander) table(u *Unit, name string) value {
	t := u.Tables[slices.IndexFunc(u.Tables, func(t *ir.Table) bool { return t.Name == name })]
	data := t.Data
	if t.Bound != 0 {
		data = u.Bound(t)
	}
	stored, n := t.Type, 0
	if !t.Type.Plain {
		elem := elemOf(t.Type)
		n = len(data) / max(elem.Size, 1)
		stored = ir.ArrayOf(n, elem)
	}
	if _, ok := e.tables[t]; !ok {
		e.tables[t] = e.constantData(stored, data)
	}
	if t.Type.Plain {
		return pointerTo(t.Type, e.tables[t])
	}
	length := e.Int(flat.I64, n)
	if data == nil && t.Bound != 0 {
		length = e.Arg(flat.I64, abi.Two, 0) // anything unknown will do
	}
	return e.variable(value{typ: t.Type, ptr: e.tables[t], len: length, cap: length})
}

func elemOf(t *ir.Type) *ir.Type {
	if t.Kind == reflect.String {
		return ir.Byte
	}
	return t.Elem
}

func (e *expander) stringOf(text string) value {
	if _, ok := e.strings[text]; !ok {
		e.strings[text] = e.constantData(ir.ArrayOf(len(text), ir.Byte), []byte(text))
	}
	n := e.Int(flat.I64, len(text))
	return value{typ: ir.String, ptr: e.strings[text], len: n, cap: n}
}

func (e *expander) constantString(s value, user string) string {
	root := s.ptr.Tag.Root
	switch {
	case s.len.Is(0):
		return ""
	case s.ptr.Tag.Op != flat.Tag || root.Data == nil || s.ptr.Offset.Op != flat.Const || s.len.Op != flat.Const:
		e.refuse(user+" needs a constant string", "give each string a call of its own")
	}
	return string(root.Data[s.ptr.Offset.Imm:][:s.len.Imm])
}

// words lists the parts of a pointer, string or slice as they lie in memory.
func (v *value) words() []**flat.Value {
	return []**flat.Value{&v.ptr.Tag, &v.ptr.Offset, &v.len, &v.cap}[:v.typ.Size/ir.Word]
}

func wordAccess(i int) (flat.Type, flat.Attr) {
	if i == 0 {
		return flat.I32, flat.Attr{Size: 4, IsTag: true}
	}
	return flat.I64, flat.Attr{Size: 8}
}

func (e *expander) load(p flat.Pointer, t *ir.Type) value {
	v := value{typ: t}
	switch t.Kind {
	case reflect.Struct, ir.View:
		for _, f := range t.Fields {
			v.fields = append(v.fields, e.load(e.Advance(p, f.Offset), f.Type))
		}
	case reflect.Array:
		if v.ptr = p; p.Tag.Op != flat.Tag || p.Tag.Root == nil || !p.Tag.Root.ReadOnly() {
			v.ptr = e.variable(v).ptr
		}
	case reflect.Func:
		v.call = e.funcs[e.slotAt(p)]
	case reflect.Pointer, reflect.Slice, reflect.String:
		for i, word := range v.words() {
			typ, attr := wordAccess(i)
			*word = e.Access(flat.Load, typ, attr, e.Advance(p, i*ir.Word))
		}
		if t.Kind == reflect.String {
			v.cap = v.len
		}
	default:
		v.scalar = e.Access(flat.Load, flatType(t), flat.Attr{Size: t.Size, Signed: t.Signed() && t.Size < 4}, p)
	}
	return v
}

// store writes v. Only a variable's first value may hold functions.
func (e *expander) store(p flat.Pointer, v value, first bool) {
	switch t := v.typ; t.Kind {
	case reflect.Struct, ir.View:
		for i, f := range t.Fields {
			e.store(e.Advance(p, f.Offset), v.fields[i], first)
		}
	case reflect.Array:
		e.eachIndex(t, func(i *flat.Value) { e.store(e.elementAt(p, t.Elem, i), e.element(v, i), first) })
	case reflect.Func:
		if !first {
			e.refuseChosenFunc()
		}
		e.funcs[e.slotAt(p)] = v.call
	case reflect.Pointer, reflect.Slice, reflect.String:
		for i, word := range v.words() {
			_, attr := wordAccess(i)
			e.Access(flat.Store, flat.Void, attr, e.Advance(p, i*ir.Word), *word)
		}
	default:
		e.Access(flat.Store, flat.Void, flat.Attr{Size: t.Size}, p, v.scalar)
	}
}

func (e *expander) slotAt(p flat.Pointer) slot {
	if p.Tag.Op != flat.Tag || p.Offset.Op != flat.Const {
		e.refuseChosenFunc()
	}
	return slot{p.Tag.Root, p.Offset.Imm}
}

func (e *expander) refuseChosenFunc() {
	e.refuse("a function value must be known when the kernel is compiled, and this one is chosen as it runs",
		"set it once, where it is declared, or call each function in a branch of its own")
}

func (e *expander) elementAt(p flat.Pointer, elem *ir.Type, i *flat.Value) flat.Pointer {
	return flat.Pointer{Tag: p.Tag, Offset: e.Op(flat.Add, p.Offset, e.With(flat.Mul, i, elem.Size))}
}

// element reads an array value or a string at an index that is in range.
func (e *expander) element(array value, i *flat.Value) value {
	elem := elemOf(array.typ)
	switch {
	case array.ptr.Tag == nil:
		return e.zero(elem)
	case elem.Kind == reflect.Array: // as constant as the array it is part of
		return value{typ: elem, ptr: e.elementAt(array.ptr, elem, i)}
	}
	return e.load(e.elementAt(array.ptr, elem, i), elem)
}

func (e *expander) eachIndex(array *ir.Type, do func(i *flat.Value)) {
	switch n := scalars(array); {
	case n > flat.MaxUnrolled:
		e.Count(e.Int(flat.I32, 0), e.Int(flat.I32, array.Len), 1, func(i *flat.Value) { do(e.Convert(flat.ZExt, flat.I64, i)) })
	case n > 0:
		for i := range array.Len {
			do(e.Int(flat.I64, i))
		}
	}
}

func scalars(t *ir.Type) (n int) {
	switch t.Kind {
	case reflect.Array:
		return t.Len * scalars(t.Elem)
	case reflect.Struct:
		for _, f := range t.Fields {
			n += scalars(f.Type)
		}
		return n
	}
	return 1
}
