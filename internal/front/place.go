package front

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/ir"
)

// operand is a value, or the address of one.
type operand struct {
	value     *ir.Value
	typ       types.Type
	isAddress bool
}

func (l *lowerer) load(x operand, pos token.Pos) *ir.Value {
	if !x.isAddress {
		return x.value
	}
	return l.at(pos, ir.Load, x.value.Type.Elem, x.value)
}

// place evaluates the indexes and pointers in e. What it returns does the checks,
// which an assignment puts off, and yields e's address if it has one.
func (l *lowerer) place(e ast.Expr) func() operand {
	now := func(x operand) func() operand { return func() operand { return x } }
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := l.info.Uses[e].(*types.Var); ok && isGlobal(v) {
			return now(operand{l.table(v, e.Pos()), v.Type(), true})
		} else if ok {
			return now(l.variables[v])
		}
	case *ast.StarExpr:
		return now(operand{l.expr(e.X, nil), l.info.TypeOf(e), true})
	case *ast.SelectorExpr:
		s := l.info.Selections[e]
		if _, ok := l.info.Uses[e.Sel].(*types.Var); ok && s == nil {
			return l.place(e.Sel)
		} else if ok {
			base := l.base(e.X)
			return func() operand { return l.follow(base(), s.Index(), e.Sel.Pos()) }
		}
	case *ast.IndexExpr:
		if !is[*types.Signature](l.info.TypeOf(e.X)) {
			base, i := l.base(e.X), l.expr(e.Index, nil)
			return func() operand { return l.index(ir.Index, base(), i, e.Lbrack) }
		}
	}
	return now(operand{l.expr(e, nil), l.info.TypeOf(e), false})
}

// base is place for what is indexed or selected from. A pointer or a slice is
// itself an operand, and is read at once.
func (l *lowerer) base(e ast.Expr) func() operand {
	if t := l.info.TypeOf(e); !is[*types.Array](t) && !is[*types.Struct](t) {
		x := operand{l.expr(e, nil), t, false}
		return func() operand { return x }
	}
	return l.place(e)
}

// indirect steps through x if it is a pointer.
func (l *lowerer) indirect(x operand, pos token.Pos) operand {
	if p, ok := core(x.typ).(*types.Pointer); ok {
		return operand{l.load(x, pos), p.Elem(), true}
	}
	return x
}

// follow selects a path of fields.
func (l *lowerer) follow(x operand, path []int, pos token.Pos) operand {
	for _, i := range path {
		x = l.indirect(x, pos)
		field := core(x.typ).(*types.Struct).Field(i)
		l.need(l.decl, field)
		t := l.typ(field.Type(), pos)
		if x.isAddress {
			t = ir.PointerTo(t)
		}
		x.value = l.emit(&ir.Instr{Op: ir.Field, Args: []*ir.Value{x.value}, N: i, Pos: l.pos(pos)}, t)
		x.typ = field.Type()
	}
	return x
}

func (l *lowerer) index(op ir.Op, x operand, i *ir.Value, pos token.Pos) operand {
	x = l.indirect(x, pos)
	switch t := core(x.typ).(type) {
	case *types.Slice:
		x.typ, x.isAddress = t.Elem(), true
	case *types.Array:
		x.typ = t.Elem()
	case *types.Basic:
		x.typ = types.Typ[types.Uint8]
	default:
		if !isBytes(t) {
			refuseMixed(pos, l.describe(t))
		}
		x = operand{l.op(ir.Convert, ir.SliceOf(ir.Byte), l.load(x, pos)), types.Typ[types.Uint8], true}
	}
	t := l.typ(x.typ, pos)
	if x.isAddress {
		t = ir.PointerTo(t)
	}
	x.value = l.at(pos, op, t, x.value, i)
	return x
}

// isBytes tells whether t is a type parameter for string | []byte.
func isBytes(t types.Type) bool {
	all := terms(t)
	return len(all) == 2 && !slices.ContainsFunc(all, func(t types.Type) bool {
		return !types.Identical(t, types.Typ[types.String]) && !types.Identical(t, types.NewSlice(types.Typ[types.Uint8]))
	})
}

func refuseMixed(pos token.Pos, typeParam string) {
	refuse(pos, "the types that "+typeParam+" allows are laid out differently", "constrain it to one shape, such as ~[]E")
}

func (l *lowerer) address(e ast.Expr) *ir.Value {
	x := l.place(e)()
	if !x.isAddress { // a composite literal
		return l.variable(x.value, e.Pos())
	}
	return x.value
}

func (l *lowerer) slice(e *ast.SliceExpr) *ir.Value {
	l.hoist(e.X, e.Low, e.High, e.Max)
	t := l.typ(l.info.TypeOf(e), e.Pos())
	if t.Kind != reflect.Slice && t.Kind != reflect.String && !isBytes(l.info.TypeOf(e)) {
		refuseMixed(e.Pos(), l.describe(l.info.TypeOf(e)))
	}
	args := []*ir.Value{l.base(e.X)().value}
	if e.Low == nil {
		args = append(args, l.zero(ir.Int))
	}
	for _, bound := range []ast.Expr{e.Low, e.High, e.Max} {
		if bound != nil {
			args = append(args, l.expr(bound, nil))
		}
	}
	return l.at(e.Lbrack, ir.Reslice, t, args...)
}
