package algo_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// stretch is consecutive positions, or none.
type stretch struct {
	From, To int32
	Hash     uint32
}

// join faults unless its operands are neighbours, and in order.
//
//weft:func
func join(a, b stretch) stretch {
	switch {
	case a.From == a.To:
		return b
	case b.From == b.To:
		return a
	}
	gpu.Assert(a.To == b.From)
	return stretch{a.From, b.To, a.Hash + b.Hash}
}

// matrix is too large for a scan in one pass.
type matrix [3][3]uint32

//weft:func
func multiply(a, b matrix) (c matrix) {
	for i := range 3 {
		for j := range 3 {
			c[i][j] = a[i][0]*b[0][j] + a[i][1]*b[1][j] + a[i][2]*b[2][j]
		}
	}
	return c
}

// testOperator checks a reduction and both scans, the last of them in place.
func testOperator[T any](t *testing.T, dev *weft.Device, data []T, op algo.Operator[T], identity T, combine func(a, b T) T) {
	t.Helper()
	prefixes := []T{identity}
	for i, v := range data {
		prefixes = append(prefixes, combine(prefixes[i], v))
	}
	src, dst, total := rig.Upload(t, dev, data), unwritten[T](t, dev, len(data)), unwritten[T](t, dev, 1)
	rig.Run(t, dev, algo.Reduce(total, src, op), algo.Scan(dst, src, op), algo.ScanExclusive(src, src, op))
	wantBits(t, rig.Read(t, total), prefixes[len(data):])
	wantBits(t, rig.Read(t, dst), prefixes[1:])
	wantBits(t, rig.Read(t, src), prefixes[:len(data)])
}

func plus[T gpu.Number](a, b T) T { return a + b }

func TestSum(t *testing.T) {
	eachMachine(t, func(t *testing.T, dev *weft.Device, n int) {
		testOperator(t, dev, random(n, (*rand.Rand).Uint32), algo.Sum[uint32](), 0, plus)
	})
}

// This is the shape that a long scan has on CUDA, which few machines that run the tests have.
func TestScanInWideGroups(t *testing.T) {
	algo.UseGroups(t, 256, true)
	testOperator(t, openCPU(t), random(66*8192+5, (*rand.Rand).Uint32), algo.Sum[uint32](), 0, plus)
}

func TestOperandsStayInOrder(t *testing.T) {
	eachMachine(t, func(t *testing.T, dev *weft.Device, n int) {
		data := rig.Tabulate(n, func(i int) stretch { return stretch{int32(i), int32(i + 1), uint32(i * i)} })
		testOperator(t, dev, data, algo.NewOperator(stretch{}, joinFn), stretch{}, join)
	})
}

func TestLargeElements(t *testing.T) {
	unit := matrix{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	eachDevice(t, func(t *testing.T, dev *weft.Device, n int) {
		// These have inverses, so a product never sinks to zero.
		data := random(min(n, 1<<20), func(r *rand.Rand) matrix { return matrix{{r.Uint32(), r.Uint32(), 1}, {1, 0, 0}, {r.Uint32(), 1, 0}} })
		testOperator(t, dev, data, algo.NewOperator(unit, multiplyFn), unit, multiply)
	})
}

func TestMinAndMax(t *testing.T) {
	eachDevice(t, func(t *testing.T, dev *weft.Device, n int) {
		rising := rig.Tabulate(n, func(i int) float64 { return float64(i%100*i) - 1e6 })
		testOperator(t, dev, rising, algo.Max[float64](), math.Inf(-1), func(a, b float64) float64 { return max(a, b) })
		falling := rig.Tabulate(n, func(i int) int8 { return int8(127 - i%7*i*40/n) })
		testOperator(t, dev, falling, algo.Min[int8](), math.MaxInt8, func(a, b int8) int8 { return min(a, b) })
	})
}

func TestIdentities(t *testing.T) {
	dev := openCPU(t)
	testOperator(t, dev, nil, algo.Min[uint16](), math.MaxUint16, nil)
	testOperator(t, dev, nil, algo.Max[uint16](), 0, nil)
	testOperator(t, dev, nil, algo.Min[int](), math.MaxInt, nil)
	testOperator(t, dev, nil, algo.Max[int](), math.MinInt, nil)
	testOperator(t, dev, nil, algo.Min[float32](), gpu.Inf(1), nil)
}

func TestFloatSumsAreAccurateAndRepeat(t *testing.T) {
	eachMachine(t, func(t *testing.T, dev *weft.Device, n int) {
		data := random(n, (*rand.Rand).Float32)
		src, sums := rig.Upload(t, dev, data), unwritten[float32](t, dev, n+1)
		batch, err := dev.Record(algo.ScanExclusive(sums.Slice(0, n), src, algo.Sum[float32]()), algo.Reduce(sums.Slice(n, n+1), src, algo.Sum[float32]()))
		rig.Must(t, err)
		defer batch.Free()
		rig.Run(t, dev, batch.Op())
		first, exact := rig.Read(t, sums), 0.0
		for i, v := range append(data, 0) {
			if math.Abs(float64(first[i])-exact) > 1e-5*exact {
				t.Fatalf("the sum of %d is %v, want %v", i, first[i], exact)
			}
			exact += float64(v)
		}
		for range 3 {
			rig.Run(t, dev, weft.Fill(sums, -1), batch.Op())
			wantBits(t, rig.Read(t, sums), first)
		}
	})
}

func TestUnalignedBuffers(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		const n = 40_000
		src, dst := rig.Upload(t, dev, slices.Repeat([]uint32{1}, n+3)).Slice(3, n+3), unwritten[uint32](t, dev, n+1).Slice(1, n+1)
		rig.Run(t, dev, algo.Scan(dst, src, algo.Sum[uint32]()))
		rig.Holds(t, dst, rig.Tabulate(n, func(i int) uint32 { return uint32(i + 1) })...)
	})
}

func testArgs[T gpu.Number](t *testing.T, dev *weft.Device, data []T) {
	t.Helper()
	src, dst := rig.Upload(t, dev, data), unwritten[algo.Indexed[T]](t, dev, 2)
	rig.Run(t, dev, algo.ArgMin(dst.Slice(0, 1), src), algo.ArgMax(dst.Slice(1, 2), src))
	for i, got := range rig.Read(t, dst) {
		want := -1
		if len(data) > 0 {
			best := []T{slices.Min(data), slices.Max(data)}[i]
			want = slices.IndexFunc(data, func(v T) bool { return v == best || math.IsNaN(float64(v)) })
			wantBits(t, []T{got.Value}, data[want:want+1])
		}
		if got.Index != want {
			t.Errorf("%s of %d %T: got %v, want index %d", []string{"ArgMin", "ArgMax"}[i], len(data), got.Value, got, want)
		}
	}
}

func TestArgMinAndArgMax(t *testing.T) {
	eachDevice(t, func(t *testing.T, dev *weft.Device, n int) {
		data := random(n, func(r *rand.Rand) float32 { return float32(r.IntN(n/5 + 1)) })
		testArgs(t, dev, data)
		testArgs(t, dev, slices.Repeat([]float32{gpu.Inf(-1)}, n))
		if n > 0 {
			data[n/2], data[n-1] = gpu.NaN(), gpu.NaN()
			testArgs(t, dev, data)
		}
	})
}
