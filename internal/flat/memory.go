package flat

import (
	"encoding/binary"

	"github.com/weft-gpu/weft/internal/ir"
)

// MaxUnrolled is the most scalars that an array can have and still be handled without
// a loop, which lets it live in registers.
const MaxUnrolled = 128

// MaxAccess is the most bytes that one access moves, and so the greatest alignment that matters.
const MaxAccess = 16

// Pointer is a place in memory.
type Pointer struct{ Tag, Offset *Value }

// Wide tells whether an access moves several words that are not one number.
func (v *Value) Wide() bool {
	return v.Type.Wide() || v.Op == Store && v.Root != nil && len(v.Args) > 2
}

// Combinable tells whether v is an access that could be part of a wide one.
func (v *Value) Combinable() bool {
	return (v.Op == Load || v.Op == Store) && (v.Root.Space == Buffer || v.Root.Space == Shared)
}

// PointTo returns a pointer to the start of a root.
func (b *Builder) PointTo(r *Root) Pointer { return Pointer{b.Tag(r), b.Int(I64, 0)} }

// Advance moves a pointer by some bytes.
func (b *Builder) Advance(p Pointer, bytes int) Pointer {
	return Pointer{p.Tag, b.With(Add, p.Offset, bytes)}
}

// pointer splits the operands of an access.
func (b *Builder) pointer(root *Root, args []*Value) (Pointer, []*Value) {
	if last := len(args) - 1; root == nil {
		return Pointer{args[last], args[0]}, args[1:last]
	}
	return Pointer{b.Tag(root), args[0]}, args[1:]
}

// Access appends a memory access, with a result of type t.
func (b *Builder) Access(op Op, t Type, attr Attr, p Pointer, operands ...*Value) *Value {
	args := append([]*Value{p.Offset}, operands...)
	attr.Root = p.Tag.Root
	switch root := attr.Root; {
	case p.Tag.Op != Tag:
		attr.Root, args = nil, append(args, p.Tag)
	case root == nil: // only behind a failed check
		return b.Const(t, 0)
	case op == Address && root.Space != Buffer: // above every device address
		return b.With(Add, p.Offset, 1<<62|root.ID<<32)
	case op.Atomic() && root.Space == Local, op == AtomicLoad && root.ReadOnly():
		return b.unshared(op, t, attr, p, operands)
	case op == Load && root.Data != nil && p.Offset.Op == Const:
		return b.constantAt(t, attr, p.Offset.Imm)
	}
	v := b.Emit(&Value{Op: op, Type: t, Attr: attr, Args: args})
	if op == Load && t == I32 && !attr.Signed {
		v.Max = 1<<(8*attr.Size) - 1
	}
	return v
}

func (b *Builder) constantAt(t Type, attr Attr, offset uint64) *Value {
	var word [8]byte
	if data := attr.Root.Data; offset < uint64(len(data)) {
		copy(word[:attr.Size], data[offset:])
	}
	bits := binary.LittleEndian.Uint64(word[:])
	if unused := 64 - 8*attr.Size; attr.Signed {
		bits = uint64(int64(bits<<unused) >> unused)
	}
	return b.Const(t, bits)
}

// unshared does an atomic's work on memory that no other item can change.
func (b *Builder) unshared(op Op, t Type, attr Attr, p Pointer, operands []*Value) *Value {
	if op == AtomicStore {
		return b.Store(p, operands[0])
	}
	old := b.Load(t, p)
	switch op {
	case AtomicSwap:
		b.Store(p, operands[0])
	case AtomicUpdate:
		b.Store(p, b.Op(Op(attr.Imm), old, operands[0]))
	case AtomicCAS:
		b.Store(p, b.Op(Select, b.Op(Eq, old, operands[0]), operands[1], old))
	}
	return old
}

// Load reads a whole value of type t.
func (b *Builder) Load(t Type, p Pointer) *Value { return b.Access(Load, t, Attr{Size: t.Size()}, p) }

// Store writes a whole value.
func (b *Builder) Store(p Pointer, v *Value) *Value {
	return b.Access(Store, Void, Attr{Size: v.Type.Size()}, p, v)
}

// Variable declares a variable for a pass's own use, which a later pass promotes.
func (b *Builder) Variable(initial *Value) Pointer {
	p := b.PointTo(b.NewRoot(Root{Space: Local, Type: ir.Int}))
	b.Store(p, initial)
	return p
}
