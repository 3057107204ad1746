// Package ir is the form in which generated files store kernels: Go's own
// semantics, with generic types, function values and structured control flow,
// and with nothing that depends on a device. Its text form is a stored format;
// docs/weftgen.md describes it.
package ir

import "sync"

// Version is the version of the text form.
const Version = 1

// MaxGroupItems is the most that any device allows.
const MaxGroupItems = 1024

// Module is the IR of one generated file.
type Module struct {
	Decls    []Decl
	Requires []Requirement
	Tables   []*Table
	Entries  []*Entry

	names []string // of functions, in order
	funcs map[string]func() (*Func, error)
}

// Decl is a top-level declaration in the user's source.
type Decl struct {
	Package string // "" for the module's own
	File    string // without its directory
	Key     string // as package source names it
	// Hash covers its tokens. It is empty in a versioned dependency, whose source
	// is not embedded; Lines then holds its first and last line.
	Hash  string
	Lines [2]int
}

// Requirement is a versioned dependency whose code was compiled in.
type Requirement struct{ Path, Version string }

// Table is a package-level variable that kernels read.
type Table struct {
	Name string
	Type *Type
	Decl int // 1 + an index in Module.Decls, or 0
	// Bound is 1 + its place among the variables whose addresses the generated file
	// passes in, or 0 if it cannot be named from there.
	Bound int
	// Data is its value, or a slice's elements, unless it is Bound.
	Data []byte
}

// Entry is a function that the host can name: a kernel or an argument for one.
type Entry struct {
	Name     string
	Kernel   bool
	Group    [3]int   // zero if Weft chooses
	FastMath bool     // looser, faster float32 arithmetic
	Params   []string // a kernel's after its Item, or the first ones of a function that has them bound
	Const    []string // those whose values are compiled in
	Vars     []string // those that the launcher takes as a weft.Var; not stored
	Uses     []int    // the Decls that it depends on, counted from 1
}

// Func is a function. A receiver is its first parameter. Methods that it calls on
// its type parameters are passed as functions, after the declared parameters.
type Func struct {
	Name       string // "f" or "T.m" in the module's own package, else "path:f"
	Decl       int    // 1 + an index in Module.Decls; 0 in the standard library and Weft
	TypeParams int
	Results    []*Type
	Body       *Block
}

// Block is a list of instructions. Its values are visible only inside it.
type Block struct {
	Params []*Value // of a function or closure
	Instrs []*Instr
}

// Value is assigned once.
type Value struct {
	ID   int // unique in its Func
	Type *Type
}

// Instr is an instruction. Each Op says which fields it uses.
type Instr struct {
	Op      Op
	Results []*Value
	Args    []*Value
	Types   []*Type
	Text    string
	N       int
	Blocks  []*Block
	// Pos is 1 + the index of a token in the function's Decl, so that edits around
	// it move nothing; or a line, if the Decl has no Hash; or 0.
	Pos int
}

// Add appends a function.
func (m *Module) Add(f *Func) { m.define(f.Name, func() (*Func, error) { return f, nil }) }

func (m *Module) define(name string, get func() (*Func, error)) {
	if m.funcs == nil {
		m.funcs = map[string]func() (*Func, error){}
	}
	m.names = append(m.names, name)
	m.funcs[name] = sync.OnceValues(get)
}

// Func returns a function, or nil if m does not define it. A parsed module reads
// and verifies each function when it is first asked for.
func (m *Module) Func(name string) (*Func, error) {
	if get := m.funcs[name]; get != nil {
		return get()
	}
	return nil, nil
}

// Names lists the functions.
func (m *Module) Names() []string { return m.names }

// Walk visits every instruction in b, outer ones first.
func (b *Block) Walk(visit func(*Instr)) {
	for _, in := range b.Instrs {
		visit(in)
		for _, inner := range in.Blocks {
			inner.Walk(visit)
		}
	}
}
