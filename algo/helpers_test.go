package algo_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// eachDevice runs a test on every device, with lengths that take each path there.
func eachDevice(t *testing.T, test func(t *testing.T, dev *weft.Device, n int)) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		lengths := []int{0, 1, 300, 70_001}
		if isGPU(dev) {
			lengths = append(lengths, 3000, 8192, 9_000_003)
		}
		for _, n := range lengths {
			test(t, dev, n)
		}
	})
}

// eachMachine is eachDevice, and then runs the kernels for GPUs with subgroups of other sizes,
// with and without waiting. On the CPU that lets the race detector see them.
func eachMachine(t *testing.T, test func(t *testing.T, dev *weft.Device, n int)) {
	eachDevice(t, test)
	for name, m := range map[string]struct {
		group   int
		canWait bool
	}{"lanes of 1": {3, false}, "lanes of 2": {14, true}, "lanes of 32": {64, false}} {
		rig.Case(t, name, func(t *testing.T, dev *weft.Device) {
			if dev.Info().Kind != weft.CPU && !isGPU(dev) {
				t.Skip("software Vulkan compiles slowly and cannot wait")
			}
			// A GPU cannot wait in subgroups that are smaller than its own.
			algo.UseGroups(t, m.group, m.canWait && !isGPU(dev))
			for _, n := range []int{0, 5, 9001} {
				test(t, dev, n)
			}
		})
	}
}

func openCPU(t *testing.T) *weft.Device {
	dev, err := weft.Open(weft.WithName("cpu:"))
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, dev.Close()) })
	return dev
}

func isGPU(dev *weft.Device) bool {
	return dev.Info().Kind != weft.CPU && dev.Info().Kind != weft.Software
}

// random returns n results of draw, which are the same in every run.
func random[T any](n int, draw func(r *rand.Rand) T) []T {
	r := rand.New(rand.NewPCG(uint64(n), 1))
	return rig.Tabulate(n, func(int) T { return draw(r) })
}

// anyBits draws a number of any bit pattern, or else one of a few, so that there are equals.
func anyBits[T any](r *rand.Rand) T {
	bits, top := r.Uint64(), 8*unsafe.Sizeof(*new(T))-1
	if r.IntN(4) == 0 {
		// Among them are both zeros, NaNs, and the extremes of each type.
		few := []uint64{0, 1, 1<<top - 1, 0x7c00, 0x7f80, 0x7f80_0000, 0x7ff0 << 48}
		bits = few[r.IntN(len(few))] ^ r.Uint64N(2)<<top
	}
	return *(*T)(unsafe.Pointer(&bits))
}

// unwritten returns a buffer of bytes that no result is likely to hold.
func unwritten[T any](t *testing.T, dev *weft.Device, n int) weft.Buffer[T] {
	data := make([]T, n)
	copy(bytesOf(data), bytes.Repeat([]byte{0xcd}, len(bytesOf(data))))
	return rig.Upload(t, dev, data)
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

// wantBits compares floats by their bits. T has no padding.
func wantBits[T any](t *testing.T, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d elements, want %d", len(got), len(want))
	}
	for i := range want {
		if !bytes.Equal(bytesOf(got[i:i+1]), bytesOf(want[i:i+1])) {
			t.Fatalf("%T of %d: element %d is %v, want %v", want, len(want), i, got[i], want[i])
		}
	}
}
