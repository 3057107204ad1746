package core

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/spirv/reflect"
)

// foreignState is what a device holds for SPIR-V from other compilers.
type foreignState struct {
	driver   driver.Foreign // nil unless it is Vulkan
	programs sync.Map       // a *built[foreignProgram] for each foreignKey
	sets     descriptorCache
}

// foreignKey goes by a module's contents, so that loading one again builds nothing.
type foreignKey struct {
	module          [sha256.Size]byte
	kernel, variant string
}

type foreignProgram struct {
	loaded driver.Kernel
	group  [3]int
}

func (f *foreignState) open(dev driver.Foreign) { f.driver, f.sets.driver = dev, dev }

// close is called when nothing is in flight or recorded.
func (f *foreignState) close() {
	f.sets.clear()
	for _, b := range f.programs.Range {
		if p := b.(*built[foreignProgram]).ready.Load(); p != nil {
			f.driver.UnloadForeign(p.loaded)
		}
	}
	f.programs.Clear()
}

// Module is SPIR-V from another compiler, checked for one device.
type Module struct {
	device  *Device
	hash    [sha256.Size]byte
	kernels []*ForeignKernel
}

// ForeignKernel is one of a Module's.
type ForeignKernel struct {
	*reflect.Kernel
	Unusable error

	layout    []driver.Slot
	layoutKey string
}

// LoadSPIRV gives the driver nothing: kernels are built when they are launched.
func (d *Device) LoadSPIRV(code []byte) (m *Module, err error) {
	err = d.use(func() error {
		if d.foreign.driver == nil {
			return fmt.Errorf(`only a Vulkan device runs it, and this is %s; open one with weft.Open(weft.WithName("vulkan")), `+
				`or set WEFT_DEVICE=vulkan`, d.config.Name)
		}
		kernels, err := reflect.Parse(code)
		if err != nil {
			return err
		}
		m = &Module{device: d, hash: sha256.Sum256(code)}
		for _, k := range kernels {
			m.kernels = append(m.kernels, d.admit(k))
		}
		return nil
	})
	if err != nil {
		return nil, d.returned(fmt.Errorf("loading SPIR-V: %w", err))
	}
	return m, nil
}

func (d *Device) admit(parsed *reflect.Kernel) *ForeignKernel {
	k := &ForeignKernel{Kernel: parsed, Unusable: parsed.Unsupported}
	if missing := slices.DeleteFunc(slices.Clone(k.Features), d.foreign.driver.Supports); len(missing) > 0 {
		k.Unusable = fmt.Errorf("it needs %s, which the device lacks", strings.Join(missing, " and "))
	}
	for _, b := range k.Bindings {
		k.layout = append(k.layout, driver.Slot(b.Slot))
	}
	k.layoutKey = fmt.Sprint(k.layout)
	return k
}

// Kernels lists them in the module's order.
func (m *Module) Kernels() []*ForeignKernel {
	if m == nil {
		return nil
	}
	return m.kernels
}

func (m *Module) find(name string) (*ForeignKernel, error) {
	if m == nil || m.device == nil {
		return nil, errors.New("the Module did not come from LoadSPIRV")
	}
	var names []string
	for _, k := range m.kernels {
		if k.Name == name {
			return k, k.Unusable
		}
		names = append(names, k.Name)
	}
	return nil, fmt.Errorf("the module has no such kernel, only %s", strings.Join(names, ", "))
}

// program builds a variant once.
func (m *Module) program(k *ForeignKernel, v reflect.Variant) (*foreignProgram, error) {
	variant := appendWords(nil, v.Axes, v.Group[0], v.Group[1], v.Group[2])
	for _, id := range slices.Sorted(maps.Keys(v.Constants)) {
		variant = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(variant, id), v.Constants[id])
	}
	d := m.device
	b, _ := d.foreign.programs.LoadOrStore(foreignKey{m.hash, k.Name, string(variant)}, new(built[foreignProgram]))
	return b.(*built[foreignProgram]).get(func() (*foreignProgram, error) {
		p, err := k.Build(v)
		if err != nil {
			return nil, err
		}
		loaded, err := d.foreign.driver.LoadForeign(&driver.ForeignProgram{
			Code: p.Code, Layout: k.layout, Group: p.Group, SharedBytes: p.SharedBytes, PushBytes: k.PushSize,
		})
		return &foreignProgram{loaded, p.Group}, d.observe(err)
	})
}

func appendWords(key []byte, numbers ...int) []byte {
	for _, n := range numbers {
		key = binary.LittleEndian.AppendUint64(key, uint64(n))
	}
	return key
}
