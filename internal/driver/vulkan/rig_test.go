package vulkan

import (
	"embed"
	"encoding/binary"
	"os"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
)

//go:embed testdata/*.spv
var modules embed.FS // built by testdata/build.sh

// validating tells whether the layer is watching these tests.
var validating = true

func TestMain(m *testing.M) {
	sharedInstance = sync.OnceValues(func() (*instance, error) {
		in, err := newInstance(true)
		if err != nil && os.Getenv(validateVariable) != "1" {
			validating = false
			return newInstance(false)
		}
		return in, err
	})
	m.Run()
}

// takeValidation returns the layer's messages and forgets them.
func takeValidation() string {
	messages := Validation()
	validation.Lock()
	defer validation.Unlock()
	validation.messages = validation.messages[len(messages):]
	return strings.Join(messages, "\n")
}

// eachPhysicalDevice runs test on a fresh description of each usable device, and
// fails it if the validation layer objects.
func eachPhysicalDevice(t *testing.T, test func(*testing.T, *physicalDevice)) {
	physicals, err := physicalDevices()
	if len(physicals) == 0 {
		if os.Getenv(validateVariable) == "1" {
			t.Fatalf("nothing to validate: %v", err)
		}
		t.Skipf("no Vulkan here: %v", err)
	}
	for _, p := range physicals {
		t.Run(p.info().Model, func(t *testing.T) {
			if err := p.unusable(); err != nil {
				t.Skip(err)
			}
			t.Cleanup(func() {
				if messages := takeValidation(); messages != "" {
					t.Errorf("the validation layer says:\n%s", messages)
				}
			})
			test(t, p)
		})
	}
}

func eachDevice(t *testing.T, test func(*rig)) {
	eachPhysicalDevice(t, func(t *testing.T, p *physicalDevice) { test(newRig(t, p)) })
}

// rig is an open device and a queue. What it makes is released when the test ends.
type rig struct {
	*testing.T
	device *device
	queue  driver.Queue
}

func newRig(t *testing.T, p *physicalDevice) *rig {
	r := &rig{T: t}
	d, err := p.open()
	r.must(err)
	r.device = d.(*device)
	t.Cleanup(func() { r.must(d.Close()) })
	return r.withNewQueue(t)
}

func (r *rig) withNewQueue(t *testing.T) *rig {
	other := &rig{T: t, device: r.device}
	var err error
	other.queue, err = r.device.NewQueue()
	other.must(err)
	t.Cleanup(other.queue.Close)
	return other
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) alloc(kind driver.MemoryKind, size int) driver.Region {
	r.Helper()
	m, err := r.device.Alloc(kind, size)
	r.must(err)
	r.Cleanup(func() { r.device.Free(m) })
	return driver.Region{Memory: m, Size: size}
}

func (r *rig) load(name string, program abi.Program) driver.Kernel {
	r.Helper()
	var err error
	program.Code, err = modules.ReadFile("testdata/" + name + ".spv")
	r.must(err)
	k, err := r.device.Load(&program)
	r.must(err)
	r.Cleanup(func() { r.device.Unload(k) })
	return k
}

func inOrder(commands ...driver.Command) []driver.Command {
	for i := range commands {
		commands[i].Barrier = true
	}
	return commands
}

func (r *rig) submit(commands ...driver.Command) driver.Fence {
	r.Helper()
	fence, err := r.queue.Submit(inOrder(commands...), nil)
	r.must(err)
	return fence
}

func (r *rig) run(commands ...driver.Command) {
	r.Helper()
	r.must(r.submit(commands...).Wait())
}

// expectWords fails unless every word of x, which has a Host, is want.
func (r *rig) expectWords(x driver.Region, want uint32) {
	r.Helper()
	for i, got := range unsafe.Slice((*uint32)(unsafe.Pointer(&x.Host()[0])), x.Size/4) {
		if got != want {
			r.Fatalf("word %d is %d, want %d", i, got, want)
		}
	}
}

// dispatch runs a module of testdata, whose arguments are an address and a number.
func dispatch(k driver.Kernel, groups int, x driver.Region, number uint32) driver.Command {
	args := binary.LittleEndian.AppendUint64(nil, x.Address())
	args = binary.LittleEndian.AppendUint64(args, uint64(number))
	return driver.Command{Action: driver.Dispatch, Kernel: k, Groups: [3]int{groups, 1, 1}, Bytes: args}
}

// step runs step.comp over all of x.
func step(k driver.Kernel, x driver.Region, add uint32) driver.Command {
	return dispatch(k, x.Size/(4*64), x, add)
}

func copyTo(dst, src driver.Region) driver.Command {
	return driver.Command{Action: driver.Copy, Dst: dst, Src: src}
}

func fill(dst driver.Region, value byte) driver.Command {
	return driver.Command{Action: driver.Fill, Dst: dst, Word: uint32(value) * 0x01010101}
}
