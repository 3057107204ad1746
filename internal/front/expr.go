package front

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math/big"
	"reflect"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/internal/ir"
)

// hoist evaluates the calls, slicings and logical operators in exprs, from left to
// right, and keeps their values for expr. Go leaves open whether x + f() reads x
// before the call; the Go compiler, which the CPU backend runs, reads it after.
func (l *lowerer) hoist(exprs ...ast.Expr) {
	visit := func(n ast.Node) bool {
		e, ok := n.(ast.Expr)
		if !ok {
			return true
		}
		if _, done := l.evaluated[e]; done || l.info.Types[e].Value != nil || l.info.Types[e].IsType() {
			return false
		}
		switch e := e.(type) {
		case *ast.FuncLit:
		case *ast.SliceExpr:
			l.evaluated[e] = []*ir.Value{l.slice(e)}
		case *ast.CallExpr:
			if l.info.Types[e.Fun].IsType() {
				return true
			}
			l.evaluated[e] = l.call(e)
		case *ast.BinaryExpr:
			if e.Op != token.LAND && e.Op != token.LOR {
				return true
			}
			l.evaluated[e] = []*ir.Value{l.shortCircuit(e.Op, l.full(e.X, ir.Bool), e.X.Pos(), func() *ir.Value { return l.full(e.Y, ir.Bool) })}
		default:
			return true
		}
		return false
	}
	for _, e := range exprs {
		if e != nil {
			ast.Inspect(e, visit)
		}
	}
}

// full evaluates an expression that is not part of a larger one.
func (l *lowerer) full(e ast.Expr, want *ir.Type) *ir.Value {
	l.hoist(e)
	return l.expr(e, want)
}

// results returns the values of an expression that hoist evaluates.
func (l *lowerer) results(e ast.Expr) []*ir.Value {
	e = ast.Unparen(e)
	l.hoist(e)
	values, ok := l.evaluated[e]
	if !ok { // v, ok = a map's element, a receive or an assertion
		l.expr(e, nil)
	}
	delete(l.evaluated, e) // a clause reached by fallthrough is lowered again
	return values
}

// constantOf returns e's value, or nil. Package math is read as if this
// architecture had no assembly for it.
func (l *lowerer) constantOf(e ast.Expr) constant.Value {
	if id, ok := e.(*ast.Ident); ok && l.pkg.PkgPath == "math" && strings.HasPrefix(id.Name, "haveArch") {
		return constant.MakeBool(false)
	}
	return l.info.Types[e].Value
}

// expr evaluates a hoisted expression. want is the type of nil.
func (l *lowerer) expr(e ast.Expr, want *ir.Type) *ir.Value {
	e = ast.Unparen(e)
	if _, ok := l.evaluated[e]; ok {
		return l.results(e)[0]
	}
	if l.info.Types[e].IsNil() {
		return l.zero(want)
	}
	switch e := e.(type) {
	case *ast.TypeAssertExpr:
		refuse(e.Pos(), "a type assertion needs an interface value, which a kernel cannot use", "use a concrete type")
	case *ast.IndexExpr:
		l.typ(l.info.TypeOf(e.X), e.Pos()) // names a map before its two results confuse the matter
	case *ast.UnaryExpr:
		l.typ(l.info.TypeOf(e.X), e.Pos()) // likewise a channel
	}
	t := l.typ(l.info.TypeOf(e), e.Pos())
	if value := l.constantOf(e); value != nil {
		return l.constant(value, t)
	}
	if t.Kind == reflect.Func {
		if f := l.funcValue(e); f != nil {
			return f
		}
	}
	switch e := e.(type) {
	case *ast.CompositeLit:
		return l.literal(e, t)
	case *ast.CallExpr:
		return l.convert(l.expr(e.Args[0], t), t, e)
	case *ast.UnaryExpr:
		return l.unary(e, t)
	case *ast.BinaryExpr:
		if l.info.Types[ast.Unparen(e.X)].IsNil() {
			y := l.expr(e.Y, nil)
			return l.binary(e.Op, e.OpPos, y, l.zero(y.Type))
		}
		x := l.expr(e.X, nil)
		return l.binary(e.Op, e.OpPos, x, l.rightOperand(e.Op, e.Y, x.Type))
	}
	return l.load(l.place(e)(), e.End()-1)
}

func (l *lowerer) constant(value constant.Value, t *ir.Type) *ir.Value {
	in := &ir.Instr{Op: ir.Const}
	switch whole := constant.ToInt(value); {
	case value.Kind() == constant.String:
		in.Text = constant.StringVal(value)
	case value.Kind() == constant.Bool:
		in.Text = value.String()
	case t.Kind == reflect.Float32:
		f, _ := constant.Float32Val(value)
		in.Text = strconv.FormatFloat(float64(f), 'g', -1, 32)
	case t.Kind == reflect.Float64:
		f, _ := constant.Float64Val(value)
		in.Text = strconv.FormatFloat(f, 'g', -1, 64)
	case whole.Kind() == constant.Int:
		in.Text = whole.ExactString()
	default: // of a type parameter: enough digits to round well to either width
		exact := new(big.Float).SetPrec(256)
		switch v := constant.Val(constant.ToFloat(value)).(type) {
		case *big.Rat:
			exact.SetRat(v)
		case *big.Float:
			exact.Set(v)
		}
		in.Text = exact.Text('g', 60)
	}
	return l.emit(in, t)
}

