package front

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/weft-gpu/weft/internal/ir"
)

// callee is what a call or a function value names, once its receiver is evaluated.
type callee func(args []*ir.Value) []*ir.Value

func (l *lowerer) call(e *ast.CallExpr) []*ir.Value {
	name := nameOf(e.Fun)
	switch obj := l.info.Uses[name].(type) {
	case *types.Builtin:
		return l.builtin(obj.Name(), e)
	case *types.Func:
		if obj.Pkg() != nil && obj.Pkg().Path() == gpuPath && hostOnly(obj.Name()) {
			l.debugCall(obj.Name(), e)
			return nil
		}
		// An unfit callee is the cause worth naming, rather than its arguments.
		if recv := obj.Signature().Recv(); recv == nil || !types.IsInterface(recv.Type()) {
			l.calling = e.Fun.Pos()
			l.function(obj.Origin())
		}
	}
	l.hoist(e.Fun)
	l.hoist(e.Args...)
	sig := core(l.info.TypeOf(e.Fun)).(*types.Signature)
	call := l.named(ast.Unparen(e.Fun), sig, e.Lparen)
	if call == nil {
		call = l.applying(l.expr(e.Fun, nil), sig, e.Lparen)
	}
	return call(l.arguments(e, sig))
}

// nameOf returns the f in f, x.f and f[T], or nil.
func nameOf(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.IndexExpr:
		return nameOf(e.X)
	case *ast.IndexListExpr:
		return nameOf(e.X)
	}
	return nil
}

func (l *lowerer) arguments(e *ast.CallExpr, sig *types.Signature) []*ir.Value {
	var want []*ir.Type
	for param := range sig.Params().Variables() {
		want = append(want, l.typ(param.Type(), e.Pos()))
	}
	if !sig.Variadic() || e.Ellipsis.IsValid() {
		return l.list(e.Args, want)
	}
	last := len(want) - 1
	slice := want[last]
	want[last] = slice.Elem
	args := l.list(e.Args, want)
	rest := slices.Clone(args[last:])
	if len(rest) == 0 {
		return append(args, l.zero(slice))
	}
	return append(args[:last], l.sliceOf(l.at(e.Lparen, ir.Compose, ir.ArrayOf(len(rest), slice.Elem), rest...), e.Lparen))
}

// funcValue returns the value of a function literal, function or method, or nil.
func (l *lowerer) funcValue(e ast.Expr) *ir.Value {
	sig := core(l.info.TypeOf(e)).(*types.Signature)
	if lit, ok := e.(*ast.FuncLit); ok {
		return l.closure(sig, e.Pos(), func() { l.funcBody(sig, lit.Body, func() {}) })
	}
	if call := l.named(e, sig, e.Pos()); call != nil {
		return l.forward(sig, e.Pos(), call)
	}
	return nil
}

// named resolves e if it names a declared function or method.
func (l *lowerer) named(e ast.Expr, sig *types.Signature, pos token.Pos) callee {
	name := nameOf(e)
	fn, ok := l.info.Uses[name].(*types.Func)
	if !ok {
		return nil
	}
	selector, _ := e.(*ast.SelectorExpr)
	switch s := l.info.Selections[selector]; {
	case s == nil:
		if instance, ok := l.info.Instances[name]; ok {
			return l.declared(fn, instance.TypeArgs, instance.Type.(*types.Signature), pos)
		}
		return l.declared(fn, nil, sig, pos)
	case s.Kind() == types.MethodVal:
		return l.method(l.place(selector.X)(), s.Index(), fn, pos)
	default:
		return l.methodExpr(s.Recv(), s.Index(), fn, pos)
	}
}

// methodExpr takes the receiver as its first argument.
func (l *lowerer) methodExpr(recv types.Type, path []int, fn *types.Func, pos token.Pos) callee {
	return func(args []*ir.Value) []*ir.Value {
		return l.method(operand{args[0], recv, false}, path, fn, pos)(args[1:])
	}
}

// method binds fn to its receiver, which is x or is embedded in it along path.
func (l *lowerer) method(x operand, path []int, fn *types.Func, pos token.Pos) callee {
	x = l.follow(x, path[:len(path)-1], pos)
	sig := fn.Signature()
	var recv *ir.Value
	var call callee
	if param, ok := types.Unalias(x.typ).(*types.TypeParam); ok {
		recv, call = l.load(x, pos), l.applying(l.methods[constraintMethod{param, fn}.key()], sig, pos)
	} else {
		l.typ(x.typ, pos) // refuses an interface
		if x = l.indirect(x, pos); is[*types.Pointer](sig.Recv().Type()) {
			recv = x.value
		} else {
			recv = l.load(x, pos)
		}
		call = l.declared(fn, namedOf(x.typ).TypeArgs(), sig, pos)
	}
	return func(args []*ir.Value) []*ir.Value { return call(append([]*ir.Value{recv}, args...)) }
}

func (l *lowerer) declared(fn *types.Func, typeArgs *types.TypeList, sig *types.Signature, pos token.Pos) callee {
	fn = fn.Origin()
	return func(args []*ir.Value) []*ir.Value {
		in := &ir.Instr{Op: ir.Call, Args: slices.Clone(args), Pos: l.pos(pos)}
		for t := range typeArgs.Types() {
			in.Types = append(in.Types, l.typ(t, pos))
		}
		for _, m := range constraintMethods(fn) {
			recv := typeArgs.At(m.param.Index())
			obj, path, _ := types.LookupFieldOrMethod(recv, false, m.method.Pkg(), m.method.Name())
			method := obj.(*types.Func)
			in.Args = append(in.Args, l.forward(method.Signature(), pos, l.methodExpr(recv, path, method, pos), recv))
		}
		l.calling = pos
		l.need(l.decl, fn)
		in.Text = l.function(fn)
		l.emit(in, l.resultTypes(sig, pos)...)
		return in.Results
	}
}

func (l *lowerer) applying(f *ir.Value, sig *types.Signature, pos token.Pos) callee {
	return func(args []*ir.Value) []*ir.Value {
		in := &ir.Instr{Op: ir.Apply, Args: append([]*ir.Value{f}, args...), Pos: l.pos(pos)}
		l.emit(in, l.resultTypes(sig, pos)...)
		return in.Results
	}
}
