package vulkan

import (
	"fmt"
	"slices"
	"sync"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// descriptors is the layouts and pools of foreign kernels, which last until Close.
type descriptors struct {
	mu        sync.Mutex // also for the pools, which allow one caller at a time
	sets      map[string]*setLayout
	pipelines map[string]*pipelineLayout
}

type pipelineLayout struct {
	handle vk.PipelineLayout
	sets   []*setLayout // by number, with empty ones in the gaps
}

// setLayout has pools of its own. Their sets are all alike, so they never fragment.
type setLayout struct {
	handle   vk.DescriptorSetLayout
	bindings []vk.DescriptorSetLayoutBinding
	pools    []*descriptorPool
}

type descriptorPool struct {
	handle vk.DescriptorPool
	room   uint32
}

// boundSets is a driver.Set: one of Vulkan's for each number that a layout uses.
type boundSets []boundSet

type boundSet struct {
	handle vk.DescriptorSet
	number uint32
	pool   *descriptorPool
}

func descriptorType(slot driver.Slot) uint32 {
	if slot.Uniform {
		return vk.DescriptorTypeUniformBuffer
	}
	return vk.DescriptorTypeStorageBuffer
}

func (d *device) layoutOf(slots []driver.Slot) (*pipelineLayout, error) {
	all, key := &d.descriptors, fmt.Sprint(slots)
	all.mu.Lock()
	defer all.mu.Unlock()
	if l := all.pipelines[key]; l != nil {
		return l, nil
	}
	count, err := d.physical.countSets(slots)
	if err != nil {
		return nil, err
	}
	if all.pipelines == nil {
		all.sets, all.pipelines = map[string]*setLayout{}, map[string]*pipelineLayout{}
	}
	l, handles := &pipelineLayout{sets: make([]*setLayout, count)}, make([]vk.DescriptorSetLayout, count)
	for number := range count {
		if l.sets[number], err = d.setLayoutOf(slots, number); err != nil {
			return nil, err
		}
		handles[number] = l.sets[number].handle
	}
	if l.handle, err = d.createLayout(handles); err != nil {
		return nil, err
	}
	all.pipelines[key] = l
	return l, nil
}

// countSets refuses a layout that is beyond the device.
func (p *physicalDevice) countSets(slots []driver.Slot) (uint32, error) {
	var sets, uniform, storage uint32
	for _, slot := range slots {
		if sets = max(sets, slot.Set+1); slot.Uniform {
			uniform++
		} else {
			storage++
		}
	}
	limits := &p.properties.Limits
	return sets, withinLimits(
		need{"descriptor sets", int(sets), limits.MaxBoundDescriptorSets},
		need{"uniform buffers", int(uniform), limits.MaxPerStageDescriptorUniformBuffers},
		need{"storage buffers", int(storage), limits.MaxPerStageDescriptorStorageBuffers},
		need{"buffers", len(slots), limits.MaxPerStageResources},
	)
}

func (d *device) setLayoutOf(slots []driver.Slot, number uint32) (*setLayout, error) {
	l := new(setLayout)
	for _, slot := range slots {
		if slot.Set == number {
			l.bindings = append(l.bindings, vk.DescriptorSetLayoutBinding{
				Binding: slot.Number, DescriptorType: descriptorType(slot), DescriptorCount: 1, StageFlags: vk.ShaderStageComputeBit,
			})
		}
	}
	key := fmt.Sprint(l.bindings)
	if known := d.descriptors.sets[key]; known != nil {
		return known, nil
	}
	info := vk.DescriptorSetLayoutCreateInfo{SType: vk.StructureTypeDescriptorSetLayoutCreateInfo}
	info.BindingCount, info.PBindings = array(l.bindings)
	if err := vk.CreateDescriptorSetLayout(d.handle, &info, nil, &l.handle); err != nil {
		return nil, err
	}
	d.descriptors.sets[key] = l
	return l, nil
}

// array spells a list as Vulkan's structs do.
func array[T any](list []T) (uint32, *T) {
	if len(list) == 0 {
		return 0, nil
	}
	return uint32(len(list)), &list[0]
}

func (d *device) NewSet(slots []driver.Slot, regions []driver.Region) (driver.Set, error) {
	l, err := d.layoutOf(slots)
	if err != nil {
		return nil, err
	}
	var sets boundSets
	writes := make([]vk.WriteDescriptorSet, len(slots))
	for i, slot := range slots {
		at := slices.IndexFunc(sets, func(s boundSet) bool { return s.number == slot.Set })
		if at < 0 {
			s, err := d.allocateSet(l.sets[slot.Set])
			if err != nil {
				d.FreeSet(sets)
				return nil, err
			}
			s.number, at = slot.Set, len(sets)
			sets = append(sets, s)
		}
		r := regions[i]
		writes[i] = vk.WriteDescriptorSet{
			SType:  vk.StructureTypeWriteDescriptorSet,
			DstSet: sets[at].handle, DstBinding: slot.Number, DescriptorCount: 1, DescriptorType: descriptorType(slot),
			PBufferInfo: &vk.DescriptorBufferInfo{Buffer: allocationOf(r.Memory).buffer, Offset: uint64(r.Offset), Range: uint64(r.Size)},
		}
	}
	vk.UpdateDescriptorSets(d.handle, uint32(len(writes)), &writes[0], 0, nil)
	return sets, nil
}

func (d *device) allocateSet(l *setLayout) (s boundSet, err error) {
	d.descriptors.mu.Lock()
	defer d.descriptors.mu.Unlock()
	if i := slices.IndexFunc(l.pools, func(p *descriptorPool) bool { return p.room > 0 }); i >= 0 {
		s.pool = l.pools[i]
	} else if s.pool, err = d.addPool(l); err != nil {
		return s, err
	}
	err = vk.AllocateDescriptorSets(d.handle, &vk.DescriptorSetAllocateInfo{
		SType: vk.StructureTypeDescriptorSetAllocateInfo, DescriptorPool: s.pool.handle, DescriptorSetCount: 1, PSetLayouts: &l.handle,
	}, &s.handle)
	if err == nil {
		s.pool.room--
	}
	return s, err
}

// addPool doubles the size of each, up to a bound.
func (d *device) addPool(l *setLayout) (*descriptorPool, error) {
	p := &descriptorPool{room: 16 << min(len(l.pools), 6)}
	var sizes []vk.DescriptorPoolSize // those of one type add up
	for _, b := range l.bindings {
		sizes = append(sizes, vk.DescriptorPoolSize{Type: b.DescriptorType, DescriptorCount: p.room})
	}
	info := vk.DescriptorPoolCreateInfo{
		SType: vk.StructureTypeDescriptorPoolCreateInfo, Flags: vk.DescriptorPoolCreateFreeDescriptorSetBit, MaxSets: p.room,
	}
	info.PoolSizeCount, info.PPoolSizes = array(sizes)
	if err := vk.CreateDescriptorPool(d.handle, &info, nil, &p.handle); err != nil {
		return nil, err
	}
	l.pools = append(l.pools, p)
	return p, nil
}

func (d *device) FreeSet(set driver.Set) {
	d.descriptors.mu.Lock()
	defer d.descriptors.mu.Unlock()
	for _, s := range set.(boundSets) {
		_ = vk.FreeDescriptorSets(d.handle, s.pool.handle, 1, &s.handle) // it can only succeed
		s.pool.room++
	}
}

func (all *descriptors) close(d *device) {
	for _, l := range all.pipelines {
		vk.DestroyPipelineLayout(d.handle, l.handle, nil)
	}
	for _, l := range all.sets {
		for _, p := range l.pools {
			vk.DestroyDescriptorPool(d.handle, p.handle, nil)
		}
		vk.DestroyDescriptorSetLayout(d.handle, l.handle, nil)
	}
}
