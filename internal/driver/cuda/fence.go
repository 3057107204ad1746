package cuda

import (
	"time"
	"unsafe"
)

// fence is an event.
type fence struct {
	queue  *queue
	event  uintptr
	caller caller
	passed bool

	stamps []uintptr // events that keep time: one before the commands and one after each
	ends   []time.Duration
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
	f.passed, f.ends = false, nil
	q.mu.Lock()
	defer q.mu.Unlock()
	q.idle = append(q.idle, f)
}

func (f *fence) destroy() {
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
	if f.passed && f.ends == nil {
		return nil
	}
	return f.caller.within(f.queue.device.context, func() error {
		if err := f.caller.call(cuEventSynchronize, f.event); err != nil {
			return err
		}
		return f.readStamps()
	})
}
