package language

import (
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/language/other"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

//weft:kernel
func setField(it gpu.Item, s []record) { s[it.X()].B = uint32(it.X()) }

type record struct {
	V    [3]uint32
	A, B uint32
}

func TestStoringOneFieldLeavesTheRest(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		s := rig.Upload(t, dev, slices.Repeat([]record{{[3]uint32{1, 2, 3}, 4, 99}}, 20))
		rig.Run(t, dev, setFieldOp(weft.Grid(20), s))
		rig.Holds(t, s, rig.Tabulate(20, func(i int) record { return record{[3]uint32{1, 2, 3}, 4, uint32(i)} })...)
	})
}

// reverse passes each element through a local array and shared memory.
//
//weft:kernel group=16
func reverse[T any](it gpu.Item, out, in []T) {
	tile := gpu.Shared[[16]T](it)
	var local [3]T
	local[it.X()%3] = in[it.X()]
	tile[it.LocalX()] = local[it.GroupX()%3]
	it.Barrier()
	out[it.X()] = tile[15-it.LocalX()]
}

func testLayout[T comparable](t *testing.T, name string, element func(i int) T) {
	const n = 96
	rig.Case(t, name, func(t *testing.T, dev *weft.Device) {
		// Starting at element 1 leaves only the alignment that the type itself has.
		out, in := rig.Alloc[T](t, dev, n+1).Slice(1, n+1), rig.Upload(t, dev, rig.Tabulate(n+1, element)).Slice(1, n+1)
		rig.Run(t, dev, reverseOp(weft.Grid(n), out, in))
		rig.Holds(t, out, rig.Tabulate(n, func(i int) (want T) {
			if from := i ^ 15; from%3 == i/16%3 {
				return element(from + 1)
			}
			return want
		})...)
	})
}

func TestLayouts(t *testing.T) {
	testLayout(t, "bool", func(i int) bool { return i%5 > 1 })
	testLayout(t, "uint8", func(i int) uint8 { return uint8(i + 200) })
	testLayout(t, "int16", func(i int) int16 { return int16(-i) })
	testLayout(t, "float64", func(i int) float64 { return float64(i) / 3 })
	testLayout(t, "three bytes", func(i int) [3]byte { return [3]byte{byte(i), 2, byte(-i)} })
	testLayout(t, "four floats", func(i int) [4]float32 { return [4]float32{1, float32(i), 3, 4} })
	testLayout(t, "embedded", func(i int) labelled { return labelled{byte(i), point{int32(-i), 7}} })
	testLayout(t, "mixed", mixedOf)
	testLayout(t, "long", func(i int) (a [101]uint16) { a[i], a[100] = 1, 2; return a })
	type emptyTail struct {
		N    int32
		None struct{}
	}
	testLayout(t, "empty last field", func(i int) emptyTail { return emptyTail{N: int32(i)} })
}

//weft:kernel
func writeBytes(it gpu.Item, bytes []uint8, shorts []uint16) {
	bytes[it.X()] += uint8(it.X())
	shorts[it.X()] += uint16(it.X())
}

func TestNeighboursKeepTheirBytes(t *testing.T) {
	const n = 100_003
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		bytes, shorts := rig.Alloc[uint8](t, dev, n), rig.Alloc[uint16](t, dev, n)
		rig.Run(t, dev, writeBytesOp(weft.Grid(n), bytes, shorts))
		rig.Holds(t, bytes, rig.Tabulate(n, func(i int) uint8 { return uint8(i) })...)
		rig.Holds(t, shorts, rig.Tabulate(n, func(i int) uint16 { return uint16(i) })...)
	})
}

//weft:kernel group=8
func stirInPlace(it gpu.Item, all []mixed) {
	tile := gpu.Shared[[8]mixed](it)
	i, l := it.X(), it.LocalX()
	all[i].stir(i)
	tile[l] = all[i]
	it.Barrier()
	tile[l^1].stir(i ^ 1 + 1)
	it.Barrier()
	all[i] = tile[l]
}

func TestFieldsInBuffersAndSharedMemory(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		want := rig.Tabulate(40, mixedOf)
		all := rig.Upload(t, dev, want)
		rig.Run(t, dev, stirInPlaceOp(weft.Grid(len(want)), all))
		for i := range want {
			want[i].stir(i)
			want[i].stir(i + 1)
		}
		rig.Holds(t, all, want...)
	})
}

type scalars struct {
	A int8
	B float64
	C bool
	D uint16
	E float32
	F mixed
	G [3]byte
}

//weft:kernel
func gather(_ gpu.Item, out []scalars, a int8, b float64, c bool, _ struct{}, d uint16, e float32, f mixed, g [3]byte) {
	out[0] = scalars{a, b, c, d, e, f, g}
}

//weft:kernel const=a,b,c,d,e,f,g
func gatherConstants(it gpu.Item, out []scalars, a int8, b float64, c bool, d uint16, e float32, f mixed, g [3]byte) {
	gather(it, out, a, b, c, struct{}{}, d, e, f, g)
}

