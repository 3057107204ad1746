package ir

import (
	"reflect"
	"slices"
	"strings"
)

func (m *Module) verifyHeader() {
	for _, e := range m.Entries {
		if m.funcs[e.Name] == nil {
			failf("entry %q has no function", e.Name)
		}
		if slices.ContainsFunc(e.Uses, func(d int) bool { return d < 1 || d > len(m.Decls) }) {
			failf("entry %q uses an unknown declaration", e.Name)
		}
		if e.Group != [3]int{} && slices.Contains(e.Group[:], 0) {
			failf("kernel %q has an empty group", e.Name)
		}
	}
	for _, t := range m.Tables {
		if t.Type.Generic || t.Bound == 0 && t.Type.Plain && len(t.Data) != t.Type.Size {
			failf("table %q does not fit its type", t.Name)
		}
	}
}

// Verify checks the scopes, operand counts and types of f, a function of m.
// What depends on a type parameter is checked as far as that allows.
func (m *Module) Verify(f *Func) (err error) {
	defer catch(&err)
	if f.Decl > len(m.Decls) {
		failf("func %q: unknown declaration", f.Name)
	}
	v := &verifier{module: m, fn: f, visible: map[*Value]bool{}}
	v.block(f.Body, f.Results, 0)
	return nil
}

type verifier struct {
	module  *Module
	fn      *Func
	visible map[*Value]bool
}

// block verifies b, which is inside depth Scopes and Loops of a function that returns results.
func (v *verifier) block(b *Block, results []*Type, depth int) {
	defined := slices.Clone(b.Params)
	v.show(b.Params)
	for i, in := range b.Instrs {
		for _, a := range in.Args {
			v.require(in, v.visible[a], "an operand is out of scope")
		}
		for _, t := range in.Types {
			v.require(in, v.knownParams(t), "unknown type parameter")
		}
		s, known := shapes[in.Op]
		v.require(in, known, "unknown operation")
		v.require(in, s.args.holds(len(in.Args)) && s.results.holds(len(in.Results)) && s.blocks.holds(len(in.Blocks)),
			"wrong number of operands, results or blocks")
		v.require(in, !in.Op.Ends() || i == len(b.Instrs)-1, "instructions follow it")
		v.require(in, v.typesFit(in, results), "the types do not fit")
		v.require(in, in.Op != Break || in.N < depth, "no such block")
		for _, inner := range in.Blocks {
			switch in.Op {
			case Closure:
				v.block(inner, in.Types, 0)
			case If:
				v.block(inner, results, depth)
			default:
				v.block(inner, results, depth+1)
			}
		}
		v.show(in.Results)
		defined = append(defined, in.Results...)
	}
	for _, d := range defined {
		delete(v.visible, d)
	}
}

func (v *verifier) show(values []*Value) {
	for _, d := range values {
		if !v.knownParams(d.Type) {
			failf("func %q: v%d has an unknown type parameter", v.fn.Name, d.ID)
		}
		v.visible[d] = true
	}
}

func (v *verifier) knownParams(t *Type) bool {
	switch {
	case !t.Generic:
		return true
	case t.Kind == Param:
		return t.Len < v.fn.TypeParams
	case t.Elem != nil:
		return v.knownParams(t.Elem)
	}
	return !slices.ContainsFunc(t.Fields, func(f StructField) bool { return !v.knownParams(f.Type) })
}

func (v *verifier) require(in *Instr, ok bool, problem string) {
	if !ok {
		var w strings.Builder
		in.print(&w, "")
		line, _, _ := strings.Cut(w.String(), "\n")
		failf("func %q: %s: %s", v.fn.Name, line, problem)
	}
}

type count struct{ least, most int }

func (c count) holds(n int) bool { return c.least <= n && n <= c.most }

type shape struct{ args, results, blocks count }

var shapes = func() map[Op]shape {
	none, one, two, some := count{}, count{1, 1}, count{2, 2}, count{0, 1 << 30}
	shapes := map[Op]shape{}
	add := func(s shape, ops ...Op) {
		for _, op := range ops {
			shapes[op] = s
		}
	}
	add(shape{none, one, none}, Const, Zero, TableOf)
	add(shape{one, one, none}, Convert, Var, Load, Field, Len, Cap, Neg, Not)
	add(shape{two, one, none}, Index, Element, Copy, Add, Sub, Mul, Div, Rem, And, Or, Xor, AndNot,
		Shl, Shr, Min, Max, Equal, Less, LessEqual)
	add(shape{some, one, none}, Compose)
	add(shape{count{2, 4}, one, none}, Reslice)
	add(shape{two, none, none}, Store)
	add(shape{one, none, none}, Clear, Panic, Assert)
	add(shape{some, some, none}, Call)
	add(shape{count{1, some.most}, some, none}, Apply)
	add(shape{none, one, one}, Closure)
	add(shape{one, none, count{1, 2}}, If)
	add(shape{none, none, one}, Scope, Loop)
	add(shape{none, none, none}, Break)
	add(shape{some, none, none}, Return, Printf)
	return shapes
}()

