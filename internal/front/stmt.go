package front

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/ir"
)

// target is a Scope or Loop, and the statement that leaves it.
type target struct {
	leftBy token.Token // break, continue or goto
	label  string
}

func (l *lowerer) stmts(list []ast.Stmt) {
	// Nobody can rewrite the standard library, so there a goto may jump forward.
	for end, s := range slices.Backward(list) {
		labelled, ok := s.(*ast.LabeledStmt)
		if !ok || originOf(l.pkg) != standard {
			continue
		}
		if start := slices.IndexFunc(list[:end], func(s ast.Stmt) bool { return jumpsTo(s, labelled.Label.Name) }); start >= 0 {
			l.stmts(list[:start])
			l.enclose(ir.Scope, target{token.GOTO, labelled.Label.Name}, func() { l.stmts(list[start:end]) })
			list = list[end:]
			break
		}
	}
	for _, s := range list {
		l.stmt(s, "")
	}
}

func jumpsTo(s ast.Stmt, label string) bool {
	for n := range ast.Preorder(s) {
		if jump, ok := n.(*ast.BranchStmt); ok && jump.Tok == token.GOTO && jump.Label.Name == label {
			return true
		}
	}
	return false
}

func (l *lowerer) stmt(s ast.Stmt, label string) {
	switch s := s.(type) {
	case nil, *ast.EmptyStmt:
	case *ast.BlockStmt:
		l.stmts(s.List)
	case *ast.LabeledStmt:
		l.stmt(s.Stmt, s.Label.Name)
	case *ast.ExprStmt:
		l.results(s.X)
	case *ast.DeclStmt:
		l.declStmt(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		l.assignStmt(s)
	case *ast.IncDecStmt:
		op := map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[s.Tok]
		l.update(s.X, op, s.TokPos, func(t *ir.Type) *ir.Value { return l.constant(constant.MakeInt64(1), t) })
	case *ast.ReturnStmt:
		l.returnStmt(s)
	case *ast.IfStmt:
		l.ifStmt(s)
	case *ast.ForStmt:
		l.forStmt(s, label)
	case *ast.RangeStmt:
		l.rangeStmt(s, label)
	case *ast.SwitchStmt:
		l.switchStmt(s, label)
	case *ast.BranchStmt:
		l.branch(s)
	case *ast.GoStmt:
		refuse(s.Pos(), "a kernel cannot start a goroutine", "launch more items")
	case *ast.DeferStmt:
		refuse(s.Pos(), "a kernel cannot defer a call", "make the call before each return")
	case *ast.TypeSwitchStmt:
		refuse(s.Pos(), "a type switch needs an interface value, which a kernel cannot use", "switch on a number")
	default: // select and send
		refuse(s.Pos(), "a kernel cannot use a channel", "pass data through slices, shared memory or atomics")
	}
}

func (l *lowerer) returnStmt(s *ast.ReturnStmt) {
	values := l.list(s.Results, l.frame.results)
	for i, result := range l.frame.named {
		if len(s.Results) == 0 {
			values = append(values, l.load(result, s.Pos()))
		} else if values[i].Type.Kind != reflect.Func {
			l.at(s.Pos(), ir.Store, nil, result.value, values[i]) // a pointer to it may outlive the call
		}
	}
	l.at(s.Pos(), ir.Return, nil, values...)
}

func (l *lowerer) ifStmt(s *ast.IfStmt) {
	l.stmt(s.Init, "")
	// Code behind a constant is often for the host, or for another platform.
	if known := l.constantOf(s.Cond); known != nil {
		if constant.BoolVal(known) {
			l.stmt(s.Body, "")
		} else {
			l.stmt(s.Else, "")
		}
		return
	}
	branches := []func(){func() { l.stmt(s.Body, "") }}
	if s.Else != nil {
		branches = append(branches, func() { l.stmt(s.Else, "") })
	}
	l.branchOn(l.full(s.Cond, ir.Bool), s.Cond.Pos(), branches...)
}

func (l *lowerer) branchOn(cond *ir.Value, pos token.Pos, branches ...func()) {
	in := &ir.Instr{Op: ir.If, Args: []*ir.Value{cond}, Pos: l.pos(pos)}
	for _, fill := range branches {
		in.Blocks = append(in.Blocks, l.nested(fill))
	}
	l.emit(in)
}

// enclose emits a Scope or a Loop.
func (l *lowerer) enclose(op ir.Op, t target, fill func()) {
	f := l.frame
	f.targets = append(f.targets, t)
	body := l.nested(fill)
	f.targets = f.targets[:len(f.targets)-1]
	l.emit(&ir.Instr{Op: op, Blocks: []*ir.Block{body}})
}

func (l *lowerer) leave() { l.emit(&ir.Instr{Op: ir.Break}) }

func (l *lowerer) leaveUnless(cond *ir.Value, pos token.Pos) {
	l.branchOn(cond, pos, func() {}, l.leave)
}

func (l *lowerer) branch(s *ast.BranchStmt) {
	if s.Tok == token.FALLTHROUGH {
		return // switchStmt appends the next clause
	}
	for i, t := range slices.Backward(l.frame.targets) {
		if t.leftBy == s.Tok && (s.Label == nil || s.Label.Name == t.label) {
			l.emit(&ir.Instr{Op: ir.Break, N: len(l.frame.targets) - 1 - i})
			return
		}
	}
	refuse(s.Pos(), "a kernel cannot use goto", "use a labelled break or continue")
}

func (l *lowerer) forStmt(s *ast.ForStmt, label string) {
	l.stmt(s.Init, "")
	// Each iteration has its own loop variables, which only a pointer can tell.
	carriers := map[*types.Var]operand{}
	var fresh []*types.Var
	if init, ok := s.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE {
		for _, lhs := range init.Lhs {
			if v, ok := l.info.Defs[lhs.(*ast.Ident)].(*types.Var); ok && l.pointedTo[v] {
				fresh, carriers[v] = append(fresh, v), l.variables[v]
			}
		}
	}
	l.enclose(ir.Loop, target{token.BREAK, label}, func() {
		for _, v := range fresh {
			l.declare(v, l.load(carriers[v], token.NoPos))
		}
		if s.Cond != nil {
			l.leaveUnless(l.full(s.Cond, ir.Bool), s.Cond.Pos())
		}
		l.enclose(ir.Scope, target{token.CONTINUE, label}, func() { l.stmt(s.Body, "") })
		for _, v := range fresh {
			l.op(ir.Store, nil, carriers[v].value, l.load(l.variables[v], token.NoPos))
			l.variables[v] = carriers[v]
		}
		l.stmt(s.Post, "")
	})
}

func (l *lowerer) rangeStmt(s *ast.RangeStmt, label string) {
	pos := s.X.Pos()
	switch t := core(l.info.TypeOf(s.X)).(type) {
	case *types.Signature:
		refuse(pos, "a kernel cannot range over a function", "call it with a closure, or range over an int, an array or a slice")
	case *types.Basic:
		if t.Info()&types.IsString != 0 {
			refuse(pos, "a kernel cannot range over a string's runes", "range over len(s) and index its bytes")
		}
	}
	hasValue := s.Value != nil && !isBlank(s.Value)
	var over, count *ir.Value
	if t := l.typ(l.info.TypeOf(s.X), pos); t.Kind == reflect.Array && !hasValue && !hasCall(s.X) {
		count = l.constant(constant.MakeInt64(int64(t.Len)), ir.Int) // as in Go, the array is not evaluated
	} else if over = l.full(s.X, nil); t.Elem != nil {
		count = l.op(ir.Len, ir.Int, over)
	} else {
		count = over
	}
	next := l.variable(l.zero(count.Type), token.NoPos)
	l.enclose(ir.Loop, target{token.BREAK, label}, func() {
		i := l.op(ir.Load, count.Type, next)
		l.leaveUnless(l.op(ir.Less, ir.Bool, i, count), pos)
		var sides []ast.Expr
		values := []*ir.Value{i}
		if s.Key != nil {
			sides = append(sides, s.Key)
		}
		if hasValue {
			element := l.index(ir.Element, operand{over, l.info.TypeOf(s.X), false}, i, pos)
			sides, values = append(sides, s.Value), append(values, l.load(element, pos))
		}
		l.hoist(sides...)
		l.assign(sides, func([]*ir.Type) []*ir.Value { return values })
		l.enclose(ir.Scope, target{token.CONTINUE, label}, func() { l.stmt(s.Body, "") })
		l.op(ir.Store, nil, next, l.op(ir.Add, i.Type, i, l.constant(constant.MakeInt64(1), i.Type)))
	})
}

func hasCall(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if _, ok := n.(*ast.CallExpr); ok {
			return true
		}
	}
	return false
}

