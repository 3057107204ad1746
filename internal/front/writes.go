package front

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/packages"
)

// write is a place where a variable may change.
type write struct {
	variable *types.Var
	pos      token.Pos
	assigns  bool // rather than taking its address
	elements bool // of a slice, rather than the variable itself
}

func findWrites(info *types.Info, within ast.Node) (writes []write) {
	note := func(e ast.Expr, assigns bool) {
		if e == nil {
			return
		}
		if v, elements := rootVariable(info, e); v != nil {
			writes = append(writes, write{v, e.Pos(), assigns, elements})
		}
	}
	ast.Inspect(within, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for _, lhs := range n.Lhs {
				note(lhs, true)
			}
		case *ast.IncDecStmt:
			note(n.X, true)
		case *ast.RangeStmt:
			note(n.Key, true)
			note(n.Value, true)
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				note(n.X, false)
			}
		case *ast.SliceExpr:
			if is[*types.Array](info.TypeOf(n.X)) {
				note(n.X, false)
			}
		case *ast.SelectorExpr:
			if s := info.Selections[n]; s != nil && s.Kind() == types.MethodVal && !is[*types.Pointer](s.Recv()) {
				if recv := s.Obj().(*types.Func).Signature().Recv(); recv != nil && is[*types.Pointer](recv.Type()) {
					note(n.X, false)
				}
			}
		}
		return true
	})
	return writes
}

func is[T types.Type](t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := core(t).(T)
	return ok
}

// rootVariable finds the existing variable that e is a part of.
func rootVariable(info *types.Info, e ast.Expr) (v *types.Var, elements bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ = info.Uses[e].(*types.Var)
	case *ast.SelectorExpr:
		if s := info.Selections[e]; s == nil {
			return rootVariable(info, e.Sel)
		} else if !s.Indirect() {
			return rootVariable(info, e.X)
		}
	case *ast.IndexExpr:
		if t := info.TypeOf(e.X); !is[*types.Pointer](t) {
			v, elements = rootVariable(info, e.X)
			return v, elements || is[*types.Slice](t)
		}
	}
	return v, false
}

// globalWrites lists where a package may change package-level variables.
func (p *Program) globalWrites(pkg *packages.Package) []write {
	writes, done := p.writes[pkg]
	if !done {
		for _, syntax := range pkg.Syntax {
			for _, w := range findWrites(pkg.TypesInfo, syntax) {
				if isGlobal(w.variable) {
					writes = append(writes, w)
				}
			}
		}
		p.writes[pkg] = writes
	}
	return writes
}

func isGlobal(v *types.Var) bool { return v.Pkg() != nil && v.Parent() == v.Pkg().Scope() }
