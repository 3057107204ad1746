package native

import (
	"fmt"
	"math"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
)

func TestViewsAgreeWithTheirBoxes(t *testing.T) {
	try := func(at func() *int16) (result string) {
		defer func() {
			if fault := recover(); fault != nil {
				result = fmt.Sprint(fault)
			}
		}()
		return fmt.Sprint(*at())
	}
	var data [3 * 2 * 2]int16
	for i := range data {
		data[i] = int16(i)
	}
	near := []int{math.MinInt, -2, -1, 0, 1, 2, 3, math.MaxInt}
	for _, lo := range [][3]int{{0, 0, 0}, {-1, -1, -1}, {1, 1, 0}, {0, -2, -1}, {0, 0, 1}, {0, 0, -2}, {math.MinInt, 0, 0}} {
		hi := [3]int{lo[0] + 3, lo[1] + 2, lo[2] + 2}
		v := NewView[int16](NewWindow(unsafe.Pointer(&data), 2, abi.Packed(abi.Box{Min: lo, Max: hi})))
		check := func(access func() *int16, at [3]int) {
			want := fmt.Sprint(at[0] - lo[0] + 3*(at[1]-lo[1]) + 6*(at[2]-lo[2]))
			for axis := 2; axis >= 0; axis-- {
				if at[axis] < lo[axis] || at[axis] >= hi[axis] {
					want = fmt.Sprintf("view index out of range: %c is %d, outside [%d,%d)", "xyz"[axis], at[axis], lo[axis], hi[axis])
				}
			}
			if got := try(access); got != want {
				t.Errorf("at %v of a box from %v: got %s, want %s", at, lo, got, want)
			}
		}
		for _, x := range near {
			check(func() *int16 { return v.At1(x) }, [3]int{x})
			for _, y := range near {
				check(func() *int16 { return v.At2(x, y) }, [3]int{x, y})
				for _, z := range near {
					check(func() *int16 { return v.At3(x, y, z) }, [3]int{x, y, z})
				}
			}
		}
	}
}
