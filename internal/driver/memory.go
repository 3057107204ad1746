package driver

// Alignment is the unit in which the runtime divides memory. No device's
// coherence atom is larger.
const Alignment = 256

// MemoryKind says who needs to reach a Memory.
type MemoryKind uint8

// The kinds. Each can be the source and the destination of Copy and Fill.
const (
	// DeviceLocal is the fastest for kernels. It has a Host only where the host
	// reads and writes it at full speed, as on an integrated GPU.
	DeviceLocal MemoryKind = iota
	// Mapped is host memory that kernels write, for reports and logs. It has both
	// an Address and a Host, and is never Incoherent.
	Mapped
	// Staging is host memory for transfers and for users' pinned buffers, cached
	// where possible. It has both an Address and a Host.
	Staging
)

// Memory is one allocation of a backend.
type Memory struct {
	// Address is where kernels find it: a multiple of 64 at least.
	Address uint64
	// Host is all of it as the host sees it, until Free, or nil.
	Host []byte
	// Incoherent means that access through Host needs Flush and Invalidate.
	Incoherent bool
	// Handle is the backend's own.
	Handle any
}

// Region is a range of a Memory, in bytes.
type Region struct {
	Memory       *Memory
	Offset, Size int
}

// Slice returns size bytes of r, starting at offset.
func (r Region) Slice(offset, size int) Region { return Region{r.Memory, r.Offset + offset, size} }

// Address is where kernels find r.
func (r Region) Address() uint64 { return r.Memory.Address + uint64(r.Offset) }

// Host is r as the host sees it. Its Memory must have a Host.
func (r Region) Host() []byte { return r.Memory.Host[r.Offset:][:r.Size:r.Size] }

// Overlaps tells whether r and s share a byte.
func (r Region) Overlaps(s Region) bool {
	return r.Memory == s.Memory && max(r.Offset, s.Offset) < min(r.Offset+r.Size, s.Offset+s.Size)
}