func (l *lowerer) convert(x *ir.Value, to *ir.Type, e *ast.CallExpr) *ir.Value {
	switch from := x.Type; {
	case from.Is(to) && !to.Float() && to.Kind != ir.Param: // to a float, it still rounds
		return x
	case from.Kind == reflect.String || to.Kind == reflect.String, from.Kind == ir.Param && to.Kind == reflect.Slice:
		refuse(e.Pos(), "converting to or from a string allocates", "index the string, or copy it into an array")
	case from.Kind == reflect.Slice && to.Kind == reflect.Array:
		return l.op(ir.Load, to, l.at(e.Lparen, ir.Convert, ir.PointerTo(to), x))
	}
	return l.at(e.Lparen, ir.Convert, to, x)
}

func (l *lowerer) unary(e *ast.UnaryExpr, t *ir.Type) *ir.Value {
	switch e.Op {
	case token.AND:
		return l.address(e.X)
	case token.ADD:
		return l.expr(e.X, nil)
	case token.SUB:
		return l.op(ir.Neg, t, l.expr(e.X, nil))
	}
	return l.op(ir.Not, t, l.expr(e.X, nil))
}

func (l *lowerer) rightOperand(op token.Token, e ast.Expr, left *ir.Type) *ir.Value {
	if value := l.constantOf(e); value != nil && (op == token.SHL || op == token.SHR) {
		return l.constant(value, ir.Basic(reflect.Uint)) // it may be written 2.0
	}
	return l.expr(e, left)
}

var arithmetic = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.AND_NOT: ir.AndNot, token.SHL: ir.Shl, token.SHR: ir.Shr,
}

func (l *lowerer) binary(op token.Token, pos token.Pos, x, y *ir.Value) *ir.Value {
	if op != token.EQL && op != token.NEQ {
		refuseStrings(x, pos)
	}
	switch op {
	case token.EQL:
		return l.at(pos, ir.Equal, ir.Bool, x, y)
	case token.NEQ:
		return l.op(ir.Not, ir.Bool, l.at(pos, ir.Equal, ir.Bool, x, y))
	case token.LSS:
		return l.op(ir.Less, ir.Bool, x, y)
	case token.LEQ:
		return l.op(ir.LessEqual, ir.Bool, x, y)
	case token.GTR:
		return l.op(ir.Less, ir.Bool, y, x)
	case token.GEQ:
		return l.op(ir.LessEqual, ir.Bool, y, x)
	case token.QUO, token.REM, token.SHL, token.SHR:
		return l.at(pos, arithmetic[op], x.Type, x, y)
	}
	return l.op(arithmetic[op], x.Type, x, y)
}

func refuseStrings(x *ir.Value, pos token.Pos) {
	if x.Type.Kind == reflect.String {
		refuse(pos, "a kernel cannot join or order strings", "index their bytes, or use integer constants")
	}
}

func (l *lowerer) shortCircuit(op token.Token, x *ir.Value, pos token.Pos, y func() *ir.Value) *ir.Value {
	result := l.variable(x, token.NoPos)
	branches := []func(){func() { l.op(ir.Store, nil, result, y()) }}
	if op == token.LOR {
		branches = []func(){func() {}, branches[0]}
	}
	l.branchOn(x, pos, branches...)
	return l.op(ir.Load, ir.Bool, result)
}

// literalPart is a field or an element of a composite literal.
type literalPart struct {
	index int
	value ast.Expr
}

// literalParts also returns the length of a slice of them.
func literalParts(info *types.Info, lit *ast.CompositeLit) (parts []literalPart, length int) {
	t := core(info.TypeOf(lit))
	if p, ok := t.(*types.Pointer); ok {
		t = core(p.Elem())
	}
	next := 0
	for _, e := range lit.Elts {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			e = pair.Value
			if s, ok := t.(*types.Struct); ok {
				for next = 0; s.Field(next).Name() != pair.Key.(*ast.Ident).Name; {
					next++
				}
			} else {
				key, _ := constant.Int64Val(constant.ToInt(info.Types[pair.Key].Value))
				next = int(key)
			}
		}
		parts = append(parts, literalPart{next, e})
		next++
		length = max(length, next)
	}
	return parts, length
}

func (l *lowerer) literal(lit *ast.CompositeLit, t *ir.Type) *ir.Value {
	parts, length := literalParts(l.info, lit)
	switch t.Kind {
	case reflect.Pointer: // &T{...} with &T left out
		return l.variable(l.literal(lit, t.Elem), lit.Pos())
	case reflect.Slice:
		return l.sliceOf(l.literal(lit, ir.ArrayOf(length, t.Elem)), lit.Pos())
	case ir.Param:
		refuseMixed(lit.Pos(), l.describe(l.info.TypeOf(lit)))
	}
	if len(parts) == 0 {
		return l.zero(t)
	}
	partType := func(i int) *ir.Type {
		if t.Kind == reflect.Array {
			return t.Elem
		}
		return t.Fields[i].Type
	}
	if t.Kind == reflect.Array && len(parts) < t.Len {
		array := l.variable(l.zero(t), token.NoPos)
		for _, p := range parts {
			i := l.constant(constant.MakeInt64(int64(p.index)), ir.Int)
			l.at(p.value.Pos(), ir.Store, nil, l.op(ir.Element, ir.PointerTo(t.Elem), array, i), l.expr(p.value, t.Elem))
		}
		return l.op(ir.Load, t, array)
	}
	values := make([]*ir.Value, max(t.Len, len(t.Fields)))
	for _, p := range parts {
		values[p.index] = l.expr(p.value, partType(p.index))
	}
	for i, v := range values {
		if v == nil || t.Kind == reflect.Struct && t.Fields[i].Blank {
			values[i] = l.zero(partType(i))
		}
	}
	return l.at(lit.Pos(), ir.Compose, t, values...)
}

// sliceOf puts an array in a new variable and slices it.
func (l *lowerer) sliceOf(array *ir.Value, pos token.Pos) *ir.Value {
	return l.op(ir.Reslice, ir.SliceOf(array.Type.Elem), l.variable(array, pos), l.zero(ir.Int))
}
