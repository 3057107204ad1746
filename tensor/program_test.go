package tensor_test

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/tensor"
)

func TestFusion(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		x, w := counting(dev, 4, 8), counting(dev, 8)
		half, shared := x.Cast(tensor.Float16).Compute(), x.Exp()
		for name, c := range map[string]struct {
			result *tensor.Tensor
			steps  int
		}{
			"a chain":                    {x.Mul(w).Add(x).Tanh().Scale(2).Cast(tensor.Float16), 1},
			"a shared term":              {shared.Mul(shared).Add(shared), 1},
			"views between operators":    {x.Add(w).Transpose(0, 1).Exp().Slice(0, 1, 7, 2).Reshape(3, 2, 2).Neg(), 1},
			"both sides of a sum":        {x.Mul(w).Sum(1).Sqrt().Add(w.Slice(0, 0, 4, 1)), 1},
			"both sides of a norm":       {half.Add(half).RMSNorm(0).Mul(w).SiLU(), 1},
			"a scale and a mask":         {half.MaskedSoftmax(0.5, w), 1},
			"a term of two steps":        {shared.Sum(0).Add(shared.Max(0)), 3},
			"a costly term that repeats": {x.Mul(w.Exp()), 2},
		} {
			if got := tensor.Steps(c.result); got != c.steps {
				t.Errorf("%s takes %d steps, want %d", name, got, c.steps)
			}
		}
	})
}

func TestContiguousTakesItsRoute(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		for want, shapes := range map[string][][2]int{"linear": {{64, 1}, {1, 64}}, "tiled": {{32, 32}, {80, 48}}} {
			for _, shape := range shapes {
				x := counting(dev, shape[:]...).Transpose(0, 1)
				if got := tensor.Route(x); got != want || (x.Contiguous() == x) != (want == "linear") {
					t.Errorf("%v transposed goes by the %s route, want %s", shape, got, want)
				}
			}
		}
	})
}

// Inlining a term that is used twice doubles the code, so a deep graph must be cut.
func TestDeepGraph(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		x := floats(dev, 1, 3)
		for range 300 {
			x = x.Add(x).Scale(0.5)
		}
		holds(t, x, 1, 3)
	})
}

func TestProgramReruns(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		input := rig.Upload(t, dev, []float32{1, 2, 3, 4})
		x := tensor.FromBuffer(input, 2, 2)
		centred := x.Sub(x.Mean(0))
		p, err := tensor.Compile(centred, centred.Square().Sum(), x, x.Slice(0, 0, 0, 1).Exp())
		rig.Must(t, err)
		defer p.Free()
		rig.Must(t, p.Run())
		holds(t, p.Output(0), -1, -1, 1, 1)
		rig.Must(t, input.Write([]float32{0, 10, 6, 0}))
		rig.Run(t, dev, p.Batch().Op())
		holds(t, p.Output(0), -3, 5, 3, -5)
		holds(t, p.Output(1), 68)
		holds(t, p.Output(3))

		own, err := tensor.ToBuffer[float32](p.Output(2))
		if rig.Must(t, err); !weft.Overlap(own, input) {
			t.Error("a stored tensor was copied")
		}
		// Only the CPU's own backend allocates, to run a launch.
		if dev.Info().Kind != weft.CPU {
			if n := testing.AllocsPerRun(20, func() { rig.Must(t, p.Run()) }); n > 0 {
				t.Errorf("a run makes %v allocations", n)
			}
		}
	})
}

func TestProgramReusesMemory(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		x := counting(dev, 64, 16)
		for range 20 {
			wide := x.RMSNorm(0).Repeat(1, 4).Softmax(1)
			x = x.Add(wide.Reshape(64, 4, 16).Sum(1)).Sub(wide.Max(1).Reshape(64, 1))
		}
		p, err := tensor.Compile(x)
		rig.Must(t, err)
		defer p.Free()
		const wideBytes = 64 * 64 * 4
		if live := tensor.LiveBytes(x); float64(p.Bytes()) > 1.2*float64(live) || live > 3*wideBytes {
			t.Errorf("the program holds %d bytes, and needs %d at once", p.Bytes(), live)
		}
	})
}

func TestAssign(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		x := counting(dev, 3, 3)
		rig.Run(t, dev, tensor.Assign(x, x.Transpose(0, 1)))
		holds(t, x, 0, 3, 6, 1, 4, 7, 2, 5, 8)
		rig.Run(t, dev, tensor.Assign(x.Slice(1, 2, -1, -1), x))
		holds(t, x, 6, 3, 0, 7, 4, 1, 8, 5, 2)
		rig.Run(t, dev, tensor.Assign(x.Slice(1, 1, 2, 1), x.Sum(0).Reshape(3, 1)), tensor.Assign(x.Slice(0, 2, 3, 1), tensor.Scalar(9)))
		holds(t, x, 6, 21, 0, 7, 12, 1, 9, 9, 9)
		rig.Run(t, dev, tensor.Assign(x, x.Roll(0, 1)))

		step := x.Add(tensor.Scalar(1))
		batch, err := dev.Record(tensor.Assign(x, step))
		rig.Must(t, err)
		defer batch.Free()
		rig.Run(t, dev, batch.Op(), batch.Op())
		if holds(t, x, 11, 11, 11, 8, 23, 2, 9, 14, 3); batch.Len() != 1 {
			t.Errorf("adding in place takes %d launches", batch.Len())
		}

		for name, op := range map[string]weft.Op{
			"a recipe":     tensor.Assign(step, x),
			"a broadcast":  tensor.Assign(x.Broadcast(2, 3, 3), x),
			"another type": tensor.Assign(x, x.Cast(tensor.Int32)),
			"a bad shape":  tensor.Assign(x, x.Reshape(9)),
		} {
			if dev.Run(op) == nil {
				t.Errorf("assigning with %s is no error", name)
			}
		}
	})
}
