package cuda

import (
	"time"
	"unsafe"
)

// fence is an event. To spare a short round trip the call that records it, the stream
// itself stands in for it until there is later work, or a need to sleep.
type fence struct {
	queue  *queue
	event  uintptr
	caller caller
	passed bool
	// flagged is when the queue's flag was set to be raised with the fence, if it was.
	flagged time.Time

	stamps []uintptr // events that keep time: one before the commands and one after each
	ends   []time.Duration

	chains     []*chain
	chainsUsed int
}

// newFence also tells whether no other is in flight.
func (q *queue) newFence() (f *fence, alone bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	alone = len(q.idle) == q.made
	if last := len(q.idle) - 1; last >= 0 {
		f, q.idle = q.idle[last], q.idle[:last]
		return f, alone, nil
	}
	f = &fence{queue: q}
	if err = cuEventCreate.call(uintptr(unsafe.Pointer(&f.event)), eventBlockingSync|eventDisableTiming); err == nil {
		q.made++
	}
	return f, alone, err
}

func (q *queue) recycle(f *fence) {
	f.passed, f.flagged, f.ends, f.chainsUsed = false, time.Time{}, nil, 0
	q.mu.Lock()
	defer q.mu.Unlock()
	q.unrecorded.CompareAndSwap(f, nil)
	q.idle = append(q.idle, f)
}

// record puts the event on the stream, unless it is there. It needs the context.
func (f *fence) record(c *caller) error {
	q := f.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.unrecorded.Load() != f {
		return nil
	}
	err := c.call(cuEventRecord, f.event, q.stream)
	if err == nil {
		q.unrecorded.Store(nil)
	}
	return err
}

func (f *fence) destroy() {
	for _, c := range f.chains {
		f.queue.device.destroy(cuGraphExecDestroy, c.executable)
		f.queue.device.destroy(cuGraphDestroy, c.handle)
	}
	for _, event := range append(f.stamps, f.event) {
		f.queue.device.destroy(cuEventDestroy, event)
	}
}

// stamp takes the nth reading of the clock, if the submission is timed.
func (f *fence) stamp(n int) error {
	if f.ends == nil {
		return nil
	}
	if n == len(f.stamps) {
		var event uintptr
		if err := cuEventCreate.call(uintptr(unsafe.Pointer(&event)), 0); err != nil {
			return err
		}
		f.stamps = append(f.stamps, event)
	}
	return f.caller.call(cuEventRecord, f.stamps[n], f.queue.stream)
}

func (f *fence) readStamps() error {
	for i := range f.ends {
		var milliseconds float32
		if err := cuEventElapsedTime.call(uintptr(unsafe.Pointer(&milliseconds)), f.stamps[0], f.stamps[i+1]); err != nil {
			return err
		}
		f.ends[i] = time.Duration(float64(milliseconds) * float64(time.Millisecond))
	}
	return nil
}

// flagTime is how long only the flag is polled. The driver alone can tell of a failure.
const flagTime = 100 * time.Microsecond

func (f *fence) Done() bool {
	if !f.flagged.IsZero() {
		if f.passed = f.queue.flag.raised(); f.passed || time.Since(f.flagged) < flagTime {
			return f.passed
		}
	}
	r := success
	err := f.caller.within(f.queue.device.context, func() error {
		if f.queue.unrecorded.Load() == f {
			r = f.caller.invoke(cuStreamQuery, f.queue.stream)
		} else {
			r = f.caller.invoke(cuEventQuery, f.event)
		}
		return nil
	})
	f.passed = err == nil && r == success
	return r != notReady
}

func (f *fence) Wait() error {
	defer f.queue.recycle(f)
	if f.passed && f.ends == nil {
		return nil
	}
	return f.caller.within(f.queue.device.context, func() error {
		if err := f.record(&f.caller); err != nil {
			f.caller.invoke(cuStreamSynchronize, f.queue.stream) // the caller will reuse the commands' memory
			return err
		}
		if err := f.caller.call(cuEventSynchronize, f.event); err != nil {
			return err
		}
		return f.readStamps()
	})
}
