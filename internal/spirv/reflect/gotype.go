package reflect

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"unsafe"
)

// CheckElements tells why a buffer of elem cannot be bound to p, or returns nil. Each
// scalar that the kernel sees must fall on one of the same size in Go, and be a float
// exactly if that is. Bytes suit anything.
func (p *Param) CheckElements(elem reflect.Type) (err error) {
	if elem.Kind() == reflect.Uint8 {
		return nil
	}
	for _, t := range p.Types {
		if err = t.checkElements(elem); err == nil {
			break
		}
	}
	return err
}

func (t *Type) checkElements(elem reflect.Type) error {
	if u := t.unwrapped(); u.class == array && u.len == 0 && u.elem.class != untyped {
		if size := int(elem.Size()); size == 0 || u.stride%size != 0 && size%u.stride != 0 {
			return fmt.Errorf("the kernel's elements are %v, %d bytes apart, but %v has %d bytes", u.elem, u.stride, elem, size)
		}
	}
	return t.match(elem, 0)
}

// match compares t, at an offset, with elem repeated without end.
func (t *Type) match(elem reflect.Type, offset int) error {
	size := max(int(elem.Size()), 1)
	switch t.class {
	case untyped:
	case structure:
		for _, f := range t.fields {
			if err := f.match(elem, offset+f.offset); err != nil {
				return err
			}
		}
	case array:
		for i := 0; i == 0 || i != t.len && i*t.stride%size != 0; i++ { // until the pattern repeats
			if err := t.elem.match(elem, offset+i*t.stride); err != nil {
				return err
			}
		}
	default:
		found := scalarAt(elem, offset%size)
		if found == nil {
			return fmt.Errorf("at byte %d the kernel has %v, but %v starts no number there", offset, t, elem)
		}
		// Go has no 16-bit float, so an integer holds its bits.
		if isFloat := t.class == float && t.size > 2; int(found.Size()) != t.size || isFloat != reflect.Zero(found).CanFloat() {
			return fmt.Errorf("at byte %d the kernel has %v, not %v", offset, t, found)
		}
	}
	return nil
}

// scalarAt returns the type of the scalar that starts at an offset in t, or nil.
func scalarAt(t reflect.Type, offset int) reflect.Type {
	switch kind := t.Kind(); {
	case offset >= int(t.Size()):
	case kind == reflect.Array:
		return scalarAt(t.Elem(), offset%int(t.Elem().Size()))
	case kind == reflect.Complex64:
		return scalarAt(reflect.TypeFor[[2]float32](), offset)
	case kind == reflect.Complex128:
		return scalarAt(reflect.TypeFor[[2]float64](), offset)
	case kind == reflect.Struct:
		for f := range t.Fields() {
			if within := offset - int(f.Offset); f.Name != "_" && within >= 0 && within < int(f.Type.Size()) {
				return scalarAt(f.Type, within)
			}
		}
	case offset == 0 && kind <= reflect.Float64:
		return t
	}
	return nil
}

// Encode returns the bytes that the kernel expects for a value without pointers. An int
// or a float64, which is what a constant becomes, is converted as a constant would be.
func (p *Param) Encode(value any) ([]byte, error) {
	t := p.Types[0].unwrapped()
	switch v := value.(type) {
	case bool:
		if t.class == boolean {
			return littleEndian(truth(v).bits, t.size), nil
		}
	case int:
		if t.class == float && t.size > 2 {
			return p.Encode(float64(v))
		}
		if t.class == signed || t.class == unsigned || t.class == untyped && t.size == t.align {
			return t.encodeInt(v)
		}
	case float64:
		if t.class == float && t.size == 4 {
			if math.IsInf(float64(float32(v)), 0) && !math.IsInf(v, 0) {
				return nil, fmt.Errorf("%g overflows float32", v)
			}
			value = float32(v)
		}
	}

	given := reflect.TypeOf(value)
	size, most := int(given.Size()), t.size
	if t.class == structure || t.class == array && t.stride > t.elem.size {
		most = (t.size + 15) &^ 15 // it may end in padding
	}
	if t.class == boolean || size < t.size || size > most {
		return nil, fmt.Errorf("the kernel takes %v in %d bytes, not %v in %d", t, t.size, given, size)
	}
	if err := t.match(given, 0); err != nil {
		return nil, err
	}
	copied := reflect.New(given)
	copied.Elem().Set(reflect.ValueOf(value))
	return unsafe.Slice((*byte)(copied.UnsafePointer()), t.size), nil
}

func (t *Type) encodeInt(v int) ([]byte, error) {
	bits := 8 * t.size
	fitsSigned, fitsUnsigned := v>>(bits-1) == 0 || v>>(bits-1) == -1, v >= 0 && v>>bits == 0
	if fitsSigned && t.class != unsigned || fitsUnsigned && t.class != signed {
		return littleEndian(uint64(v), t.size), nil
	}
	return nil, fmt.Errorf("%d overflows %v", v, t)
}

func littleEndian(bits uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(nil, bits)[:size]
}