func TestArgumentsOfEveryKind(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		first := scalars{-3, 1e300, true, 65535, -0.1, mixedOf(5), [3]byte{1, 2, 255}}
		// Going back to the first shows that each set of constants keeps its own code.
		for _, s := range []scalars{first, {F: mixedOf(2)}, first} {
			out := rig.Alloc[scalars](t, dev, 2)
			rig.Run(t, dev,
				gatherOp(weft.Grid(1), out, s.A, s.B, s.C, struct{}{}, s.D, s.E, s.F, s.G),
				gatherConstantsOp(weft.Grid(1), out.Slice(1, 2), s.A, s.B, s.C, s.D, s.E, s.F, s.G))
			rig.Holds(t, out, s, s)
		}
	})
}

// bulky is larger than any device's space for arguments.
type bulky struct {
	Structs [100]mixed
	Bytes   [70001]uint8
}

//weft:kernel const=fixed
func indexArguments(it gpu.Item, out [][4]int, small [5]int16, large bulky, fixed [6]float32) {
	i := it.X()
	small[i%5] += int16(i) // each item has its own copy
	out[i] = [4]int{int(small[i%3]), large.Structs[i].size(), int(large.Bytes[i*707]), int(fixed[i%6])}
}

func TestIndexingArguments(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		small, fixed := [5]int16{-1, -2, -3, -4, -5}, [6]float32{9, 8, 7, 6, 5, 4}
		var ops []weft.Op
		var want [][4]int
		out := rig.Alloc[[4]int](t, dev, 300)
		for launch := range 3 { // in one submission, each with its own values
			large := bulky{Structs: [100]mixed(rig.Tabulate(100, func(i int) mixed { return mixedOf(i + launch) }))}
			for i := range 100 {
				large.Bytes[i*707] = uint8(i + launch)
				want = append(want, [4]int{int(small[i%3]) + i*flag(i%3 == i%5), large.Structs[i].size(), i + launch, 9 - i%6})
			}
			ops = append(ops, indexArgumentsOp(weft.Grid(100), out.Slice(100*launch, 100*launch+100), small, large, fixed))
		}
		rig.Run(t, dev, ops...)
		rig.Holds(t, out, want...)
	})
}

//weft:kernel
func manyBuffers(it gpu.Item, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t []int32, add int32) {
	buffer := [...][]int32{a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t}[it.X()]
	buffer[len(buffer)-1] = int32(cap(buffer)) + add
}

func TestMoreBuffersThanPushConstantsHold(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		b := rig.Tabulate(20, func(i int) weft.Buffer[int32] { return rig.Alloc[int32](t, dev, i+1) })
		rig.Run(t, dev, manyBuffersOp(weft.Grid(len(b)),
			b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7], b[8], b[9], b[10], b[11], b[12], b[13], b[14], b[15], b[16], b[17], b[18], b[19], 100))
		for i := range b {
			rig.Holds(t, b[i], append(make([]int32, i), int32(i+101))...)
		}
	})
}

//weft:kernel
func aliased(_ gpu.Item, out []ints, written, read []int32, bytes []uint8) {
	before := read[1]
	written[0] = 50
	after := read[1]
	for i := range 3 {
		written[i+1] = read[i+1] + 1
	}
	bytes[5] = 1
	out[0] = ints{int(before), int(after), int(written[0]), flag(&written[0] == &read[1]), flag(&written[0] == &read[0])}
	copy(written[3:], read[3:])
}

func TestAliasedBuffers(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		out, all := rig.Alloc[ints](t, dev, 1), rig.Upload(t, dev, []int32{0, 1, 2, 3, 4, 5, 6, 7})
		bytes, err := weft.Reinterpret[uint8](all)
		rig.Must(t, err)
		rig.Run(t, dev, aliasedOp(weft.Grid(1), out, all.Slice(1, 8), all, bytes))
		rig.Holds(t, out, ints{1, 50, 306, 1, 0})
		rig.Holds(t, all, 0, 306, 51, 52, 52, 53, 5, 6)
	})
}

//weft:kernel
func foldEach[T, Sum any](it gpu.Item, out []Sum, in []T, start Sum, measure func(T) Sum, combine func(Sum, Sum) Sum) {
	for _, v := range in[:it.X()] {
		start = combine(start, measure(v))
	}
	out[it.X()] = start
}

//weft:func
func pointOf(m mixed) point { return point{int32(m.Last), int32(other.Cubes[-m.Last])} }

//weft:func
func addPoints(p, q point) point { return p.plus(q) }

//weft:func
func lastPoint(_, q point) point { return q }

func TestGenericKernelWithStructsAndFunctions(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		out, in := rig.Alloc[point](t, dev, 4), rig.Upload(t, dev, []mixed{mixedOf(1), mixedOf(2), mixedOf(3)})
		rig.Run(t, dev, foldEachOp(weft.Grid(4), out, in, point{10, 0}, pointOfFn, addPointsFn))
		rig.Holds(t, out, point{10, 0}, point{9, 1}, point{7, 9}, point{4, 36})
		rig.Run(t, dev, foldEachOp(weft.Grid(4), out, in, point{10, 0}, pointOfFn, lastPointFn))
		rig.Holds(t, out, point{10, 0}, point{-1, 1}, point{-2, 8}, point{-3, 27})
	})
}
