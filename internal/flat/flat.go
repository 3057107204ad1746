// Package flat is a kernel on its way to one device: a single function of scalar
// values in SSA form, with structured control flow. Unlike package ir it is never
// stored, and its operations mean what the hardware's do.
package flat

import (
	"go/token"
	"path/filepath"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/ir"
	"github.com/weft-gpu/weft/internal/source"
)

// Type is a value's type. Integers have no sign; those of 8 and 16 bits are held
// in an I32, extended as their Go type says.
type Type uint8

// The types.
const (
	Void Type = iota
	Bool
	I32
	I64
	F32
	F64
	Pair // two words from a wide load; the only constant is zero
	Quad // four
)

// Size is in bytes.
func (t Type) Size() int {
	return [...]int{Bool: 1, I32: 4, I64: 8, F32: 4, F64: 8, Pair: 8, Quad: 16, firstTile: 0}[min(t, firstTile)]
}

// WideType is the one of 8 or 16 bytes.
func WideType(size int) Type { return Pair + Type(size/16) }

// Wide tells whether t is Pair or Quad.
func (t Type) Wide() bool { return t == Pair || t == Quad }

// Float tells whether t is F32 or F64.
func (t Type) Float() bool { return t == F32 || t == F64 }

// Bits is the integer type as wide as t.
func (t Type) Bits() Type {
	if t.Size() == 8 {
		return I64
	}
	return I32
}

func (t Type) mask() uint64 {
	if t == Bool {
		return 1
	}
	return 1<<(8*t.Size()) - 1
}

// Func is a kernel.
type Func struct {
	*abi.Program // filled in pass by pass
	Target       abi.Target
	FastMath     bool
	Axes         int // of the grid
	GridInMemory bool
	Where        *Where // the kernel's declaration

	Shape Shape
	// Fallback names the loop that runs a thread's items one by one, if Shape gives it several.
	Fallback uint64
	// Apart means that no buffer that is written overlaps another.
	Apart bool
	// Short has bit i set if the length of parameter i is known to fit in an int32.
	Short uint64

	// Unrolled names the loops that call gpu.Unroll.
	Unrolled []uint64
	// Panels lists the shared variables that are laid out as such; see abi.PanelRow.
	Panels []*Root

	Body *Value // a Scope; leaving it ends the thread

	values, roots, loops int
}

// Shape is how the items of a kernel that cannot tell are dealt out to threads.
// The zero Shape gives each thread one, in groups as the kernel sees them.
type Shape struct {
	Group        [3]int // the hardware's, if not zero
	Axis, Factor int    // each thread has Factor items along Axis, if that is not zero
	Spread       bool   // they are a group's width apart, not neighbours
}

// Step is the distance between a thread's items.
func (f *Func) Step() int {
	if f.Shape.Spread {
		return f.Group[f.Shape.Axis]
	}
	return 1
}

// Fork returns a copy of f that passes can change without changing f. Until one has
// rebuilt it, the two share their instructions.
func (f *Func) Fork() *Func {
	fork, program := *f, *f.Program
	fork.Program = &program
	return &fork
}

// NumValues is more than the greatest Value.ID.
func (f *Func) NumValues() int { return f.values }

// Value is an instruction, and its result if it has just one.
type Value struct {
	Attr
	Op   Op
	Type Type
	ID   int
	Args []*Value
	// Max bounds an integer, read as unsigned.
	Max uint64

	// A construct (Scope, If or Loop) has Blocks, which Exits leave with values for
	// its Results. A Loop's Params start as its Args.
	Blocks  []*Block
	Params  []*Value
	Results []*Value
	Exits   []*Value
	// Target is the construct that an Exit, Repeat, Param or Result belongs to.
	Target *Value
	// Parent is the innermost construct around an instruction, once Link has run.
	Parent *Value

	Where *Where
	Site  *abi.Site  // of a Check
	Print *abi.Print // of a Print
}

// Attr is what, besides operands, tells one instruction from another.
type Attr struct {
	Imm   uint64
	Root  *Root
	Input abi.Input
	// Of a memory access:
	Size int
	// Its address is known to be Phase more than a multiple of Align, unless that is 0.
	Align, Phase uint8
	// Run is the Align that would let the thread's items share one wide access.
	Run     uint8
	Signed  bool // a narrow load extends the sign
	Async   bool // a store that need not have happened before an AwaitCopies
	IsTag   bool // the value is a pointer's tag
	Ordered bool // an atomic of sync/atomic
}

