package tensor_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/tensor"
	"github.com/weft-gpu/weft/tensor/quant"
)

func TestPrinting(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		pair := floats(dev, 0.1, -300)
		for _, c := range []struct {
			x    *tensor.Tensor
			want string
		}{
			{floats(dev, 1.5, -2e-7, float32(math.Inf(1)), float32(math.NaN())), "float32[4]\n[   1.5 -2e-07   +Inf    NaN]"},
			{pair.Cast(tensor.Float16), "float16[2]\n[0.0999756      -300]"},
			{pair.Cast(tensor.BFloat16), "bfloat16[2]\n[0.100098     -300]"},
			{pair.Cast(tensor.Float64), "float64[2]\n[ 0.1 -300]"},
			{pair.Cast(tensor.Int32), "int32[2]\n[   0 -300]"},
			{tensor.FromSlice(dev, []int64{math.MinInt64}), "int64[1]\n[-9223372036854775808]"},
			{tensor.FromSlice(dev, []uint8{7, 255}).Slice(0, 1, 2, 1).Reshape(), "uint8[]\n255"},
			{counting(dev, 3, 0), "float32[3 0] []"},
			{tensor.Scalar(2.5), "Scalar(2.5)"},
			{counting(dev, 2, 3).Transpose(0, 1), "float32[3 2]\n[[0 3]\n [1 4]\n [2 5]]"},
			{counting(dev, 2, 2, 3), "float32[2 2 3]\n[[[ 0  1  2]\n  [ 3  4  5]]\n\n [[ 6  7  8]\n  [ 9 10 11]]]"},
			{counting(dev, 2, 1000), "float32[2 1000]\n[[   0    1    2 ...  997  998  999]\n [1000 1001 1002 ... 1997 1998 1999]]"},
			{counting(dev, 1001, 1), "float32[1001 1]\n[[   0]\n [   1]\n [   2]\n ...\n [ 998]\n [ 999]\n [1000]]"},
			{tensor.Full(dev, float32(8), 1024).Quantize(quant.Q4_0), "Q4_0[1024]\n[8 8 8 ... 8 8 8]"},
			// No device could hold this one.
			{tensor.Arange(dev, int64(0), 1, 1<<40), "int64[1099511627776]\n[            0             1             2 ... 1099511627773 1099511627774 1099511627775]"},
		} {
			if got := fmt.Sprint(c.x); got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		}

		long := counting(dev, 1000).String()
		for line := range strings.Lines(long) {
			if len(line) > 100 {
				t.Errorf("a line has %d characters", len(line))
			}
		}
		if got := strings.Fields(long); len(got) != 1002 || got[len(got)-1] != "999]" {
			t.Errorf("1,000 elements are not all shown:\n%s", long)
		}
		if got := pair.Reshape(3).String(); !strings.HasPrefix(got, "error: print_test.go:") {
			t.Errorf("an error prints as %q", got)
		}
	})
}
