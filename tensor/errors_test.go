package tensor_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/tensor"
)

// here returns x, and the place of the call as errors give it.
func here(x *tensor.Tensor) (*tensor.Tensor, string) {
	_, _, line, _ := runtime.Caller(1)
	return x, fmt.Sprintf("errors_test.go:%d: tensor.", line)
}

func TestMistakesNameTheOperatorTheShapesAndTheLine(t *testing.T) {
	dev, err := weft.Open(weft.WithName("cpu"))
	rig.Must(t, err)
	defer dev.Close()
	other, err := weft.Open(weft.WithName("cpu"))
	rig.Must(t, err)
	defer other.Close()
	x, y := counting(dev, 2, 3), counting(dev, 4)
	values, _ := x.TopK(1)
	says := func(want string) func(*tensor.Tensor, string) {
		return func(bad *tensor.Tensor, place string) {
			t.Helper()
			// The first error survives later operators.
			if _, err := tensor.ToSlice[float32](values.Add(bad.Exp().Reshape(-1)).Sum()); err == nil || !strings.HasPrefix(err.Error(), place+want) {
				t.Errorf("got %v, want %s", err, place+want)
			}
		}
	}
	says("Add: shapes [2 3] and [4] do not broadcast")(here(x.Add(y)))
	says("SwiGLU: shapes [2 3] and [4] do not broadcast")(here(x.SwiGLU(y)))
	says("Where: shapes [2 3], [] and [4] do not broadcast")(here(tensor.Where(x, tensor.Scalar(1), y)))
	says("Mul: a tensor is nil")(here(x.Mul(nil)))
	says("Exp: a tensor is nil, or was not made")(here(new(tensor.Tensor).Exp()))
	says("Sub: its tensors are on different devices")(here(x.Sub(counting(other, 3))))
	says("FromSlice: shape [2 2] has 4 elements, but the data has 3")(here(tensor.FromSlice(dev, []int32{1, 2, 3}, 2, 2)))
	says("FromSlice: the device is nil")(here(tensor.FromSlice(nil, []int32{1})))
	says("FromBuffer: the zero Buffer")(here(tensor.FromBuffer(weft.Buffer[float32]{})))
	says("Zeros: shape [2 -1] has a negative size")(here(tensor.Zeros(dev, tensor.Int32, 2, -1)))
	says("Full: shape [4294967296 4294967296] is too large")(here(tensor.Full(dev, 1.0, 1<<32, 1<<32)))
	says("Reshape: shape [2 3] cannot become [4 -1]")(here(x.Reshape(4, -1)))
	says("Reshape: shape [1 1 1 1 1 1 1 2 3] has over 8 axes")(here(x.Reshape(1, 1, 1, 1, 1, 1, 1, 2, 3)))
	says("Permute: axes [1 -1] name one of shape [2 3] twice")(here(x.Permute(1, -1)))
	says("Permute: axes [1] are not an order")(here(x.Permute(1)))
	says("Transpose: shape [2 3] has no axis 2")(here(x.Transpose(0, 2)))
	says("Slice: 1 to 4 in steps of 1 does not lie along axis 1 of shape [2 3]")(here(x.Slice(1, 1, 4, 1)))
	says("Slice: 0 to 1 in steps of 0")(here(x.Slice(1, 0, 1, 0)))
	says("Broadcast: shape [2 3] does not broadcast to [2 4]")(here(x.Broadcast(2, 4)))
	says("Cast: DType(0) is not a type")(here(x.Cast(0)))
	says("Mean: shape [2 3] has no axis -3")(here(x.Mean(-3)))
	says("Max: shape [2 0] has no elements along axes [1]")(here(x.Slice(1, 0, 0, 1).Max(1)))
	says("ArgMax: shape [2 0] has no elements")(here(x.Slice(1, 0, 0, 1).ArgMax(1)))
	says("Sum: a Scalar has no device")(here(tensor.Scalar(1).Sum()))
	says("Concat: shapes [2 3] and [4] differ other than along axis 0")(here(tensor.Concat(0, x, y)))
	says("Pad: shape [4] cannot be padded by [[-1 0]]")(here(y.Pad(0, [2]int{-1, 0})))
	says("Repeat: shape [2 3] cannot be repeated [2] times")(here(x.Repeat(2)))
	says("GetRows: the indexes are float32, not integers")(here(x.GetRows(y)))
	says("SetRows: shape [4] does not broadcast to [4 3]")(here(x.SetRows(y.Cast(tensor.Int32), y)))
	says("GroupNorm: shape [2 3] does not have channels for 2 groups")(here(x.GroupNorm(2, 0)))
	says("RoPE: shape [2 3] does not have 3 elements to turn")(here(x.RoPE(y, tensor.Rotary{})))
	says("RoPE: positions of shape [4] do not broadcast to shape [2 3]")(here(x.RoPE(y, tensor.Rotary{Dims: 2})))
	says("MaxPool: window {Size:[3 1]")(here(x.MaxPool(tensor.Window{Size: [2]int{3, 1}})))
	says("ResizeNearest: shape [4] cannot be resized to [2 2]")(here(y.ResizeNearest(2, 2)))

	if _, err := tensor.ToSlice[int32](x); err == nil || !strings.Contains(err.Error(), "tensor.ToSlice: the tensor holds float32, not int32") {
		t.Errorf("reading as another type gave %v", err)
	}
}

func TestFaultsNameTheLine(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		x, ids := counting(dev, 2, 3), tensor.FromSlice(dev, []int64{1, 0, -1, 2, math.MinInt64})
		faults := func(op, message string) func(*tensor.Tensor, string) {
			return func(bad *tensor.Tensor, place string) {
				t.Helper()
				err := bad.Neg().Compute().Err()
				if fault, ok := errors.AsType[*weft.Fault](err); !ok || !strings.HasPrefix(err.Error(), place+op) || !strings.Contains(fault.Msg, message) {
					t.Errorf("got %v, want %q at %s", err, message, place+op)
				}
			}
		}
		for i := 2; i < ids.Len(); i++ {
			faults("GetRows", "index is out of range")(here(x.GetRows(ids.Slice(0, i, i+1, 1))))
		}
		faults("SetRows", "index is out of range")(here(x.SetRows(ids, tensor.Scalar(1))))
		faults("Div", "divide by zero")(here(ids.Div(ids)))

		x.Free()
		for _, freed := range []*tensor.Tensor{x, x.Exp(), x.Transpose(0, 1)} {
			if _, err := tensor.ToSlice[float32](freed); !errors.Is(err, weft.ErrFreed) {
				t.Errorf("using a freed tensor gave %v", err)
			}
		}
		if err := tensor.Full(dev, 1.0, 1<<25, 1<<25).Compute().Err(); !errors.Is(err, weft.ErrOutOfMemory) {
			t.Errorf("a huge result gave %v", err)
		}
	})
}