// anyType stands for what a type parameter hides.
var anyType = ParamOf(0)

func fits(a, b *Type) bool { return a.Is(b) || a.Generic || b.Generic }

func isKind(t *Type, kinds ...Kind) bool { return t.Kind == Param || slices.Contains(kinds, t.Kind) }

func isInteger(t *Type) bool { return t.Integer() || t.Kind == Param }

func elemOf(t *Type) *Type {
	switch {
	case t.Kind == reflect.String:
		return Byte
	case t.Elem == nil:
		return anyType
	}
	return t.Elem
}

func valuesFit(values []*Value, types []*Type) bool {
	return slices.EqualFunc(values, types, func(v *Value, t *Type) bool { return fits(v.Type, t) })
}

func (v *verifier) typesFit(in *Instr, results []*Type) bool {
	var x, y, result *Type
	if len(in.Args) > 0 {
		x, y = in.Args[0].Type, in.Args[len(in.Args)-1].Type
	}
	if len(in.Results) > 0 {
		result = in.Results[0].Type
	}
	switch in.Op {
	case Const:
		return result.Scalar() || isKind(result, reflect.String)
	case Compose:
		return result.Kind == Param || valuesFit(in.Args, parts(result, len(in.Args)))
	case Var:
		return fits(result, PointerTo(x))
	case TableOf:
		return slices.ContainsFunc(v.module.Tables, func(t *Table) bool { return t.Name == in.Text && result.Is(PointerTo(t.Type)) })
	case Load:
		return isKind(x, reflect.Pointer) && fits(elemOf(x), result)
	case Store:
		return isKind(x, reflect.Pointer) && fits(elemOf(x), y)
	case Field:
		if x.Kind == reflect.Pointer {
			x, result = x.Elem, elemOf(result)
		}
		return x.Kind == Param || in.N < len(x.Fields) && fits(x.Fields[in.N].Type, result)
	case Index, Element:
		if x.Kind == reflect.Pointer || x.Kind == reflect.Slice {
			result = elemOf(result)
		}
		if x.Kind == reflect.Pointer {
			x = x.Elem
		}
		return isKind(x, reflect.Array, reflect.Slice, reflect.String) && isInteger(y) && fits(elemOf(x), result)
	case Reslice:
		return isKind(x, reflect.Pointer, reflect.Slice, reflect.String) && isKind(result, reflect.Slice, reflect.String) &&
			!slices.ContainsFunc(in.Args[1:], func(a *Value) bool { return !isInteger(a.Type) })
	case Len, Cap:
		return isKind(x, reflect.Pointer, reflect.Array, reflect.Slice, reflect.String) && result.Is(Int)
	case Copy, Clear:
		return isKind(x, reflect.Slice) && isKind(y, reflect.Slice, reflect.String) && fits(elemOf(x), elemOf(y))
	case Add, Sub, Mul, Div, Min, Max, Neg:
		return (isInteger(x) || x.Float()) && fits(x, y) && fits(x, result)
	case Rem, And, Or, Xor, AndNot:
		return isInteger(x) && fits(x, y) && fits(x, result)
	case Not:
		return (isInteger(x) || x.Is(Bool)) && fits(x, result)
	case Shl, Shr:
		return isInteger(x) && isInteger(y) && fits(x, result)
	case Equal:
		return fits(x, y) && result.Is(Bool)
	case Less, LessEqual:
		return (isInteger(x) || x.Float()) && fits(x, y) && result.Is(Bool)
	case Closure:
		return result.Is(FuncValue)
	case Apply:
		return fits(x, FuncValue)
	case If, Assert:
		return fits(x, Bool)
	case Return:
		return valuesFit(in.Args, results)
	case Panic:
		return fits(x, String)
	}
	return true
}

// parts lists the types that make up t, which should have n of them.
func parts(t *Type, n int) (types []*Type) {
	if t.Kind == reflect.Array && t.Len == n {
		return slices.Repeat([]*Type{t.Elem}, n)
	}
	for _, f := range t.Fields {
		types = append(types, f.Type)
	}
	return types
}
