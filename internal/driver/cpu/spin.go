package cpu

import (
	"runtime"
	"sync"
	"time"
)

const (
	// patience is how long items that spin may go without progress.
	patience = 10 * time.Millisecond
	// maxSpinners is how many items may run at once to let one of them through:
	// as many as a GPU's group holds.
	maxSpinners = 1024
)

// supervise runs a kernel whose items may wait for each other on atomics. When
// they seem stuck it adds workers, in case they wait for an item not yet begun.
// After a fault they may wait for ever, so it springs the trap.
func (l *launch) supervise() {
	l.chunk = max(1, l.units/maxChunk)
	for _, r := range l.call.Buffers {
		l.trap.add(r.Memory.Handle.(pages).covering(r.Offset, r.Size))
	}
	defer l.trap.reset()

	ended := make(chan struct{})
	hired, running := 0, 0
	hire := func(total int) {
		for ; hired < min(total, l.units); hired++ {
			running++
			go func() {
				defer func() { ended <- struct{}{} }()
				l.work()
			}()
		}
	}
	hire(runtime.GOMAXPROCS(0))

	ticker := time.NewTicker(patience)
	defer ticker.Stop()
	for progress := uint64(0); running > 0; {
		select {
		case <-ended:
			running--
		case <-ticker.C:
			if l.stopped.Load() {
				l.trap.spring()
			} else if next := l.next.Load(); next != progress {
				progress = next
			} else {
				hire(min(2*hired, maxSpinners/l.kernel.unitItems()))
			}
		}
	}
}

// trap gets items out of loops that have no other exit. The compiled Go has no
// check to put a flag in, but it must touch the memory that it waits on, and
// panics when that is taken away.
type trap struct {
	mu     sync.Mutex
	memory []pages
	sprung int     // how many of memory are protected
	owned  []pages // freed with the trap
}

func (t *trap) add(p pages) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(p) > 0 {
		t.memory = append(t.memory, p)
	}
}

// alloc returns zeroed memory within the trap.
func (t *trap) alloc(size int) (pages, error) {
	p, err := newPages(max(size, 1))
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.memory, t.owned = append(t.memory, p), append(t.owned, p)
	return p, nil
}

// alone keeps two traps from restoring each other's GOMAXPROCS.
var alone sync.Mutex

// spring may be called again, for memory added since or that it failed to protect.
func (t *trap) spring() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sprung == len(t.memory) {
		return
	}
	// The race detector performs atomics in C, where a fault is fatal. No goroutine
	// is descheduled there, so it is safe to act while this one runs alone.
	if raceDetector {
		alone.Lock()
		defer alone.Unlock()
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	}
	for t.sprung < len(t.memory) && t.memory[t.sprung].protect() == nil {
		t.sprung++
	}
}

// reset is called once every item has ended.
func (t *trap) reset() {
	for _, p := range t.memory[:t.sprung] {
		if err := p.unprotect(); err != nil {
			panic("weft: cannot restore access to a buffer: " + err.Error()) // any later use would crash
		}
	}
	for _, p := range t.owned {
		p.free()
	}
}
