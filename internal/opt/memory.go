package opt

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ints"
	"github.com/weft-gpu/weft/internal/ir"
)

// maxLocalBytes is what CUDA gives a thread, less room for the driver's own use.
const maxLocalBytes = 500 << 10

// lowerMemory leaves two kinds of access: to a device address, and to an element
// of a shared or local array of unsigned integers, by an I32 index.
//
// SPIR-V cannot view an array as another type. But Go reaches each byte by one
// size of access only, so a variable can be one array for each size of scalar in it.
func lowerMemory(f *flat.Func) error {
	m := &memoryLowerer{arrays: map[part]*flat.Root{}, placed: map[*flat.Root]int{}, vectored: rootSet{}}
	f.Body.Walk(func(v *flat.Value) {
		if m.plan(f, v); v.Root != nil && v.Root.Space == flat.Shared && v.Wide() {
			m.vectored[m.arrays[partOf(v)]] = true
		}
	})
	if m.sharedBytes > f.Target.MaxSharedBytes {
		return m.shared[0].Where.Refuse(
			fmt.Sprintf("the kernel needs %d bytes of shared memory, and this device has %d", m.sharedBytes, f.Target.MaxSharedBytes), "use smaller tiles")
	}
	if m.localBytes > maxLocalBytes {
		return f.Where.Refuse(
			fmt.Sprintf("each item needs %d bytes for its arrays, over the limit of %d", m.localBytes, maxLocalBytes), "keep them in a buffer")
	}
	flat.RewriteBody(f, func(r *flat.Rewriter, old *flat.Value) {
		m.Rewriter, r.Hook = r, m.rewrite
		m.zeroShared()
		r.Instrs(old.Blocks[0].Instrs)
	})
	f.Panels = m.panels
	prune(f)
	return nil
}

// part is the scalars of one size in a root.
type part struct {
	root *flat.Root
	size int
}

func partOf(access *flat.Value) part {
	return part{access.Root, cmp.Or(soleSize(access.Root.Type), access.Size)}
}

// soleSize is the size of t's scalars, if they all have one size and fill it, or else 0.
func soleSize(t *ir.Type) int {
	for size := 1; t != nil && size <= 8; size *= 2 {
		if t.Size > 0 && count(t, size)*size == t.Size {
			return size
		}
	}
	return 0
}

type memoryLowerer struct {
	*flat.Rewriter
	arrays                  map[part]*flat.Root
	shared, panels          []*flat.Root
	vectored                rootSet // arrays with wide accesses
	sharedBytes, localBytes int
	placed                  map[*flat.Root]int // in Tables or in Spill
}

var unsignedOfSize = map[int]reflect.Kind{1: reflect.Uint8, 2: reflect.Uint16, 4: reflect.Uint32, 8: reflect.Uint64}

func (m *memoryLowerer) plan(f *flat.Func, v *flat.Value) {
	root := v.Root
	if _, placed := m.placed[root]; root == nil || placed || m.arrays[partOf(v)] != nil {
		return
	}
	switch root.Space {
	case flat.Table:
		m.placed[root] = len(f.Tables)
		f.Tables = append(f.Tables, make([]byte, ints.RoundUp(root.Type.Size+1, 16))...)
		copy(f.Tables[m.placed[root]:], root.Data)
	case flat.Argument:
		if !root.InMemory && v.Args[0].Op != flat.Const { // push constants can be indexed only uniformly
			m.placed[root] = appendSlot(&f.Spill, abi.Input{Source: abi.ParamBytes, Index: root.Param}, ints.RoundUp(root.Type.Size+1, 8))
		}
	case flat.Shared, flat.Local:
		size := partOf(v).size
		n, isPanel := max(count(root.Type, size), 1), slices.Contains(f.Panels, root)
		if isPanel {
			n = ints.RoundUp(n, abi.PanelPeriod/size)
		}
		t := ir.ArrayOf(n, ir.Basic(unsignedOfSize[size]))
		array := f.NewRoot(flat.Root{Space: root.Space, Type: t, Where: root.Where, Overwritten: root.Overwritten})
		if m.arrays[partOf(v)] = array; isPanel {
			m.panels = append(m.panels, array)
		}
		if root.Space == flat.Shared {
			m.shared, m.sharedBytes = append(m.shared, array), m.sharedBytes+ints.RoundUp(t.Size, 16)
		} else {
			m.localBytes += t.Size
		}
	}
}

