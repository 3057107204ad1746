package numbers

import (
	"math"
	"reflect"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// digests has, for each of eight constants, a hash of all results with it on the
// right of a variable, on the left, and beside the other constants. Storing every
// result would take drivers too long to compile.
type digests [8]struct{ Right, Left, Both uint64 }

func mix(hash *uint64, v uint64) { *hash = (*hash ^ *hash>>29 + v) * 0x9e3779b97f4a7c15 }

// unrolled makes each index a constant.
func unrolled(f func(i int)) {
	for4 := func(i int) { f(i); f(i + 1); f(i + 2); f(i + 3) }
	for4(0)
	for4(4)
}

func digest[T any](x T, constants [8]T, hash func(into *uint64, x, y T)) (d digests) {
	unrolled(func(i int) {
		var right, left, both uint64
		hash(&right, x, constants[i])
		hash(&left, constants[i], x)
		unrolled(func(j int) { hash(&both, constants[i], constants[j]) })
		d[i].Right, d[i].Left, d[i].Both = right, left, both
	})
	return d
}

func hashIntegers[T gpu.Integer](into *uint64, x, y T) {
	integerFamily([2]T{x, y}, func(_ string, v uint64) { mix(into, v) })
}

func hashFloats[F gpu.Float](into *uint64, x, y F) {
	floatOps([3]F{x, y, y}, func(_ string, v F) {
		if v != v { //nolint:gocritic // It is true of NaN.
			v = 12345 // NaNs may differ in sign and payload
		}
		mix(into, math.Float64bits(float64(v)))
	})
}

//weft:kernel const=constants
func foldedIntegers[T gpu.Integer](it gpu.Item, out []digests, in []T, constants [8]T) {
	out[it.X()] = digest(in[it.X()], constants, hashIntegers[T])
}

//weft:kernel const=constants
func foldedFloats[F gpu.Float](it gpu.Item, out []digests, in []F, constants [8]F) {
	out[it.X()] = digest(in[it.X()], constants, hashFloats[F])
}

func TestConstantOperands(t *testing.T) {
	rig.Case(t, "int8", testFoldedInteger[int8])
	rig.Case(t, "int16", testFoldedInteger[int16])
	rig.Case(t, "int32", testFoldedInteger[int32])
	rig.Case(t, "int64", testFoldedInteger[int64])
	rig.Case(t, "uint8", testFoldedInteger[uint8])
	rig.Case(t, "uint16", testFoldedInteger[uint16])
	rig.Case(t, "uint32", testFoldedInteger[uint32])
	rig.Case(t, "uint64", testFoldedInteger[uint64])
	rig.Case(t, "float32", testFoldedFloat[float32])
	rig.Case(t, "float64", testFoldedFloat[float64])
}

func testFoldedInteger[T gpu.Integer](t *testing.T, dev *weft.Device) {
	width := T(reflect.TypeFor[T]().Bits())
	top := T(1) << (width - 1)
	checkFolded(t, dev, foldedIntegersOp[T], hashIntegers[T], boundaries[T](), [8]T{0, 1, ^T(0), 7, width, -T(4), top, top - 1})
}

func testFoldedFloat[F gpu.Float](t *testing.T, dev *weft.Device) {
	constants := [8]F{0, F(math.Copysign(0, -1)), 1, -1, 4, 0.1, F(math.Inf(1)), F(math.NaN())}
	checkFolded(t, dev, foldedFloatsOp[F], hashFloats[F], append(constants[:], F(math.Inf(-1)), 3, -7.3, 1e15, 1e-15), constants)
}

func checkFolded[T any](t *testing.T, dev *weft.Device, launcher func(weft.Range, weft.Buffer[digests], weft.Buffer[T], [8]T) weft.Op,
	hash func(*uint64, T, T), inputs []T, constants [8]T,
) {
	launch := func(grid weft.Range, out weft.Buffer[digests], in weft.Buffer[T]) weft.Op {
		return launcher(grid, out, in, constants)
	}
	mismatch := rig.Mismatch(t)
	for i, got := range rig.Map(t, dev, launch, inputs) {
		for j, want := range digest(inputs[i], constants, hash) {
			if got[j] != want {
				mismatch("%v and the constant %v:\n got %+v\nwant %+v", inputs[i], constants[j], got[j], want)
			}
		}
	}
}
