package weft

import (
	"github.com/weft-gpu/weft/internal/core"
	"github.com/weft-gpu/weft/internal/spirv/reflect"
)

// Module is SPIR-V from another compiler, such as glslang, Slang or clspv, loaded on one
// device. It needs no freeing: as with Go kernels, what its launches compile lasts until
// the device is closed.
type Module core.Module

// LoadSPIRV checks a binary module and finds its compute kernels. It is an error if the
// module is damaged, or if the device is not one of Vulkan's.
func (d *Device) LoadSPIRV(code []byte) (*Module, error) {
	m, err := d.core().LoadSPIRV(code)
	return (*Module)(m), err
}

// KernelInfo describes one of a [Module]'s kernels.
type KernelInfo struct {
	Name   string
	Group  [3]int // the shape of a group, unless a launch chooses another
	Params []ParamInfo

	// Unusable says why the kernel cannot be launched, and is nil if it can.
	Unusable error
}

// ParamInfo describes a parameter of a [Module]'s kernel.
type ParamInfo struct {
	Name string
	Type string // what it holds, spelled as in Go: "[]float32"

	Buffer   bool // it takes a [Buffer]; a uniform block also takes a value
	Written  bool // launches count as writing that buffer
	Optional bool // it is a specialisation constant, with a default
}

// Kernels lists the module's compute kernels.
func (m *Module) Kernels() []KernelInfo {
	var infos []KernelInfo
	for _, k := range (*core.Module)(m).Kernels() {
		info := KernelInfo{Name: k.Name, Group: k.Group, Unusable: k.Unusable}
		for _, p := range k.Params {
			info.Params = append(info.Params, ParamInfo{
				Name: p.Name, Type: p.Type(), Written: p.Written, Optional: p.Kind == reflect.Constant,
				Buffer: p.Kind == reflect.Storage || p.Kind == reflect.Uniform || p.Kind == reflect.Pointer,
			})
		}
		infos = append(infos, info)
	}
	return infos
}

// Args gives a [Module]'s kernel its arguments by name: a [Buffer], a [Var], or a value
// laid out as the kernel expects. An int or a float64 is converted as a constant would be.
type Args map[string]any

// Op returns the op that launches a kernel over grid, which is rounded up to whole
// groups. It copies args. If one does not match the kernel, running the op is an error
// that names it.
func (m *Module) Op(kernel string, grid Range, args Args) Op {
	converted := make(map[string]any, len(args))
	for name, arg := range args {
		if own, ok := arg.(interface{ foreignArg() any }); ok {
			arg = own.foreignArg()
		}
		converted[name] = arg
	}
	return Op((*core.Module)(m).Op(kernel, core.Range(grid), converted))
}

func (b Buffer[T]) foreignArg() any { return core.ForeignBuffer(b.core()) }
func (v Var[T]) foreignArg() any    { return core.ForeignVar(core.Var[T](v)) }

// DescriptorStats counts a device's cache of the descriptor sets through which a
// [Module]'s kernels reach their buffers.
type DescriptorStats struct {
	Size         int   // the sets that it holds
	Hits, Misses int64 // since the device was opened
}

// DescriptorStats is zero until a [Module]'s kernel has been launched.
func (d *Device) DescriptorStats() DescriptorStats {
	return DescriptorStats(d.core().DescriptorStats())
}

// ClearDescriptors empties the cache of descriptor sets. Batches and work in flight
// keep theirs.
func (d *Device) ClearDescriptors() { d.core().ClearDescriptors() }
