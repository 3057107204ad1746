package front

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/token"
	"go/types"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/weft-gpu/weft/internal/ir"
	"github.com/weft-gpu/weft/internal/source"
)

// decl is a top-level declaration that kernels depend on.
type decl struct {
	*source.Decl
	pkg  *packages.Package
	file *file
	node ast.Node // a FuncDecl, a group of constants, or a Spec

	index int // 1 + its place in Module.Decls, once it is used
	needs []*decl
}

// declAt returns the declaration that holds pos.
func (c *compiler) declAt(pkg *types.Package, pos token.Pos) *decl {
	f := c.fileAt(pos)
	if f == nil {
		refuse(pos, "package "+pkg.Path()+" has no Go source", "use a package written in Go")
	}
	offset := c.fset.File(pos).Offset(pos)
	i := slices.IndexFunc(f.decls(), func(d *source.Decl) bool { return d.Tokens[len(d.Tokens)-1].Offset >= offset })
	tokens := f.decls()[i]
	if c.decls[tokens] == nil {
		c.decls[tokens] = &decl{Decl: tokens, pkg: c.packages[pkg], file: f, node: nodeAt(f.syntax, pos)}
	}
	return c.decls[tokens]
}

func nodeAt(f *ast.File, pos token.Pos) ast.Node {
	d := f.Decls[slices.IndexFunc(f.Decls, func(d ast.Decl) bool { return d.End() > pos })]
	if group, ok := d.(*ast.GenDecl); ok && group.Tok != token.CONST {
		return group.Specs[slices.IndexFunc(group.Specs, func(s ast.Spec) bool { return s.End() > pos })]
	}
	return d
}

// use records d and what it mentions, so that editing any of it is noticed.
func (c *compiler) use(d *decl) {
	if d.index != 0 || originOf(d.pkg) == standard {
		return
	}
	entry := ir.Decl{File: filepath.Base(d.file.path), Key: d.Key}
	from := Source{Path: d.file.path}
	if d.pkg.Dir != c.Package.Dir {
		entry.Package, from.Package = d.pkg.PkgPath, d.pkg
	}
	if originOf(d.pkg) == versioned {
		entry.Lines = d.Lines()
		c.Module.Requires = appendNew(c.Module.Requires, ir.Requirement{Path: d.pkg.Module.Path, Version: moduleVersion(d.pkg.Module)})
	} else {
		entry.Hash = d.Hash()
		c.Sources = appendNew(c.Sources, from)
	}
	c.Module.Decls = append(c.Module.Decls, entry)
	d.index = len(c.Module.Decls)

	_, isVar := d.node.(*ast.ValueSpec)
	ast.Inspect(d.node, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok {
			switch obj := d.pkg.TypesInfo.Uses[id].(type) {
			case *types.PkgName, *types.Const, *types.TypeName:
				c.need(d, obj)
			case *types.Func, *types.Var:
				if !isVar { // a computed table's value is read from the running program
					c.need(d, obj)
				}
			}
		}
		return true
	})
	if originOf(d.pkg) == editable && constrained(d.file) {
		refuseConstrained(d.node.Pos(), d.Key)
	}
	c.checkTypes(d)
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// need records that d depends on the declaration that holds obj.
func (c *compiler) need(d *decl, obj types.Object) {
	if obj.Pkg() == nil || originOf(d.pkg) == standard || originOf(c.packages[obj.Pkg()]) == standard {
		return
	}
	if other := c.declAt(obj.Pkg(), obj.Pos()); other != d {
		d.needs = appendNew(d.needs, other)
		c.use(other)
	}
}

func (c *compiler) checkTypes(d *decl) {
	for _, e := range d.pkg.TypeErrors {
		if d.node.Pos() <= e.Pos && e.Pos < d.node.End() {
			refuse(e.Pos, e.Msg, "")
		}
	}
}

func (c *compiler) reachable(root *decl) (indexes []int) {
	seen := map[*decl]bool{}
	var visit func(*decl)
	visit = func(d *decl) {
		if !seen[d] {
			seen[d] = true
			indexes = append(indexes, d.index)
			for _, next := range d.needs {
				visit(next)
			}
		}
	}
	visit(root)
	slices.Sort(indexes)
	return indexes
}

// constrained tells whether some build leaves f out. Another file could then
// give the CPU different code from the GPU's.
func constrained(f *file) bool {
	if line := buildLine(f.syntax); line != "" {
		return !strings.HasPrefix(line, "//go:build go1.") || strings.ContainsAny(line, "&|")
	}
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	matches, _ := nowhere.MatchFile("", filepath.Base(f.path))
	return !matches
}

func buildLine(f *ast.File) string {
	for _, group := range f.Comments {
		for _, comment := range group.List {
			if comment.Pos() < f.Package && constraint.IsGoBuild(comment.Text) {
				return strings.TrimSpace(comment.Text)
			}
		}
	}
	return ""
}

func refuseConstrained(at token.Pos, name string) {
	refuse(at, name+" is kernel code in a file that only some builds include, but one generated file serves them all",
		"move it to a file without build constraints")
}
