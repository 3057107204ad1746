package cuda

import (
	"sync/atomic"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
)

// flag is a word of pinned memory that a stream sets when its work has ended. The host
// sees that a microsecond before the driver would tell it. The zero flag is unusable.
type flag struct{ word *atomic.Uint32 }

// raiseAfter lowers the flag of a queue that was idle, and has it raised after the work
// that has been enqueued since. It needs the context, and returns false if it cannot.
func (f flag) raiseAfter(q *queue) bool {
	if f.word == nil || cuStreamWriteValue32.address == 0 {
		return false
	}
	f.word.Store(0)
	const withBarrier = 0
	return q.caller.invoke(cuStreamWriteValue32, q.stream, uintptr(unsafe.Pointer(f.word)), 1, withBarrier) == success
}

func (f flag) raised() bool { return f.word.Load() != 0 }

// flagPage has the flags of a device's first queues, because freeing pinned memory
// would make the closing of a queue wait for all the others.
type flagPage struct {
	memory *driver.Memory
	idle   chan flag
}

func (p *flagPage) open(d *device) (err error) {
	const flags, cacheLine = 64, 64
	if p.memory, err = d.Alloc(driver.Mapped, flags*cacheLine); err != nil {
		return err
	}
	p.idle = make(chan flag, flags)
	for i := range flags {
		p.idle <- flag{(*atomic.Uint32)(unsafe.Pointer(&p.memory.Host[i*cacheLine]))}
	}
	return nil
}

func (p *flagPage) take() (f flag) {
	select {
	case f = <-p.idle:
	default:
	}
	return f
}

func (p *flagPage) give(f flag) {
	if f.word != nil {
		p.idle <- f
	}
}
