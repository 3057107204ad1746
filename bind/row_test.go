package bind

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/native"
)

func TestRowDeliversArguments(t *testing.T) {
	data, value := []int32{1, 2, 3, 4, 5}, 2.5
	first := unsafe.Pointer(&data[0])
	row := &Row{native.Row{Lo: 3, Hi: 9, At: [3]int{1: 4}, Launch: &native.Launch{Args: []native.Arg{
		{Data: first, Len: 2},
		{Data: first},
		{Data: unsafe.Pointer(&value)},
		{View: native.NewWindow(first, 4, abi.Packed(abi.Box{Min: [3]int{1, 1, 0}, Max: [3]int{3, 3, 1}}))},
		{Func: func(x int) int { return -x }},
	}}}}

	if s := SliceArg[int32](row, 0); !slices.Equal(s, data[:2]) || cap(s) != 2 {
		t.Errorf("the slice is %v, with capacity %d", s, cap(s))
	}
	if s := SliceArg[int32](row, 1); s == nil || cap(s) != 0 {
		t.Errorf("the empty slice is %#v", s)
	}
	if got := ValueArg[float64](row, 2); got != value {
		t.Errorf("the value is %v", got)
	}
	if got := ViewArg[int32](row, 3).At2(1, 2); got != &data[2] {
		t.Errorf("the view gave %d", *got)
	}
	if got := FuncArg[func(int) int](row, 4)(1); got != -1 {
		t.Errorf("the function gave %d", got)
	}
	lo, hi := row.Span()
	if it := row.Item(5); lo != 3 || hi != 9 || it.X() != 5 || it.Y() != 4 || row.row.At[0] != 5 {
		t.Errorf("the span is %d to %d, and the item is at %d, %d", lo, hi, it.X(), it.Y())
	}
}
