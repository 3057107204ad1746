package flat

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
)

// Builder appends instructions. It folds what it can, reuses equal values, and
// drops what cannot be reached.
type Builder struct {
	*Func
	// Here is given to new instructions.
	Here *Where

	block     *Block
	spare     []Value
	constants map[key]*Value
	tags      map[*Root]*Value
	available map[key]*Value
	known     map[*Value]bool
	forget    []learnt // undoes the two maps above at the end of a block
}

// key tells pure values apart. It is plain words, which hash fastest.
type key struct {
	imm    uint64
	kind   [4]uint8 // operation, type and source
	index  int32    // of an Input
	offset int32
	args   [3]int32 // IDs
}

func keyOf(op Op, t Type, attr *Attr, args ...*Value) key {
	k := key{imm: attr.Imm, kind: [4]uint8{uint8(op), uint8(t), uint8(attr.Input.Source)}, index: int32(attr.Input.Index), offset: int32(attr.Input.Offset)}
	for i, a := range args {
		k.args[i] = int32(a.ID)
	}
	return k
}

// learnt is a condition that is known, or else a value that is available.
type learnt struct {
	cond  *Value
	value key
}

// Build gives f a new body.
func Build(f *Func, fill func(*Builder)) {
	b := &Builder{
		Func: f, Here: f.Where, spare: make([]Value, f.values/2),
		constants: map[key]*Value{}, tags: map[*Root]*Value{}, available: make(map[key]*Value, f.values/2), known: map[*Value]bool{},
	}
	f.values = 0
	f.Body = b.number(&Value{Op: Scope})
	b.fill(f.Body, func(*Value) { fill(b) })
}

// keep puts v on the heap, with others.
func (b *Builder) keep(v Value) *Value {
	if len(b.spare) == 0 {
		b.spare = make([]Value, 16)
	}
	kept := &b.spare[0]
	*kept, b.spare = v, b.spare[1:]
	return kept
}

func (b *Builder) number(v *Value) *Value {
	v.ID = b.values
	b.values++
	if v.Where == nil {
		v.Where = b.Here
	}
	v.Max = v.Type.mask()
	return v
}

// Ended tells whether the current place cannot be reached.
func (b *Builder) Ended() bool { return len(b.block.Instrs) > 0 && b.block.Last().Op.Ends() }

// Emit appends v as it is.
func (b *Builder) Emit(v *Value) *Value {
	if b.number(v); !b.Ended() {
		b.block.Instrs = append(b.block.Instrs, v)
	}
	return v
}

// Const returns the constant with the given bits.
func (b *Builder) Const(t Type, bits uint64) *Value {
	attr := Attr{Imm: bits & t.mask()}
	k := keyOf(Const, t, &attr)
	v := b.constants[k]
	if v == nil {
		v = b.number(b.keep(Value{Op: Const, Type: t, Attr: attr}))
		v.Max, b.constants[k] = v.Imm, v
	}
	return v
}

// Int returns an integer constant.
func (b *Builder) Int(t Type, n int) *Value { return b.Const(t, uint64(n)) }

// Truth returns a bool constant.
func (b *Builder) Truth(yes bool) *Value {
	if yes {
		return b.Const(Bool, 1)
	}
	return b.Const(Bool, 0)
}

// Real returns a float constant.
func (b *Builder) Real(t Type, x float64) *Value {
	if t == F32 {
		return b.Const(t, uint64(math.Float32bits(float32(x))))
	}
	return b.Const(t, math.Float64bits(x))
}

// Tag returns the tag of a root, or that of nil.
func (b *Builder) Tag(r *Root) *Value {
	if b.tags[r] == nil {
		b.tags[r] = b.number(&Value{Op: Tag, Type: I32, Attr: Attr{Root: r}})
	}
	return b.tags[r]
}

// Op computes a pure operation whose type follows from its operands.
func (b *Builder) Op(op Op, args ...*Value) *Value {
	t := args[0].Type
	if op.has(compares) {
		t = Bool
	} else if op == Select {
		t = args[1].Type
	}
	return b.Pure(op, t, Attr{}, args...)
}

// With computes op on x and a constant.
func (b *Builder) With(op Op, x *Value, n int) *Value {
	if op == Shl || op == LShr || op == AShr {
		return b.Op(op, x, b.Int(I32, n))
	}
	return b.Op(op, x, b.Int(x.Type, n))
}

// Convert computes a conversion.
func (b *Builder) Convert(op Op, to Type, x *Value) *Value { return b.Pure(op, to, Attr{}, x) }

// Arg returns something that the host supplies.
func (b *Builder) Arg(t Type, source abi.Source, index int) *Value {
	return b.Pure(Arg, t, Attr{Input: abi.Input{Source: source, Index: index}})
}

// Pure computes any pure operation.
func (b *Builder) Pure(op Op, t Type, attr Attr, args ...*Value) *Value {
	var operands [3]*Value
	for i, a := range args {
		operands[i] = b.resolve(a)
	}
	if op.has(commutes) && before(operands[1], operands[0]) {
		operands[0], operands[1] = operands[1], operands[0]
	}
	k := keyOf(op, t, &attr, operands[:len(args)]...)
	if v := b.available[k]; v != nil {
		return b.resolve(v)
	}
	if v := b.fold(op, t, operands[0], operands[1], operands[2]); v != nil {
		return v
	}
	v := b.keep(Value{Op: op, Type: t, Attr: attr, Args: slices.Clone(operands[:len(args)])})
	bound := b.bound(v)
	if bound == 0 && (t == I32 || t == I64) {
		return b.Const(t, 0)
	}
	b.Emit(v).Max = bound
	b.remember(k, v)
	return v
}

func (b *Builder) remember(k key, v *Value) {
	b.available[k] = v
	b.forget = append(b.forget, learnt{value: k})
}

// before orders the operands of a commutative operation, with constants last.
func before(x, y *Value) bool {
	if (x.Op == Const) != (y.Op == Const) {
		return y.Op == Const
	}
	return x.ID < y.ID
}

func (b *Builder) resolve(v *Value) *Value {
	if v.Type == Bool {
		if yes, ok := b.known[v]; ok {
			return b.Truth(yes)
		}
	}
	return v
}

// assume records a condition's value for the rest of the block.
func (b *Builder) assume(cond *Value, yes bool) {
	if _, ok := b.known[cond]; ok {
		return
	}
	b.known[cond] = yes
	b.forget = append(b.forget, learnt{cond: cond})
	switch {
	case cond.Op == Not:
		b.assume(cond.Args[0], !yes)
	case cond.Op == And && yes, cond.Op == Or && !yes:
		b.assume(cond.Args[0], yes)
		b.assume(cond.Args[1], yes)
	}
}

// Check faults unless ok. values are I64s for the message.
func (b *Builder) Check(ok *Value, site *abi.Site, values ...*Value) {
	b.CheckItem(ok, b.Int(I64, 0), site, values...)
}

// CheckItem is Check for the item that is some way beyond the thread's first.
func (b *Builder) CheckItem(ok, beyond *Value, site *abi.Site, values ...*Value) {
	if ok = b.resolve(ok); ok.Is(1) {
		return
	}
	b.Emit(&Value{Op: Check, Site: site, Args: append([]*Value{ok, beyond}, values...)})
	if ok.Is(0) {
		b.Emit(&Value{Op: Unreachable})
	} else {
		b.assume(ok, true)
	}
}

// Do appends an operation that is neither pure nor an access.
func (b *Builder) Do(op Op, t Type, args ...*Value) *Value {
	return b.Emit(&Value{Op: op, Type: t, Args: args})
}
