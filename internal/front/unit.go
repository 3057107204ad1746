package front

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/weft-gpu/weft/internal/ir"
	"github.com/weft-gpu/weft/internal/source"
)

// Unit is what goes into one generated file.
type Unit struct {
	Package *packages.Package
	Module  *ir.Module
	Entries []*types.Func // parallel to Module.Entries
	Bound   []*types.Var  // the tables whose addresses the file passes in
	Sources []Source      // the files that must be embedded
}

// Source is an editable file that kernels depend on.
type Source struct {
	Package *packages.Package // nil in the unit's own directory
	Path    string
}

// compiler builds a Unit.
type compiler struct {
	*Program
	*Unit
	external func(name string) bool // functions that are called but not stored

	lowered map[*types.Func]error // errBusy while it is on the stack
	stack   []*lowerer
	decls   map[*source.Decl]*decl
	tables  map[*types.Var]*ir.Table
	errs    []error
}

func (p *Program) newCompiler(pkg *packages.Package, external func(string) bool) *compiler {
	return &compiler{
		Program: p, Unit: &Unit{Package: pkg, Module: &ir.Module{}}, external: external,
		lowered: map[*types.Func]error{}, decls: map[*source.Decl]*decl{}, tables: map[*types.Var]*ir.Table{},
	}
}

// Compile lowers the kernels of one of p.Roots; for a test variant, those in its
// test files. The error holds a *source.Diagnostic for each problem.
func (p *Program) Compile(pkg *packages.Package) (*Unit, error) {
	c := p.newCompiler(pkg, func(name string) bool { return strings.HasPrefix(name, ir.Library) || ir.Builtin(name) })
	for _, marked := range c.findMarked() {
		c.try(func() { c.entry(marked) })
	}
	c.try(c.checkSharedTables)
	if len(c.errs) > 0 {
		return nil, errors.Join(c.errs...)
	}
	return c.Unit, nil
}

// Library lowers the functions of packages gpu and soft, which are linked to
// kernels at run time. It stops at primitives.
func Library(primitive func(name string) bool) (*ir.Module, error) {
	p, err := Load("", gpuPath, softPath)
	if err != nil {
		return nil, err
	}
	c := p.newCompiler(nil, func(name string) bool { return primitive(name) || ir.Builtin(name) })
	roots := slices.DeleteFunc(p.Roots, func(pkg *packages.Package) bool { return pkg.ForTest != "" })
	slices.SortFunc(roots, func(a, b *packages.Package) int { return strings.Compare(a.ID, b.ID) })
	for _, pkg := range roots {
		for _, syntax := range pkg.Syntax {
			for _, d := range syntax.Decls {
				if d, ok := d.(*ast.FuncDecl); ok && d.Name.IsExported() && !hostOnly(d.Name.Name) {
					c.try(func() { c.function(pkg.TypesInfo.Defs[d.Name].(*types.Func)) })
				}
			}
		}
	}
	return c.Module, errors.Join(c.errs...)
}

// hostOnly names the functions of package gpu whose bodies no device runs.
func hostOnly(name string) bool { return name == "Assert" || name == "Printf" || name == "String" }

// refusal unwinds to the nearest function that the user wrote.
type refusal struct {
	pos           token.Pos
	what, instead string
}

func (r *refusal) Error() string { return r.what }

var errBusy = errors.New("being lowered")

func refuse(at token.Pos, what, instead string) { panic(&refusal{at, what, instead}) }

func catch(do func()) (r *refusal) {
	defer func() {
		if p := recover(); p != nil {
			var ok bool
			if r, ok = p.(*refusal); !ok {
				panic(p)
			}
		}
	}()
	do()
	return nil
}

// try records a refusal, with the calls that led to it, and carries on.
func (c *compiler) try(do func()) {
	r := catch(do)
	if r == nil {
		return
	}
	d := &source.Diagnostic{Msg: r.what}
	if r.instead != "" {
		d.Msg += "; " + r.instead
	}
	for _, l := range slices.Backward(c.stack) {
		d.Stack = append(d.Stack, source.Frame{Func: shortName(l.object), At: c.position(l.calling)})
	}
	if len(d.Stack) == 0 {
		d.Stack = make([]source.Frame, 1)
	}
	d.Stack[0].At = c.position(r.pos)
	if !slices.ContainsFunc(c.errs, func(e error) bool { return strings.HasPrefix(e.Error(), fmt.Sprint(d.Stack[0].At, ": ")) }) {
		c.errs = append(c.errs, d)
	}
}

// shortName is "f" or "T.m".
func shortName(fn *types.Func) string {
	if recv := fn.Signature().Recv(); recv != nil {
		if named := namedOf(recv.Type()); named != nil {
			return named.Obj().Name() + "." + fn.Name()
		}
	}
	return fn.Name()
}

func namedOf(t types.Type) *types.Named {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

// qualify gives a package-level object its name in the IR.
func (c *compiler) qualify(pkg *types.Package, name string) string {
	switch path := pkg.Path(); {
	case inLibrary(path):
		return ir.Library + pkg.Name() + ":" + name
	case c.Package != nil && pkg == c.Package.Types:
		return name
	default:
		return path + ":" + name
	}
}

// function lowers fn, once, and returns its name.
func (c *compiler) function(fn *types.Func) string {
	name := c.qualify(fn.Pkg(), shortName(fn))
	if c.external(name) {
		return name
	}
	err, seen := c.lowered[fn]
	if !seen {
		c.lowered[fn] = errBusy
		err = c.lower(fn, name)
		c.lowered[fn] = err
	}
	if err == nil || name == ir.CallsItselfOnce {
		return name
	}
	at := fn.Pos()
	if len(c.stack) > 0 {
		at = c.stack[len(c.stack)-1].calling
	}
	var inner *refusal
	if !errors.As(err, &inner) {
		refuse(at, shortName(fn)+" is recursive, and a device has no call stack", "write a loop, with an array for a stack")
	}
	if len(c.stack) > 0 && c.stack[len(c.stack)-1].foreign() {
		panic(inner)
	}
	instead := "call it on the host and pass the result in, or write a version that kernels can run"
	if fn.Pkg().Path() == "fmt" || fn.Pkg().Path() == "log" {
		instead = "print with gpu.Printf"
	}
	refuse(at, fmt.Sprintf("%s.%s cannot run in a kernel (%v: %s)", fn.Pkg().Name(), shortName(fn), c.position(inner.pos), inner.what), instead)
	return name
}

// lower returns an error only for code that the user cannot change, so that the
// call of it gets the blame.
func (c *compiler) lower(fn *types.Func, name string) error {
	l := &lowerer{compiler: c, object: fn, pkg: c.packages[fn.Pkg()]}
	l.info = l.pkg.TypesInfo
	c.stack = append(c.stack, l)
	defer func() { c.stack = c.stack[:len(c.stack)-1] }()
	do := func() { c.Module.Add(l.declaration(name)) }
	if !l.foreign() {
		c.try(do)
	} else if r := catch(do); r != nil {
		return r
	}
	return nil
}
