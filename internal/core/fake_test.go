package core

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
)

// fakeGPU is a driver that does everything as late and as unhelpfully as the seam
// allows: work runs only when it is waited for, and new memory holds rubbish.
type fakeGPU struct {
	t        *testing.T
	capacity int  // of DeviceLocal memory
	unified  bool // DeviceLocal memory has a Host
	atom     int  // if not 0, memory is Incoherent wherever it may be
	// before is called first by each method that can fail, and may fail it.
	before func(call string) error

	mu      sync.Mutex
	calls   int
	held    int // bytes of DeviceLocal memory
	live    map[any]bool
	next    uint64
	pending [][]driver.Command
	done    int // submissions
}

// fakeMemory is the memory as the device sees it.
type fakeMemory struct {
	bytes []byte
	kind  driver.MemoryKind
}

// memoryModels are the ways in which devices' memories differ.
var memoryModels = map[string]func(*fakeGPU){
	"discrete":           func(*fakeGPU) {},
	"incoherent staging": func(g *fakeGPU) { g.atom = 64 },
	"unified":            func(g *fakeGPU) { g.unified = true },
	"unified incoherent": func(g *fakeGPU) { g.unified, g.atom = true, 64 },
}

func newFakeGPU(t *testing.T) *fakeGPU {
	g := &fakeGPU{t: t, capacity: 1 << 20, live: map[any]bool{}, next: 1 << 32}
	t.Cleanup(func() {
		for handle := range g.live {
			t.Errorf("leaked a %T", handle)
		}
	})
	return g
}

type faultError struct{ abi.Fault }

func (f faultError) Error() string { return f.Msg }

func (g *fakeGPU) tryOpen() (*Device, error) {
	open := func() (driver.Device, error) { return g, g.create("Open", g) }
	return Open(driver.Adapter{Open: open}, Config{Fault: func(f abi.Fault) error { return faultError{f} }})
}

func (g *fakeGPU) open() *Device {
	d := must(g.tryOpen())
	g.t.Cleanup(func() { check(g.t, d.Close()) })
	return d
}

func (g *fakeGPU) enter(call string) error {
	g.mu.Lock()
	g.calls++
	g.mu.Unlock()
	if g.before != nil {
		return g.before(call)
	}
	return nil
}

func (g *fakeGPU) create(call string, handle any) error {
	if err := g.enter(call); err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.live[handle] = true
	return nil
}

func (g *fakeGPU) destroy(handle any) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.live[handle] {
		g.t.Errorf("released a %T twice", handle)
	}
	g.calls++
	delete(g.live, handle)
}

func (g *fakeGPU) Limits() driver.Limits {
	return driver.Limits{Target: abi.Vulkan(), MaxGroups: [3]int{4, 4, 4}, MaxAlloc: 1 << 30}
}

func (g *fakeGPU) Alloc(kind driver.MemoryKind, size int) (*driver.Memory, error) {
	if kind == driver.DeviceLocal && g.held+size > g.capacity {
		return nil, driver.ErrOutOfMemory
	}
	bytes := slices.Repeat([]byte{0xee}, size)
	m := &driver.Memory{Address: g.next, Handle: fakeMemory{bytes, kind}}
	if kind != driver.DeviceLocal || g.unified {
		if m.Host = bytes; g.atom != 0 && kind != driver.Mapped {
			m.Host, m.Incoherent = slices.Clone(bytes), true
		}
	}
	if err := g.create("Alloc", m); err != nil {
		return nil, err
	}
	g.next += 2 * uint64(size)
	if kind == driver.DeviceLocal {
		g.held += size
	}
	return m, nil
}

func (g *fakeGPU) Free(m *driver.Memory) {
	g.destroy(m)
	if memory := m.Handle.(fakeMemory); memory.kind == driver.DeviceLocal {
		g.held -= len(memory.bytes)
	}
}

func (g *fakeGPU) atoms(r driver.Region) driver.Region {
	lo := r.Offset / g.atom * g.atom
	return driver.Region{Memory: r.Memory, Offset: lo, Size: roundUp(r.Offset+r.Size, g.atom) - lo}
}

func onDevice(r driver.Region) []byte { return r.Memory.Handle.(fakeMemory).bytes[r.Offset:][:r.Size] }

func (g *fakeGPU) Flush(r driver.Region) error {
	copy(onDevice(g.atoms(r)), g.atoms(r).Host())
	return g.enter("Flush")
}

func (g *fakeGPU) Invalidate(r driver.Region) error {
	copy(g.atoms(r).Host(), onDevice(g.atoms(r)))
	return g.enter("Invalidate")
}

func (g *fakeGPU) Load(p *abi.Program) (driver.Kernel, error) { return p, g.create("Load", p) }
func (g *fakeGPU) Unload(k driver.Kernel)                     { g.destroy(k) }

func (g *fakeGPU) NewQueue() (driver.Queue, error) {
	return fakeQueue{g}, g.create("NewQueue", fakeQueue{g})
}

func (g *fakeGPU) Close() error {
	if g.destroy(g); len(g.live) > 0 {
		return errors.New("closed with handles outstanding")
	}
	return nil
}

type fakeQueue struct{ *fakeGPU }

func (q fakeQueue) Close() { q.destroy(q) }

func (q fakeQueue) Submit(commands []driver.Command) (driver.Fence, error) {
	f := &fakeFence{gpu: q.fakeGPU}
	if err := q.create("Submit", f); err != nil {
		return nil, err
	}
	commands = slices.Clone(commands)
	for i := range commands {
		commands[i].Args = slices.Clone(commands[i].Args)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = append(q.pending, commands)
	f.submissions = q.done + len(q.pending)
	return f, nil
}

type fakeFence struct {
	gpu         *fakeGPU
	submissions int
}

func (f *fakeFence) Done() bool { return true }

func (f *fakeFence) Wait() error {
	g := f.gpu
	defer g.destroy(f)
	err := g.enter("Wait")
	g.mu.Lock()
	defer g.mu.Unlock()
	for ; g.done < f.submissions; g.done++ {
		for _, c := range g.pending[0] {
			g.execute(c)
		}
		g.pending = g.pending[1:]
	}
	return err
}

func (g *fakeGPU) execute(c driver.Command) {
	if c.Action == driver.Dispatch {
		g.dispatch(c)
		return
	}
	if !g.live[c.Dst.Memory] || c.Dst.Size == 0 || c.Dst.Overlaps(c.Src) {
		g.t.Errorf("invalid command: %+v", c)
	}
	if c.Action == driver.Copy {
		copy(onDevice(c.Dst), onDevice(c.Src))
	} else {
		copy(onDevice(c.Dst), slices.Repeat([]byte{c.Value}, c.Dst.Size))
	}
}

// at finds the value at a device address.
func at[T any](g *fakeGPU, address uint64) *T {
	for handle := range g.live {
		if m, ok := handle.(*driver.Memory); ok {
			if bytes := m.Handle.(fakeMemory).bytes; address-m.Address < uint64(len(bytes)) {
				return (*T)(unsafe.Pointer(&bytes[address-m.Address]))
			}
		}
	}
	panic(fmt.Sprintf("no memory at %#x", address))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func upload[T any](d *Device, values ...T) Buffer[T] {
	b := must(Alloc[T](d, len(values), false))
	return must(b, b.Write(values))
}

func wantContents[T comparable](t *testing.T, b Buffer[T], want ...T) {
	t.Helper()
	got := make([]T, b.Len())
	if check(t, b.Read(got)); !slices.Equal(got, want) {
		t.Errorf("the buffer holds %v, want %v", got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}
