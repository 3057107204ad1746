package core

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/ints"
)

// fakeGPU is a driver that does everything as late and as unhelpfully as the seam
// allows: work runs only when it is waited for, backwards between barriers, and new
// memory holds rubbish.
type fakeGPU struct {
	t        *testing.T
	capacity int  // of DeviceLocal memory
	unified  bool // DeviceLocal memory has a Host
	atom     int  // if not 0, memory is Incoherent wherever it may be
	// before is called first by each method that can fail, and may fail it.
	before func(call string) error

	mu    sync.Mutex
	calls int
	held  int // bytes of DeviceLocal memory
	live  map[any]bool
	next  uint64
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

func (g *fakeGPU) Reaches(*driver.Memory) bool { return false }

func (g *fakeGPU) atoms(r driver.Region) driver.Region {
	lo := r.Offset / g.atom * g.atom
	return driver.Region{Memory: r.Memory, Offset: lo, Size: ints.RoundUp(r.Offset+r.Size, g.atom) - lo}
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

// fakeRecording is commands, which a replay runs in an order that only After constrains.
type fakeRecording struct{ commands []driver.Command }

func (g *fakeGPU) Record(commands []driver.Command) (driver.Recording, error) {
	r := &fakeRecording{cloned(commands)}
	return r, g.create("Record", r)
}

func (g *fakeGPU) Discard(r driver.Recording) { g.destroy(r) }

func cloned(commands []driver.Command) []driver.Command {
	commands = slices.Clone(commands)
	for i, c := range commands {
		commands[i].Bytes, commands[i].After = slices.Clone(c.Bytes), slices.Clone(c.After)
	}
	return commands
}

func (g *fakeGPU) NewQueue() (driver.Queue, error) {
	q := &fakeQueue{gpu: g}
	return q, g.create("NewQueue", q)
}

func (g *fakeGPU) Close() error {
	if g.destroy(g); len(g.live) > 0 {
		return errors.New("closed with handles outstanding")
	}
	return nil
}

type fakeQueue struct {
	gpu     *fakeGPU
	pending []driver.Command
	done    int // commands
}

func (q *fakeQueue) Close() { q.gpu.destroy(q) }

func (q *fakeQueue) Submit(commands []driver.Command, _ []time.Duration) (driver.Fence, error) {
	g, f := q.gpu, &fakeFence{queue: q}
	err := g.create("Submit", f)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil {
		return nil, err
	}
	q.pending = append(q.pending, cloned(commands)...)
	f.end = q.done + len(q.pending)
	return f, nil
}

type fakeFence struct {
	queue *fakeQueue
	end   int
}

func (f *fakeFence) Done() bool { return true }

func (f *fakeFence) Wait() error {
	q, g := f.queue, f.queue.gpu
	defer g.destroy(f)
	err := g.enter("Wait")
	g.mu.Lock()
	defer g.mu.Unlock()
	for q.done < f.end {
		n := 1
		for n < len(q.pending) && !q.pending[n].Barrier {
			n++
		}
		for _, c := range slices.Backward(q.pending[:n]) {
			g.execute(c)
		}
		q.pending, q.done = q.pending[n:], q.done+n
	}
	return err
}

func (g *fakeGPU) execute(c driver.Command) {
	switch {
	case c.Action == driver.Dispatch:
		g.dispatch(c)
	case c.Action == driver.Replay:
		g.replay(c.Recording.(*fakeRecording))
	case !g.live[c.Dst.Memory] || c.Dst.Size == 0 || c.Dst.Overlaps(c.Src) || c.Action != driver.Copy && (c.Dst.Offset|c.Dst.Size)%4 != 0:
		g.t.Errorf("invalid command: %+v", c)
	case c.Action == driver.Copy:
		copy(onDevice(c.Dst), onDevice(c.Src))
	case c.Action == driver.Update:
		copy(onDevice(c.Dst), c.Bytes)
	default:
		copy(onDevice(c.Dst), bytesOf(slices.Repeat([]uint32{c.Word}, c.Dst.Size/4)))
	}
}

func (g *fakeGPU) replay(r *fakeRecording) {
	if !g.live[r] {
		g.t.Error("replayed a recording that was discarded")
	}
	done := make([]bool, len(r.commands))
	var visit func(i int32)
	visit = func(i int32) {
		if !done[i] {
			done[i] = true
			for _, earlier := range r.commands[i].After {
				visit(earlier)
			}
			g.execute(r.commands[i])
		}
	}
	for i := range slices.Backward(r.commands) {
		visit(int32(i))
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
