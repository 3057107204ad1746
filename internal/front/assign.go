package front

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/weft-gpu/weft/internal/ir"
)

func isBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == "_"
}

func (l *lowerer) declStmt(d *ast.GenDecl) {
	if d.Tok != token.VAR {
		return
	}
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		names := make([]ast.Expr, len(spec.Names))
		for i, name := range spec.Names {
			names[i] = name
		}
		l.assign(names, func(want []*ir.Type) (values []*ir.Value) {
			if len(spec.Values) > 0 {
				return l.list(spec.Values, want)
			}
			for _, name := range spec.Names {
				values = append(values, l.zero(l.typ(l.info.TypeOf(name), name.Pos())))
			}
			return values
		})
	}
}

func (l *lowerer) assignStmt(s *ast.AssignStmt) {
	l.hoist(s.Lhs...)
	l.hoist(s.Rhs...)
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		l.assign(s.Lhs, func(want []*ir.Type) []*ir.Value { return l.list(s.Rhs, want) })
		return
	}
	op := s.Tok - token.ADD_ASSIGN + token.ADD
	l.update(s.Lhs[0], op, s.TokPos, func(t *ir.Type) *ir.Value { return l.rightOperand(op, s.Rhs[0], t) })
}

// assign works in Go's two phases: all operands, then the stores from left to right.
func (l *lowerer) assign(sides []ast.Expr, evaluate func(want []*ir.Type) []*ir.Value) {
	want := make([]*ir.Type, len(sides))
	stores := make([]func(*ir.Value), len(sides))
	for i, side := range sides {
		stores[i] = func(*ir.Value) {}
		if isBlank(side) {
			continue
		}
		want[i] = l.typ(l.info.TypeOf(side), side.Pos())
		if id, ok := side.(*ast.Ident); ok && l.info.Defs[id] != nil {
			stores[i] = func(v *ir.Value) { l.declare(l.info.Defs[id].(*types.Var), v) }
			continue
		}
		place := l.place(side)
		stores[i] = func(v *ir.Value) { l.at(side.End()-1, ir.Store, nil, place().value, v) }
	}
	for i, v := range evaluate(want)[:len(sides)] {
		stores[i](v)
	}
}

// update lowers x op= y.
func (l *lowerer) update(x ast.Expr, op token.Token, pos token.Pos, y func(*ir.Type) *ir.Value) {
	l.hoist(x)
	place := l.place(x)()
	old := l.load(place, pos)
	l.at(pos, ir.Store, nil, place.value, l.binary(op, pos, old, y(old.Type)))
}

// list evaluates expressions, or one call with several results. An entry of want
// gives nil its type, and may itself be nil.
func (l *lowerer) list(exprs []ast.Expr, want []*ir.Type) (values []*ir.Value) {
	l.hoist(exprs...)
	if len(exprs) == 1 && is[*types.Tuple](l.info.TypeOf(exprs[0])) {
		return slices.Clone(l.results(exprs[0]))
	}
	for i, e := range exprs {
		values = append(values, l.expr(e, want[min(i, len(want)-1)]))
	}
	return values
}
