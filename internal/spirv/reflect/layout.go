package reflect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

// Type is how a kernel lays data out in memory. Vectors and matrices are arrays.
type Type struct {
	class  class
	size   int // to the end of its last scalar; a runtime array adds nothing
	align  int
	elem   *Type
	len    int // 0 for a runtime array
	stride int
	fields []field // in order of offset
	target *typ    // of an address
}

type class uint8

const (
	signed class = iota
	unsigned
	float
	boolean
	address
	untyped // any bytes
	array
	structure
)

type field struct {
	*Type
	name   string
	offset int
}

// String spells t as Go would.
func (t *Type) String() string {
	switch t.class {
	case signed, unsigned, float:
		return fmt.Sprint([...]string{signed: "int", unsigned: "uint", float: "float"}[t.class], 8*t.size)
	case boolean:
		return "bool"
	case address:
		return "uint64"
	case untyped:
		if t.size == 1 {
			return "byte"
		}
		return fmt.Sprintf("[%d]byte", t.size)
	case array:
		if t.len == 0 {
			return "[]" + t.elem.String()
		}
		return fmt.Sprintf("[%d]%v", t.len, t.elem)
	}
	var fields []string
	for _, f := range t.fields {
		fields = append(fields, strings.TrimSpace(f.name+" "+f.String()))
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

// unwrapped is t without the structs that only hold it.
func (t *Type) unwrapped() *Type {
	for len(t.fields) == 1 && t.fields[0].offset == 0 {
		t = t.fields[0].Type
	}
	return t
}

func (t *Type) holdsAddress() bool {
	return t.class == address || t.elem != nil && t.elem.holdsAddress() ||
		slices.ContainsFunc(t.fields, func(f field) bool { return f.holdsAddress() })
}

func scalarType(t *typ) *Type {
	s := &Type{class: unsigned, size: t.size, align: t.size}
	switch {
	case t.isFloat():
		s.class = float
	case t.isBool():
		s.class = boolean
	case t.isPointer():
		s.class, s.target = address, t.elem
	case t.signed:
		s.class = signed
	}
	return s
}

// matrixLayout comes from the member that holds a matrix. It is zero outside any.
type matrixLayout struct {
	stride   int
	rowMajor bool
}

// layout checks that t has an explicit layout in which nothing overlaps or is misaligned.
func (c *checker) layout(t *typ, m matrixLayout) *Type {
	switch t.op {
	case spv.OpTypeVector:
		return c.arrayOf(c.layout(t.elem, m), t.count, t.elem.size)
	case spv.OpTypeMatrix:
		scalar, inner, outer := scalarType(t.elem.elem), t.elem.count, t.count
		if m.rowMajor {
			inner, outer = outer, inner
		}
		return c.arrayOf(c.arrayOf(scalar, inner, scalar.size), outer, cmp.Or(m.stride, inner*scalar.size))
	case spv.OpTypeArray, spv.OpTypeRuntimeArray:
		stride, _ := c.decoration(whole(t.id), spv.DecorationArrayStride)
		return c.arrayOf(c.layout(t.elem, m), t.count, int(stride))
	case spv.OpTypeStruct:
		if c.layouts[t] == nil {
			c.layouts[t] = c.structLayout(t)
		}
		return c.layouts[t]
	}
	c.require(!t.isBool(), "puts a bool in a buffer")
	return scalarType(t)
}

func (c *checker) arrayOf(elem *Type, count, stride int) *Type {
	c.require(stride > 0 && stride >= elem.size && stride%elem.align == 0 && count <= maxSize/stride, "has an array with a stride of %d", stride)
	t := &Type{class: array, align: elem.align, elem: elem, len: count, stride: stride}
	if count > 0 {
		t.size = (count-1)*stride + elem.size
	}
	return t
}

func (c *checker) structLayout(t *typ) *Type {
	s := &Type{class: structure, align: 1}
	for i, member := range t.members {
		at := memberOf(t.id, i)
		offset, hasOffset := c.decoration(at, spv.DecorationOffset)
		stride, hasStride := c.decoration(at, spv.DecorationMatrixStride)
		c.require(hasOffset && hasStride == member.holdsMatrix(), "has a member without an offset or a stride")
		m := matrixLayout{int(stride), c.has(at, spv.DecorationRowMajor)}
		s.fields = append(s.fields, field{c.layout(member, m), c.names[at], int(offset)})
	}
	slices.SortStableFunc(s.fields, func(a, b field) int { return cmp.Compare(a.offset, b.offset) })
	for i, f := range s.fields {
		isEndless := f.class == array && f.len == 0
		c.require(f.offset >= s.size && f.offset%f.align == 0 && (!isEndless || i == len(s.fields)-1),
			"has a member at byte %d that overlaps another or is misaligned", f.offset)
		s.size, s.align = f.offset+f.size, max(s.align, f.align)
	}
	return s
}
