package faults

import (
	"encoding/binary"
	"maps"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// An attempt is given five elements, with a capacity of six, and three numbers.
type attempt = func(s []int32, a, b, c int)

// attemptOnce has a single item among many make the attempt.
//
//weft:kernel group=32
func attemptOnce(it gpu.Item, s []int32, operands [][3]int, f attempt) {
	if v := operands[0]; it.X() == 70 {
		f(s[:5], v[0], v[1], v[2])
		s[0] = -1
	}
}

//weft:kernel const=v
func attemptWithConstants(_ gpu.Item, s []int32, v [3]int, f attempt) {
	f(s[:5], v[0], v[1], v[2])
	s[0] = -1
}

func TestEveryKindOfFault(t *testing.T) {
	type failures = map[[3]int]string
	const nilPointer = "invalid memory address or nil pointer dereference"
	for _, c := range []struct {
		device weft.Func[attempt]
		native attempt
		failures
	}{
		{storeFn, store, failures{
			{5}: "index out of range [5] with length 5", {-1}: "index out of range [-1]",
			{1 << 32}: "index out of range [4294967296] with length 5", {1 << 62}: "index out of range [4611686018427387904] with length 5",
			{math.MinInt64}: "index out of range [-9223372036854775808]",
		}},
		{unusedLoadFn, unusedLoad, failures{{6}: "index out of range [6] with length 5"}},
		{otherIndexTypesFn, otherIndexTypes, failures{
			{-1}: "index out of range [18446744073709551615] with length 5", {0, 255}: "index out of range [-1]",
			{0, 0, -1}: "index out of range [4294967295] with length 5",
		}},
		{otherIndexablesFn, otherIndexables, failures{
			{3}: "index out of range [3] with length 3", {0, 4}: "index out of range [4] with length 4", {0, 0, 2}: "index out of range [2] with length 2",
		}},
		{resliceFn, reslice, failures{
			{0, 7}: "slice bounds out of range [:7] with capacity 6", {3, 2}: "slice bounds out of range [3:2]",
			{-1, 2}: "slice bounds out of range [-1:]", {0, -2}: "slice bounds out of range [:-2]", {9, 8}: "slice bounds out of range [:8] with capacity 6",
		}},
		{resliceFromFn, resliceFrom, failures{{6}: "slice bounds out of range [6:5]"}},
		{resliceFullyFn, resliceFully, failures{
			{0, 0, 7}: "slice bounds out of range [::7] with capacity 6", {0, 4, 3}: "slice bounds out of range [:4:3]",
			{2, 1, 3}: "slice bounds out of range [2:1:]", {0, 0, -1}: "slice bounds out of range [::-1]",
			{0, -1, 3}: "slice bounds out of range [:-1:]", {-1, 1, 3}: "slice bounds out of range [-1::]",
		}},
		{resliceOthersFn, resliceOthers, failures{
			{4}: "slice bounds out of range [:4] with length 3", {0, 5}: "slice bounds out of range [:5] with length 4",
			{0, 0, 4}: "slice bounds out of range [::4] with length 3",
		}},
		{toArrayFn, toArray, failures{{2}: "cannot convert slice with length 2 to array or pointer to array with length 4"}},
		{divideFn, divide, failures{{0, 1, 1}: "integer divide by zero", {1, 256, 1}: "integer divide by zero", {1, 1, 0}: "integer divide by zero"}},
		{shiftFn, shift, failures{{-1}: "negative shift amount", {0, 128}: "negative shift amount"}},
		{nilFieldFn, nilField, failures{{0}: nilPointer}},
		{assertFn, assert, failures{{3, 3}: "assertion failed: a%2 == 0 && len(s) > b"}},
		{giveUpFn, giveUp, failures{{1}: `100% "wrong", %d`}},
		{firstOfTwoFn, firstOfTwo, failures{{8}: "index out of range [8] with length 5"}},
		{atomicAddFn, atomicAdd, failures{{5}: "index out of range [5] with length 5"}},
		{inBinaryFn, inBinary, failures{{3}: "index out of range [3] with length 3"}},
		{inSlicesFn, inSlices, failures{{0}: "slices.Max: empty list"}},
		{inBitsFn, inBits, failures{{0, 0}: "integer divide by zero", {2, 2}: "integer overflow"}},
	} {
		name := rig.FuncName(c.native)
		rig.Case(t, name, func(t *testing.T, dev *weft.Device) {
			untouched := []int32{1, 2, 3, 4, 5, 6}
			s := rig.Upload(t, dev, untouched)
			inOrder := slices.SortedFunc(maps.Keys(c.failures), func(a, b [3]int) int { return slices.Compare(a[:], b[:]) })
			for _, v := range inOrder {
				expect(t, faultOf(t, dev, attemptOnceOp(weft.Grid(100), s, rig.Upload(t, dev, [][3]int{v}), c.device)),
					weft.Fault{Kernel: "attemptOnce", Func: name, Global: alongX(70), Local: alongX(6), Msg: c.failures[v]})
			}
			expect(t, faultOf(t, dev, attemptWithConstantsOp(weft.Grid(1), s, inOrder[0], c.device)),
				weft.Fault{Kernel: "attemptWithConstants", Func: name, Msg: c.failures[inOrder[0]]})
			rig.Holds(t, s, untouched...)
		})
	}
}

//weft:func
func store(s []int32, a, _, _ int) {
	s[a] = 9 // faults
}

//weft:func
func unusedLoad(s []int32, a, _, _ int) {
	_ = s[a] // faults
}

//weft:func
func otherIndexTypes(s []int32, a, b, c int) {
	s[1] = s[uint64(a)] + s[int8(b)] + s[uint32(c)] // faults
}

var table = []int32{7, 8}

//weft:func
func otherIndexables(s []int32, a, b, c int) {
	var local [3]int32
	s[1] = local[a] + int32("weft"[b]) + table[c] // faults
}

//weft:func
func reslice(s []int32, a, b, _ int) {
	clear(s[a:b]) // faults
}

//weft:func
func resliceFrom(s []int32, a, _, _ int) {
	clear(s[a:]) // faults
}

//weft:func
func resliceFully(s []int32, a, b, c int) {
	clear(s[a:b:c]) // faults
}

//weft:func
func resliceOthers(s []int32, a, b, c int) {
	var local [3]int32
	s[1] = int32(len(local[:a]) + len("weft"[:b]) + cap(local[:0:c])) // faults
}

//weft:func
func toArray(s []int32, a, _, _ int) {
	*(*[4]int32)(s[:a]) = [4]int32{} // faults
}

//weft:func
func divide(s []int32, a, b, c int) {
	s[1] = s[1]/int32(a) + int32(200%uint8(b)) + int32(0/c) // faults
}

//weft:func
func shift(s []int32, a, b, _ int) {
	s[1] = s[1]<<a + s[2]>>int8(b) // faults
}

//weft:func
func nilField(s []int32, a, _, _ int) {
	var p *struct{ first, second int32 }
	if a > 0 {
		p = &struct{ first, second int32 }{}
	}
	s[1] = p.second // faults
}

//weft:func
func assert(s []int32, a, b, _ int) {
	gpu.Assert(a > 0)
	gpu.Assert(a%2 == 0 && len(s) > b) // faults
}

//weft:func
func giveUp(_ []int32, a, _, _ int) {
	if a > 0 {
		panic(`100% "wrong", %d`) // faults
	}
}

//weft:func
func firstOfTwo(s []int32, a, b, _ int) {
	v := s[a] // faults
	s[1] = v / int32(b)
}

//weft:func
func atomicAdd(s []int32, a, _, _ int) {
	atomic.AddInt32(&s[a], 1) // faults
}

//weft:func
func inBinary(s []int32, a, _, _ int) {
	var data [8]byte
	s[1] = int32(binary.LittleEndian.Uint32(data[:a])) // faults
}

//weft:func
func inSlices(s []int32, a, _, _ int) {
	s[1] = slices.Max(s[:a]) // faults
}

//weft:func
func inBits(s []int32, a, b, _ int) {
	quotient, _ := bits.Div64(uint64(a), 1, uint64(b)) // faults
	s[1] = int32(quotient)
}
