package front

import (
	"encoding/binary"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"reflect"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/weft-gpu/weft/internal/ir"
)

// table returns the address of a package-level variable. One that the generated
// file can name is read from the running program, so any initialiser will do.
func (l *lowerer) table(v *types.Var, pos token.Pos) *ir.Value {
	t := l.tables[v]
	if t == nil {
		t = l.newTable(v, pos)
		l.tables[v] = t
		l.Module.Tables = append(l.Module.Tables, t)
	}
	return l.emit(&ir.Instr{Op: ir.TableOf, Text: t.Name}, ir.PointerTo(t.Type))
}

func (l *lowerer) newTable(v *types.Var, pos token.Pos) *ir.Table {
	t := &ir.Table{Name: l.qualify(v.Pkg(), v.Name()), Type: l.typ(v.Type(), pos)}
	if !t.Type.Plain && t.Type.Kind != reflect.String && (t.Type.Kind != reflect.Slice || !t.Type.Elem.Plain) {
		refuse(pos, fmt.Sprintf("package-level variable %s holds pointers, functions or nested slices", v.Name()),
			"make it an array or slice of numbers or structs, or make it a func declaration")
	}
	for _, w := range l.writesTo(v) {
		if w.assigns {
			refuse(pos, fmt.Sprintf("package-level variable %s is assigned at %v, and a device would not see that", v.Name(), l.position(w.pos)),
				"pass it to the kernel as an argument, or give it its whole value where it is declared")
		}
	}
	d := l.declAt(v.Pkg(), v.Pos())
	l.use(d)
	t.Decl = d.index
	if own := l.Package != nil && v.Pkg() == l.Package.Types; !own {
		var isConstant bool
		if t.Data, isConstant = initialValue(d, v, t.Type); isConstant {
			return t
		}
		if !v.Exported() || l.Package == nil {
			refuse(pos, fmt.Sprintf("%s.%s is computed when the program starts, and the kernel's package cannot name it", v.Pkg().Name(), v.Name()),
				"export it, or write it as a literal of constants")
		}
	}
	l.Bound = append(l.Bound, v)
	t.Bound, t.Data = len(l.Bound), nil
	return t
}

func (c *compiler) writesTo(v *types.Var) (found []write) {
	searched := []*packages.Package{c.packages[v.Pkg()]}
	if v.Exported() && c.Package != nil {
		searched = slices.Collect(packages.Postorder([]*packages.Package{c.Package}))
	}
	for _, pkg := range searched {
		if pkg.Types == v.Pkg() || pkg.Imports[v.Pkg().Path()] != nil {
			for _, w := range c.globalWrites(pkg) {
				if w.variable == v {
					found = append(found, w)
				}
			}
		}
	}
	return found
}

// checkSharedTables refuses a stored table whose address the user's host code
// takes: it could change, and nothing would notice.
func (c *compiler) checkSharedTables() {
	for v, t := range c.tables {
		if t.Bound != 0 || originOf(c.packages[v.Pkg()]) != editable {
			continue
		}
		for _, w := range c.writesTo(v) {
			if !c.inKernelCode(w.pos) {
				refuse(w.pos, fmt.Sprintf("host code takes the address of %s, a table that kernels of another package read", v.Name()),
					"work on a copy, or pass it to the kernel as an argument")
			}
		}
	}
}

func (c *compiler) inKernelCode(pos token.Pos) bool {
	for fn := range c.lowered {
		if fn.Scope() != nil && fn.Scope().Contains(pos) {
			return true
		}
	}
	return false
}

// initialValue evaluates an initialiser that is made of constants.
func initialValue(d *decl, v *types.Var, t *ir.Type) (data []byte, ok bool) {
	spec := d.node.(*ast.ValueSpec)
	if len(spec.Values) != len(spec.Names) {
		return make([]byte, t.Size), len(spec.Values) == 0 && t.Plain
	}
	info := d.pkg.TypesInfo
	e := ast.Unparen(spec.Values[slices.IndexFunc(spec.Names, func(id *ast.Ident) bool { return id.Pos() == v.Pos() })])
	if value := info.Types[e].Value; value != nil && t.Kind == reflect.String {
		return []byte(constant.StringVal(value)), true
	}
	if lit, isLiteral := e.(*ast.CompositeLit); isLiteral && t.Kind == reflect.Slice {
		_, n := literalParts(info, lit)
		t = ir.ArrayOf(n, t.Elem)
	}
	data = make([]byte, t.Size)
	return data, t.Plain && encode(data, info, e, t)
}

func encode(dst []byte, info *types.Info, e ast.Expr, t *ir.Type) bool {
	if value := info.Types[e].Value; value != nil {
		copy(dst[:t.Size], binary.LittleEndian.AppendUint64(nil, constantBits(value, t)))
		return true
	}
	lit, ok := ast.Unparen(e).(*ast.CompositeLit)
	if !ok {
		return false
	}
	parts, _ := literalParts(info, lit)
	for _, p := range parts {
		if t.Kind == reflect.Array {
			ok = ok && encode(dst[p.index*t.Elem.Size:], info, p.value, t.Elem)
		} else {
			ok = ok && encode(dst[t.Fields[p.index].Offset:], info, p.value, t.Fields[p.index].Type)
		}
	}
	return ok
}

func constantBits(value constant.Value, t *ir.Type) uint64 {
	switch {
	case t.Kind == reflect.Bool:
		if constant.BoolVal(value) {
			return 1
		}
		return 0
	case t.Kind == reflect.Float32:
		f, _ := constant.Float32Val(value)
		return uint64(math.Float32bits(f))
	case t.Kind == reflect.Float64:
		f, _ := constant.Float64Val(value)
		return math.Float64bits(f)
	case t.Signed():
		n, _ := constant.Int64Val(constant.ToInt(value))
		return uint64(n)
	}
	n, _ := constant.Uint64Val(constant.ToInt(value))
	return n
}
