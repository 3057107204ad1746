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

type halves struct {
	Half  gpu.Float16
	Brain gpu.BFloat16
}

func halvesOf(bits int) halves {
	return halves{gpu.Float16FromBits(uint16(bits)), gpu.BFloat16FromBits(uint16(bits))}
}

func (h halves) values() [2]float32 { return [2]float32{h.Half.Float32(), h.Brain.Float32()} }

func toHalves(x float32) halves { return halves{gpu.ToFloat16(x), gpu.ToBFloat16(x)} }

//weft:kernel
func widen(it gpu.Item, out [][2]float32, in []halves) { out[it.X()] = in[it.X()].values() }

//weft:kernel
func narrow(it gpu.Item, out []halves, in []float32) { out[it.X()] = toHalves(in[it.X()]) }

func sameValues(got, want [2]float32) bool {
	return identical(got[0], want[0]) && identical(got[1], want[1])
}

func TestEveryHalfWidens(t *testing.T) {
	inputs := rig.Tabulate(1<<16, halvesOf)
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		mismatch := rig.Mismatch(t)
		for i, got := range rig.Map(t, dev, widenOp, inputs) {
			if want := inputs[i].values(); !sameValues(got, want) {
				mismatch("%#04x: got %v, want %v", i, got, want)
			}
		}
	})
}

func TestEveryHalfAndTieNarrows(t *testing.T) {
	inputs := append(mathcheck.Specials(), 65519.996, 65520, math.Float32frombits(0x7f800001))
	for bits := range 1 << 16 {
		next := halvesOf(bits + 1).values()
		for i, x := range halvesOf(bits).values() {
			tie := float32((float64(x) + float64(next[i])) / 2)
			inputs = append(inputs, x, tie, math.Nextafter32(tie, x), math.Nextafter32(tie, next[i]))
		}
	}
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		mismatch := rig.Mismatch(t)
		for i, got := range rig.Map(t, dev, narrowOp, inputs) {
			if want := toHalves(inputs[i]); !sameValues(got.values(), want.values()) {
				mismatch("%v: got %v, want %v", inputs[i], got, want)
			}
		}
	})
}

//weft:kernel
func dotHalves(_ gpu.Item, out []float32, x, y []gpu.Float16) {
	var sum float32
	for i := range x {
		sum += x[i].Float32() * y[i].Float32()
	}
	out[0] = sum
}

func TestHalfDotProductDoesNotOverflow(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		out, eights := rig.Alloc[float32](t, dev, 1), rig.Upload(t, dev, slices.Repeat([]gpu.Float16{gpu.ToFloat16(8)}, 4096))
		rig.Run(t, dev, dotHalvesOp(weft.Grid(1), out, eights, eights))
		rig.Holds(t, out, 262144)
	})
}

func roundedTwice(x float64) [3]float32 {
	var kept [2]gpu.Float16
	kept[int(x)&1] = gpu.ToFloat16(float32(x) * 3)
	return [3]float32{gpu.ToFloat16(float32(x)).Float32(), gpu.ToBFloat16(float32(x)).Float32(), kept[1].Float32()}
}

//weft:kernel
func roundTwice(it gpu.Item, out [][3]float32, in []float64) { out[it.X()] = roundedTwice(in[it.X()]) }

func TestNarrowingAndWideningRounds(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		// The last is above a tie of float16s until it becomes a float32.
		rig.Agrees(t, dev, roundTwiceOp, roundedTwice, []float64{0.1, 1.1, 3001, 1e5 + 1, 1 + 0x1p-11 + 0x1p-40})
	})
}
