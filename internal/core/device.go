// Package core is Weft's runtime above the driver seam: memory, lifetimes,
// programs and order. Packages weft and bind define their types on those here,
// which lets each convert the other's without exporting a way to do so.
//
// An [Op] holds a step, which plans itself into a submission as nodes. Committing
// the submission puts each node on a lane of a queue, behind what it conflicts with.
// A lane hands its nodes to the driver in flights, and settles them as those end.
package core

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/trace"
)

// Package weft exports and documents these.
var (
	ErrClosed = errors.New("device is closed")
	ErrFreed  = errors.New("buffer was freed")
)

// Config is what a Device needs from the packages above.
type Config struct {
	Name    string
	Index   func() int            // among all adapters; finding it may load other backends
	Fault   func(abi.Fault) error // makes the public error
	Handler func(error)           // of errors that nobody waits for; may be nil
	Profile bool
	Debug   bool
	Trace   string // a file's path, or ""
	// Wrap, if set, stands between the runtime and the driver.
	Wrap func(driver.Device) driver.Device
}

// Device is an open device.
type Device struct {
	*scheduler
	config   Config
	info     driver.Info
	driver   driver.Device
	limits   driver.Limits
	timeline *trace.Timeline // nil unless tracing

	memory      *pool
	programs    programCache
	tuned       sync.Map // the choices of Tune, by their keys on disk
	foreign     foreignState
	statuses    statusPool
	submissions submissionPool
	spinners    atomic.Int32 // goroutines that are polling a fence
	loss        atomic.Pointer[failure]

	entrance sync.Mutex
	closed   bool
	users    sync.WaitGroup
	closer   sync.Once

	bridge bridge
	census census

	// The scheduler's mu guards these.
	queues       []*queue
	named        int // queues so far
	implicit     implicitQueues
	batches      map[*batch]struct{}
	unseen       unseenFailures
	sweeper      *time.Timer
	sweeping     bool
	tasksRunning int // host tasks
}

// Open opens a usable adapter.
func Open(adapter driver.Adapter, config Config) (*Device, error) {
	dev, err := adapter.Open()
	if err != nil {
		return nil, err
	}
	foreign, _ := dev.(driver.Foreign)
	if config.Wrap != nil {
		dev = config.Wrap(dev)
	}
	d := &Device{
		scheduler: &theScheduler, config: config, info: adapter.Info, driver: dev, limits: dev.Limits(),
		memory: newPool(dev), batches: map[*batch]struct{}{},
	}
	d.foreign.open(foreign)
	d.implicit.freed.L = &d.mu
	if config.Trace != "" {
		if d.timeline, err = trace.Open(config.Trace, config.Name); err != nil {
			return nil, errors.Join(fmt.Errorf("WEFT_TRACE: %w", err), dev.Close())
		}
	}
	return d, nil
}

// Info describes the adapter that d was opened from.
func (d *Device) Info() driver.Info { return d.info }

// Limits says what d can do.
func (d *Device) Limits() driver.Limits { return d.limits }

// Index is that adapter's place among all of them.
func (d *Device) Index() int { return d.config.Index() }

// Close waits for all work, releases everything, and reports what nobody has seen.
func (d *Device) Close() error {
	if d == nil || d.driver == nil {
		return nil
	}
	var unseen []*failure
	var err error
	d.closer.Do(func() { unseen, err = d.shutDown() })
	if d.config.Handler != nil {
		d.handle(unseen)
		unseen = nil
	}
	if err != nil {
		unseen = append(unseen, &failure{err: describe(err)})
	}
	return join(unseen)
}

func (d *Device) shutDown() (unseen []*failure, err error) {
	d.entrance.Lock()
	d.closed = true
	d.entrance.Unlock()
	d.users.Wait()

	d.mu.Lock()
	queues := slices.Clone(d.queues)
	d.mu.Unlock()
	for _, q := range queues {
		q.close()
	}

	d.mu.Lock()
	for b := range d.batches {
		b.free()
	}
	if d.sweeper != nil {
		d.sweeper.Stop()
	}
	unseen = d.unseen.take(func(unseenFailure) bool { return true })
	d.mu.Unlock()

	d.programs.unload(d.driver)
	d.foreign.close()
	d.memory.close()
	if err = d.driver.Close(); d.loss.Load() != nil && errors.Is(err, driver.ErrDeviceLost) {
		err = nil
	}
	if d.timeline != nil {
		err = cmp.Or(err, d.timeline.Close(os.Stderr))
	}
	return unseen, errors.Join(err, d.census.leaks())
}

var errNotOpened = errors.New("the Device did not come from Open")

// use runs work unless the device is closed or lost, and holds off Close
// meanwhile. Uses may nest.
func (d *Device) use(work func() error) error {
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	return work()
}

// enter begins a use, unless it fails.
func (d *Device) enter() error {
	if d == nil || d.driver == nil {
		return errNotOpened
	}
	d.entrance.Lock()
	defer d.entrance.Unlock()
	if d.closed {
		return ErrClosed
	}
	if loss := d.loss.Load(); loss != nil {
		return errors.Unwrap(loss.err)
	}
	d.users.Add(1)
	return nil
}

func (d *Device) leave() { d.users.Done() }

// observe returns err, an error of d's own driver, and remembers it if it is fatal.
func (d *Device) observe(err error) error {
	if errors.Is(err, driver.ErrDeviceLost) {
		d.loss.CompareAndSwap(nil, &failure{err: describe(err)})
	}
	return err
}

// native tells whether kernels run as ordinary Go, in the host's own memory.
func (d *Device) native() bool { return d.limits.Target.Format == abi.Native }

// timed tells whether each command's time is measured.
func (d *Device) timed() bool { return d.config.Profile || d.timeline != nil }

// describe marks an error as Weft's, on its way out.
func describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("weft: %w", err)
}
