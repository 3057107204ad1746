package generate

import (
	"fmt"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/front"
	"github.com/weft-gpu/weft/internal/ir"
)

// launchers writes a unit's generated file.
type launchers struct {
	*goFile
	prefix string // of the file's own names
	module string
	// The names of local variables.
	grid, row, x, end, arg string
}

func render(unit *front.Unit, text string) ([]byte, error) {
	w := &launchers{goFile: newGoFile(unit.Package), prefix: "weft"}
	if unit.Package.ForTest != "" {
		w.prefix = "weftTest"
	}
	if unit.Package.PkgPath == builtinPath {
		return w.finishWith(unit, "weftSource", "weftIR", text)
	}
	w.row, w.x, w.end = w.fresh("row"), w.fresh("x"), w.fresh("end")
	for i, fn := range unit.Entries {
		name := hostName(unit.Module.Entries[i])
		if clash := unit.Package.Types.Scope().Lookup(name); clash != nil {
			at := unit.Package.Fset.Position(clash.Pos())
			at.Filename = front.ShortPath(at.Filename)
			return nil, fmt.Errorf("%v: %s is the name that weftgen gives to what it generates for %s; rename one of them", at, name, fn.Name())
		}
		for _, param := range unit.Module.Entries[i].Params {
			w.taken[param] = true
		}
		for param := range fn.Signature().TypeParams().TypeParams() {
			w.taken[param.Obj().Name()] = true
		}
	}
	w.grid, w.arg, w.module = w.fresh("grid"), w.fresh("arg"), w.fresh(w.prefix+"Module")

	for i, fn := range unit.Entries {
		switch e := unit.Module.Entries[i]; {
		case e.Kernel:
			w.kernel(fn, e)
		case len(e.Params) > 0:
			w.boundFunction(fn, e)
		default:
			w.function(fn, e)
		}
	}
	source, code := w.fresh(w.prefix+"Source"), w.fresh(w.prefix+"IR")
	w.printf("var %s = %s.NewModule(%d, %s, %s", w.module, w.bind(), ir.Version, code, source)
	for _, table := range unit.Bound {
		w.printf(", &%s", strings.TrimPrefix(w.qualifier(table.Pkg())+"."+table.Name(), "."))
	}
	w.printf(")\n\n")
	return w.finishWith(unit, source, code, text)
}

// finishWith ends the file with the unit's source and its IR, under the given names.
func (w *launchers) finishWith(unit *front.Unit, source, code, text string) ([]byte, error) {
	w.printf("// A kernel refuses to run if its source no longer matches its IR.\n//\n")
	var files []string
	for _, s := range unit.Sources {
		if s.Package == nil {
			files = append(files, filepath.Base(s.Path))
		}
	}
	w.embed(source, files)
	w.printf("const %s = `\n%s`\n", code, text)
	return w.finish()
}

// hostName is what the host calls an entry.
func hostName(e *ir.Entry) string {
	if e.Kernel {
		return e.Name + "Op"
	}
	return e.Name + "Fn"
}

// bindings says how each kind of parameter travels: as which type of package weft,
// and through which functions of package bind.
var bindings = map[front.ParamKind]struct{ wrapper, name string }{
	front.ValueParam: {"", "Value"},
	front.SliceParam: {"Buffer", "Slice"},
	front.ViewParam:  {"Viewer", "View"},
	front.FuncParam:  {"Func", "Func"},
}

// hostParams spells an entry's Params: as the host's function declares them and passes them to
// package bind, and as the CPU fetches them and calls fn with them. Each list starts with a comma.
func (w *launchers) hostParams(fn *types.Func, e *ir.Entry) (params, passed, fetched, args string) {
	for i, name := range e.Params {
		kind, t := front.ClassifyParam(front.HostParam(e, fn, i))
		binding, typ := bindings[kind], w.typ(t)
		fetched += fmt.Sprintf("%s%d := %s.%sArg[%s](%s, %[2]d)\n", w.arg, i, w.bind(), binding.name, typ, w.row)
		if slices.Contains(e.Vars, name) {
			binding.wrapper, binding.name = "Var", "Var"
		}
		if binding.wrapper != "" {
			typ = fmt.Sprintf("%s.%s[%s]", w.weft(), binding.wrapper, typ)
		}
		params += fmt.Sprintf(", %s %s", name, typ)
		passed += fmt.Sprintf(", %s.%s(%s)", w.bind(), binding.name, name)
		args += fmt.Sprintf(", %s%d", w.arg, i)
	}
	return params, passed, fetched, args
}

