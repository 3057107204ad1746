package tensor_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/internal/tensorcases"
	"github.com/weft-gpu/weft/tensor"
)

func TestTable(t *testing.T) {
	for _, c := range tensorcases.All() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			rig.Each(t, func(t *testing.T, dev *weft.Device) {
				for i, shapes := range c.Shapes {
					checkCase(t, dev, &c, c.Types[0], shapes, false)
					if i == 0 || isGPU(dev) {
						checkCase(t, dev, &c, c.Types[0], shapes, true)
					}
				}
				for _, dtype := range c.Types[1:] {
					checkCase(t, dev, &c, dtype, c.Shapes[0], false)
				}
			})
		})
	}
}

// The CPU's subgroups are as wide as a GPU's, which lavapipe's are not.
func TestTableInGroups(t *testing.T) {
	tensor.UseGroups(t, 64)
	dev, err := weft.Open(weft.WithName("cpu"))
	rig.Must(t, err)
	defer dev.Close()
	for _, name := range []string{"transpose", "swap-middle", "sum-rows", "sum-columns", "softmax", "cumsum-rows", "argsort", "top-k"} {
		c := tensorcases.Named(name)
		for _, shapes := range c.Shapes {
			checkCase(t, dev, &c, c.Types[0], shapes, false)
		}
	}
}

// guard is what surrounds inputs and outputs. Every type holds it, and no input does.
const guard, guardLen = 123, 67

func checkCase(t *testing.T, dev *weft.Device, c *tensorcases.Case, dtype tensor.DType, shapes tensorcases.Shapes, views bool) {
	t.Helper()
	name := fmt.Sprintf("%v %v, views %v", dtype, shapes, views)
	operands := c.Operands(dtype, shapes)
	inputs := make([]*tensor.Tensor, len(operands))
	for i, o := range operands {
		inputs[i] = o.Packed(upload(dev, o, views))
		rig.Must(t, inputs[i].Err())
	}
	result, want := c.Build(inputs), c.Reference(operands)
	if err := result.Err(); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	if !slices.Equal(result.Shape(), want.Shape) || result.DType() != c.ResultType(dtype) {
		t.Fatalf("%s: the result is %v %v, want %v %v", name, result.DType(), result.Shape(), c.ResultType(dtype), want.Shape)
	}

	// The output starts at an odd element where the inputs are views.
	start, n := guardLen-3, want.Len()
	if views {
		start = guardLen
	}
	memory := stored(dev, slices.Repeat([]float64{guard}, start+n+guardLen), result.DType())
	if err := dev.Run(tensor.Assign(memory.Slice(0, start, start+n, 1).Reshape(want.Shape...), result)); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	got := values(t, memory)
	if slices.ContainsFunc(slices.Concat(got[:start], got[start+n:]), func(v float64) bool { return v != guard }) {
		t.Errorf("%s: a guard was overwritten", name)
	}
	positions, wanted := want.Sample(n)
	if err := c.Compare(result.DType(), positions, got[start:start+n], wanted); err != nil {
		t.Errorf("%s: %v", name, err)
	}
}

func stored(dev *weft.Device, data []float64, dtype tensor.DType) *tensor.Tensor {
	return tensor.FromSlice(dev, data).Cast(dtype).Compute()
}

// upload makes an operand on the host. As a view, its axes are stored in reverse order among
// guards, with the first one running backwards and the last in steps of two.
func upload(dev *weft.Device, o tensorcases.Operand, view bool) *tensor.Tensor {
	a := o.Array()
	if rank := len(a.Shape); view && rank > 0 {
		shape := slices.Clone(a.Shape)
		shape[rank-1] = 2*shape[rank-1] + 1
		slices.Reverse(shape)
		spread := tensorcases.Array{Shape: shape, At: func(at []int) float64 {
			at = slices.Clone(at)
			if slices.Reverse(at); at[rank-1]%2 == 0 {
				return guard
			}
			at[rank-1] /= 2
			at[0] = a.Shape[0] - 1 - at[0]
			return a.At(at)
		}}
		_, data := spread.Sample(spread.Len())
		x := stored(dev, data, o.Type).Reshape(shape...).Permute(rig.Tabulate(rank, func(i int) int { return rank - 1 - i })...)
		return x.Slice(-1, 1, shape[0], 2).Slice(0, a.Shape[0]-1, -1, -1)
	}
	_, data := a.Sample(a.Len())
	return stored(dev, data, o.Type).Reshape(a.Shape...)
}
