package optimised

import (
	"fmt"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

//weft:kernel
func addTwice[T gpu.Number](it gpu.Item, y, x []T) { y[it.X()] += 2 * x[it.X()] }

func testAnyAlignment[T gpu.Number](t *testing.T, dev *weft.Device) {
	const room = 1200
	xs := rig.Tabulate(room, func(i int) T { return T(i%101 - 50) })
	x, y, want := rig.Upload(t, dev, xs), rig.Alloc[T](t, dev, room), make([]T, room)
	for _, skew := range [][3]int{{0, 0, 0}, {16, 32, 0}, {1, 0, 0}, {0, 3, 0}, {2, 2, 0}, {0, 0, 1}, {3, 3, 13}} {
		for _, n := range []int{1, 3, 16, 17, 1024, 1031} {
			to, from, first := skew[0], skew[1], skew[2]
			rig.Run(t, dev, addTwiceOp(weft.Grid(n).Offset(first), y.Slice(to, to+first+n), x.Slice(from, from+first+n)))
			for i := first; i < first+n; i++ {
				want[to+i] += 2 * xs[from+i]
			}
		}
	}
	rig.Run(t, dev, addTwiceOp(weft.Grid(room), y, y))
	rig.Holds(t, y, rig.Tabulate(room, func(i int) T { return 3 * want[i] })...)
}

func TestAnyAlignmentAndTail(t *testing.T) {
	inEachShape(t, func(t *testing.T, dev *weft.Device) {
		testAnyAlignment[int8](t, dev)
		testAnyAlignment[int16](t, dev)
		testAnyAlignment[float32](t, dev)
		testAnyAlignment[int64](t, dev)
	})
}

func TestFaultsNameTheItemWithinAThread(t *testing.T) {
	inEachShape(t, func(t *testing.T, dev *weft.Device) {
		x := rig.Alloc[float32](t, dev, 1100)
		for _, n := range []int{1024, 1023, 1022, 1021, 300} {
			err := dev.Run(addTwiceOp(weft.Grid(n), rig.Alloc[float32](t, dev, n), x.Slice(0, n-1)))
			wantFault(t, err, [3]int{n - 1}, fmt.Sprintf("index out of range [%d] with length %[1]d", n-1))
		}
	})
}

func smoothed(in []int32, x, y, width, height int) int32 {
	i := y*width + x
	if x == 0 || y == 0 || x == width-1 || y == height-1 {
		return -in[i]
	}
	return in[i-1] + 2*in[i+1] + 3*in[i-width] + 4*in[i+width]
}

//weft:kernel
func smooth(it gpu.Item, out, in []int32, width, height int) {
	out[it.Y()*width+it.X()] = smoothed(in, it.X(), it.Y(), width, height)
}

func testSmooth(t *testing.T, dev *weft.Device, width, height int) {
	t.Helper()
	in := rig.Tabulate(width*height, func(i int) int32 { return int32(i * i) })
	out := rig.Alloc[int32](t, dev, len(in))
	rig.Run(t, dev, smoothOp(weft.Grid(width, height), out, rig.Upload(t, dev, in), width, height))
	if !slices.Equal(rig.Read(t, out), rig.Tabulate(len(in), func(i int) int32 { return smoothed(in, i%width, i/width, width, height) })) {
		t.Errorf("%d by %d is wrong", width, height)
	}
}

func TestItemsOfAThreadMayPartWays(t *testing.T) {
	inEachShape(t, func(t *testing.T, dev *weft.Device) {
		for _, size := range [][2]int{{1, 1}, {4, 4}, {64, 37}, {131, 8}} {
			testSmooth(t, dev, size[0], size[1])
		}
	})
}

func TestGridsLargeEnoughToBeReshaped(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		testSmooth(t, dev, 2048, 601)
		testSmooth(t, dev, 2047, 601)
	})
}
