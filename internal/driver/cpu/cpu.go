// Package cpu runs kernels as the ordinary Go functions that they are.
package cpu

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
)

// Adapters returns the one CPU device.
func Adapters() ([]driver.Adapter, error) {
	info := driver.Info{
		Backend: "cpu", Model: cmp.Or(processorName(), runtime.GOARCH), Driver: runtime.Version(),
		Kind: driver.CPU, Memory: installedMemory(),
	}
	capacity := cmp.Or(int(info.Memory), math.MaxInt>>16)
	open := func() (driver.Device, error) { return &device{capacity: capacity}, nil }
	return []driver.Adapter{{Info: info, Open: open}}, nil
}

// allocated is the bytes that all CPU devices hold. Systems promise more memory
// than they have, and kill the process that takes them at their word.
var allocated atomic.Int64

type device struct {
	capacity int
	// running admits one submission at a time. Each can use every core, and may
	// protect pages that also hold other buffers.
	running sync.Mutex
}

func (d *device) Limits() driver.Limits {
	return driver.Limits{
		Target: abi.CPU(), MaxGroups: [3]int{math.MaxInt, math.MaxInt, math.MaxInt}, MaxAlloc: d.capacity,
		ComputeUnits: runtime.NumCPU(),
	}
}

func (d *device) Alloc(_ driver.MemoryKind, size int) (m *driver.Memory, err error) {
	total := allocated.Add(int64(size))
	defer func() {
		if err != nil {
			allocated.Add(-int64(size))
		}
	}()
	if free := min(int64(d.capacity)-total+int64(size), availableMemory()); int64(size) > free {
		return nil, fmt.Errorf("%w: the host has %d bytes left", driver.ErrOutOfMemory, max(free, 0))
	}
	pages, err := newPages(size)
	if err != nil {
		return nil, err
	}
	return &driver.Memory{Address: uint64(pages.address()), Host: pages[:size], Handle: pages}, nil
}

func (d *device) Free(m *driver.Memory) {
	allocated.Add(-int64(len(m.Host)))
	m.Handle.(pages).free()
	*m = driver.Memory{} // stale buffers must not keep Go's own memory alive
}

// Reaches is false because the other device may protect its pages at any time.
func (d *device) Reaches(*driver.Memory) bool { return false }

func (d *device) Flush(driver.Region) error      { return nil }
func (d *device) Invalidate(driver.Region) error { return nil }

func (d *device) Load(p *abi.Program) (driver.Kernel, error) { return &kernel{Program: p}, nil }
func (d *device) Unload(driver.Kernel)                       {}

func (d *device) Record([]driver.Command) (driver.Recording, error) { return nil, nil }
func (d *device) Discard(driver.Recording)                          {}

func (d *device) NewQueue() (driver.Queue, error) { return queue{d}, nil }
func (d *device) Close() error                    { return nil }

// queue does its work within Submit.
type queue struct{ device *device }

func (q queue) Submit(commands []driver.Command, ends []time.Duration) (driver.Fence, error) {
	q.device.running.Lock()
	defer q.device.running.Unlock()
	var start time.Duration
	if ends != nil {
		start = clock()
	}
	for i := range commands {
		switch c := &commands[i]; c.Action {
		case driver.Copy:
			copy(c.Dst.Host(), c.Src.Host())
		case driver.Fill:
			fill(c.Dst.Host(), c.Word)
		case driver.Update:
			copy(c.Dst.Host(), c.Bytes)
		case driver.Dispatch:
			if c.Call.Prepare == nil || c.Call.Prepare(c.Call) {
				c.Kernel.(*kernel).launch(c.Call)
			}
		}
		if ends != nil {
			ends[i] = clock() - start
		}
	}
	return finished{}, nil
}

func (q queue) Close() {}

func fill(dst []byte, word uint32) {
	if word == 0 {
		clear(dst)
		return
	}
	binary.NativeEndian.PutUint32(dst, word)
	for done := 4; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

type finished struct{}

func (finished) Done() bool  { return true }
func (finished) Wait() error { return nil }
