package vulkan

import (
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

const (
	local    = vk.MemoryPropertyDeviceLocalBit
	visible  = vk.MemoryPropertyHostVisibleBit
	coherent = vk.MemoryPropertyHostCoherentBit
	cached   = vk.MemoryPropertyHostCachedBit
)

// memoryType is where a kind of memory comes from.
type memoryType struct {
	index      uint32
	heapSize   uint64
	mapped     bool
	incoherent bool
}

// memoryWish describes the memory types that would do.
type memoryWish struct {
	with, without uint32
	mapped        bool
}

// memoryWishes returns the choices for kind, best first.
func (p *physicalDevice) memoryWishes(kind driver.MemoryKind) []memoryWish {
	switch kind {
	case driver.Mapped:
		return []memoryWish{
			{visible | coherent | cached, local, true},
			{visible | coherent | cached, 0, true},
			{visible | coherent, local, true},
			{visible | coherent, 0, true},
		}
	case driver.Staging:
		return []memoryWish{
			{visible | cached | coherent, local, true},
			{visible | cached | coherent, 0, true},
			{visible | cached, 0, true},
			{visible, local, true},
			{visible, 0, true},
		}
	}
	// A card's window onto its memory is scarce, and reads through it crawl, as do
	// reads of any memory that the host does not cache.
	staged := []memoryWish{{local, visible, false}, {local, 0, false}, {0, 0, false}}
	if p.kind() == driver.Discrete {
		return staged
	}
	return append([]memoryWish{
		{local | visible | cached | coherent, 0, true},
		{local | visible | cached, 0, true},
	}, staged...)
}

// memoryTypeFor picks among the types whose bits are set in allowed.
func (p *physicalDevice) memoryTypeFor(kind driver.MemoryKind, allowed uint32) (memoryType, bool) {
	const special = ^uint32(local | visible | coherent | cached) // protected, lazy and the like
	for _, wish := range p.memoryWishes(kind) {
		for i, t := range p.memory.MemoryTypes[:p.memory.MemoryTypeCount] {
			if allowed>>i&1 != 0 && t.PropertyFlags&(wish.with|wish.without|special) == wish.with {
				return memoryType{
					index:      uint32(i),
					heapSize:   p.memory.MemoryHeaps[t.HeapIndex].Size,
					mapped:     wish.mapped,
					incoherent: wish.mapped && t.PropertyFlags&coherent == 0,
				}, true
			}
		}
	}
	return memoryType{}, false
}
