package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
)

// device works in its card's primary context, which CUDA's other users in the
// process share. Contexts of their own would take turns on the card.
type device struct {
	handle, context uintptr
	limits          driver.Limits
	cubins          cubinCache
	flags           flagPage
}

func open(handle uintptr, info driver.Info, limits driver.Limits) (driver.Device, error) {
	cubins, err := newCubinCache(info, limits.Target.SM)
	if err != nil {
		return nil, err
	}
	d := &device{handle: handle, limits: limits, cubins: cubins}
	if err := cuDevicePrimaryCtxRetain.call(uintptr(unsafe.Pointer(&d.context)), handle); err != nil {
		return nil, err
	}
	if err := d.flags.open(d); err != nil {
		return nil, errors.Join(err, cuDevicePrimaryCtxRelease.call(d.handle))
	}
	return d, nil
}

func (d *device) Close() error {
	d.Free(d.flags.memory)
	return cuDevicePrimaryCtxRelease.call(d.handle)
}

func (d *device) Limits() driver.Limits { return d.limits }

func (d *device) do(work func() error) error { return new(caller).within(d.context, work) }

// destroy releases a handle. That fails only in a lost context, which releases
// everything when it goes.
func (d *device) destroy(f *function, handle uintptr) {
	_ = d.do(func() error { return f.call(handle) })
}

func (d *device) Alloc(kind driver.MemoryKind, size int) (*driver.Memory, error) {
	m := &driver.Memory{Handle: d}
	err := d.do(func() error {
		if kind == driver.DeviceLocal {
			return cuMemAlloc.call(uintptr(unsafe.Pointer(&m.Address)), uintptr(size))
		}
		var host *byte
		err := cuMemHostAlloc.call(uintptr(unsafe.Pointer(&host)), uintptr(size), hostAllocPortable|hostAllocDeviceMap)
		if err == nil {
			// With unified addressing, the device uses the host's own address.
			m.Host, m.Address = unsafe.Slice(host, size), uint64(uintptr(unsafe.Pointer(host)))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (d *device) Free(m *driver.Memory) {
	free := cuMemFree
	if m.Host != nil {
		free = cuMemFreeHost
	}
	m.Host = nil // Go's heap may come to use these addresses
	d.destroy(free, uintptr(m.Address))
}

// Reaches is true of the card's own memory, and of pinned memory, which is portable.
func (d *device) Reaches(m *driver.Memory) bool {
	other, ok := m.Handle.(*device)
	return ok && (other.context == d.context || m.Host != nil)
}

func (d *device) Flush(driver.Region) error      { return nil }
func (d *device) Invalidate(driver.Region) error { return nil }

type kernel struct {
	module, function uintptr
	threads, shared  uint32
	chains           bool
}

func (k *kernel) shape(groups [3]int) launchShape {
	return launchShape{grid: [3]uint32{uint32(groups[0]), uint32(groups[1]), uint32(groups[2])}, block: [3]uint32{k.threads, 1, 1}, sharedBytes: k.shared}
}

// params is the list of pointers in which CUDA wants a kernel's one parameter.
type params [1]*byte

// of returns the list for a dispatch, or null if it has no parameter.
func (p *params) of(c *driver.Command) uintptr {
	if len(c.Bytes) == 0 {
		return 0
	}
	p[0] = &c.Bytes[0]
	return uintptr(unsafe.Pointer(p))
}

func (d *device) Load(p *abi.Program) (driver.Kernel, error) {
	k := &kernel{threads: uint32(p.GroupItems()), shared: uint32(p.LaunchShared), chains: p.Chains}
	err := d.do(func() error {
		if !d.cubins.load(p.Code, k.loadCubin) {
			err := k.compile(p.Code, true)
			if err != nil && strings.Contains(err.Error(), "Register allocation failed") { // a fault of its optimiser
				err = k.compile(p.Code, false)
			}
			if err != nil {
				return err
			}
		}
		entry := []byte(abi.Entry + "\x00")
		err := cuModuleGetFunction.call(uintptr(unsafe.Pointer(&k.function)), k.module, uintptr(unsafe.Pointer(&entry[0])))
		if err == nil && k.shared > 0 {
			err = cuFuncSetAttribute.call(k.function, functionLaunchShared, uintptr(k.shared))
		}
		if err != nil {
			d.Unload(k)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return k, nil
}

func (k *kernel) compile(ptx []byte, optimise bool) error {
	text := slices.Concat(ptx, []byte{0})
	log := new([8 << 10]byte)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(log)
	options := [...]uint32{jitErrorLog, jitErrorLogSize, jitOptimizationLevel}
	values, count := [...]uintptr{uintptr(unsafe.Pointer(log)), uintptr(len(log) - 1), 0}, len(options)
	if optimise {
		count--
	}

	err := cuModuleLoadDataEx.call(uintptr(unsafe.Pointer(&k.module)), uintptr(unsafe.Pointer(&text[0])),
		uintptr(count), uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values)))
	if err != nil && log[0] != 0 {
		return fmt.Errorf("%w\n%s", err, strings.TrimSpace(goString(&log[0])))
	}
	return err
}

func (d *device) Unload(k driver.Kernel) { d.destroy(cuModuleUnload, k.(*kernel).module) }
