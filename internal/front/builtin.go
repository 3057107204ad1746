package front

import (
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"strings"

	"github.com/weft-gpu/weft/internal/ir"
)

func (l *lowerer) builtin(name string, e *ast.CallExpr) []*ir.Value {
	switch name {
	case "panic":
		l.at(e.Lparen, ir.Panic, nil, l.panicMessage(e.Args[0]))
		return nil
	case "make", "new", "append":
		if name == "make" && !is[*types.Slice](l.info.TypeOf(e)) {
			l.typ(l.info.TypeOf(e), e.Pos()) // names the map or channel
		}
		refuse(e.Pos(), name+" allocates, which a kernel cannot", "declare a variable or a fixed-size array, or pass a buffer in")
	case "print", "println":
		refuse(e.Pos(), "a kernel cannot call "+name, "use gpu.Printf")
	case "recover":
		refuse(e.Pos(), "a kernel cannot recover from a panic", "handle the *weft.Fault on the host")
	}
	args := l.list(e.Args, []*ir.Type{nil})
	var result *ir.Value
	switch op := ir.Op(name); op {
	case ir.Len, ir.Cap, ir.Copy:
		result = l.at(e.Lparen, op, ir.Int, args...)
	case ir.Clear:
		l.at(e.Lparen, op, nil, args...)
		return nil
	case ir.Min, ir.Max:
		result = args[0]
		refuseStrings(result, e.Pos())
		for _, next := range args[1:] {
			result = l.op(op, result.Type, result, next)
		}
	case "complex":
		l.typ(l.info.TypeOf(e), e.Pos()) // refuses it
	default:
		refuse(e.Pos(), "a kernel cannot call unsafe."+name, "use slices and ordinary pointers")
	}
	return []*ir.Value{result}
}

// runtimeErrors are the values that math/bits panics with.
var runtimeErrors = map[string]string{"overflowError": "integer overflow", "divideError": "integer divide by zero"}

// panicMessage returns the string that stands for a panic's argument.
func (l *lowerer) panicMessage(e ast.Expr) *ir.Value {
	e = ast.Unparen(e)
	text := func(s string) *ir.Value { return l.constant(constant.MakeString(s), ir.String) }
	if call, ok := e.(*ast.CallExpr); ok {
		if fn, ok := l.info.Uses[nameOf(call.Fun)].(*types.Func); ok && fn.FullName() == "errors.New" {
			e = ast.Unparen(call.Args[0])
		}
	}
	isString := types.Identical(types.Default(l.info.TypeOf(e)), types.Typ[types.String])
	id, isName := e.(*ast.Ident)
	switch value := l.constantOf(e); {
	case isString && (value != nil || isName):
		return l.full(e, nil)
	case isName && l.pkg.PkgPath == "math/bits" && runtimeErrors[id.Name] != "":
		return text(runtimeErrors[id.Name])
	case !l.foreign():
		refuse(e.Pos(), "a kernel can panic only with a constant string", `write panic("..."), and show values with gpu.Printf`)
	}
	return text(l.sourceText(e)) // only the host could build the message
}

// sourceText returns e on one line.
func (l *lowerer) sourceText(e ast.Expr) string {
	file := l.fset.File(e.Pos())
	var w strings.Builder
	end := file.Offset(e.Pos())
	for _, t := range l.decl.Tokens[l.decl.TokenAt(end) : l.decl.TokenAt(file.Offset(e.End())-1)+1] {
		if t.Offset > end && !strings.Contains(")]}", t.Text) { //nolint:gocritic // The token is one of these.
			w.WriteByte(' ')
		}
		w.WriteString(t.Text)
		end = t.Offset + len(t.Text)
	}
	return w.String()
}

// debugCall lowers gpu.Assert and gpu.Printf.
func (l *lowerer) debugCall(name string, e *ast.CallExpr) {
	in := &ir.Instr{Pos: l.pos(e.Lparen)}
	switch name {
	case "Assert":
		in.Op, in.Text, in.Args = ir.Assert, l.sourceText(e.Args[0]), l.list(e.Args, []*ir.Type{ir.Bool})
	case "Printf":
		format := l.constantOf(e.Args[0])
		if format == nil || e.Ellipsis.IsValid() {
			refuse(e.Pos(), "gpu.Printf needs a constant format and its arguments one by one", `write gpu.Printf("%d\n", n)`)
		}
		in.Op, in.Text, in.Args = ir.Printf, constant.StringVal(format), l.list(e.Args[1:], []*ir.Type{ir.FuncValue})
		for i, arg := range in.Args {
			if !arg.Type.Scalar() && arg.Type.Kind != reflect.String && arg.Type.Kind != ir.Param {
				refuse(e.Args[i+1].Pos(), "gpu.Printf takes numbers, bools and constant strings", "pass fields and elements one by one")
			}
		}
	default:
		refuse(e.Pos(), name+" builds a string, which a kernel cannot", "use Float32 and gpu.Printf")
	}
	l.emit(in)
}
