package driver

// Foreign is what a Device also implements if it runs SPIR-V from other compilers,
// which reaches buffers through descriptors.
type Foreign interface {
	// Supports tells whether the device has one of a reflect.Kernel's Features.
	Supports(feature string) bool
	// BindingLimits always returns the same values.
	BindingLimits() (storage, uniform BindingLimit)

	// LoadForeign is Load for a program that may exceed the device's limits, which is an
	// error that names them. The kernel is dispatched with a Set of the same layout.
	LoadForeign(p *ForeignProgram) (Kernel, error)
	// UnloadForeign is Unload.
	UnloadForeign(k Kernel)

	// NewSet binds a region, within its BindingLimit, to each slot of a layout that has some.
	NewSet(layout []Slot, regions []Region) (Set, error)
	// FreeSet releases s, even on a lost device or after its memory. Other work may be in flight.
	FreeSet(s Set)
}

// ForeignProgram is a checked module whose entry point is abi.Entry.
type ForeignProgram struct {
	Code                   []byte
	Layout                 []Slot
	Group                  [3]int
	SharedBytes, PushBytes int
}

// Slot is a descriptor's place and type. A layout is a list of distinct ones.
type Slot struct {
	Set, Number uint32
	Uniform     bool // or else storage
}

// BindingLimit says which regions a type of descriptor can name.
type BindingLimit struct {
	Alignment int // of the offset; it divides the package's Alignment
	MaxSize   int
}

// Set is a backend's own handle for descriptors, which never change.
type Set any
