package front

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/internal/ir"
)

// marked is a function under a //weft: directive.
type marked struct {
	decl      *ast.FuncDecl
	directive *ast.Comment
}

func isDirective(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//weft:") }

func (c *compiler) findMarked() (found []marked) {
	ours := func(path string) bool { return strings.HasSuffix(path, "_test.go") == (c.Package.ForTest != "") }
	for _, syntax := range c.Package.Syntax {
		if ours(c.fset.File(syntax.FileStart).Name()) {
			found = append(found, c.markedIn(syntax)...)
		}
	}
	for _, path := range c.Package.IgnoredFiles {
		if !strings.HasSuffix(path, ".go") || !ours(path) {
			continue
		}
		syntax, err := parser.ParseFile(c.fset, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err == nil && syntax.Name.Name == c.Package.Name && buildLine(syntax) != "//go:build ignore" {
			for _, m := range c.markedIn(syntax) {
				c.try(func() { refuseConstrained(m.decl.Name.Pos(), m.decl.Name.Name) })
			}
		}
	}
	return found
}

func (c *compiler) markedIn(syntax *ast.File) (found []marked) {
	documents := map[*ast.CommentGroup]*ast.FuncDecl{}
	for _, d := range syntax.Decls {
		if d, ok := d.(*ast.FuncDecl); ok {
			documents[d.Doc] = d
		}
	}
	for _, group := range syntax.Comments {
		for _, comment := range group.List {
			words := strings.Fields(strings.TrimPrefix(comment.Text, "//"))
			c.try(func() {
				switch d := documents[group]; {
				case !isDirective(comment):
					if d != nil && len(words) > 0 && (words[0] == "weft:kernel" || words[0] == "weft:func") {
						refuse(comment.Pos(), "a directive has no space after //", "write //"+words[0])
					}
				case d == nil:
					refuse(comment.Pos(), "//"+words[0]+" marks no function", "put it directly above a top-level func")
				case len(found) > 0 && found[len(found)-1].decl == d:
					refuse(comment.Pos(), d.Name.Name+" has two directives", "keep one")
				default:
					found = append(found, marked{d, comment})
				}
			})
		}
	}
	return found
}

func (c *compiler) entry(m marked) {
	name := m.decl.Name
	fn, ok := c.Package.TypesInfo.Defs[name].(*types.Func)
	switch {
	case !ok || name.Name == "_" || name.Name == "init":
		refuse(name.Pos(), name.Name+" cannot be called", "give the function a name of its own")
	case m.decl.Recv != nil:
		refuse(name.Pos(), "a method cannot be marked for Weft", "mark a function that calls it")
	}
	root := c.declAt(fn.Pkg(), fn.Pos())
	c.use(root)
	e := &ir.Entry{Name: fn.Name()}
	switch words := strings.Fields(m.directive.Text); words[0] {
	case "//weft:kernel":
		e.Kernel = true
		e.Params = c.kernelParams(fn)
		for _, option := range words[1:] {
			setOption(e, fn, option, m.directive.Pos())
		}
	case "//weft:func":
		for _, option := range words[1:] {
			c.setFuncOption(e, fn, option, m.directive.Pos())
		}
	default:
		refuse(m.directive.Pos(), "unknown directive "+words[0], "write //weft:kernel or //weft:func")
	}
	for _, m := range constraintMethods(fn) {
		refuse(m.param.Obj().Pos(), fmt.Sprintf("the host cannot supply method %s of type parameter %s", m.method.Name(), m.param),
			"take a function parameter, and pass one marked //weft:func")
	}
	c.function(fn)
	e.Uses = c.reachable(root)
	c.Module.Entries = append(c.Module.Entries, e)
	c.Entries = append(c.Entries, fn)
}

func (c *compiler) kernelParams(fn *types.Func) (names []string) {
	sig := fn.Signature()
	switch {
	case sig.Params().Len() == 0 || !isNamed(sig.Params().At(0).Type(), gpuPath, "Item"):
		refuse(fn.Pos(), "a kernel's first parameter is a gpu.Item", fmt.Sprintf("write func %s(it gpu.Item, ...)", fn.Name()))
	case sig.Results().Len() > 0:
		refuse(fn.Pos(), "a kernel returns nothing", "write results to a slice parameter")
	case sig.Variadic():
		refuse(fn.Pos(), "a kernel cannot be variadic", "take a slice or an array")
	}
	return c.hostParams(slices.Collect(sig.Params().Variables())[1:])
}

// hostParams checks the parameters whose values come from the host, and returns their names.
func (c *compiler) hostParams(params []*types.Var) (names []string) {
	for i, param := range params {
		name := param.Name()
		if name == "" || name == "_" {
			name = fmt.Sprint("_", i+1)
		}
		names = append(names, name)
		switch kind, t := ClassifyParam(param.Type()); {
		case kind == FuncParam:
		case kind == ValueParam && notPlain(t) != nil:
			refuse(param.Pos(), fmt.Sprintf("parameter %s holds %s, which cannot go to a device by value", name, c.describe(notPlain(t))),
				"pass numbers, arrays and structs of them, and each slice as a parameter of its own")
		case notPlain(t) != nil:
			refuse(param.Pos(), fmt.Sprintf("the elements of %s hold %s, and a buffer cannot hold pointers", name, c.describe(notPlain(t))),
				"store indexes into another slice")
		}
	}
	return names
}

// ParamKind is how the host passes a kernel's parameter.
type ParamKind int

// The kinds of parameter.
const (
	ValueParam ParamKind = iota
	SliceParam
	ViewParam
	FuncParam
)

// ClassifyParam returns a parameter's kind, and its type or its elements' type.
func ClassifyParam(t types.Type) (ParamKind, types.Type) {
	if isNamed(t, gpuPath, "View") {
		return ViewParam, namedOf(t).TypeArgs().At(0)
	}
	switch u := core(t).(type) {
	case *types.Slice:
		return SliceParam, u.Elem()
	case *types.Signature:
		return FuncParam, u
	}
	return ValueParam, t
}

// HostParam returns the type of the ith of e's Params.
func HostParam(e *ir.Entry, fn *types.Func, i int) types.Type {
	if e.Kernel {
		i++
	}
	return fn.Signature().Params().At(i).Type()
}

func (c *compiler) setFuncOption(e *ir.Entry, fn *types.Func, option string, at token.Pos) {
	switch key, value, _ := strings.Cut(option, "="); {
	case key == "bind" && e.Params == nil:
		params, names := slices.Collect(fn.Signature().Params().Variables()), strings.Split(value, ",")
		for i, name := range names {
			if i >= len(params) || params[i].Name() != name || name == "_" {
				refuse(at, fmt.Sprintf("%q is not parameter %d of %s", name, i+1, fn.Name()), "bind= lists the first parameters, in order")
			}
			if kind, _ := ClassifyParam(params[i].Type()); kind == ViewParam {
				refuse(at, "view "+name+" cannot be bound", "pass it from the kernel, or bind a slice")
			}
		}
		if fn.Signature().Variadic() {
			refuse(fn.Pos(), "a function with bound parameters cannot be variadic", "take a slice or an array")
		}
		e.Params = c.hostParams(params[:len(names)])
	case key == "const" && e.Params != nil:
		setOption(e, fn, option, at)
	default:
		refuse(at, "//weft:func cannot take "+option+" here", "it takes one bind=, and then const= for some of those parameters")
	}
}

func setOption(e *ir.Entry, fn *types.Func, option string, at token.Pos) {
	switch key, value, _ := strings.Cut(option, "="); {
	case option == "fastmath":
		e.FastMath = true
	case key == "group":
		e.Group = [3]int{1, 1, 1}
		for axis, text := range strings.Split(value, "x") {
			n, err := strconv.Atoi(text)
			if err != nil || n < 1 || axis > 2 {
				refuse(at, option+" is not a group's shape", "write group=256, group=16x16 or group=8x8x4")
			}
			e.Group[axis] = min(n, ir.MaxGroupItems+1)
		}
		if e.Group[0]*e.Group[1]*e.Group[2] > ir.MaxGroupItems {
			refuse(at, fmt.Sprintf("%s has more than %d items, which no device allows", option, ir.MaxGroupItems), "use a smaller group")
		}
	case key == "const":
		e.Const = append(e.Const, valueParams(e, fn, key, value, at)...)
	case key == "var":
		e.Vars = append(e.Vars, valueParams(e, fn, key, value, at)...)
	default:
		refuse(at, "unknown option "+option, "the options are group=, const=, var= and fastmath")
	}
}

// maxVarIndex bounds where a var= parameter can be, since a variant has a bit for each.
const maxVarIndex = 64

// valueParams checks the list of parameters that an option names.
func valueParams(e *ir.Entry, fn *types.Func, key, list string, at token.Pos) []string {
	names := strings.Split(list, ",")
	for _, name := range names {
		i := slices.Index(e.Params, name)
		if i < 0 && !e.Kernel {
			refuse(at, name+" cannot be const unless it is bound", "list it in bind= too")
		}
		if i < 0 {
			refuse(at, fmt.Sprintf("%s has no parameter %q", fn.Name(), name), "list parameters, as in "+key+"=width,height")
		}
		switch kind, _ := ClassifyParam(HostParam(e, fn, i)); {
		case kind != ValueParam:
			refuse(at, name+" cannot be "+key, "only numbers, bools, and arrays and structs of them can")
		case slices.Contains(e.Const, name), slices.Contains(e.Vars, name):
			refuse(at, name+" is listed twice", "a parameter can be const or var")
		case key == "var" && i >= maxVarIndex:
			refuse(at, fmt.Sprintf("%s is not among the first %d parameters", name, maxVarIndex), "move it forward")
		}
	}
	return names
}