// count is the number of scalars of a size in t.
func count(t *ir.Type, size int) (n int) {
	switch {
	case t.Kind == reflect.Array:
		return t.Len * count(t.Elem, size)
	case t.Scalar():
		if t.Size == size {
			return 1
		}
	case t.Kind == reflect.Struct || t.Kind == ir.View:
		for _, f := range t.Fields {
			n += count(f.Type, size)
		}
	case size == 4: // a tag
		return 1
	case size == 8:
		return t.Size/ir.Word - 1
	}
	return n
}

func (m *memoryLowerer) zeroShared() {
	items := m.GroupItems()
	read := slices.DeleteFunc(slices.Clone(m.shared), func(array *flat.Root) bool { return array.Overwritten })
	for _, array := range read {
		t := array.Type
		size, zeros := t.Elem.Size, []*flat.Value{m.Const(flat.I32, 0)}
		if m.vectored[array] {
			size, zeros = flat.MaxAccess, slices.Repeat(zeros, flat.MaxAccess/4)
		} else if size == 8 {
			zeros[0] = m.Const(flat.I64, 0)
		}
		store := func(i *flat.Value) {
			m.Access(flat.Store, flat.Void, flat.Attr{Size: size}, flat.Pointer{Tag: m.Tag(array), Offset: m.With(flat.Mul, i, size/t.Elem.Size)}, zeros...)
		}
		stores := ints.RoundUp(t.Size, size) / size
		if stores > 16*items {
			m.Count(m.LocalIndex(), m.Int(flat.I32, stores), items, store)
			continue
		}
		for first := 0; first < stores; first += items {
			i := m.With(flat.Add, m.LocalIndex(), first)
			m.When(m.With(flat.ULess, i, stores), func() { store(i) })
		}
	}
	if len(read) > 0 {
		m.Do(flat.Barrier, flat.Void)
	}
}

func (m *memoryLowerer) rewrite(v *flat.Value) *flat.Value {
	if !v.Op.Accesses() {
		return nil
	}
	p, operands := m.Operands(v)
	root, t := v.Root, v.Type
	at, placed := m.placed[root]
	switch root.Space {
	case flat.Buffer:
		p.Offset = m.displace(m.Arg(flat.I64, abi.ParamAddress, root.Param), p.Offset)
		if v.Op == flat.Address {
			return p.Offset
		}
	case flat.Table:
		p = m.absoluteAt(abi.TablesAddress, at, p.Offset)
	case flat.Argument:
		switch {
		case root.InMemory:
			p = flat.Pointer{Tag: m.Tag(absolute), Offset: m.displace(m.Arg(flat.I64, abi.ParamAddress, root.Param), p.Offset)}
		case p.Offset.Op == flat.Const:
			return m.FromBits(t, m.argument(v, int(p.Offset.Imm)))
		case placed:
			p = m.absoluteAt(abi.SpillAddress, at, p.Offset)
		}
	case flat.Shared, flat.Local:
		array := m.arrays[partOf(v)]
		p = flat.Pointer{Tag: m.Tag(array), Offset: m.index(root.Type, p.Offset, array.Type.Elem.Size)}
		if p.Offset.Op == flat.Const && p.Offset.Imm >= uint64(array.Type.Len) { // on a path that is never taken
			return m.Const(t, 0)
		} else if slices.Contains(m.panels, array) {
			p.Offset = swizzle(m.Builder, p.Offset)
		}
	}
	if accessType(v) != flat.Bool {
		return m.Access(v.Op, t, v.Attr, p, operands...)
	} else if v.Op == flat.Store {
		return m.Access(v.Op, t, v.Attr, p, m.ToBits(operands[0]))
	}
	return m.FromBits(t, m.Access(v.Op, flat.I32, v.Attr, p))
}

