package expand

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
)

// The messages are those of Go's runtime.
var (
	nilSite    = plainSite("invalid memory address or nil pointer dereference")
	divideSite = plainSite("integer divide by zero")
	shiftSite  = plainSite("negative shift amount")
)

func plainSite(msg string) *abi.Site { return &abi.Site{Format: strings.ReplaceAll(msg, "%", "%%")} }

func shortSliceSite(want int) *abi.Site {
	return &abi.Site{Format: "cannot convert slice with length %d to array or pointer to array with length " + strconv.Itoa(want)}
}

// AssertionMessage is the message of a failed gpu.Assert.
func AssertionMessage(expression string) string { return "assertion failed: " + expression }

func (e *expander) deref(p value) flat.Pointer {
	if !p.notNil {
		e.Check(e.Op(flat.Not, e.Op(flat.Eq, p.ptr.Tag, e.Tag(nil))), nilSite)
	}
	return p.ptr
}

func (e *expander) length(x value) *flat.Value {
	switch x.typ.Kind {
	case reflect.Pointer:
		return e.Int(flat.I64, x.typ.Elem.Len)
	case reflect.Array:
		return e.Int(flat.I64, x.typ.Len)
	}
	return x.len
}

func (e *expander) capacity(x value) *flat.Value {
	if x.typ.Kind == reflect.Slice {
		return x.cap
	}
	return e.length(x)
}

func (e *expander) atMost(x, limit *flat.Value) *flat.Value {
	return e.Op(flat.Not, e.Op(flat.ULess, limit, x))
}

// elements returns where the elements of a slice, a string or an array pointer start.
func (e *expander) elements(x value) (flat.Pointer, *ir.Type) {
	if x.typ.Kind == reflect.Pointer {
		return e.deref(x), x.typ.Elem.Elem
	}
	return x.ptr, elemOf(x.typ)
}

func (e *expander) index(x, index value, check bool) value {
	start, elem := e.elements(x)
	i, n := e.resize(index, ir.Int), e.length(x)
	if check {
		e.Check(e.Op(flat.ULess, i, n), &abi.Site{
			Format: "index out of range [%d] with length %d", Negative: "index out of range [%d]", Unsigned: !index.typ.Signed(),
		}, i, n)
	}
	if x.typ.Kind == reflect.Array || x.typ.Kind == reflect.String {
		return e.element(x, i)
	}
	return pointerTo(elem, e.elementAt(start, elem, i))
}

// sliceMessages has the message for each bound of s[i:j] and of s[i:j:k], and the
// one for when it is negative.
var sliceMessages = [2][][2]string{
	{{"[%d:%d]", "[%d:]"}, {"[:%d] with SIZE %d", "[:%d]"}},
	{{"[%d:%d:]", "[%d::]"}, {"[:%d:%d]", "[:%d:]"}, {"[::%d] with SIZE %d", "[::%d]"}},
}

func (e *expander) reslice(x value, given []value) value {
	start, elem := e.elements(x)
	bounds := [4]*flat.Value{nil, e.length(x), e.capacity(x), e.capacity(x)}
	for i := len(given) - 1; i >= 0; i-- {
		bounds[i] = e.resize(given[i], ir.Int)
		messages := sliceMessages[len(given)/3][i]
		size := pick(x.typ.Kind == reflect.Slice, "capacity", "length")
		e.Check(e.atMost(bounds[i], bounds[i+1]), &abi.Site{
			Format:   "slice bounds out of range " + strings.Replace(messages[0], "SIZE", size, 1),
			Negative: "slice bounds out of range " + messages[1],
			Unsigned: !given[i].typ.Signed(),
		}, bounds[i], bounds[i+1])
	}
	low := bounds[0]
	return value{ptr: e.elementAt(start, elem, low), len: e.Op(flat.Sub, bounds[1], low), cap: e.Op(flat.Sub, bounds[2], low)}
}

var printable = map[reflect.Kind]any{
	reflect.Bool: false, reflect.Float32: float32(0), reflect.Float64: float64(0),
	reflect.Int: 0, reflect.Int8: int8(0), reflect.Int16: int16(0), reflect.Int32: int32(0), reflect.Int64: int64(0),
	reflect.Uint: uint(0), reflect.Uint8: uint8(0), reflect.Uint16: uint16(0), reflect.Uint32: uint32(0), reflect.Uint64: uint64(0),
	reflect.Uintptr: uintptr(0),
}

func (e *expander) printf(format string, args []value) {
	v := &flat.Value{Op: flat.Print, Print: &abi.Print{Format: format}}
	for _, arg := range args {
		like := printable[arg.typ.Kind]
		switch {
		case arg.typ.Kind == reflect.String:
			like = e.constantString(arg, "gpu.Printf")
		case like == nil:
			e.refuse("gpu.Printf takes numbers, bools and constant strings", "pass fields and elements one by one")
		default:
			v.Args = append(v.Args, arg.scalar)
		}
		v.Print.Args = append(v.Print.Args, like)
	}
	e.Emit(v)
}
