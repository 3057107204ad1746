package tensor_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/internal/tensorcases"
	"github.com/weft-gpu/weft/tensor"
)

var graphs = flag.Int("graphs", 20, "random graphs and copies for each device that compiles them; the CPU takes 5 times as many")

func trials(dev *weft.Device) uint64 {
	if dev.Info().Kind == weft.CPU {
		return 5 * uint64(*graphs)
	}
	return uint64(*graphs)
}

// factorise splits n into up to four sizes.
func factorise(r *rand.Rand, n int) (shape []int) {
	for range r.IntN(4) {
		f := 1 + r.IntN(n)
		for n%f != 0 {
			f--
		}
		shape, n = append(shape, f), n/f
	}
	return append(shape, n)
}

// randomGraph returns results that share terms. It passes each operator's through after.
// The elements are integers, so the order of a sum does not matter.
func randomGraph(dev *weft.Device, seed uint64, after func(*tensor.Tensor) *tensor.Tensor) []*tensor.Tensor {
	r := rand.New(rand.NewPCG(seed, 1))
	made := []*tensor.Tensor{counting(dev, 4, 6, 6).Cast(tensor.Int64).Compute()}
	for range 14 {
		x, other := made[max(len(made)-1-r.IntN(3), 0)], made[r.IntN(len(made))]
		shape := x.Shape()
		axis := r.IntN(len(shape))
		kept := slices.Clone(shape)
		kept[axis] = 1
		switch r.IntN(12) {
		case 0:
			x = x.Permute(r.Perm(len(shape))...)
		case 1:
			x = x.Reshape(factorise(r, x.Len())...)
		case 2:
			x = x.Slice(axis, shape[axis]-1, -1, -1-r.IntN(2))
		case 3:
			x = x.Slice(axis, r.IntN(1+shape[axis]/2), shape[axis], 1)
		case 4:
			x = x.Sub(x.Sum(axis).Reshape(kept...))
		case 5:
			x = x.CumSum(axis)
		case 6:
			x = tensor.Concat(axis, x, x.Neg())
		case 7:
			x = x.Cast(tensor.Uint8).Add(tensor.Arange[int64](dev, 0, 3, shape[len(shape)-1]))
		case 8:
			x = x.Max(axis).Reshape(kept...).Broadcast(shape...)
		default:
			if other.Len() != x.Len() {
				other = x.Slice(axis, 0, 1, 1)
			} else {
				other = other.Reshape(shape...)
			}
			x = x.Scale(3).Sub(other)
		}
		made = append(made, after(x))
	}
	return made[len(made)-2:]
}

func TestFusionChangesNothing(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		cpu, err := weft.Open(weft.WithName("cpu"))
		rig.Must(t, err)
		defer cpu.Close()
		for seed := range trials(dev) {
			want := randomGraph(cpu, seed, (*tensor.Tensor).Compute)
			p, err := tensor.Compile(randomGraph(dev, seed, func(x *tensor.Tensor) *tensor.Tensor { return x })...)
			rig.Must(t, err)
			rig.Must(t, p.Run())
			for i := range want {
				if got, want := values(t, p.Output(i)), values(t, want[i]); !same(got, want) {
					t.Fatalf("seed %d: output %d is %v, want %v", seed, i, got, want)
				}
			}
			p.Free()
		}
	})
}

func TestRandomPermutations(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		for seed := range trials(dev) {
			r := rand.New(rand.NewPCG(seed, 2))
			shape := tensorcases.RandomShape(r, 20_000)
			order := r.Perm(len(shape))
			c, dtype := tensorcases.Permuted(order...), []tensor.DType{tensor.Uint8, tensor.Float16, tensor.Float32, tensor.Float64}[seed%4]
			t.Run(fmt.Sprint(order), func(t *testing.T) { checkCase(t, dev, &c, dtype, tensorcases.Shapes{shape}, seed%5 == 0) })
		}
	})
}
