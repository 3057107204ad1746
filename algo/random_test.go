package algo_test

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// These are the known answers that come with Random123, the generator's reference.
func TestRandIsPhilox(t *testing.T) {
	rig.Equal(t, [][4]uint32{
		algo.Rand{}.Block(0),
		algo.Rand{Seed: math.MaxUint64, Stream: math.MaxUint64}.Block(-1),
		algo.Rand{Seed: 0x299f31d0_a4093822, Stream: 0x03707344_13198a2e}.Block(0x85a308d3_243f6a88 - 1<<64),
	}, [][4]uint32{
		{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
		{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
		{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
	})
}

//weft:kernel
func drawNormals(it gpu.Item, dst []float32, r algo.Rand) { dst[it.X()] = r.Normal(it.X()) }

func TestRandomNumbersAreTheSameEverywhere(t *testing.T) {
	r := algo.Rand{Seed: 1<<40 + 7, Stream: 1<<50 + 3}
	eachDevice(t, func(t *testing.T, dev *weft.Device, n int) {
		n = min(n, 1<<20+2)
		bits, uniform, normal, own := unwritten[uint32](t, dev, n), unwritten[float32](t, dev, n), unwritten[float32](t, dev, n), unwritten[float32](t, dev, n)
		rig.Run(t, dev, algo.RandomBits(bits, r), algo.RandomUniform(uniform, r), algo.RandomNormal(normal, r), drawNormalsOp(weft.Grid(n), own, r))
		wantBits(t, rig.Read(t, bits), rig.Tabulate(n, r.Uint32))
		wantBits(t, rig.Read(t, uniform), rig.Tabulate(n, r.Uniform))
		wantBits(t, rig.Read(t, normal), rig.Tabulate(n, r.Normal))
		wantBits(t, rig.Read(t, own), rig.Read(t, normal))
	})
}

func TestDistributions(t *testing.T) {
	const n, bins = 200_000, 50
	r := algo.Rand{Seed: 5}
	for name, fraction := range map[string]func(i int) float64{
		"uniform": func(i int) float64 { return float64(r.Uniform(i)) },
		"normal":  func(i int) float64 { return (1 + math.Erf(float64(r.Normal(i))/math.Sqrt2)) / 2 },
		"angle of two normals": func(i int) float64 {
			return math.Mod(math.Atan2(float64(r.Normal(2*i)), float64(r.Normal(2*i+1)))/(2*math.Pi)+1, 1)
		},
	} {
		var counts [bins]float64
		for i := range n {
			counts[int(fraction(i)*bins)]++
		}
		chiSquared := 0.0
		for _, c := range counts {
			chiSquared += (c - n/bins) * (c - n/bins) / (n / bins)
		}
		if chiSquared > 86 { // the chance of that is under one in a thousand
			t.Errorf("%s: chi squared is %.0f for %d bins", name, chiSquared, bins)
		}
	}
}

func TestNormalsLieOnTheirCircle(t *testing.T) {
	var r algo.Rand
	for i := 0; i < 100_000; i += 2 {
		want := -2 * math.Log((float64(r.Uint32(i))+0.5)/(1<<32))
		if got := math.Pow(float64(r.Normal(i)), 2) + math.Pow(float64(r.Normal(i+1)), 2); math.Abs(got-want) > 1e-6*(want+0.2) {
			t.Fatalf("pair %d has a squared radius of %v, want %v", i/2, got, want)
		}
	}
}
