package vulkan

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// allocation is the Handle of a driver.Memory: one buffer that fills its memory.
type allocation struct {
	buffer vk.Buffer
	memory vk.DeviceMemory
}

func allocationOf(m *driver.Memory) *allocation { return m.Handle.(*allocation) }

func (d *device) Alloc(kind driver.MemoryKind, size int) (*driver.Memory, error) {
	if most, limit := d.physical.maxAlloc(); size > most {
		return nil, fmt.Errorf("%w: %d bytes are more than the %d that %s allows", driver.ErrOutOfMemory, size, most, limit)
	}
	if most := d.physical.properties.Limits.MaxMemoryAllocationCount; d.allocations.Add(1) > int64(most) {
		d.allocations.Add(-1)
		return nil, fmt.Errorf("%w: maxMemoryAllocationCount allows %d allocations", driver.ErrOutOfMemory, most)
	}
	m := &driver.Memory{Handle: new(allocation)}
	if err := d.allocate(m, kind, size); err != nil {
		d.Free(m)
		return nil, err
	}
	return m, nil
}

// allocate fills in m, as far as it gets.
func (d *device) allocate(m *driver.Memory, kind driver.MemoryKind, size int) (err error) {
	a := allocationOf(m)
	if a.buffer, err = d.createBuffer(size); err != nil {
		return err
	}
	var needs vk.MemoryRequirements
	vk.GetBufferMemoryRequirements(d.handle, a.buffer, &needs)
	from, ok := d.physical.memoryTypeFor(kind, needs.MemoryTypeBits)
	if !ok {
		return errors.New("vkGetBufferMemoryRequirements allows no suitable type of memory")
	}
	if a.memory, err = d.allocateMemory(from, needs.Size); err != nil {
		return err
	}
	if err := vk.BindBufferMemory(d.handle, a.buffer, a.memory, 0); err != nil {
		return err
	}
	m.Address = vk.GetBufferDeviceAddress(d.handle, &vk.BufferDeviceAddressInfo{
		SType:  vk.StructureTypeBufferDeviceAddressInfo,
		Buffer: a.buffer,
	})
	if m.Address%64 != 0 {
		return fmt.Errorf("vkGetBufferDeviceAddress: %#x is not a multiple of 64", m.Address)
	}
	if from.mapped {
		var host unsafe.Pointer
		if err := vk.MapMemory(d.handle, a.memory, 0, vk.WholeSize, 0, &host); err != nil {
			return err
		}
		m.Host, m.Incoherent = unsafe.Slice((*byte)(host), size), from.incoherent
	}
	return nil
}

func (d *device) createBuffer(size int) (vk.Buffer, error) {
	var buffer vk.Buffer
	err := vk.CreateBuffer(d.handle, &vk.BufferCreateInfo{
		SType: vk.StructureTypeBufferCreateInfo,
		Size:  uint64(size),
		Usage: vk.BufferUsageStorageBufferBit | vk.BufferUsageUniformBufferBit | vk.BufferUsageShaderDeviceAddressBit |
			vk.BufferUsageTransferSrcBit | vk.BufferUsageTransferDstBit,
	}, nil, &buffer)
	if err != nil {
		return 0, err // a failed command leaves its output undefined
	}
	return buffer, nil
}

func (d *device) allocateMemory(from memoryType, size uint64) (vk.DeviceMemory, error) {
	if size > from.heapSize {
		return 0, fmt.Errorf("%w: %d bytes are more than the heap's %d", driver.ErrOutOfMemory, size, from.heapSize)
	}
	var memory vk.DeviceMemory
	err := vk.AllocateMemory(d.handle, &vk.MemoryAllocateInfo{
		SType: vk.StructureTypeMemoryAllocateInfo,
		PNext: unsafe.Pointer(&vk.MemoryAllocateFlagsInfo{
			SType: vk.StructureTypeMemoryAllocateFlagsInfo,
			Flags: vk.MemoryAllocateDeviceAddressBit,
		}),
		AllocationSize:  size,
		MemoryTypeIndex: from.index,
	}, nil, &memory)
	if err != nil {
		return 0, err
	}
	return memory, nil
}

func (d *device) Free(m *driver.Memory) {
	a := allocationOf(m)
	vk.DestroyBuffer(d.handle, a.buffer, nil)
	vk.FreeMemory(d.handle, a.memory, nil) // unmaps it too
	d.allocations.Add(-1)
}

func (d *device) Reaches(*driver.Memory) bool { return false }

func (d *device) Flush(r driver.Region) error {
	return vk.FlushMappedMemoryRanges(d.handle, 1, d.atoms(r))
}

func (d *device) Invalidate(r driver.Region) error {
	return vk.InvalidateMappedMemoryRanges(d.handle, 1, d.atoms(r))
}

// atoms rounds r outwards, which stays inside its Memory because atoms divide
// driver.Alignment.
func (d *device) atoms(r driver.Region) *vk.MappedMemoryRange {
	atom := d.physical.properties.Limits.NonCoherentAtomSize
	start := uint64(r.Offset) / atom * atom
	end := (uint64(r.Offset+r.Size) + atom - 1) / atom * atom
	return &vk.MappedMemoryRange{
		SType:  vk.StructureTypeMappedMemoryRange,
		Memory: allocationOf(r.Memory).memory,
		Offset: start,
		Size:   end - start,
	}
}
