package ir

import (
	"fmt"
	"reflect"
	"strings"
)

// Kind is a type's kind: one of package reflect's, or View or Param.
type Kind = reflect.Kind

// The kinds that reflect lacks.
const (
	View  = reflect.UnsafePointer + 1 + iota // gpu.View[Elem]
	Param                                    // type parameter number Len
)

// Type is a Go type without its names. Types are equal when their texts are.
type Type struct {
	Kind   Kind
	Elem   *Type
	Len    int
	Fields []StructField // of a struct, or of the struct that stands for a view

	// Size and Align are Go's on a 64-bit machine, if the type is Plain.
	Size, Align int
	// Plain types hold no pointer, slice, string or function.
	Plain bool
	// Generic types mention a type parameter, and have no layout.
	Generic bool

	text string
}

// StructField is one field of a struct.
type StructField struct {
	Type   *Type
	Blank  bool // named _, so that comparisons skip it
	Offset int
}

// String returns the text form.
func (t *Type) String() string { return t.text }

// Is tells whether t and u are the same type.
func (t *Type) Is(u *Type) bool { return t.text == u.text }

// Integer tells whether t is an integer type.
func (t *Type) Integer() bool { return t.Kind >= reflect.Int && t.Kind <= reflect.Uintptr }

// Signed tells whether t is a signed integer type.
func (t *Type) Signed() bool { return t.Kind >= reflect.Int && t.Kind <= reflect.Int64 }

// Float tells whether t is a floating-point type.
func (t *Type) Float() bool { return t.Kind == reflect.Float32 || t.Kind == reflect.Float64 }

// Scalar tells whether t is a number or a bool.
func (t *Type) Scalar() bool { return t.Integer() || t.Float() || t.Kind == reflect.Bool }

// Word is the size of each part of a pointer (root, offset), a string (and
// length) or a slice (and capacity) in an item's own memory.
const Word = 8

var basics = func() map[Kind]*Type {
	types := map[Kind]*Type{
		reflect.String: {Kind: reflect.String, Size: 3 * Word, Align: Word, text: "string"},
		reflect.Func:   {Kind: reflect.Func, Size: Word, Align: Word, text: "func"},
	}
	for size, kinds := range map[int][]Kind{
		1: {reflect.Bool, reflect.Int8, reflect.Uint8},
		2: {reflect.Int16, reflect.Uint16},
		4: {reflect.Int32, reflect.Uint32, reflect.Float32},
		8: {reflect.Int, reflect.Int64, reflect.Uint, reflect.Uint64, reflect.Uintptr, reflect.Float64},
	} {
		for _, k := range kinds {
			types[k] = &Type{Kind: k, Size: size, Align: size, Plain: true, text: k.String()}
		}
	}
	return types
}()

// Types that are needed often.
var (
	Bool   = Basic(reflect.Bool)
	Byte   = Basic(reflect.Uint8)
	Int    = Basic(reflect.Int)
	String = Basic(reflect.String)
	// FuncValue is the type of all function values.
	FuncValue = Basic(reflect.Func)
	// Item stands for gpu.Item, which a device need not pass around.
	Item = StructOf()
)

// Basic returns the type of a kind that has no parts, or nil.
func Basic(k Kind) *Type { return basics[k] }

// ParamOf returns type parameter number n.
func ParamOf(n int) *Type { return &Type{Kind: Param, Len: n, Generic: true, text: fmt.Sprint("$", n)} }

// PointerTo returns *elem.
func PointerTo(elem *Type) *Type {
	return &Type{Kind: reflect.Pointer, Elem: elem, Size: 2 * Word, Align: Word, Generic: elem.Generic, text: "*" + elem.text}
}

// SliceOf returns []elem.
func SliceOf(elem *Type) *Type {
	return &Type{Kind: reflect.Slice, Elem: elem, Size: 4 * Word, Align: Word, Generic: elem.Generic, text: "[]" + elem.text}
}

// ArrayOf returns [n]elem.
func ArrayOf(n int, elem *Type) *Type {
	return &Type{
		Kind: reflect.Array, Elem: elem, Len: n, Size: n * elem.Size, Align: elem.Align,
		Plain: elem.Plain, Generic: elem.Generic, text: fmt.Sprintf("[%d]%s", n, elem.text),
	}
}

// StructOf lays out a struct.
func StructOf(fields ...StructField) *Type {
	t := &Type{Kind: reflect.Struct, Align: 1, Plain: true}
	texts := make([]string, len(fields))
	for i, f := range fields {
		if texts[i] = f.Type.text; f.Blank {
			texts[i] = "_" + texts[i]
		}
		f.Offset = alignUp(t.Size, f.Type.Align)
		t.Size = f.Offset + f.Type.Size
		t.Align = max(t.Align, f.Type.Align)
		t.Plain = t.Plain && f.Type.Plain
		t.Generic = t.Generic || f.Type.Generic
		t.Fields = append(t.Fields, f)
	}
	if t.Size > 0 && fields[len(fields)-1].Type.Size == 0 {
		t.Size++ // Go pads, so that the last field's address stays inside the struct
	}
	t.Size = alignUp(t.Size, t.Align)
	t.text = "{" + strings.Join(texts, ",") + "}"
	return t
}

// ViewOf returns gpu.View[elem], whose fields are its elements and its abi.View.
func ViewOf(elem *Type) *Type {
	corner := StructField{Type: ArrayOf(3, Int)}
	box, stride := StructField{Type: StructOf(corner, corner)}, StructField{Type: Int}
	t := StructOf(StructField{Type: SliceOf(elem)}, StructField{Type: StructOf(box, stride, stride, box)})
	t.Kind, t.Elem, t.text = View, elem, "view:"+elem.text
	return t
}

func alignUp(n, align int) int {
	align = max(align, 1)
	return (n + align - 1) / align * align
}

// With returns t with its type parameters replaced.
func (t *Type) With(args []*Type) *Type {
	if !t.Generic {
		return t
	}
	switch t.Kind {
	case Param:
		return args[t.Len]
	case reflect.Pointer:
		return PointerTo(t.Elem.With(args))
	case reflect.Slice:
		return SliceOf(t.Elem.With(args))
	case reflect.Array:
		return ArrayOf(t.Len, t.Elem.With(args))
	case View:
		return ViewOf(t.Elem.With(args))
	}
	fields := make([]StructField, len(t.Fields))
	for i, f := range t.Fields {
		fields[i] = StructField{Type: f.Type.With(args), Blank: f.Blank}
	}
	return StructOf(fields...)
}

// TypeOf converts a plain Go type.
func TypeOf(t reflect.Type) (*Type, error) {
	switch t.Kind() {
	case reflect.Array:
		elem, err := TypeOf(t.Elem())
		if err != nil {
			return nil, err
		}
		return ArrayOf(t.Len(), elem), nil
	case reflect.Struct:
		var fields []StructField
		for f := range t.Fields() {
			field, err := TypeOf(f.Type)
			if err != nil {
				return nil, err
			}
			fields = append(fields, StructField{Type: field, Blank: f.Name == "_"})
		}
		return StructOf(fields...), nil
	}
	if basic := Basic(t.Kind()); basic != nil && basic.Plain {
		return basic, nil
	}
	return nil, fmt.Errorf("%v cannot go to a device; use numbers and bools, and arrays and structs of them", t)
}
