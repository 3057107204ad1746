package matrix

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

//weft:kernel
func dots(it gpu.Item, out [][3]int32, in [][3]uint32) {
	a, b, sum := in[it.X()][0], in[it.X()][1], in[it.X()][2]
	out[it.X()] = [3]int32{gpu.Dot4(a, b, int32(sum)), int32(gpu.Dot4Unsigned(a, b, sum)), gpu.Dot4Mixed(a, b, int32(sum))}
}

func TestDotProducts(t *testing.T) {
	inputs := [][3]uint32{{0x01020304, 0x05060708, 1}, {0x80808080, 0x80808080, 0}, {0xff, 0xff00fe, 0}, {0x7f7f7f7f, 0x7f7f7f7f, math.MaxInt32}}
	const wrapped = math.MinInt32 + 4*127*127 - 1
	want := [][3]int32{{71, 71, 71}, {65536, 65536, -65536}, {2, 255 * 254, -254}, {wrapped, wrapped, wrapped}}
	rig.Each(t, func(t *testing.T, dev *weft.Device) { rig.Equal(t, rig.Map(t, dev, dotsOp, inputs), want) })
}

//weft:kernel
func pairs(it gpu.Item, out [][3]gpu.Float16x2, in [][3]gpu.Float16x2) {
	p, q, r := in[it.X()][0], in[it.X()][1], in[it.X()][2]
	out[it.X()] = [3]gpu.Float16x2{p.Add(q), p.Mul(q.Neg()), p.FMA(q, r)}
}

// fused rounds x*y + z once.
func fused(x, y, z float32) gpu.Float16 {
	rough := float64(x)*float64(y) + float64(z)
	if math.IsNaN(rough) || math.IsInf(rough, 0) || rough == 0 {
		return gpu.ToFloat16(float32(rough))
	}
	exact := new(big.Float).SetPrec(200).Add(big.NewFloat(float64(x)*float64(y)), big.NewFloat(float64(z)))
	if math.Abs(rough) < 0x1p-14 { // where the sum is exact in a float64
		return gpu.ToFloat16(float32(math.RoundToEven(rough*0x1p24) * 0x1p-24))
	}
	rounded, _ := exact.SetPrec(11).Float32()
	return gpu.ToFloat16(rounded)
}

func TestPairsRoundOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 6))
	draw := func() gpu.Float16 { // Short fractions make ties.
		return gpu.Float16FromBits(uint16(random.Uint32()) &^ []uint16{0, 0, 0x1f, 0x3ff}[random.IntN(4)])
	}
	inputs := rig.Tabulate(20000, func(int) [3]gpu.Float16x2 {
		return [3]gpu.Float16x2{gpu.PairOf(draw(), draw()), gpu.PairOf(draw(), draw()), gpu.PairOf(draw(), draw())}
	})
	both := func(p gpu.Float16x2) [2]gpu.Float16 { first, second := p.Split(); return [2]gpu.Float16{first, second} }
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		mismatch := rig.Mismatch(t)
		for i, results := range rig.Map(t, dev, pairsOp, inputs) {
			for j := range 2 {
				x, y, z := both(inputs[i][0])[j].Float32(), both(inputs[i][1])[j].Float32(), both(inputs[i][2])[j].Float32()
				for op, want := range [...]gpu.Float16{fused(x, 1, y), fused(x, -y, gpu.Copysign(0, -1)), fused(x, y, z)} {
					if got := both(results[op])[j]; got != want && (!gpu.IsNaN(got.Float32()) || !gpu.IsNaN(want.Float32())) {
						mismatch("operation %d on %v, %v, %v: got %v, want %v", op, x, y, z, got, want)
					}
				}
			}
		}
	})
}
