package wefttest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Method names a kind of call from Weft to a driver.
type Method string

// The methods that can fail or block.
const (
	Any        Method = ""           // matches each of these
	Alloc      Method = "Alloc"      // a block of memory, which holds many buffers
	Load       Method = "Load"       // a kernel's code
	Record     Method = "Record"     // a batch, or a part of one
	NewQueue   Method = "NewQueue"   // also for Run, Read and Write
	Submit     Method = "Submit"     // commands of one or more ops
	Wait       Method = "Wait"       // for one Submit
	Flush      Method = "Flush"      // only where memory is not coherent
	Invalidate Method = "Invalidate" // likewise
)

// The methods that release what Alloc, Load, Record and NewQueue made. They are only recorded.
const (
	Free       Method = "Free"
	Unload     Method = "Unload"
	Discard    Method = "Discard"
	CloseQueue Method = "CloseQueue"
)

// Call is one call of a driver.
type Call struct {
	Method Method
	// Commands is what a Submit or a Record was given: kernels' names, "copy", "fill",
	// "update" (of a few bytes of Weft's own) and "batch", with "barrier" where there is one.
	Commands []string
}

// String returns, for example, "Submit(fill barrier saxpy)".
func (c Call) String() string { return fmt.Sprintf("%s(%s)", c.Method, strings.Join(c.Commands, " ")) }

// Spy stands between a device and its driver. It is safe to use from many goroutines.
type Spy struct {
	mu    sync.Mutex
	calls []Call
	traps []*trap
	held  map[Method]int // by the method that made it
}

// trap waits for a call. It either fails it or blocks it.
type trap struct {
	method  Method
	left    int // calls, its own included
	err     error
	gate    chan struct{}
	release func()
}

func (t *trap) matches(m Method) bool { return t.method == Any || t.method == m }

// Calls lists the calls since the device was opened or the spy was reset.
func (s *Spy) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Fail makes the nth call of a method from now, counted from 1, return err. One that
// matches [weft.ErrDeviceLost] loses the device.
func (s *Spy) Fail(method Method, nth int, err error) {
	s.set(&trap{method: method, left: nth, err: err, release: func() {}})
}

// Block holds up the nth call of a method from now, counted from 1, until release is
// called. Blocking a Wait makes the device seem busy.
func (s *Spy) Block(method Method, nth int) (release func()) {
	t := &trap{method: method, left: nth, gate: make(chan struct{})}
	t.release = sync.OnceFunc(func() { close(t.gate) })
	s.set(t)
	return t.release
}

// Reset forgets the calls so far, cancels each Fail and releases each Block.
func (s *Spy) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.traps {
		t.release()
	}
	s.calls, s.traps = nil, nil
}

func (s *Spy) set(t *trap) {
	if t.left < 1 {
		panic("wefttest: calls are counted from 1")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.traps = append(s.traps, t)
}

// enter records a call that can fail, and springs its traps.
func (s *Spy) enter(c Call) (err error) {
	var sprung []*trap
	s.mu.Lock()
	s.calls = append(s.calls, c)
	for _, t := range s.traps {
		if t.matches(c.Method) {
			if t.left--; t.left == 0 {
				sprung = append(sprung, t)
			}
		}
	}
	s.mu.Unlock()
	for _, t := range sprung {
		if t.gate != nil {
			<-t.gate
		} else {
			err = fmt.Errorf("%s: %w", c.Method, t.err)
		}
	}
	return err
}

// wouldBlock tells whether the next call of a method would.
func (s *Spy) wouldBlock(m Method) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.traps, func(t *trap) bool {
		select {
		case <-t.gate:
			return false
		default:
			return t.gate != nil && t.left == 1 && t.matches(m)
		}
	})
}

// count notes that something which a method made has been acquired or released.
func (s *Spy) count(madeBy Method, change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil {
		s.held = map[Method]int{}
	}
	s.held[madeBy] += change
}

// released records a call that cannot fail.
func (s *Spy) released(m, madeBy Method) {
	s.count(madeBy, -1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, Call{Method: m})
}

func (s *Spy) leaks() (leaks []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range slices.Sorted(maps.Keys(s.held)) {
		if s.held[m] != 0 {
			leaks = append(leaks, fmt.Sprintf("%d of what the driver's %s made were not released", s.held[m], m))
		}
	}
	return leaks
}
