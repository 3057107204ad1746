// Package expand turns a kernel's IR into one flat function. It fills in types and
// function arguments, inlines every call, breaks values into scalars, and spells
// out the checks and corner cases in which Go differs from the hardware.
package expand

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
	"github.com/weft-gpu/weft/internal/library"
)

// Unit is a module together with what only the running program knows.
type Unit struct {
	*ir.Module
	// Locate resolves an instruction's Pos in declaration number decl.
	Locate func(decl, pos int) token.Position
	// Bound returns the bytes of a bound table, or nil if there is no program to ask.
	Bound func(*ir.Table) []byte
}

// Func is an entry of a unit.
type Func struct {
	*Unit
	*ir.Entry
	// One that is passed to a kernel has type arguments, and the index among the kernel's
	// parameters at which its bound ones start.
	Types []*ir.Type
	First int
}

// Variant is a kernel.Variant in the terms of the IR. With nil Funcs or Consts, those
// parameters are taken to be unknown, which is good for checking but not for running.
type Variant struct {
	Axes         int
	Group        [3]int
	InMemory     uint64
	GridInMemory bool
	Types        []*ir.Type
	Funcs        []Func
	Consts       [][]byte
	Probes       bool // views are indexed by soft.ProbeAt
}

// Kernel expands a kernel.
func Kernel(k Func, target abi.Target, v Variant) (f *flat.Func, err error) {
	defer catch(&err)
	fn := mustFind(k.Unit, k.Name)
	if len(v.Types) != fn.TypeParams || len(fn.Body.Params) != len(k.Params)+1 {
		return nil, fmt.Errorf("kernel %s does not match its launcher; run weftgen", k.Name)
	}
	params := appendParams(nil, k.Entry, fn.Body.Params[1:], v.Types)
	for _, arg := range v.Funcs {
		if arg.First == len(params) {
			params = appendParams(params, arg.Entry, mustFind(arg.Unit, arg.Name).Body.Params, arg.Types)
		}
	}
	f = &flat.Func{
		Program: &abi.Program{Kernel: k.Name, Group: must(groupShape(k.Group, &v)), Params: make([]abi.Access, len(params))},
		Target:  target, FastMath: k.FastMath, Axes: v.Axes, GridInMemory: v.GridInMemory,
	}
	f.Where = f.Where.Enter(k.Name, k.Locate(fn.Decl, 2)) // the token after func
	items := f.GroupItems()
	f.SubgroupSize = min(items&-items, max(target.SubgroupSize, 1))
	flat.Build(f, func(b *flat.Builder) {
		e := newExpander(b)
		e.probes = v.Probes
		e.unknownConsts = len(k.Const) > 0 && v.Consts == nil
		for i, p := range params {
			e.params = append(e.params, e.parameter(i, p.typ, p.isConst, &v))
		}
		args := append([]value{{typ: ir.Item}}, e.params[:len(k.Params)]...)
		e.enter(e.newFrame(k.Unit, fn, v.Types), fn.Body, fn.Results, args, nil)
	})
	return f, nil
}

// param is a parameter that the host gives a value.
type param struct {
	typ     *ir.Type
	isConst bool
}

func appendParams(params []param, e *ir.Entry, declared []*ir.Value, types []*ir.Type) []param {
	for i, name := range e.Params {
		params = append(params, param{declared[i].Type.With(types), slices.Contains(e.Const, name)})
	}
	return params
}

// groupShape chooses the same default for every device, because kernels can see it.
func groupShape(declared [3]int, v *Variant) ([3]int, error) {
	none, chosen := [3]int{}, v.Group
	switch {
	case chosen != none && (slices.Min(chosen[:]) < 1 || slices.Max(chosen[:]) > ir.MaxGroupItems):
		return none, fmt.Errorf("a group's sizes must be from 1 to %d, not %v", ir.MaxGroupItems, chosen)
	case chosen != none && declared != none && chosen != declared:
		return none, fmt.Errorf("the launch asks for groups of %v, but the kernel declares %v", chosen, declared)
	case chosen != none:
		return chosen, nil
	case declared != none:
		return declared, nil
	case v.Axes == 1:
		return [3]int{256, 1, 1}, nil
	}
	return [3]int{32, 8, 1}, nil
}

// parameter takes what it uses from the front of v's lists.
func (e *expander) parameter(i int, t *ir.Type, isConst bool, v *Variant) value {
	byValue := func(t *ir.Type) value {
		return e.load(e.PointTo(e.NewRoot(flat.Root{Space: flat.Argument, Type: t, Param: i, InMemory: v.InMemory>>i&1 != 0})), t)
	}
	switch {
	case t.Kind == reflect.Slice:
		n := e.Arg(flat.I64, abi.ParamLen, i)
		return value{typ: t, ptr: e.PointTo(e.NewRoot(flat.Root{Space: flat.Buffer, Type: t.Elem, Param: i})), len: n, cap: n}
	case t.Kind == ir.View:
		return value{typ: t, fields: []value{e.parameter(i, t.Fields[0].Type, false, v), byValue(t.Fields[1].Type)}}
	case t.Kind == reflect.Func && v.Funcs == nil:
		return value{typ: t, call: e.unknownResults}
	case t.Kind == reflect.Func:
		f := v.Funcs[0]
		v.Funcs = v.Funcs[1:]
		return value{typ: t, call: func(args []value, results []*ir.Type) []value {
			args = slices.Concat(e.params[f.First:][:len(f.Params)], args)
			return e.call(f.Unit, f.Name, call{args: args, types: f.Types, results: results})
		}}
	case isConst && v.Consts != nil:
		data := v.Consts[0]
		v.Consts = v.Consts[1:]
		return e.load(e.constantData(t, data), t)
	}
	return byValue(t)
}

func (e *expander) unknownResults(_ []value, types []*ir.Type) (results []value) {
	for _, t := range types {
		if t.Plain {
			results = append(results, e.load(e.constantData(t, nil), t))
		} else {
			results = append(results, e.zero(t))
		}
	}
	return results
}

// Call inlines a function of package soft on floats of one type.
func Call(b *flat.Builder, name string, args ...*flat.Value) (*flat.Value, error) {
	t := ir.Basic(pick(args[0].Type == flat.F64, reflect.Float64, reflect.Float32))
	return callSoft(b, name, t, t, args)
}

// Predicate inlines a function of package soft from ints to a bool.
func Predicate(b *flat.Builder, name string, args ...*flat.Value) (*flat.Value, error) {
	return callSoft(b, name, ir.Int, ir.Bool, args)
}

func callSoft(b *flat.Builder, name string, from, to *ir.Type, args []*flat.Value) (result *flat.Value, err error) {
	defer catch(&err)
	c := call{types: []*ir.Type{from}, results: []*ir.Type{to}}
	for _, a := range args {
		c.args = append(c.args, value{typ: from, scalar: a})
	}
	return newExpander(b).call(nil, soft+name, c)[0].scalar, nil
}

// failure unwinds the expansion.
type failure struct{ error }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.error
	default:
		panic(r)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return v
}

func (e *expander) refuse(what, instead string) { panic(failure{e.Here.Refuse(what, instead)}) }

func mustFind(u *Unit, name string) *ir.Func {
	fn := must(u.Func(name))
	if fn == nil {
		panic(failure{fmt.Errorf("the generated file lacks function %s; run weftgen", name)})
	}
	return fn
}

func libraryUnit() *Unit { return &Unit{Module: must(library.Module())} }
