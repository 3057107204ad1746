package kernels

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/codecheck"
	"github.com/weft-gpu/weft/wefttest"
)

func TestMain(m *testing.M) {
	codecheck.Enable()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// eachMachine shrinks each device's stage and span, so that small inputs take several of them.
// It also gives the CPU a GPU's groups, whose barriers the race detector can then check.
func eachMachine(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		usual := machineOf
		defer func() { machineOf = usual }()
		machines := []machine{usual(dev)}
		if dev.Info().Kind == weft.CPU {
			machines = append(machines, machine{group: 64, lanes: 32, rows: 2})
		}
		for _, m := range machines {
			m.stage, m.span, m.groups = stageUnit, 8, 12
			machineOf = func(*weft.Device) machine { return m }
			test(t, dev)
		}
	})
}

func upload[T any](t testing.TB, dev *weft.Device, values ...T) weft.Buffer[T] {
	b := must(weft.Upload(dev, values))
	t.Cleanup(b.Free)
	return b
}

func download[T any](t testing.TB, b weft.Buffer[T]) []T {
	t.Helper()
	values := make([]T, b.Len())
	if err := b.Read(values); err != nil {
		t.Fatal(err)
	}
	return values
}

func run(t testing.TB, dev *weft.Device, ops ...weft.Op) {
	t.Helper()
	if err := dev.Run(ops...); err != nil {
		t.Fatal(err)
	}
}

func normals(r *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(r.NormFloat64())
	}
	return values
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

// epsilon is large, so that leaving it out shows.
const epsilon = 0.25

func normed(x, gain []float32) []float32 {
	out, rms := make([]float32, len(x)), math.Sqrt(dot(x, x)/float64(len(x))+epsilon)
	for i := range x {
		out[i] = float32(float64(x[i]*gain[i]) / rms)
	}
	return out
}

// wantClose allows each element an error that is some share of the elements' RMS.
func wantClose(t *testing.T, what string, got, want []float32, share float64) {
	t.Helper()
	allowed := share * math.Sqrt(dot(want, want)/float64(len(want)))
	for i := range max(len(got), len(want)) {
		if !(math.Abs(float64(got[i]-want[i])) <= allowed) {
			t.Errorf("%s: element %d is %v, want %v", what, i, got[i], want[i])
			return
		}
	}
}