// Block is a list of instructions that ends in an Exit, a Repeat or Unreachable.
// Its values are visible only inside it.
type Block struct{ Instrs []*Value }

// Last is the terminator.
func (b *Block) Last() *Value { return b.Instrs[len(b.Instrs)-1] }

// Space is a kind of memory.
type Space uint8

// The spaces.
const (
	Buffer   Space = iota // a slice or view parameter
	Argument              // a parameter passed by value
	Table                 // constant data
	Absolute              // offsets are device addresses
	Shared
	Local
)

// Root is an object in memory. A pointer is a root and an offset in bytes; where
// the root is not known yet, a tag stands for it.
type Root struct {
	ID    int // from 1
	Space Space
	Type  *ir.Type // for a Buffer, that of its elements
	Param int      // of a Buffer or an Argument
	// InMemory marks an Argument that lies at the parameter's address, and is unknown to the host.
	InMemory bool
	// Overwritten marks a Shared root whose first value nothing reads.
	Overwritten bool
	Data        []byte   // of a Table, or nil if it is known only to the running program
	Loops       []uint64 // of a Local: the Imm of each Loop around its declaration
	Where       *Where
}

// ReadOnly tells whether nothing may store to r.
func (r *Root) ReadOnly() bool { return r.Space == Argument || r.Space == Table }

// NewRoot numbers r.
func (f *Func) NewRoot(r Root) *Root {
	f.roots++
	r.ID = f.roots
	return &r
}

// Where is a place in the user's source, with the calls that lead to it.
type Where struct {
	source.Frame
	Caller *Where
}

// Place is how a fault names w.
func (w *Where) Place() abi.Place {
	return abi.Place{Func: w.Func, File: filepath.Base(w.At.Filename), Line: w.At.Line}
}

// Refuse returns the diagnostic for something that a kernel cannot do at w.
func (w *Where) Refuse(what, instead string) error {
	d := &source.Diagnostic{Msg: what + "; " + instead}
	for ; w != nil; w = w.Caller {
		d.Stack = append(d.Stack, w.Frame)
	}
	return d
}

// Enter returns a place in the function that w calls, or in the kernel if w is nil.
func (w *Where) Enter(fn string, at token.Position) *Where {
	return &Where{source.Frame{Func: fn, At: at}, w}
}

// Walk visits v and every instruction in it, in order.
func (v *Value) Walk(visit func(*Value)) {
	visit(v)
	for _, b := range v.Blocks {
		for _, inner := range b.Instrs {
			inner.Walk(visit)
		}
	}
}

// Find returns the first instruction in v that matches, or nil.
func (v *Value) Find(match func(*Value) bool) (found *Value) {
	v.Walk(func(inner *Value) {
		if found == nil && match(inner) {
			found = inner
		}
	})
	return found
}

// Link sets every instruction's Parent.
func (f *Func) Link() {
	f.Body.Walk(func(v *Value) {
		for _, b := range v.Blocks {
			for _, inner := range b.Instrs {
				inner.Parent = v
			}
		}
	})
}

// Within tells whether v is construct or lies inside it. It needs Link.
func (v *Value) Within(construct *Value) bool {
	for v != nil && v != construct {
		v = v.Parent
	}
	return v != nil
}

// Sources lists the values that a Param or a Result can take.
func (v *Value) Sources() (sources []*Value) {
	c, i := v.Target, v.Imm
	if v.Op == Result {
		for _, exit := range c.Exits {
			sources = append(sources, exit.Args[i])
		}
		return sources
	}
	if last := c.Blocks[0].Last(); last.Op == Repeat {
		return []*Value{c.Args[i], last.Args[i]}
	}
	return []*Value{c.Args[i]}
}

// Uses counts how often each value is an operand, by ID.
func (f *Func) Uses() []int {
	uses := make([]int, f.values)
	f.Body.Walk(func(v *Value) {
		for _, a := range v.Args {
			uses[a.ID]++
		}
	})
	return uses
}

// Int returns a constant's value, with its sign extended.
func (v *Value) Int() int64 { return signed(v.Type, v.Imm) }

// Is tells whether v is the integer or bool constant n.
func (v *Value) Is(n int64) bool { return v.Op == Const && v.Imm == uint64(n)&v.Type.mask() }

// NonNegative tells whether v's sign bit is known to be clear.
func (v *Value) NonNegative() bool { return v.Max <= v.Type.mask()>>1 }

func signed(t Type, bits uint64) int64 {
	if t == I32 {
		return int64(int32(bits))
	}
	return int64(bits)
}