func (w *launchers) kernel(fn *types.Func, e *ir.Entry) {
	params, passed, fetched, args := w.hostParams(fn, e)
	typeParams, typeArgs, passedTypes := w.typeParams(fn)
	passed += passedTypes
	run := w.fresh(w.prefix + "Run_" + e.Name)

	w.printf("// %s runs %s once for each position in %s.\n", hostName(e), e.Name, w.grid)
	w.printf("func %s%s(%s %s.Range%s) %[4]s.Op {\n", hostName(e), typeParams, w.grid, w.weft(), params)
	w.printf("return %s.Launch(%q, %s%s, %s%s)\n}\n\n", w.module, e.Name, run, typeArgs, w.grid, passed)

	w.printf("func %s%s(%s *%s.Row) {\n%s", run, typeParams, w.row, w.bind(), fetched)
	w.loop(func(x string) { w.printf("%s%s(%s.Item(%s)%s)\n", e.Name, typeArgs, w.row, x, args) })
	w.printf("}\n\n")
}

// unroll is the items in one turn of the CPU's loop. Go unrolls nothing, and a loop of a
// few instructions takes up to three times as long if it happens to cross a cache line.
const unroll = 4

// loop writes one that calls the kernel for each item of a row, and of the rows after it.
func (w *launchers) loop(call func(x string)) {
	w.printf("for {\n%s, %s := %s.Span()\nfor ; %[2]s-%[1]s >= %[4]d; %[1]s += %[4]d {\n", w.x, w.end, w.row, unroll)
	call(w.x)
	for i := 1; i < unroll; i++ {
		call(fmt.Sprintf("%s+%d", w.x, i))
	}
	w.printf("}\nfor ; %s < %s; %[1]s++ {\n", w.x, w.end)
	call(w.x)
	w.printf("}\nif !%s.Next() {\nreturn\n}\n}\n", w.row)
}

// function writes a variable, or else a generic function, since Go has no generic variables.
func (w *launchers) function(fn *types.Func, e *ir.Entry) {
	w.printf("// %s passes %s to a kernel.\n", hostName(e), e.Name)
	typeParams, typeArgs, passed := w.typeParams(fn)
	if typeParams == "" {
		w.printf("var %s = %s.NewFunc(%s, %q, %[4]s)\n\n", hostName(e), w.bind(), w.module, e.Name)
		return
	}
	sig := fn.Signature()
	instance := types.NewSignatureType(nil, nil, nil, sig.Params(), sig.Results(), sig.Variadic())
	w.printf("func %s%s() %s.Func[%s] {\n", hostName(e), typeParams, w.weft(), w.typ(instance))
	w.printf("return %s.NewGenericFunc(%s, %q, %[3]s%s%s)\n}\n\n", w.bind(), w.module, e.Name, typeArgs, passed)
}

// boundFunction writes one that takes the bound arguments, and one that closes over them on the CPU.
func (w *launchers) boundFunction(fn *types.Func, e *ir.Entry) {
	params, passed, fetched, args := w.hostParams(fn, e)
	typeParams, typeArgs, passedTypes := w.typeParams(fn)
	sig, closer := fn.Signature(), w.fresh(w.prefix+"Bind_"+e.Name)
	free := slices.Collect(sig.Params().Variables())[len(e.Params):]
	renamed := make([]*types.Var, len(free))
	for i, param := range free {
		renamed[i] = types.NewParam(0, nil, fmt.Sprint(w.arg, len(e.Params)+i), param.Type())
		args += ", " + renamed[i].Name()
	}
	var results []*types.Var
	for result := range sig.Results().Variables() {
		results = append(results, types.NewParam(0, nil, "", result.Type()))
	}
	signature := func(params []*types.Var) string {
		return w.typ(types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), types.NewTuple(results...), false))
	}
	call := fmt.Sprintf("%s%s(%s)", e.Name, typeArgs, args[len(", "):])
	if len(results) > 0 {
		call = "return " + call
	}

	w.printf("// %s passes %s to a kernel, with its first arguments bound.\n", hostName(e), e.Name)
	w.printf("func %s%s(%s) %s.Func[%s] {\n", hostName(e), typeParams, params[len(", "):], w.weft(), signature(free))
	w.printf("return %s.NewBoundFunc(%s, %q, %s%s%s%s)\n}\n\n", w.bind(), w.module, e.Name, closer, typeArgs, passed, passedTypes)

	w.printf("func %s%s(%s *%s.Row) %s {\n%s", closer, typeParams, w.row, w.bind(), signature(free), fetched)
	w.printf("return %s { %s }\n}\n\n", signature(renamed), call)
}

// typeParams spells fn's as a declaration, as an instantiation and as trailing arguments for package bind.
func (w *launchers) typeParams(fn *types.Func) (params, args, passed string) {
	var declared, named []string
	for param := range fn.Signature().TypeParams().TypeParams() {
		name := param.Obj().Name()
		declared, named = append(declared, name+" "+w.typ(param.Constraint())), append(named, name)
		passed += fmt.Sprintf(", %s.Type[%s]()", w.bind(), name)
	}
	return bracket(declared), bracket(named), passed
}

func bracket(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return "[" + strings.Join(list, ", ") + "]"
}
