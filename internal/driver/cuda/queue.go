package cuda

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
)

// queue is a stream.
type queue struct {
	device *device
	stream uintptr
	caller caller // for Submit
	params *params

	mu   sync.Mutex
	idle []*fence
}

// params is a kernel's one parameter, and the list of pointers that cuLaunchKernel
// wants it in.
type params struct {
	list  [1]uintptr
	bytes [4096]byte
}

func (d *device) NewQueue() (driver.Queue, error) {
	q := &queue{device: d, params: new(params)}
	err := d.do(func() error { return cuStreamCreate.call(uintptr(unsafe.Pointer(&q.stream)), streamNonBlocking) })
	if err != nil {
		return nil, err
	}
	return q, nil
}

func (q *queue) Close() {
	for _, f := range q.idle {
		q.device.destroy(cuEventDestroy, f.event)
	}
	q.device.destroy(cuStreamDestroy, q.stream)
}

func (q *queue) Submit(commands []driver.Command) (driver.Fence, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(q.params)
	q.params.list[0] = uintptr(unsafe.Pointer(&q.params.bytes))

	var f *fence
	err := q.caller.within(q.device.context, func() (err error) {
		if f, err = q.newFence(); err != nil {
			return err
		}
		for i := 0; i < len(commands) && err == nil; i++ {
			err = q.enqueue(&commands[i])
		}
		if err == nil {
			err = q.caller.call(cuEventRecord, f.event, q.stream)
		}
		if err != nil {
			q.caller.invoke(cuStreamSynchronize, q.stream) // the caller will reuse the commands' memory
			q.recycle(f)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (q *queue) enqueue(c *driver.Command) error {
	switch c.Action {
	case driver.Copy:
		return q.caller.call(cuMemcpyAsync, uintptr(c.Dst.Address()), uintptr(c.Src.Address()), uintptr(c.Dst.Size), q.stream)
	case driver.Fill:
		word := uintptr(c.Value) * 0x01010101
		return q.caller.call(cuMemsetD32Async, uintptr(c.Dst.Address()), word, uintptr(c.Dst.Size/4), q.stream)
	}
	k := c.Kernel.(*kernel)
	var list uintptr
	if copy(q.params.bytes[:], c.Args) > 0 {
		list = uintptr(unsafe.Pointer(&q.params.list))
	}
	const sharedBytes, extra = 0, 0
	return q.caller.call(cuLaunchKernel, k.function, uintptr(c.Groups[0]), uintptr(c.Groups[1]), uintptr(c.Groups[2]),
		k.threads, 1, 1, sharedBytes, q.stream, list, extra)
}

// fence is an event.
type fence struct {
	queue  *queue
	event  uintptr
	caller caller
	passed bool
}

func (q *queue) newFence() (*fence, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if last := len(q.idle) - 1; last >= 0 {
		f := q.idle[last]
		q.idle = q.idle[:last]
		return f, nil
	}
	f := &fence{queue: q}
	return f, cuEventCreate.call(uintptr(unsafe.Pointer(&f.event)), eventBlockingSync|eventDisableTiming)
}

func (q *queue) recycle(f *fence) {
	f.passed = false
	q.mu.Lock()
	defer q.mu.Unlock()
	q.idle = append(q.idle, f)
}

func (f *fence) Done() bool {
	r := success
	err := f.caller.within(f.queue.device.context, func() error {
		r = f.caller.invoke(cuEventQuery, f.event)
		return nil
	})
	f.passed = err == nil && r == success
	return r != notReady
}

func (f *fence) Wait() error {
	defer f.queue.recycle(f)
	if f.passed {
		return nil
	}
	return f.caller.within(f.queue.device.context, func() error { return f.caller.call(cuEventSynchronize, f.event) })
}
