package numbers

import (
	"math"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/internal/mathcheck"
)

// gpuMath names its results as [mathcheck.Funcs] does.
func gpuMath(in [2]float32, put func(string, float32)) {
	x, y := in[0], in[1]
	put("Abs", gpu.Abs(x))
	put("Floor", gpu.Floor(x))
	put("Ceil", gpu.Ceil(x))
	put("Trunc", gpu.Trunc(x))
	put("Round", gpu.Round(x))
	put("RoundToEven", gpu.RoundToEven(x))
	put("Sqrt", gpu.Sqrt(x))
	put("Rsqrt", gpu.Rsqrt(x))
	put("Exp", gpu.Exp(x))
	put("Exp2", gpu.Exp2(x))
	put("Expm1", gpu.Expm1(x))
	put("Log", gpu.Log(x))
	put("Log2", gpu.Log2(x))
	put("Log1p", gpu.Log1p(x))
	put("Sin", gpu.Sin(x))
	put("Cos", gpu.Cos(x))
	sin, cos := gpu.Sincos(x)
	put("Sincos.sin", sin)
	put("Sincos.cos", cos)
	put("Tan", gpu.Tan(x))
	put("Asin", gpu.Asin(x))
	put("Acos", gpu.Acos(x))
	put("Atan", gpu.Atan(x))
	put("Tanh", gpu.Tanh(x))
	put("Erf", gpu.Erf(x))
	put("Copysign", gpu.Copysign(x, y))
	put("Atan2", gpu.Atan2(x, y))
	put("Pow", gpu.Pow(x, y))
}

//weft:kernel
func math32(it gpu.Item, out []float32, in [][2]float32) {
	r := rowOf(it, out)
	gpuMath(in[it.X()], r.put)
}

func TestMath32Bounds(t *testing.T) {
	names, _ := evaluate(gpuMath, [2]float32{})
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		flushes := !keepsSubnormals[float32](t, dev)
		for _, f := range mathcheck.Funcs {
			t.Run(f.Name, func(t *testing.T) {
				column := slices.Index(names, f.Name)
				if column < 0 {
					t.Fatal("gpuMath lacks this function")
				}
				var inputs [][2]float32
				for x, y := range f.Inputs(10000) {
					inputs = append(inputs, [2]float32{x, y})
				}
				out := rig.Alloc[float32](t, dev, len(inputs)*len(names))
				rig.Run(t, dev, math32Op(weft.Grid(len(inputs)), out, rig.Upload(t, dev, inputs)))
				results, mismatch := rig.Read(t, out), rig.Mismatch(t)
				for i, in := range inputs {
					got, want := results[i*len(names)+column], f.Reference(float64(in[0]), float64(in[1]))
					if flushes && (tiny(in[0]) || tiny(in[1]) || tiny(float32(want))) {
						continue
					}
					if off := mathcheck.ULPs(got, want); off > f.Bound {
						mismatch("of %v: got %v, want %v; %.2f ulp is over %v", in, got, want, off, f.Bound)
					}
				}
			})
		}
	})
}

func fastFamily(in [2]float32, put func(string, float32)) {
	gpuMath(in, put)
	put("x / y", in[0]/in[1])
	put("x*y + x", in[0]*in[1]+in[0])
	put("min", min(in[0], in[1]))
}

//weft:kernel fastmath
func fastMath(it gpu.Item, out []float32, in [][2]float32) {
	r := rowOf(it, out)
	fastFamily(in[it.X()], r.put)
}

func TestFastMath(t *testing.T) {
	rng := seeded()
	inputs := rig.Tabulate(2000, func(int) [2]float32 { return [2]float32{0.01 + 0.98*rng.Float32(), 0.1 + 4*rng.Float32()} })
	roughly := func(got, want float32) bool { return gpu.Abs(got-want) <= 1e-3*max(1, gpu.Abs(want)) }
	rig.Each(t, func(t *testing.T, dev *weft.Device) { checkFamily(t, dev, fastMathOp, fastFamily, inputs, roughly) })
}

//weft:kernel
func activations(it gpu.Item, out [][3]float32, in []float32) {
	x := in[it.X()]
	gelu := 0.5 * x * (1 + gpu.Tanh(0.7978846*(x+0.044715*x*x*x)))
	out[it.X()] = [3]float32{gpu.Tanh(x), float32(math.Tanh(float64(x))), gelu}
}

func TestActivationsSaturate(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		rig.Equal(t, rig.Map(t, dev, activationsOp, []float32{100, -100, 21}), [][3]float32{{1, 1, 100}, {-1, -1, 0}, {1, 1, 21}})
	})
}