func (l *lowerer) switchStmt(s *ast.SwitchStmt, label string) {
	l.stmt(s.Init, "")
	var tag *ir.Value
	if s.Tag != nil {
		tag = l.full(s.Tag, nil)
	}
	var matches func(cases []ast.Expr) *ir.Value
	matches = func(cases []ast.Expr) (match *ir.Value) {
		if tag == nil {
			match = l.full(cases[0], ir.Bool)
		} else {
			match = l.binary(token.EQL, cases[0].Pos(), tag, l.full(cases[0], tag.Type))
		}
		if len(cases) == 1 {
			return match
		}
		return l.shortCircuit(token.LOR, match, cases[0].Pos(), func() *ir.Value { return matches(cases[1:]) })
	}
	run := func(first int) {
		for _, clause := range s.Body.List[first:] {
			body := clause.(*ast.CaseClause).Body
			if l.stmts(body); !fallsThrough(body) {
				break
			}
		}
		l.leave()
	}
	l.enclose(ir.Scope, target{token.BREAK, label}, func() {
		otherwise := len(s.Body.List)
		for i, clause := range s.Body.List {
			if cases := clause.(*ast.CaseClause).List; cases == nil {
				otherwise = i
			} else {
				l.branchOn(matches(cases), cases[0].Pos(), func() { run(i) })
			}
		}
		run(otherwise)
	})
}

func fallsThrough(body []ast.Stmt) bool {
	for _, s := range slices.Backward(body) {
		switch s := s.(type) {
		case *ast.EmptyStmt:
			continue
		case *ast.LabeledStmt:
			return fallsThrough([]ast.Stmt{s.Stmt})
		case *ast.BranchStmt:
			return s.Tok == token.FALLTHROUGH
		}
		break
	}
	return false
}
