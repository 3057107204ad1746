package core

import (
	"encoding/binary"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/kernel"
)

// program is code for some launches of a kernel, ready on one device.
type program struct {
	*kernel.Program
	loaded driver.Kernel
	tables uint64 // their device address
}

// programCache keeps every program until the device closes.
type programCache struct {
	mu    sync.Mutex
	slots map[programKey]*programSlot
}

type programKey struct {
	kernel  Kernel
	variant string
}

// programSlot is a variant of a kernel.
type programSlot struct {
	variant  kernel.Variant // keeps alive what the key names by address
	compiled built[kernel.Program]
	survey   built[kernel.Survey] // only in surveys
	programs sync.Map             // a *built[program] for each *kernel.Program that compiled has chosen
}

// built is made once, however many goroutines ask. Failures are not kept, because
// some of them pass, such as a lack of memory.
type built[T any] struct {
	building sync.Mutex
	ready    atomic.Pointer[T]
}

func (b *built[T]) get(build func() (*T, error)) (*T, error) {
	if t := b.ready.Load(); t != nil {
		return t, nil
	}
	b.building.Lock()
	defer b.building.Unlock()
	if t := b.ready.Load(); t != nil {
		return t, nil
	}
	t, err := build()
	if err != nil {
		return nil, err
	}
	b.ready.Store(t)
	return t, nil
}

func (slot *programSlot) compile(d *Device, k Kernel) (*kernel.Program, error) {
	return slot.compiled.get(func() (*kernel.Program, error) { return k.Compile(d.limits.Target, slot.variant) })
}

// program returns the code that suits a launch of a slot that is compiled.
func (slot *programSlot) program(d *Device, in *abi.Launch) (*program, error) {
	chosen, err := slot.compiled.ready.Load().Choose(in, d.limits.ComputeUnits)
	if err != nil {
		return nil, err
	}
	b, ok := slot.programs.Load(chosen)
	if !ok {
		b, _ = slot.programs.LoadOrStore(chosen, new(built[program]))
	}
	return b.(*built[program]).get(func() (*program, error) { return d.load(chosen) })
}

func (d *Device) load(compiled *kernel.Program) (_ *program, err error) {
	p := &program{Program: compiled}
	if p.loaded, err = d.driver.Load(&compiled.Program); err != nil {
		return nil, d.observe(err)
	}
	if len(p.Tables) > 0 && !d.native() {
		if p.tables, err = d.uploadTables(p.Tables); err != nil {
			d.driver.Unload(p.loaded)
			return nil, err
		}
	}
	return p, nil
}

// uploadTables puts data in memory that lasts until the device closes.
func (d *Device) uploadTables(data []byte) (uint64, error) {
	o, err := d.allocate(driver.DeviceLocal, len(data), false)
	if err != nil {
		return 0, err
	}
	o.cleanup.Stop()
	tables := Buffer[byte]{span: span{owner: o, size: len(data), len: len(data)}}
	if err := d.runNested(transferOf(toDevice, tables, data)); err != nil {
		o.free()
		return 0, err
	}
	return o.lease.Address(), nil
}

func (c *programCache) slot(k Kernel, v *kernel.Variant) *programSlot {
	key := appendVariant(make([]byte, 0, 128), v)
	c.mu.Lock()
	defer c.mu.Unlock()
	slot := c.slots[programKey{k, string(key)}]
	if slot == nil {
		if c.slots == nil {
			c.slots = map[programKey]*programSlot{}
		}
		slot = &programSlot{variant: *v}
		kept := &slot.variant
		kept.Types, kept.Funcs, kept.Consts = slices.Clone(v.Types), slices.Clone(v.Funcs), slices.Clone(v.Consts)
		c.slots[programKey{k, string(key)}] = slot
	}
	return slot
}

// fusedSlot is slot for a fused kernel, whose key names programs that the cache keeps alive.
func (c *programCache) fusedSlot(key []byte) *programSlot {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := programKey{variant: string(key)}
	if c.slots[k] == nil {
		c.slots[k] = new(programSlot)
	}
	return c.slots[k]
}

// appendVariant needs no separators: a kernel and its functions fix the number of
// each part, and the types fix the constants' sizes.
func appendVariant(key []byte, v *kernel.Variant) []byte {
	form := uint64(v.Axes) << 2
	if v.GridInMemory {
		form |= 1
	}
	if v.Chained {
		form |= 2
	}
	for _, n := range [...]uint64{form, v.InMemory, uint64(v.Group[0]), uint64(v.Group[1]), uint64(v.Group[2])} {
		key = binary.AppendUvarint(key, n)
	}
	for _, t := range v.Types {
		key = appendIdentity(key, t)
	}
	for _, f := range v.Funcs {
		key = binary.AppendUvarint(appendIdentity(key, f.Func), uint64(f.First))
	}
	for _, c := range v.Consts {
		key = append(key, c...)
	}
	return key
}

func appendIdentity(key []byte, pointer any) []byte {
	return binary.LittleEndian.AppendUint64(key, uint64(reflect.ValueOf(pointer).Pointer()))
}

// unload is called when nothing else uses the cache.
func (c *programCache) unload(dev driver.Device) {
	for _, slot := range c.slots {
		for _, b := range slot.programs.Range {
			if p := b.(*built[program]).ready.Load(); p != nil {
				dev.Unload(p.loaded)
			}
		}
	}
	c.slots = nil
}
