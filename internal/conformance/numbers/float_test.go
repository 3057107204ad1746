package numbers

import (
	"math"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

func floatOps[F gpu.Float](in [3]F, put func(string, F)) {
	x, y, z := in[0], in[1], in[2]
	put("x + y", x+y)
	put("x - y", x-y)
	put("x * y", x*y)
	put("x / y", x/y)
	put("sqrt", F(math.Sqrt(float64(x))))
	put("-x", -x)
	put("min", min(x, y))
	put("max", max(x, y))
	put("min of three", min(x, y, z))
	put("F(x*y) + z", F(x*y)+z) //nolint:unconvert // The conversion forbids fusing.
	put("z - F(x*y)", z-F(x*y)) //nolint:unconvert // The conversion forbids fusing.
	put("(x + y) - y", (x+y)-y)
	put("-(x - y)", -(x - y))
	comparisons(x, y, put)
}

//weft:kernel
func floats[F gpu.Float](it gpu.Item, out []F, in [][3]F) {
	r := rowOf(it, out)
	floatOps(in[it.X()], r.put)
}

// identical tells zeros apart, but not NaNs.
func identical[F gpu.Float](got, want F) bool {
	return got != got && want != want || got == want && math.Signbit(float64(got)) == math.Signbit(float64(want)) //nolint:gocritic // It is true of NaN.
}

func specials[F gpu.Float]() []F {
	least, normal := byWidth[F](0x1p-149, 0x1p-1074), byWidth[F](0x1p-126, 0x1p-1022)
	epsilon, most := byWidth[F](0x1p-23, 0x1p-52), byWidth[F](math.MaxFloat32, math.MaxFloat64)
	all := []F{F(math.NaN())}
	for _, x := range []float64{
		0, least, 3 * least, normal - least, normal, 3 * normal, epsilon / 2, 0.1, 0.5 - epsilon/4, 0.5, 1 - epsilon/2, 1, 1 + epsilon,
		1.5, 2 - epsilon, 2, 2.5, 3, 10, 1/epsilon - 0.5, 1/epsilon + 1, math.Sqrt(most), most / 3, most, math.Inf(1),
	} {
		all = append(all, F(x), F(-x))
	}
	return all
}

// floatTriples has pairs of specials, random numbers of every size, and numbers whose
// quotient, root or sum of a product is exact or close to a tie.
func floatTriples[F gpu.Float]() [][3]F {
	rng, special := seeded(), specials[F]()
	var all [][3]F
	for _, p := range rig.Pairs(special) {
		all = append(all, [3]F{p[0], p[1], special[rng.IntN(len(special))]})
	}
	draw := func(exponents int) F { return F(math.Ldexp(rng.NormFloat64(), rng.IntN(2*exponents)-exponents)) }
	widest, halfULP := byWidth[F](150, 1075), byWidth[F](0x1p-24, 0x1p-53)
	for range 3000 {
		x, y, q := draw(8), draw(8), 1+float64(F(1+rng.Float64())-1)
		timesTie := func(v float64) F { return F(math.FMA(v, q, v*halfULP)) }
		all = append(all,
			[3]F{draw(widest), draw(widest), draw(widest)},
			[3]F{x, y, draw(8)},
			[3]F{x, y, -(x * y)},
			[3]F{x * y, y, x},
			[3]F{timesTie(float64(y)), y, x},
			[3]F{F(math.FMA(q, q, 2*q*halfULP)), F(q), x},
		)
	}
	return all
}

func TestFloats(t *testing.T) {
	rig.Case(t, "float32", testFloat[float32])
	rig.Case(t, "float64", testFloat[float64])
}

func testFloat[F gpu.Float](t *testing.T, dev *weft.Device) {
	checkFamily(t, dev, floatsOp[F], floatOps[F], promised(t, dev, floatOps[F], floatTriples[F]()), identical)
}

//weft:kernel
func multiplyAdd[F gpu.Float](it gpu.Item, out []F, in [][3]F) {
	v := in[it.X()]
	out[it.X()] = v[0]*v[1] + v[2]
}

//weft:kernel
func fused32(it gpu.Item, out []float32, in [][3]float32) {
	v := in[it.X()]
	out[it.X()] = gpu.FMA(v[0], v[1], v[2])
}

//weft:kernel
func fused64(it gpu.Item, out []float64, in [][3]float64) {
	v := in[it.X()]
	out[it.X()] = math.FMA(v[0], v[1], v[2])
}

func TestMultiplyAdd(t *testing.T) {
	rig.Case(t, "float32", func(t *testing.T, dev *weft.Device) { testMultiplyAdd(t, dev, fused32Op, gpu.FMA) })
	rig.Case(t, "float64", func(t *testing.T, dev *weft.Device) { testMultiplyAdd(t, dev, fused64Op, math.FMA) })
}

func testMultiplyAdd[F gpu.Float](t *testing.T, dev *weft.Device, launchFused rig.Launcher[F, [3]F], fma func(x, y, z F) F) {
	allowed := func(v [3]F, put func(string, F)) {
		put("fused", fma(v[0], v[1], v[2]))
		put("rounded twice", F(v[0]*v[1])+v[2]) //nolint:unconvert // The conversion forbids fusing.
		put("product", v[0]*v[1])
	}
	inputs := promised(t, dev, allowed, floatTriples[F]())
	fused, either := rig.Map(t, dev, launchFused, inputs), rig.Map(t, dev, multiplyAddOp[F], inputs)
	mismatch := rig.Mismatch(t)
	for i, in := range inputs {
		_, want := evaluate(allowed, in)
		if !identical(fused[i], want[0]) {
			mismatch("FMA of %v: got %v, want %v", in, fused[i], want[0])
		}
		if !identical(either[i], want[0]) && !identical(either[i], want[1]) {
			mismatch("x*y + z of %v: got %v, want %v or %v", in, either[i], want[0], want[1])
		}
	}
}

// truncated converts x only if it is between the limits, where Go defines the result.
func truncated[T gpu.Integer, F gpu.Float](x, above, below F) uint64 {
	if x > above && x < below {
		return uint64(T(x))
	}
	return 0
}

func floatConversions[F gpu.Float](x F, put func(string, uint64)) {
	put("int8", truncated[int8](x, -129, 128))
	put("int16", truncated[int16](x, -32769, 32768))
	put("int32", truncated[int32](x, -1<<31-1, 1<<31))
	put("int64", truncated[int64](x, -1<<63, 1<<63))
	put("int", truncated[int](x, -1<<63, 1<<63))
	put("uint8", truncated[uint8](x, -1, 256))
	put("uint16", truncated[uint16](x, -1, 65536))
	put("uint32", truncated[uint32](x, -1, 1<<32))
	put("uint64", truncated[uint64](x, -1, 1<<64))
	put("float32", uint64(math.Float32bits(float32(x))))
	put("float64", math.Float64bits(float64(x)))
	put("through float32", math.Float64bits(float64(float32(x))))
}

//weft:kernel
func convertFloats[F gpu.Float](it gpu.Item, out []uint64, in []F) {
	r := rowOf(it, out)
	floatConversions(in[it.X()], r.put)
}

func TestFloatConversions(t *testing.T) {
	rig.Case(t, "float32", testFloatConversions[float32])
	rig.Case(t, "float64", testFloatConversions[float64])
}

func testFloatConversions[F gpu.Float](t *testing.T, dev *weft.Device) {
	inputs := specials[F]()
	for _, n := range boundaries[int64]() {
		x := float64(n)
		inputs = append(inputs, F(x), F(x+0.5), F(x-0.75), F(x*1.5), F(x*(1-0x1p-24)), F(x*(2-0x1p-52)), F(x*(1+0x1p-24)), F(x*0x1p-150))
	}
	flushes := !keepsSubnormals[F](t, dev) || !keepsSubnormals[float32](t, dev)
	inputs = slices.DeleteFunc(inputs, func(x F) bool { return x != x || flushes && (tiny(x) || tiny(float32(x))) }) //nolint:gocritic // It is true of NaN.
	checkFamily(t, dev, convertFloatsOp[F], floatConversions[F], inputs, equal)
}

// literalFloats tempts a compiler with identities that do not hold for every float.
func literalFloats(x float32, put func(string, float32)) {
	put("x + 0", x+0)
	put("0 - x", 0-x)
	put("x * 0", x*0)
	put("x - x", x-x) // It is NaN for infinities.
	put("x / x", x/x) // It is NaN for zeros.
	put("x / 3", x/3)
	put("1 / x", 1/x)
	put("x + 1e8 - 1e8", x+1e8-1e8)
	put("x * 3 * 0.1", x*3*0.1)
	put("x != x", truth[float32](x != x))
	put("clamp", min(max(x, 0), 1))
	put("in float64", float32(float64(x)*0.1))
}

//weft:kernel
func withLiterals(it gpu.Item, out, in []float32) {
	r := rowOf(it, out)
	literalFloats(in[it.X()], r.put)
}

func TestFloatIdentitiesAreNotAssumed(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		inputs := slices.DeleteFunc(specials[float32](), func(x float32) bool { return tiny(x/16) || tiny(x) || tiny(1/x) })
		checkFamily(t, dev, withLiteralsOp, literalFloats, inputs, identical)
	})
}
