package weft

import "github.com/weft-gpu/weft/internal/abi"

// Limits is what a device offers to kernels.
type Limits struct {
	// SubgroupSize is the number of items in a subgroup of a large enough group.
	SubgroupSize int
	// MaxGroupItems is the most items in one group.
	MaxGroupItems int
	// MaxSharedBytes is the most shared memory that one group can have.
	MaxSharedBytes int
	// ComputeUnits is the number of multiprocessors or cores, each of which runs
	// whole groups. It is an estimate where a Vulkan driver does not say.
	ComputeUnits int
	// MaxAlloc is the most bytes in one buffer.
	MaxAlloc int

	// Float64 tells whether kernels can use float64.
	Float64 bool
	// Atomic64 tells whether kernels can use 64-bit atomics on buffers.
	Atomic64 bool
	// ForwardProgress tells whether a group that has started is sure to go on while
	// another spins waiting for it, as single-pass scans need.
	ForwardProgress bool

	// Float16Tiles, BFloat16Tiles and Int8Tiles tell whether hardware multiplies such tiles.
	Float16Tiles, BFloat16Tiles, Int8Tiles bool
	// AsyncCopies tells whether gpu.CopyAsync can go on in the background.
	AsyncCopies bool
	// Panels tells whether tiles of 16-bit factors are fastest from a shared array with a
	// stride of 64. Otherwise the stride should be an odd multiple of 8.
	Panels bool
	// Strips tells whether a group multiplies tiles from panels faster if all its subgroups
	// take the same right factors. See "Tiles" in docs/kernels.md.
	Strips bool
}

// Limits says what the device offers.
func (d *Device) Limits() Limits {
	l := d.core().Limits()
	multiplies := func(format abi.TileFormat) bool { return l.Target.Matrices[format].K != 0 }
	return Limits{
		SubgroupSize: max(l.Target.SubgroupSize, 1), MaxGroupItems: l.Target.MaxGroupItems,
		MaxSharedBytes: l.Target.MaxSharedBytes, ComputeUnits: l.ComputeUnits, MaxAlloc: l.MaxAlloc,
		Float64: l.Target.Float64, Atomic64: l.Target.Atomic64, ForwardProgress: l.ForwardProgress,
		Float16Tiles: multiplies(abi.HalfTiles), BFloat16Tiles: multiplies(abi.BrainTiles), Int8Tiles: multiplies(abi.ByteTiles),
		AsyncCopies: l.Target.CopiesAsync(), Panels: l.Target.HasPanels(), Strips: l.Target.HasStrips(),
	}
}
