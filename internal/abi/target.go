// Package abi is the contract between the compiler and the runtime: what a
// device offers, what a compiled kernel needs, how its arguments are laid out
// and how it reports back. It is private to one build of Weft and is never
// stored.
package abi

// Format is the kind of code that a device runs.
type Format uint8

// The formats.
const (
	Native Format = iota // the user's own Go function; no code is emitted
	PTX
	SPIRV
)

// Target describes a device to the compiler. It is comparable. A Vulkan driver
// enables every feature that it reports here.
type Target struct {
	Format Format
	SM     int // PTX only: the compute capability, such as 90

	MaxGroupItems  int
	MaxSharedBytes int
	MaxArgBytes    int // push constants or kernel parameters

	// SubgroupSize is the hardware's, a power of two up to 64, or 0 if the device
	// cannot shuffle and ballot at one fixed size.
	SubgroupSize int

	Float64        bool
	Bytes          bool // 8- and 16-bit integers, in shaders and in buffers
	Atomic64       bool // on buffers
	SharedAtomic64 bool
	AtomicAddF32   bool // on buffers
	MemoryModel    bool // SPIR-V only: the Vulkan memory model, with device scope
	FusedFMA       bool // the fma instruction is known to round once
	NVIDIA         bool // the hardware and the driver's compiler are theirs

	Dot4      bool           // dot products of packed bytes
	HalfPairs bool           // exact arithmetic on two float16
	Matrices  [3]MatrixShape // by TileFormat; zero for one that it lacks

	Controls32, Controls64 FloatControls // SPIR-V only

	// LoopLimit is the number of loop iterations after which the driver silently
	// abandons an item's loops, or 0 if it may never do so.
	LoopLimit int
}

// Lavapipe tells whether the driver is Mesa's software one, whose faults the compiler works round.
func (t *Target) Lavapipe() bool { return t.LoopLimit != 0 }

// CanChain tells whether the device has programmatic dependent launch.
func (t *Target) CanChain() bool { return t.Format == PTX && t.SM >= 90 }

// CopiesAsync tells whether copies to shared memory can go on in the background.
func (t *Target) CopiesAsync() bool { return t.Format == PTX && t.SM >= 80 }

// HasPanels tells whether panels are laid out without bank conflicts.
func (t *Target) HasPanels() bool { return t.Format == PTX && t.SM >= 80 }

// HasStrips tells whether the device has wgmma, which no later one inherits.
func (t *Target) HasStrips() bool { return t.Format == PTX && t.SM == 90 }

// MaxStaticShared is the most shared memory that PTX can declare. More comes with the launch.
const MaxStaticShared = 48 << 10

// FloatControls lists the execution modes that a device accepts for one width.
type FloatControls struct {
	KeepSpecials   bool // NaN, infinities and signed zero
	KeepSubnormals bool
	RoundToEven    bool
}

// CPU is the target of kernels that run as ordinary Go. Its subgroups match
// those of most GPUs, so that a debugging session sees what the GPU does.
func CPU() Target {
	t := CUDA(0)
	t.Format = Native
	t.MaxSharedBytes = 1 << 30
	return t
}

// CUDA is the target of an NVIDIA card with the given compute capability.
func CUDA(sm int) Target {
	t := Target{
		Format: PTX, SM: sm,
		MaxGroupItems: 1024, MaxSharedBytes: MaxStaticShared, MaxArgBytes: 4096, SubgroupSize: 32,
		Float64: true, Bytes: true, Atomic64: true, SharedAtomic64: true, AtomicAddF32: true, FusedFMA: true, NVIDIA: true,
		Dot4: sm >= 70, HalfPairs: true,
	}
	if sm >= 80 {
		t.Matrices = [...]MatrixShape{{16, 16, 16}, {16, 16, 16}, {16, 16, 32}}
	}
	if sm == 90 {
		t.MaxSharedBytes = 227 << 10
	}
	return t
}

// Vulkan is a typical desktop device, for showing and checking code where no
// device is at hand.
func Vulkan() Target {
	t := CUDA(80)
	t.Format, t.SM = SPIRV, 0
	t.MaxArgBytes = 128
	t.MemoryModel = true
	t.FusedFMA, t.NVIDIA = false, false
	t.Controls32 = FloatControls{KeepSpecials: true, KeepSubnormals: true, RoundToEven: true}
	t.Controls64 = t.Controls32
	return t
}
