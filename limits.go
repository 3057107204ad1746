package weft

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
}

// Limits says what the device offers.
func (d *Device) Limits() Limits {
	l := d.core().Limits()
	return Limits{
		SubgroupSize: max(l.Target.SubgroupSize, 1), MaxGroupItems: l.Target.MaxGroupItems,
		MaxSharedBytes: l.Target.MaxSharedBytes, ComputeUnits: l.ComputeUnits, MaxAlloc: l.MaxAlloc,
		Float64: l.Target.Float64, Atomic64: l.Target.Atomic64, ForwardProgress: l.ForwardProgress,
	}
}
