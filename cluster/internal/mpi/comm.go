package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
	"unsafe"
)

// process is MPI's one life in this process: from the first Open to the last Close.
var process struct {
	sync.Mutex
	*library
	place Place
	err   error
	comms int
	home  chan func() // to the thread that starts MPI, which must also end it
}

func atHome(work func() error) <-chan error {
	if process.home == nil {
		process.home = make(chan func())
		go func(home <-chan func()) {
			runtime.LockOSThread()
			for work := range home {
				work()
			}
		}(process.home)
	}
	done := make(chan error, 1)
	process.home <- func() { done <- work() }
	return done
}

func start(names []string) (err error) {
	restore, err := saveHandlers()
	if err != nil {
		return err
	}
	defer restore()
	if process.library, err = load(names); err != nil {
		return err
	}
	var provided int32
	if err := process.call("MPI_Init_thread", 0, 0, serialized, uintptr(unsafe.Pointer(&provided))); err != nil {
		return err
	} else if provided < serialized {
		return errors.New("the MPI library was built without threads")
	}
	if err := process.call("MPI_Comm_set_errhandler", process.world, process.errorsReturn); err != nil {
		return err
	}
	process.place, err = process.findPlace()
	return err
}

// Place is where a process stands in its job.
type Place struct {
	Rank, Size int
	Local      int // the rank among those on this machine
}

func (l *library) findPlace() (Place, error) {
	var machine uintptr
	if err := l.call("MPI_Comm_split_type", l.world, uintptr(l.sharedMemory), 0, l.noInfo, uintptr(unsafe.Pointer(&machine))); err != nil {
		return Place{}, err
	}
	var rank, size, local int32
	err := cmp.Or(
		l.call("MPI_Comm_rank", l.world, uintptr(unsafe.Pointer(&rank))),
		l.call("MPI_Comm_size", l.world, uintptr(unsafe.Pointer(&size))),
		l.call("MPI_Comm_rank", machine, uintptr(unsafe.Pointer(&local))),
		l.call("MPI_Comm_free", uintptr(unsafe.Pointer(&machine))),
	)
	return Place{int(rank), int(size), int(local)}, err
}

// Comm is a communicator of all the job's ranks, whose messages meet no other's.
type Comm struct {
	Place
	*library
	handle uintptr
}

// Open waits for all ranks to call it.
func Open() (*Comm, error) {
	process.Lock()
	defer process.Unlock()
	names, ranks, _ := launch()
	if process.home == nil {
		process.err = <-atHome(func() error { return start(names) })
	}
	if process.err != nil {
		return nil, process.err
	}
	if size := process.place.Size; ranks > 0 && ranks != size {
		return nil, fmt.Errorf("the launcher started %d ranks, but the MPI library sees %d; name the launcher's own in WEFT_MPI_LIBRARY, or check srun's --mpi", ranks, size)
	}
	c := &Comm{Place: process.place, library: process.library}
	if err := c.open(); err != nil {
		return nil, err
	}
	process.comms++
	return c, nil
}

func (c *Comm) open() error {
	r := &Request{library: c.library, handles: make([]uintptr, 1)}
	r.pinner.Pin(c) // MPI may set the handle later
	r.err = c.call("MPI_Comm_idup", c.world, uintptr(unsafe.Pointer(&c.handle)), uintptr(unsafe.Pointer(&r.handles[0])))
	for {
		if ended, err := r.Test(); ended {
			return err
		}
		time.Sleep(50 * time.Microsecond)
	}
}

// Close needs all of c's requests to have ended. The last Close ends MPI, and the ranks
// should come to it together.
func (c *Comm) Close() error {
	process.Lock()
	defer process.Unlock()
	err := c.call("MPI_Comm_free", uintptr(unsafe.Pointer(&c.handle)))
	if process.comms--; err != nil || process.comms > 0 {
		return err
	}
	process.err = errors.New("MPI ended when the last cluster was closed, and cannot start again in this process")
	if c.abi == mpich && c.Size > 1 {
		// MPICH 4.0 over TCP hangs if a rank polls while another is ending: that one then
		// stops answering before this one has taken its leave.
		time.Sleep(settling)
	}
	select {
	case err := <-atHome(func() error { return c.call("MPI_Finalize") }):
		return err
	case <-time.After(maxEnding):
		return fmt.Errorf("MPI_Finalize has not returned after %v", maxEnding)
	}
}

const (
	settling  = 200 * time.Millisecond
	maxEnding = time.Minute
)

// Abandon gives MPI up for good. The launcher ends the job when this process exits.
func (c *Comm) Abandon() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abandoned = true
}
