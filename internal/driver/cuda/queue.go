package cuda

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
)

// queue is a stream. That runs its commands one by one, so it needs no barriers.
type queue struct {
	device *device
	stream uintptr

	// Submit's arguments live here so that it allocates nothing.
	caller caller
	params params
	flag   flag
	// unchained means that the driver has refused a chain.
	unchained bool

	mu   sync.Mutex
	idle []*fence
	made int // fences
	// unrecorded is the last fence, until its event is on the stream.
	unrecorded atomic.Pointer[fence]
}

func (d *device) NewQueue() (driver.Queue, error) {
	q := &queue{device: d}
	err := d.do(func() error { return cuStreamCreate.call(uintptr(unsafe.Pointer(&q.stream)), streamNonBlocking) })
	if err != nil {
		return nil, err
	}
	q.flag = d.flags.take()
	return q, nil
}

func (q *queue) Close() {
	for _, f := range q.idle {
		f.destroy()
	}
	q.device.destroy(cuStreamDestroy, q.stream)
	q.device.flags.give(q.flag)
}

func (q *queue) Submit(commands []driver.Command, ends []time.Duration) (driver.Fence, error) {
	var f *fence
	err := q.caller.within(q.device.context, func() (err error) {
		if last := q.unrecorded.Load(); last != nil {
			if err := last.record(&q.caller); err != nil {
				return err
			}
		}
		var alone bool
		if f, alone, err = q.newFence(); err != nil {
			return err
		}
		f.ends = ends
		err = f.stamp(0)
		for i := 0; i < len(commands) && err == nil; i++ {
			chained := false
			if ends == nil && !q.unchained && chainable(commands[i:]) {
				chained, err = q.enqueueChain(f, commands[i:])
				q.unchained = !chained
			}
			if chained {
				i += chainLength - 1
			} else if err = q.enqueue(&commands[i]); err == nil {
				err = f.stamp(i + 1)
			}
		}
		if err != nil {
			q.caller.invoke(cuStreamSynchronize, q.stream) // the caller will reuse the commands' memory
			q.recycle(f)
			return err
		}
		if alone && q.flag.raiseAfter(q) {
			f.flagged = time.Now()
		}
		q.unrecorded.Store(f)
		return nil
	})
	runtime.KeepAlive(commands)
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
		return q.caller.call(cuMemsetD32Async, uintptr(c.Dst.Address()), uintptr(c.Word), uintptr(c.Dst.Size/4), q.stream)
	case driver.Update:
		// The driver has copied pageable memory by the time that it returns.
		data := uintptr(unsafe.Pointer(&c.Bytes[0]))
		return q.caller.call(cuMemcpyHtoDAsync, uintptr(c.Dst.Address()), data, uintptr(c.Dst.Size), q.stream)
	case driver.Replay:
		return q.caller.call(cuGraphLaunch, uintptr(c.Recording.(executable)), q.stream)
	}
	k := c.Kernel.(*kernel)
	const extra = 0
	return q.caller.call(cuLaunchKernel, k.function, uintptr(c.Groups[0]), uintptr(c.Groups[1]), uintptr(c.Groups[2]),
		uintptr(k.threads), 1, 1, uintptr(k.shared), q.stream, q.params.of(c), extra)
}
