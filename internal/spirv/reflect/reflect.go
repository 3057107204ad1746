// Package reflect reads SPIR-V that other compilers have made: it lists a module's
// kernels and their parameters, and builds each kernel as a module of its own.
//
// Drivers trust their input, so this package accepts only what it can check. The code
// that it builds holds one kernel, without debug information, in which every instruction
// has been held to the rules for its operands, types and control flow.
package reflect

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

// Kernel is a compute entry point. It never changes.
type Kernel struct {
	Name string
	// Unsupported says what it uses that Weft cannot check or bind. The rest is then zero.
	Unsupported error

	Group    [3]int // unless a launch chooses another
	Params   []Param
	Bindings []Binding
	PushSize int      // in bytes, a multiple of 4
	Features []string // that it needs of a device, mostly by the names of capabilities

	code               *extract
	groupIDs           [3]*uint32 // the SpecIds of the axes that have one
	required           [3]int     // what clspv's source demands of those, or zero
	axesID, subgroupID *uint32
	sizes              []pushedSize
}

// pushedSize is one of a launch's sizes that clspv's code reads from push constants.
type pushedSize struct {
	what   uint32
	offset int
}

// Slot is a descriptor's place and type.
type Slot struct {
	Set, Number uint32
	Uniform     bool // or else storage
}

// Binding is a buffer that a kernel reaches through a descriptor.
type Binding struct {
	Slot
	Size int // the fewest bytes
	// Filled means that a launch provides Size bytes: Data, then the parameters that are in it.
	Filled bool
	Data   []byte
}

// Kind says what a parameter takes.
type Kind uint8

// The kinds.
const (
	Storage  Kind = iota // a buffer, bound
	Uniform              // a buffer, bound, or a value for the whole block
	Pointer              // a buffer, by its address
	Value                // a value
	Constant             // a specialisation constant, which has a default
	Local                // the length of an array in shared memory, as a constant
)

// Pushed is the Binding of a parameter that is among the push constants.
const Pushed = -1

// Param is something that a launch passes.
type Param struct {
	Name    string
	Kind    Kind
	Written bool
	Types   []*Type // several, if variables share a binding

	Binding int    // an index of Bindings, or Pushed; constants have none
	Offset  int    // of a Value or Pointer there
	SpecID  uint32 // of a constant
}

// Type spells what p holds, as Go would.
func (p *Param) Type() string { return p.Types[0].unwrapped().String() }

// Size is the fewest bytes behind a Pointer.
func (p *Param) Size() int { return p.Types[0].size }

// Align is what the address of a Pointer must be a multiple of, as far as its type tells.
func (p *Param) Align() int { return p.Types[0].align }

// Param returns the parameter with that name, or nil.
func (k *Kernel) Param(name string) *Param {
	if i := slices.IndexFunc(k.Params, func(p Param) bool { return p.Name == name }); i >= 0 {
		return &k.Params[i]
	}
	return nil
}

// Parse returns a module's kernels, of which at least one is supported. It keeps no
// reference to code.
func Parse(code []byte) (kernels []*Kernel, err error) {
	var m *module
	if err := attempt(func() { m = readModule(code) }); err != nil {
		return nil, err
	}
	if m.capabilities["Kernel"] {
		return nil, errors.New("the module is SPIR-V for OpenCL, not for Vulkan; clspv compiles OpenCL C for Vulkan")
	}
	for _, entry := range m.entries {
		if entry.args[0] != spv.ExecutionModelGLCompute {
			continue
		}
		if slices.ContainsFunc(kernels, func(k *Kernel) bool { return k.Name == entry.text }) {
			return nil, fmt.Errorf("the module has two kernels named %q", entry.text)
		}
		k := &Kernel{Name: entry.text}
		if err := attempt(func() { k.read(m.extract(entry)) }); errors.Is(err, errors.ErrUnsupported) {
			k = &Kernel{Name: entry.text, Unsupported: err}
		} else if err != nil {
			return nil, err
		}
		kernels = append(kernels, k)
	}
	if kernels == nil {
		return nil, errors.New("the module has no compute kernel")
	}
	if !slices.ContainsFunc(kernels, func(k *Kernel) bool { return k.Unsupported == nil }) {
		return nil, fmt.Errorf("%s: %w", kernels[0].Name, kernels[0].Unsupported)
	}
	return kernels, nil
}

