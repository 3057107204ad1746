package reflect

import (
	"fmt"
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

// typ is a declared type. As in SPIR-V, two are the same only if they are one.
type typ struct {
	op, id  uint32
	width   int
	signed  bool
	class   uint32 // of a pointer
	elem    *typ   // also what a pointer points to, and a function's result
	count   int    // of elements
	members []*typ // also a function's parameters

	size    int  // in bytes, without padding
	weight  int  // the types that a walk of it meets
	unsized bool // it is or ends in a runtime array
}

// These keep arithmetic on sizes from overflowing, and walks short.
const (
	maxSize   = min(1<<40, math.MaxInt/2)
	maxWeight = 1 << 14
)

func (t *typ) scalar() *typ {
	if t.op == spv.OpTypeVector {
		return t.elem
	}
	return t
}

func (t *typ) lanes() int {
	if t.op == spv.OpTypeVector {
		return t.count
	}
	return 1
}

// These hold for vectors too.
func (t *typ) isInt() bool    { return t.scalar().op == spv.OpTypeInt }
func (t *typ) isFloat() bool  { return t.scalar().op == spv.OpTypeFloat }
func (t *typ) isBool() bool   { return t.scalar().op == spv.OpTypeBool }
func (t *typ) isNumber() bool { return t.isInt() || t.isFloat() }
func (t *typ) isPlain() bool  { return t.isNumber() || t.isBool() }
func (t *typ) bits() int      { return t.scalar().width }

func (t *typ) isPointer() bool { return t.op == spv.OpTypePointer }
func (t *typ) isAddress() bool {
	return t.isPointer() && t.class == spv.StorageClassPhysicalStorageBuffer
}
func (t *typ) isData() bool  { return t.op != spv.OpTypeVoid && t.op != spv.OpTypeFunction }
func (t *typ) isValue() bool { return t.isData() && !t.unsized }

// isStorable tells whether t can be part of another type or of a variable.
func (t *typ) isStorable() bool { return t.isData() && (!t.isPointer() || t.isAddress()) }

// part is the type of a composite's ith part, or nil.
func (t *typ) part(i int) *typ {
	switch {
	case t.op == spv.OpTypeStruct && i >= 0 && i < len(t.members):
		return t.members[i]
	case i >= 0 && i < t.count:
		return t.elem
	}
	return nil
}

func (t *typ) parts() int { return max(t.count, len(t.members)) }

func (c *checker) typeOf(id uint32) *typ {
	t := c.types[id]
	if t == nil {
		damaged("%v uses %%%d, which is not a type declared before it", c.in, id)
	}
	return t
}

func (c *checker) declareType() {
	in := c.in
	t := &typ{op: in.op, id: in.id, weight: 1}
	switch in.op {
	case spv.OpTypeVoid:
	case spv.OpTypeBool:
		t.size = 4
	case spv.OpTypeInt, spv.OpTypeFloat:
		c.declareNumber(t)
	case spv.OpTypeVector:
		c.repeat(t, int(in.args[1]))
		c.require(t.elem.isPlain() && t.elem.lanes() == 1 && t.count >= 2 && t.count <= 4, "is not 2 to 4 scalars")
	case spv.OpTypeMatrix:
		c.repeat(t, int(in.args[1]))
		c.require(t.elem.isFloat() && t.elem.lanes() > 1 && t.count >= 2 && t.count <= 4, "is not 2 to 4 vectors of floats")
	case spv.OpTypeArray:
		c.repeat(t, c.size(in.ids[1]))
		c.require(t.count > 0, "has no elements")
	case spv.OpTypeRuntimeArray:
		c.repeat(t, 0)
		t.unsized = true
	case spv.OpTypeStruct:
		for _, id := range in.ids {
			member := c.typeOf(id)
			c.require(member.isStorable() && !t.unsized && (!member.unsized || member.op == spv.OpTypeRuntimeArray), "has an invalid member")
			t.members, t.unsized = append(t.members, member), member.unsized
			t.size, t.weight = min(t.size+member.size, maxSize+1), t.weight+member.weight
		}
	case spv.OpTypeFunction:
		t.elem = c.typeOf(in.ids[0])
		c.require(t.elem.isValue() || t.elem.op == spv.OpTypeVoid, "has an invalid result")
		for _, id := range in.ids[1:] {
			t.members = append(t.members, c.typeOf(id))
			c.require(c.typeOf(id).isValue(), "has an invalid parameter")
		}
	case spv.OpTypeForwardPointer:
		t = &typ{op: spv.OpTypePointer, id: in.ids[0], class: in.args[1], size: 8, weight: 1}
		c.require(t.isAddress() && c.defs[t.id].op == spv.OpTypePointer && c.types[t.id] == nil, "announces no later physical pointer")
	case spv.OpTypePointer:
		t = c.declarePointer(t)
	default:
		unsupported("%s", in.forms[0].name)
	}
	c.require(t.size <= maxSize && t.weight <= maxWeight, "is too large")
	if t.isPlain() || t.op == spv.OpTypeMatrix || t.op == spv.OpTypeVoid {
		spelling := fmt.Sprint(in.op, in.args)
		c.require(!c.unique[spelling], "repeats a type")
		c.unique[spelling] = true
	}
	c.types[t.id] = t
}

func (c *checker) declareNumber(t *typ) {
	t.width, t.size = int(c.in.args[0]), int(c.in.args[0]/8)
	name := fmt.Sprint("Float", t.width)
	if t.op == spv.OpTypeInt {
		c.require(c.in.args[1] <= 1, "is neither signed nor unsigned")
		name, t.signed = fmt.Sprint("Int", t.width), c.in.args[1] == 1
	}
	switch name {
	case "Int32", "Float32":
	case "Int64", "Float64":
		c.needs("its width", name)
	case "Int8", "Int16", "Float16":
		c.needs("its width", name, fmt.Sprint("StorageBuffer", t.width, "BitAccess"), fmt.Sprint("StoragePushConstant", t.width))
	default:
		c.require(false, "has %d bits", t.width)
	}
}

// repeat makes t a run of the instruction's first operand.
func (c *checker) repeat(t *typ, count int) {
	t.elem, t.count = c.typeOf(c.in.ids[0]), count
	if t.elem.op == spv.OpTypeStruct && c.isBlock(t.elem) {
		unsupported("an array of bindings")
	}
	c.require(t.elem.isStorable() && !t.elem.unsized, "has invalid elements")
	c.require(count >= 0 && count <= maxSize/max(t.elem.size, 1), "has %d elements, which is too many", count)
	t.size, t.weight = count*t.elem.size, 1+t.elem.weight
}

var knownClasses = []uint32{
	spv.StorageClassInput, spv.StorageClassUniform, spv.StorageClassWorkgroup, spv.StorageClassPrivate, spv.StorageClassFunction,
	spv.StorageClassPushConstant, spv.StorageClassStorageBuffer, spv.StorageClassPhysicalStorageBuffer,
}

func (c *checker) declarePointer(t *typ) *typ {
	t.class, t.size = c.in.args[0], 8
	if announced := c.types[t.id]; announced != nil {
		c.require(t.isAddress(), "disagrees with its announcement")
		t = announced
	}
	if !slices.Contains(knownClasses, t.class) {
		unsupported("storage class %s", nameOf("StorageClass", t.class))
	}
	c.require(!t.isAddress() || c.memoryModel.args[0] == spv.AddressingModelPhysicalStorageBuffer64, "needs physical addressing")
	t.elem = c.typeOf(c.in.ids[0])
	c.require(t.elem.isStorable() || c.isVariablePointer(t.elem) && (t.class == spv.StorageClassFunction || t.class == spv.StorageClassPrivate),
		"points to an invalid type")
	return t
}

// isVariablePointer tells whether t is a pointer that code may choose at run time.
func (c *checker) isVariablePointer(t *typ) bool {
	return t.isAddress() || t.isPointer() &&
		(t.class == spv.StorageClassStorageBuffer && c.capabilities["VariablePointersStorageBuffer"] ||
			t.class == spv.StorageClassWorkgroup && c.capabilities["VariablePointers"])
}

// isChoosable tells whether a value of type t may depend on the path taken.
func (c *checker) isChoosable(t *typ) bool {
	return t.isValue() && (!t.isPointer() || c.isVariablePointer(t))
}
