package vulkan

import (
	"bytes"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

func TestMemoryTypes(t *testing.T) {
	const protected = vk.MemoryPropertyProtectedBit
	type choices [3]memoryType // by driver.MemoryKind
	hidden := func(i uint32) memoryType { return memoryType{index: i} }
	mapped := func(i uint32) memoryType { return memoryType{index: i, mapped: true} }
	flushed := func(i uint32) memoryType { return memoryType{index: i, mapped: true, incoherent: true} }
	for _, c := range []struct {
		name       string
		deviceType uint32
		types      []uint32
		forbidden  uint32
		want       choices
	}{
		{
			"a card with a window onto its memory", vk.PhysicalDeviceTypeDiscreteGpu,
			[]uint32{0, local | visible | coherent | cached, local, visible | coherent, visible | coherent | cached}, 0,
			choices{hidden(2), mapped(4), mapped(4)},
		},
		{
			"types that buffers may not use", vk.PhysicalDeviceTypeDiscreteGpu,
			[]uint32{local | protected, local, local, visible | coherent}, 1 << 1,
			choices{hidden(2), mapped(3), mapped(3)},
		},
		{
			"unified memory", vk.PhysicalDeviceTypeIntegratedGpu,
			[]uint32{local, local | visible | coherent, local | visible | coherent | cached}, 0,
			choices{mapped(2), mapped(2), mapped(2)},
		},
		{
			"unified memory that is cached or coherent", vk.PhysicalDeviceTypeIntegratedGpu,
			[]uint32{local | visible | coherent, local | visible | cached}, 0,
			choices{flushed(1), mapped(0), flushed(1)},
		},
		{
			"unified memory that the host reads slowly", vk.PhysicalDeviceTypeIntegratedGpu,
			[]uint32{local | visible | coherent, visible | coherent | cached}, 0,
			choices{hidden(0), mapped(1), mapped(1)},
		},
	} {
		var p physicalDevice
		p.properties.DeviceType, p.memory.MemoryTypeCount = c.deviceType, uint32(len(c.types))
		for i, flags := range c.types {
			p.memory.MemoryTypes[i].PropertyFlags = flags
		}
		for kind, want := range c.want {
			if got, ok := p.memoryTypeFor(driver.MemoryKind(kind), ^c.forbidden); !ok || got != want {
				t.Errorf("%s, kind %d: got %+v, %t; want %+v", c.name, kind, got, ok, want)
			}
		}
	}
}

// allocBehindCache returns memory whose Host is a copy, which only flushing and
// invalidating reconcile with what the device sees.
func (r *rig) allocBehindCache(size int) (x driver.Region, deviceSees []byte) {
	in, err := sharedInstance()
	r.must(err)
	cache, mapped := make([]byte, size), new(*byte)
	r.intercept(map[string]any{
		"vkMapMemory": func(device, memory, offset, length, flags uintptr, host **byte) uintptr {
			result, _, _ := purego.SyscallN(in.lookup("vkMapMemory"),
				device, memory, offset, length, flags, uintptr(unsafe.Pointer(mapped)))
			deviceSees, *host = unsafe.Slice(*mapped, size), &cache[0]
			return result
		},
		"vkFlushMappedMemoryRanges": func(_, _ uintptr, atoms *vk.MappedMemoryRange) uintptr {
			copy(deviceSees[atoms.Offset:], cache[atoms.Offset:][:atoms.Size])
			return vk.Success
		},
		"vkInvalidateMappedMemoryRanges": func(_, _ uintptr, atoms *vk.MappedMemoryRange) uintptr {
			copy(cache[atoms.Offset:], deviceSees[atoms.Offset:][:atoms.Size])
			return vk.Success
		},
	})
	x = r.alloc(driver.Staging, size)
	return x, deviceSees
}

func TestIncoherentMemoryMovesInWholeAtoms(t *testing.T) {
	const size = 512
	eachPhysicalDevice(t, func(t *testing.T, p *physicalDevice) {
		p.properties.Limits.NonCoherentAtomSize = 64
		for i := range p.memory.MemoryTypes {
			p.memory.MemoryTypes[i].PropertyFlags &^= coherent
		}
		r := newRig(t, p)
		x, deviceSees := r.allocBehindCache(size)
		if !x.Memory.Incoherent {
			t.Fatal("the memory is not marked Incoherent")
		}
		for _, c := range []struct{ offset, size, start, end int }{
			{0, 1, 0, 64}, {63, 2, 0, 128}, {64, 64, 64, 128}, {100, 200, 64, 320}, {511, 1, 448, 512}, {0, size, 0, size},
		} {
			want := make([]byte, size)
			copy(want[c.start:c.end], bytes.Repeat([]byte{7}, size))

			r.run(fill(x, 7))
			clear(x.Host())
			r.must(r.device.Invalidate(x.Slice(c.offset, c.size)))
			if !bytes.Equal(x.Host(), want) {
				t.Errorf("%+v: after Invalidate the host sees %v", c, x.Host())
			}

			r.run(fill(x, 0))
			copy(x.Host(), bytes.Repeat([]byte{7}, size))
			r.must(r.device.Flush(x.Slice(c.offset, c.size)))
			if !bytes.Equal(deviceSees, want) {
				t.Errorf("%+v: after Flush the device sees %v", c, deviceSees)
			}
		}
	})
}

func TestVulkanAcceptsTheRoundedRanges(t *testing.T) {
	eachDevice(t, func(r *rig) {
		x := r.alloc(driver.Staging, 2*driver.Alignment)
		for _, part := range []driver.Region{x, x.Slice(1, 1), x.Slice(x.Size-3, 3)} {
			r.must(r.device.Flush(part))
			r.must(r.device.Invalidate(part))
		}
	})
}
