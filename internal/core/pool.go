package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/ints"
)

// blockSizes is how much of each kind the pool asks of the driver at least.
var blockSizes = [...]int{
	driver.DeviceLocal: 64 << 20,
	driver.Mapped:      2 << 20,
	driver.Staging:     8 << 20,
}

// blockStep rounds large blocks, so that nearly equal sizes can reuse them.
const blockStep = 2 << 20

// pool carves leases out of the driver's allocations, which are slow to make,
// and limited in number on Vulkan. Only memory that no submission uses may be
// given back to it.
type pool struct {
	driver   driver.Device
	maxAlloc int

	mu     sync.Mutex
	blocks []*block
}

type block struct {
	memory *driver.Memory
	kind   driver.MemoryKind
	size   int
	gaps   []gap // in order, and never adjacent
}

type gap struct{ offset, size int }

// lease is a part of a block. Its offset and size are multiples of driver.Alignment.
type lease struct {
	driver.Region
	block *block
}

func newPool(dev driver.Device) *pool {
	return &pool{driver: dev, maxAlloc: dev.Limits().MaxAlloc &^ (driver.Alignment - 1)}
}

// take leases at least size bytes, and never none.
func (p *pool) take(kind driver.MemoryKind, size int) (lease, error) {
	if size > p.maxAlloc {
		return lease{}, fmt.Errorf("%w: the device's limit for one buffer is %d bytes", driver.ErrOutOfMemory, p.maxAlloc)
	}
	size = ints.RoundUp(max(size, 1), driver.Alignment)

	p.mu.Lock()
	defer p.mu.Unlock()
	// A small lease must not keep a huge block from being given back.
	largest := max(blockSizes[kind], 2*size)
	if l, ok := p.carve(kind, size, largest); ok {
		return l, nil
	}
	// Without this, a program whose buffers keep growing would hoard every size.
	p.trim(func(b *block) bool { return b.kind == kind && b.size < size })
	err := p.grow(kind, min(max(blockSizes[kind], ints.RoundUp(size, blockStep)), p.maxAlloc))
	if errors.Is(err, driver.ErrOutOfMemory) {
		p.trim(func(*block) bool { return true })
		err = p.grow(kind, size)
	}
	// When memory is short, any block with room will do.
	if err == nil || errors.Is(err, driver.ErrOutOfMemory) {
		if l, ok := p.carve(kind, size, p.maxAlloc); ok {
			return l, nil
		}
	}
	return lease{}, err
}

// carve takes size bytes from the smallest block that has room.
func (p *pool) carve(kind driver.MemoryKind, size, largest int) (lease, bool) {
	for _, b := range p.blocks {
		if b.kind == kind && b.size <= largest {
			if offset, ok := b.carve(size); ok {
				return lease{driver.Region{Memory: b.memory, Offset: offset, Size: size}, b}, true
			}
		}
	}
	return lease{}, false
}

// grow adds a block, keeping the blocks in order of size.
func (p *pool) grow(kind driver.MemoryKind, size int) error {
	memory, err := p.driver.Alloc(kind, size)
	if err != nil {
		return err
	}
	p.blocks = append(p.blocks, &block{memory, kind, size, []gap{{0, size}}})
	slices.SortStableFunc(p.blocks, func(a, b *block) int { return cmp.Compare(a.size, b.size) })
	return nil
}

// trim returns to the driver the unused blocks that match.
func (p *pool) trim(match func(*block) bool) {
	p.blocks = slices.DeleteFunc(p.blocks, func(b *block) bool {
		drop := len(b.gaps) == 1 && b.gaps[0].size == b.size && match(b)
		if drop {
			p.driver.Free(b.memory)
		}
		return drop
	})
}

// give ends a lease. It makes no driver call, so it is harmless after close.
func (p *pool) give(l lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.block.restore(gap{l.Offset, l.Size})
}

// close frees every block, leased or not.
func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, b := range p.blocks {
		p.driver.Free(b.memory)
	}
	p.blocks = nil
}

func (b *block) carve(size int) (offset int, ok bool) {
	for i, g := range b.gaps {
		if g.size > size {
			b.gaps[i] = gap{g.offset + size, g.size - size}
			return g.offset, true
		}
		if g.size == size {
			b.gaps = slices.Delete(b.gaps, i, i+1)
			return g.offset, true
		}
	}
	return 0, false
}

func (b *block) restore(g gap) {
	lo, _ := slices.BinarySearchFunc(b.gaps, g.offset, func(h gap, offset int) int { return cmp.Compare(h.offset, offset) })
	hi := lo
	if hi < len(b.gaps) && b.gaps[hi].offset == g.offset+g.size {
		g.size += b.gaps[hi].size
		hi++
	}
	if lo > 0 && b.gaps[lo-1].offset+b.gaps[lo-1].size == g.offset {
		lo--
		g = gap{b.gaps[lo].offset, b.gaps[lo].size + g.size}
	}
	b.gaps = slices.Replace(b.gaps, lo, hi, g)
}
