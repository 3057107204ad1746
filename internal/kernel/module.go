// Package kernel joins a generated file to the compiler's back half: it checks
// that the file is fresh, and compiles its kernels' variants.
package kernel

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/weft-gpu/weft/internal/expand"
	"github.com/weft-gpu/weft/internal/ir"
)

// Module is the contents of one generated file.
type Module struct {
	unit   func() (*expand.Unit, error)
	read   Reader
	tables []any // pointers to them

	funcs sync.Map // name → *Func

	mu    sync.Mutex
	files map[[2]string]*file
	found map[int]placedDecl
	data  map[*ir.Table][]byte // the bound tables as they were first seen
}

func newModule(version int, text string, read Reader, tables []any) *Module {
	m := &Module{read: read, tables: tables, files: map[[2]string]*file{}, found: map[int]placedDecl{}, data: map[*ir.Table][]byte{}}
	m.unit = sync.OnceValues(func() (*expand.Unit, error) {
		if version != ir.Version {
			return nil, fmt.Errorf("the generated file has format %d and this Weft reads format %d; upgrade Weft, or run weftgen", version, ir.Version)
		}
		module, err := ir.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%w; run weftgen", err)
		}
		return &expand.Unit{Module: module, Locate: m.locate, Bound: m.boundData}, nil
	})
	return m
}

// Draft is a module outside the program that it was generated for. The values of
// its bound tables are unknown, so its code can be checked and shown, but not run.
func Draft(text string, read Reader) *Module { return newModule(ir.Version, text, read, nil) }

// Func is a kernel, or a function that can be passed to one.
type Func struct {
	module *Module
	name   string
	ready  func() (*prepared, error)

	types     []reflect.Type // of a generic function that is passed to kernels
	instances sync.Map       // the next type argument → *Func
}

// With returns f with one more type argument: the same pointer for the same type.
func (f *Func) With(t reflect.Type) *Func {
	instance, ok := f.instances.Load(t)
	if !ok {
		instance, _ = f.instances.LoadOrStore(t, &Func{module: f.module, name: f.name, ready: f.ready, types: append(slices.Clip(f.types), t)})
	}
	return instance.(*Func)
}

type prepared struct {
	expand.Func
	params []Param
	tables []watchedTable
}

// Func returns the same pointer for the same name, cheaply.
func (m *Module) Func(name string) *Func {
	f, ok := m.funcs.Load(name)
	if !ok {
		f, _ = m.funcs.LoadOrStore(name, &Func{module: m, name: name, ready: sync.OnceValues(func() (*prepared, error) { return m.prepare(name) })})
	}
	return f.(*Func)
}

func (m *Module) prepare(name string) (*prepared, error) {
	unit, err := m.unit()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(unit.Entries, func(e *ir.Entry) bool { return e.Name == name })
	if i < 0 {
		return nil, stale(name, "the generated file lacks it")
	}
	p := &prepared{Func: expand.Func{Unit: unit, Entry: unit.Entries[i]}}
	for _, param := range p.Params {
		p.params = append(p.params, Param{param, slices.Contains(p.Const, param)})
		if !p.Kernel {
			p.params[len(p.params)-1].Name += " of " + name
		}
	}
	if err := m.checkFresh(p.Func); err != nil {
		return nil, err
	}
	p.tables, err = m.watchTables(p.Func)
	return p, err
}

// Param is a kernel's parameter.
type Param struct {
	Name  string
	Const bool // its value is compiled in
}

// Name is the function's name in its package.
func (f *Func) Name() string { return f.name }

// Params lists a kernel's parameters after the gpu.Item, or a function's bound ones. It is
// cheap, and is called before every launch: it fails if the generated file is stale or a
// table has changed.
func (f *Func) Params() ([]Param, error) {
	p, err := f.ready()
	if err != nil {
		return nil, err
	}
	for _, t := range p.tables {
		if t.changed() {
			return nil, fmt.Errorf("package-level variable %s has changed since %s was first used, and a device holds the old value; "+
				"pass it to the kernel as an argument", t.name, f.name)
		}
	}
	return p.params, nil
}
