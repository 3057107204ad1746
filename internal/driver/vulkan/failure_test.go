package vulkan

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebitengine/purego"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// intercept puts Go functions in the place of commands, until restore is called or
// the test ends.
func (r *rig) intercept(fakes map[string]any) (restore func()) {
	in, err := sharedInstance()
	r.must(err)
	vk.Load(func(name string) uintptr {
		if fake, ok := fakes[name]; ok {
			return purego.NewCallback(fake)
		}
		return in.lookup(name)
	})
	restore = func() { vk.Load(in.lookup) }
	r.Cleanup(restore)
	return restore
}

// failing makes one command do nothing but return code.
func (r *rig) failing(command string, code vk.Result) (restore func()) {
	return r.intercept(map[string]any{command: func() uintptr { return uintptr(code) }})
}

// trifle is the least that can be submitted.
func (r *rig) trifle() []driver.Command {
	return []driver.Command{{Action: driver.Dispatch, Kernel: r.load("empty", abi.Program{}), Groups: [3]int{1, 1, 1}}}
}

func (r *rig) expectError(err, kind error, text string) {
	r.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		r.Errorf("got %v, want %v that mentions %q", err, kind, text)
	}
}

// The validation layer reports whatever a failure leaks when the device closes.
func TestRunningOutOfMemoryLeavesTheDeviceUsable(t *testing.T) {
	attempts := []struct {
		try      func(*rig) error
		commands []string
	}{
		{
			func(r *rig) error { _, err := r.device.Alloc(driver.Mapped, driver.Alignment); return err },
			[]string{"vkCreateBuffer", "vkAllocateMemory", "vkBindBufferMemory", "vkMapMemory"},
		},
		{
			func(r *rig) error {
				code, _ := modules.ReadFile("testdata/empty.spv")
				_, err := r.device.Load(&abi.Program{Code: code})
				return err
			},
			[]string{"vkCreateShaderModule", "vkCreateComputePipelines"},
		},
		{
			func(r *rig) error { _, err := r.queue.Submit(r.trifle(), nil); return err },
			[]string{"vkCreateFence", "vkAllocateCommandBuffers", "vkResetFences", "vkBeginCommandBuffer", "vkQueueSubmit"},
		},
		{func(r *rig) error { return r.submit(r.trifle()...).Wait() }, []string{"vkWaitForFences"}},
		{
			func(r *rig) error { _, err := r.queue.Submit(r.trifle(), make([]time.Duration, 1)); return err },
			[]string{"vkCreateQueryPool"},
		},
		{
			func(r *rig) error {
				_, err := r.device.Record(inOrder(slices.Repeat(r.trifle(), shortCommands+1)...))
				return err
			},
			[]string{"vkCreateCommandPool", "vkAllocateCommandBuffers", "vkBeginCommandBuffer"},
		},
		{func(r *rig) error { _, err := r.device.NewQueue(); return err }, []string{"vkCreateCommandPool"}},
		{
			func(r *rig) error { _, err := r.device.physical.open(); return err },
			[]string{"vkCreateDevice", "vkCreatePipelineLayout"},
		},
	}
	eachDevice(t, func(r *rig) {
		for _, attempt := range attempts {
			for _, command := range attempt.commands {
				restore := r.failing(command, vk.ErrorOutOfDeviceMemory)
				r.expectError(attempt.try(r), driver.ErrOutOfMemory, command+": VK_ERROR_OUT_OF_DEVICE_MEMORY")
				restore()
			}
		}
		if n := r.device.allocations.Load(); n != 0 {
			r.Errorf("%d failed allocations are still counted", n)
		}
		commands, result, want := r.chain(1, driver.Alignment)
		r.run(commands...)
		r.expectWords(result, want)
	})
}

func TestDeviceLossFailsEveryWaiter(t *testing.T) {
	eachDevice(t, func(r *rig) {
		const text = "vkWaitForFences: VK_ERROR_DEVICE_LOST"
		first, second := r.submit(r.trifle()...), r.withNewQueue(r.T).submit(r.trifle()...)
		restore := r.failing("vkWaitForFences", vk.ErrorDeviceLost)
		r.expectError(first.Wait(), driver.ErrDeviceLost, text)
		restore()
		if !second.Done() {
			r.Error("a fence of a lost device is not done")
		}
		r.expectError(second.Wait(), driver.ErrDeviceLost, text)
		_, err := r.queue.Submit(r.trifle(), nil)
		r.expectError(err, driver.ErrDeviceLost, text)
	})
}

func TestAllocationErrorsNameTheLimit(t *testing.T) {
	const most = 1 << 20
	limits := map[string]func(*physicalDevice){
		"maxMemoryAllocationSize":  func(p *physicalDevice) { p.maintenance3.MaxMemoryAllocationSize = most + 1 },
		"maxBufferSize":            func(p *physicalDevice) { p.maintenance4.MaxBufferSize = most },
		"maxMemoryAllocationCount": func(p *physicalDevice) { p.properties.Limits.MaxMemoryAllocationCount = 1 },
		"heap": func(p *physicalDevice) {
			for i := range p.memory.MemoryHeaps {
				p.memory.MemoryHeaps[i].Size = most
			}
		},
	}
	for name, lower := range limits {
		eachPhysicalDevice(t, func(t *testing.T, p *physicalDevice) {
			lower(p)
			r := newRig(t, p)
			r.alloc(driver.DeviceLocal, most)
			_, err := r.device.Alloc(driver.DeviceLocal, most+driver.Alignment)
			r.expectError(err, driver.ErrOutOfMemory, name)
		})
	}
}
