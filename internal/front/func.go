package front

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/weft-gpu/weft/internal/ir"
)

// lowerer lowers one declared function and its closures.
type lowerer struct {
	*compiler
	object  *types.Func
	pkg     *packages.Package
	info    *types.Info
	decl    *decl
	calling token.Pos // the call being lowered

	block  *ir.Block
	values int
	frame  *frame

	variables map[*types.Var]operand
	changing  map[*types.Var]bool // assigned again, or pointed to
	pointedTo map[*types.Var]bool
	methods   map[string]*ir.Value // by constraintMethod.key
	evaluated map[ast.Expr][]*ir.Value

	converted  map[types.Type]*ir.Type
	converting []types.Type
}

// frame is the state of one function or closure.
type frame struct {
	results []*ir.Type
	named   []operand
	targets []target // the enclosing Scopes and Loops
}

func (l *lowerer) foreign() bool { return l.Package != nil && originOf(l.pkg) != editable }

func (l *lowerer) declaration(name string) *ir.Func {
	l.decl = l.declAt(l.object.Pkg(), l.object.Pos())
	l.use(l.decl)
	l.checkTypes(l.decl)
	syntax := l.decl.node.(*ast.FuncDecl)
	if syntax.Body == nil {
		refuse(syntax.Name.Pos(), l.object.Name()+" has no Go body", "write it in Go")
	}
	l.variables, l.changing, l.pointedTo = map[*types.Var]operand{}, map[*types.Var]bool{}, map[*types.Var]bool{}
	l.methods, l.evaluated, l.converted = map[string]*ir.Value{}, map[ast.Expr][]*ir.Value{}, map[types.Type]*ir.Type{}
	for _, w := range findWrites(l.info, syntax) {
		if !w.elements {
			l.changing[w.variable] = true
			l.pointedTo[w.variable] = l.pointedTo[w.variable] || !w.assigns
		}
	}

	f := &ir.Func{Name: name, Decl: l.decl.index, TypeParams: typeParams(l.object).Len()}
	sig := l.object.Signature()
	f.Results = l.resultTypes(sig, syntax.Name.Pos())
	f.Body = l.nested(func() {
		if sig.Recv() != nil {
			l.param(sig.Recv())
		}
		l.funcBody(sig, syntax.Body, func() {
			for _, m := range constraintMethods(l.object) {
				l.methods[m.key()] = l.newParam(ir.FuncValue)
			}
		})
	})
	return f
}

func (l *lowerer) funcBody(sig *types.Signature, body *ast.BlockStmt, moreParams func()) {
	outer := l.frame
	defer func() { l.frame = outer }()
	l.frame = &frame{results: l.resultTypes(sig, body.Pos())}
	for param := range sig.Params().Variables() {
		l.param(param)
	}
	moreParams()
	for i, result := range slices.Collect(sig.Results().Variables()) {
		if result.Name() != "" {
			l.changing[result] = true
			l.declare(result, l.zero(l.frame.results[i]))
			l.frame.named = append(l.frame.named, l.variables[result])
		}
	}
	l.stmts(body.List)
}

func (l *lowerer) resultTypes(sig *types.Signature, pos token.Pos) (results []*ir.Type) {
	for result := range sig.Results().Variables() {
		results = append(results, l.typ(result.Type(), pos))
	}
	return results
}

func (l *lowerer) param(v *types.Var) { l.declare(v, l.newParam(l.typ(v.Type(), v.Pos()))) }

func (l *lowerer) newParam(t *ir.Type) *ir.Value {
	v := l.newValue(t)
	l.block.Params = append(l.block.Params, v)
	return v
}

// declare gives memory only to variables that need it.
func (l *lowerer) declare(v *types.Var, initial *ir.Value) {
	if l.changing[v] {
		initial = l.variable(initial, v.Pos())
	}
	l.variables[v] = operand{initial, v.Type(), l.changing[v]}
}

func (l *lowerer) variable(initial *ir.Value, pos token.Pos) *ir.Value {
	return l.at(pos, ir.Var, ir.PointerTo(initial.Type), initial)
}

// closure makes a function value. body declares the parameters.
func (l *lowerer) closure(sig *types.Signature, pos token.Pos, body func()) *ir.Value {
	return l.emit(&ir.Instr{Op: ir.Closure, Types: l.resultTypes(sig, pos), Blocks: []*ir.Block{l.nested(body)}}, ir.FuncValue)
}

// forward makes a function value that passes its arguments to call.
func (l *lowerer) forward(sig *types.Signature, pos token.Pos, call func(args []*ir.Value) []*ir.Value, first ...types.Type) *ir.Value {
	return l.closure(sig, pos, func() {
		for _, t := range first {
			l.newParam(l.typ(t, pos))
		}
		for param := range sig.Params().Variables() {
			l.newParam(l.typ(param.Type(), pos))
		}
		l.emit(&ir.Instr{Op: ir.Return, Args: call(l.block.Params)})
	})
}

// nested returns the block of what fill emits.
func (l *lowerer) nested(fill func()) *ir.Block {
	outer := l.block
	defer func() { l.block = outer }()
	l.block = &ir.Block{}
	fill()
	return l.block
}

func (l *lowerer) ended() bool {
	n := len(l.block.Instrs)
	return n > 0 && l.block.Instrs[n-1].Op.Ends()
}

func (l *lowerer) newValue(t *ir.Type) *ir.Value {
	l.values++
	return &ir.Value{ID: l.values, Type: t}
}

// emit appends in, unless it cannot be reached, and returns its first result.
func (l *lowerer) emit(in *ir.Instr, results ...*ir.Type) *ir.Value {
	for _, t := range results {
		in.Results = append(in.Results, l.newValue(t))
	}
	if !l.ended() {
		l.block.Instrs = append(l.block.Instrs, in)
	}
	if len(results) == 0 {
		return nil
	}
	return in.Results[0]
}

// op emits an instruction that cannot fault.
func (l *lowerer) op(op ir.Op, result *ir.Type, args ...*ir.Value) *ir.Value {
	return l.at(token.NoPos, op, result, args...)
}

// at emits an instruction with a position, and with no result if that is nil.
func (l *lowerer) at(pos token.Pos, op ir.Op, result *ir.Type, args ...*ir.Value) *ir.Value {
	in := &ir.Instr{Op: op, Args: args, Pos: l.pos(pos)}
	if result == nil {
		return l.emit(in)
	}
	return l.emit(in, result)
}

func (l *lowerer) zero(t *ir.Type) *ir.Value { return l.op(ir.Zero, t) }

func (l *lowerer) pos(pos token.Pos) int {
	if !pos.IsValid() {
		return 0
	}
	switch at := l.fset.PositionFor(pos, false); originOf(l.pkg) {
	case editable:
		return l.decl.TokenAt(at.Offset) + 1
	case versioned:
		return at.Line
	}
	return 0
}
