package product

import (
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/codecheck"
	"github.com/weft-gpu/weft/wefttest"
)

func TestMain(m *testing.M) {
	codecheck.Enable()
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A kind of machine makes a device take some of the kernels.
type kind struct {
	name string
	as   func(*machine)
}

var (
	asItIs  = kind{"as it is", func(*machine) {}}
	noTiles = kind{"without tiles", func(m *machine) { m.serial, m.Float16Tiles, m.BFloat16Tiles = false, false, false }}
	tiles   = kind{"with tiles", func(m *machine) { m.serial, m.Float16Tiles, m.BFloat16Tiles = false, true, true }}
	// Panels and strips are only a layout, which any device can use.
	strips = kind{"with strips", func(m *machine) {
		tiles.as(m)
		m.Panels, m.Strips, m.AsyncCopies, m.ComputeUnits = true, true, true, 1
	}}
)

// eachKind runs test on each device as it is, and on the CPU as other kinds, since it has no code to compile.
// Software Vulkan takes seconds over each kernel, so only the tests that ask for it run there.
func eachKind(t *testing.T, software bool, kinds []kind, test func(t *testing.T, dev *weft.Device)) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		all := []kind{asItIs}
		switch dev.Info().Kind {
		case weft.CPU:
			all = append(all, kinds...)
		case weft.Software:
			if !software {
				t.Skip("slow to compile")
			}
		}
		usual := machineOf
		defer func() { machineOf = usual }()
		for _, k := range all {
			machineOf = func(dev *weft.Device) machine {
				m := usual(dev)
				m.modest = m.modest || m.serial && k.name != strips.name
				k.as(&m)
				return m
			}
			t.Run(k.name, func(t *testing.T) { test(t, dev) })
		}
	})
}

// array is random numbers that T holds exactly, with NaN in any gaps that a storage leaves.
type array[T Element] struct {
	data   weft.Buffer[T]
	values []float64
	offset int
	axes   []Axis
}

func convert[T Element](x float64) (element T) {
	switch p := any(&element).(type) {
	case *gpu.Float16:
		*p = gpu.ToFloat16(float32(x))
	case *gpu.BFloat16:
		*p = gpu.ToBFloat16(float32(x))
	default:
		reflect.ValueOf(p).Elem().Set(reflect.ValueOf(x).Convert(reflect.TypeFor[T]()))
	}
	return element
}

// A storage orders axes from the slowest to the fastest, and can leave gaps.
type storage struct {
	order []int // nil for the usual one
	step  int   // between elements, less one
	// reversed makes the fastest axis run backwards.
	reversed bool
}

func newArray[T Element](t *testing.T, dev *weft.Device, l storage, sizes ...int) array[T] {
	a, stride := array[T]{axes: make([]Axis, len(sizes))}, l.step+1
	for i := len(sizes) - 1; i >= 0; i-- {
		axis := i
		if l.order != nil {
			axis = l.order[i]
		}
		if a.axes[axis] = (Axis{Size: sizes[axis], Stride: stride}); l.reversed && i == len(sizes)-1 {
			a.offset, a.axes[axis].Stride = max(sizes[axis]-1, 0)*stride, -stride
		}
		stride *= sizes[axis]
	}
	random, elements := rand.New(rand.NewPCG(uint64(stride), uint64(len(t.Name())))), make([]T, stride)
	for range len(sizes) * sizes[0] {
		random.Uint64()
	}
	a.values = make([]float64, stride)
	for i := range elements {
		switch a.values[i] = float64(random.IntN(256)); any(elements[i]).(type) {
		case int32, int64:
		default:
			if a.values[i] = a.values[i]/128 - 1; i%(l.step+1) != 0 {
				a.values[i] = math.NaN()
			}
		}
		elements[i] = convert[T](a.values[i])
	}
	a.data = must(weft.Upload(dev, elements))
	t.Cleanup(a.data.Free)
	return a
}

// at broadcasts axes of size 1.
func (a array[T]) at(index ...int) float64 {
	offset := a.offset
	for i, axis := range a.axes {
		offset += index[i] % axis.Size * axis.Stride
	}
	return a.values[offset]
}

// matrices takes the last two axes for lines and depth, and broadcasts the others to some sizes.
func (a array[T]) matrices(batch ...int) Matrices[T] {
	m := Matrices[T]{Data: a.data, Offset: a.offset, LineStride: a.axes[len(batch)].Stride, DepthStride: a.axes[len(batch)+1].Stride}
	for i, size := range batch {
		if m.Batch = append(m.Batch, a.axes[i]); a.axes[i].Size != size {
			m.Batch[i] = Axis{Size: size}
		}
	}
	return m
}

// check runs an op that stores matrices, and compares them with want: all if they are few, and else a sample.
// Each row has a guard after it.
func check[S Number](t *testing.T, dev *weft.Device, batches, rows, columns int, tolerance float64, op func(Store[S]) weft.Op, want func(batch, row, column int) float64) {
	t.Helper()
	const guard = 77
	stride := roundUp(columns+1, RunLength)
	got := make([]S, batches*rows*stride)
	dst := must(weft.AllocUninit[S](dev, len(got)))
	defer dst.Free()
	if err := dev.Run(weft.Fill(dst, guard), op(storeDenseFn(dst, rows, stride)), dst.ReadOp(got)); err != nil {
		t.Fatal(err)
	}
	sample := 20_000
	if len(got) > 10*sample {
		sample /= 10
	}
	for i, x := range got {
		batch, row, column := i/stride/rows, i/stride%rows, i%stride
		expected := float64(guard)
		if column < columns {
			if x != guard && !math.IsNaN(float64(x)) && rand.IntN(len(got)) >= sample {
				continue
			}
			expected = want(batch, row, column)
		}
		if !(math.Abs(float64(x)-expected) <= tolerance) {
			t.Fatalf("batch %d, row %d, column %d is %v, want %v", batch, row, column, x, expected)
		}
	}
}

// onHardware skips the sizes that reach the largest blocks, anywhere else.
func onHardware(t *testing.T, dev *weft.Device) {
	if kind := dev.Info().Kind; kind == weft.CPU || kind == weft.Software {
		t.Skip("too large")
	}
}