func (m *memoryLowerer) absoluteAt(base abi.Source, start int, offset *flat.Value) flat.Pointer {
	return at(m.Builder, m.displace(m.Arg(flat.I64, base, 0), offset), uintptr(start))
}

// displace adds an offset's constant last, so that neighbouring accesses share the rest.
func (m *memoryLowerer) displace(base, offset *flat.Value) *flat.Value {
	rest, constant := offset.SplitConstant()
	return m.With(flat.Add, m.Op(flat.Add, base, rest), int(constant))
}

// argument returns the bits that a load finds in a parameter.
func (m *memoryLowerer) argument(load *flat.Value, offset int) *flat.Value {
	t := load.Type.Bits()
	if offset < 0 || offset >= load.Root.Type.Size {
		return m.Const(t, 0)
	}
	word := m.Pure(flat.Arg, t, flat.Attr{Input: abi.Input{Source: abi.ParamBytes, Index: load.Root.Param, Offset: offset &^ 3}})
	if load.Size >= 4 {
		return word
	}
	return extract(m.Builder, word, offset&3, load.Attr)
}

// index is the number of scalars of a size that lie before an offset in t.
func (m *memoryLowerer) index(t *ir.Type, offset *flat.Value, size int) *flat.Value {
	n := count(t, size)
	switch {
	case n <= 1:
		return m.Int(flat.I32, 0)
	case n*size == t.Size && offset.Type == flat.I64 && multipleOf(offset, size):
		return m.Convert(flat.Narrow, flat.I32, m.quotient(offset, size))
	}
	offset = m.Convert(flat.Narrow, flat.I32, offset)
	switch {
	case n*size == t.Size:
		return m.With(flat.UDiv, offset, size)
	case t.Kind == reflect.Array:
		whole := m.With(flat.Mul, m.With(flat.UDiv, offset, t.Elem.Size), n/t.Len)
		return m.Op(flat.Add, whole, m.index(t.Elem, m.With(flat.URem, offset, t.Elem.Size), size))
	case t.Fields == nil: // the words after a tag
		return m.With(flat.Add, m.With(flat.UDiv, offset, ir.Word), -1)
	}
	var index *flat.Value
	before := 0
	for _, f := range t.Fields {
		if count(f.Type, size) == 0 {
			continue
		}
		inField := m.With(flat.Add, m.index(f.Type, m.With(flat.Add, offset, -f.Offset), size), before)
		if index != nil {
			inField = m.Op(flat.Select, m.With(flat.ULess, offset, f.Offset), index, inField)
		}
		index, before = inField, before+count(f.Type, size)
	}
	return index
}

// multipleOf tells whether quotient can divide v without a shift.
func multipleOf(v *flat.Value, size int) bool {
	switch v.Op {
	case flat.Const:
		return v.Int()%int64(size) == 0
	case flat.Mul:
		return v.Args[1].Op == flat.Const && multipleOf(v.Args[1], size)
	case flat.Add:
		return multipleOf(v.Args[0], size) && multipleOf(v.Args[1], size)
	}
	return false
}

func (m *memoryLowerer) quotient(v *flat.Value, size int) *flat.Value {
	switch v.Op {
	case flat.Const:
		return m.Int(v.Type, int(v.Int())/size)
	case flat.Mul:
		return m.Op(flat.Mul, v.Args[0], m.quotient(v.Args[1], size))
	}
	return m.Op(flat.Add, m.quotient(v.Args[0], size), m.quotient(v.Args[1], size))
}