func (k *Kernel) read(x *extract) {
	c := x.check()
	k.code, k.Group, k.Features = x, c.group, c.features()
	for axis, id := range c.groupIDs {
		if specID, ok := c.specID(id); ok {
			k.groupIDs[axis] = &specID
		}
	}
	if x.fromClspv {
		c.describeClspv(k)
	} else {
		c.describe(k)
	}
	if k.required != [3]int{} {
		k.Group = k.required
	}
	k.PushSize = (k.PushSize + 3) &^ 3
}

// Variant is what a kernel's code depends on.
type Variant struct {
	Constants    map[uint32]uint64 // by SpecId
	Group        [3]int            // if not zero, it overrides those
	Axes         int               // of the grid
	SubgroupSize int
}

// Program is a kernel with its constants filled in.
type Program struct {
	Code        []byte // whose entry point is abi.Entry
	Group       [3]int
	SharedBytes int // without padding
}

// Build checks the kernel again, because constants set the sizes of arrays and groups.
func (k *Kernel) Build(v Variant) (p Program, err error) {
	if k.required != [3]int{} {
		if v.Group != [3]int{} && v.Group != k.required {
			return p, fmt.Errorf("its groups must be %v, not %v", k.required, v.Group)
		}
		v.Group = k.required
	}
	values := map[uint32]uint64{}
	maps.Copy(values, v.Constants)
	for id, value := range map[*uint32]int{
		k.groupIDs[0]: v.Group[0], k.groupIDs[1]: v.Group[1], k.groupIDs[2]: v.Group[2], k.axesID: v.Axes, k.subgroupID: v.SubgroupSize,
	} {
		if id != nil && value != 0 {
			values[*id] = uint64(value)
		}
	}
	if err := attempt(func() {
		c := k.code.specialized(values).check()
		p = Program{c.encode(), c.group, c.sharedBytes}
	}); err != nil {
		return p, fmt.Errorf("its constants cannot have these values: %s", err.(*refusal).detail) //nolint:errorlint // attempt returns no other
	}
	if v.Group != [3]int{} && v.Group != p.Group {
		return Program{}, fmt.Errorf("its groups cannot be %v, because the module fixes them at %v", v.Group, p.Group)
	}
	return p, nil
}

// PushSizes adds to a launch's push constants the sizes that the kernel expects there.
func (k *Kernel) PushSizes(push []byte, group, groups [3]int) {
	for _, s := range k.sizes {
		for axis := range 3 {
			n := group[axis] * groups[axis]
			switch s.what {
			case clPushConstantEnqueuedLocalSize:
				n = group[axis]
			case clPushConstantNumWorkgroups:
				n = groups[axis]
			}
			binary.LittleEndian.PutUint32(push[s.offset+4*axis:], uint32(n))
		}
	}
}

// refusal ends the reading of a module, as a panic that attempt catches.
type refusal struct {
	detail        string
	isUnsupported bool
}

func (r *refusal) Error() string {
	if r.isUnsupported {
		return "it uses what Weft does not support: " + r.detail
	}
	return "the module is damaged: " + r.detail
}

func (r *refusal) Is(target error) bool { return r.isUnsupported && target == errors.ErrUnsupported }

func damaged(format string, args ...any)     { panic(&refusal{fmt.Sprintf(format, args...), false}) }
func unsupported(format string, args ...any) { panic(&refusal{fmt.Sprintf(format, args...), true}) }

func attempt(work func()) (err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case *refusal:
			err = caught
		default:
			panic(caught)
		}
	}()
	work()
	return nil
}
