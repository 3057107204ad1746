package product

import (
	"bytes"
	"sync"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/opening"
)

// posing is the CPU with another target, for which it keeps the code and runs none.
type posing struct {
	driver.Device
	target   abi.Target
	programs *sync.Map // by kernel
}

func (p posing) Limits() driver.Limits {
	l := p.Device.Limits()
	l.Target, l.ComputeUnits = p.target, 1
	return l
}

func (p posing) Load(program *abi.Program) (driver.Kernel, error) {
	p.programs.Store(program.Kernel, program)
	return program, nil
}

func (posing) Unload(driver.Kernel) {}

// One bounds check in a main loop, or one access that is not widened, gives right results at a fraction of the speed.
func TestCodeForHardware(t *testing.T) {
	nvidiaVulkan := abi.Vulkan()
	nvidiaVulkan.NVIDIA, nvidiaVulkan.FusedFMA = true, true
	for name, c := range map[string]struct {
		target     abi.Target
		sites      int // the check of how matrices are held
		has, lacks []string
	}{
		"hopper": {abi.CUDA(90), 0, []string{"wgmma.mma_async", "cp.async.cg"}, []string{"\tmma.sync", "st.shared.b16", ".local"}},
		"ampere": {abi.CUDA(80), 0, []string{"\tmma.sync", "ldmatrix", "cp.async.cg"}, []string{"st.shared.b16", ".local"}},
		"vulkan": {nvidiaVulkan, 1, []string{"SPV_KHR_cooperative_matrix"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			programs := new(sync.Map)
			dev := must(weft.Open(weft.WithName("cpu"), func(o *opening.Options) {
				o.Wrap = func(d driver.Device) driver.Device { return posing{d, c.target, programs} }
			}))
			defer dev.Close()
			defer func(usual func(*weft.Device) machine) { machineOf = usual }(machineOf)
			machineOf = func(dev *weft.Device) machine { return machine{Limits: dev.Limits()} }

			const n = 256
			data, store := must(weft.AllocUninit[gpu.Float16](dev, n*n)), storeDenseFn(must(weft.AllocUninit[float32](dev, n*n)), n, n)
			rows, columns := dense(data, 1, n, n), Matrices[gpu.Float16]{Data: data, LineStride: 1, DepthStride: n}
			images := func(count, size int) Images[gpu.Float16] {
				const channels = 32
				return Images[gpu.Float16]{Data: data, Axes: [4]Axis{
					{Size: count, Stride: size * size * channels}, {Size: channels, Stride: 1}, {Size: size, Stride: size * channels}, {Size: size, Stride: channels},
				}}
			}
			for _, work := range []struct {
				kernel string
				op     weft.Op
			}{
				{"multiplyTiles", Multiply(Shape{1, n, n, n}, rows.Factor(n, n), columns.Factor(n, n), store)},
				{"multiplyTiles", Convolve(Convolution{Y: Sweep{1, 1, 1, 16}, X: Sweep{1, 1, 1, 16}, Groups: 1}, images(1, 16), images(64, 3), store)},
				{"flashAttention", Attend(Attention{Heads: 1, Group: 1, Queries: n, Keys: n, Depth: 64, ValueDepth: 64, Scale: 1, Causal: true}, rows, rows, rows, store)},
			} {
				programs.Clear()
				if err := dev.Prepare(work.op); err != nil {
					t.Fatal(err)
				}
				loaded, _ := programs.Load(work.kernel)
				p := loaded.(*abi.Program)
				if len(p.Sites) != c.sites {
					t.Errorf("%s can fault at %v", work.kernel, p.Sites)
				}
				for wanted, texts := range map[bool][]string{true: c.has, false: c.lacks} {
					for _, text := range texts {
						if bytes.Contains(p.Code, []byte(text)) != wanted {
							t.Errorf("%s has %q: %v", work.kernel, text, !wanted)
						}
					}
				}
			}
		})
	}
}
