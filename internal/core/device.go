// Package core is Weft's runtime above the driver seam: memory, lifetimes,
// programs and submissions. Packages weft and bind define their types on those
// here, which lets each convert the other's without exporting a way to do so.
package core

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
)

// Package weft exports and documents these.
var (
	ErrClosed = errors.New("device is closed")
	ErrFreed  = errors.New("buffer was freed")
)

// Config is what a Device needs from the package above.
type Config struct {
	Index func() int            // among all adapters; finding it may load other backends
	Fault func(abi.Fault) error // makes the public error
}

// Device is an open device.
type Device struct {
	config Config
	info   driver.Info
	driver driver.Device
	limits driver.Limits

	memory   *pool
	programs programCache

	queueMu  sync.Mutex
	queue    driver.Queue
	spinning atomic.Bool // some goroutine is polling a fence

	mu     sync.Mutex
	state  error // why no more work is accepted
	idle   []*submission
	users  sync.WaitGroup
	closer sync.Once
}

// Open opens a usable adapter.
func Open(adapter driver.Adapter, config Config) (*Device, error) {
	dev, err := adapter.Open()
	if err != nil {
		return nil, err
	}
	queue, err := dev.NewQueue()
	if err != nil {
		return nil, errors.Join(err, dev.Close())
	}
	return &Device{
		config: config, info: adapter.Info, driver: dev, limits: dev.Limits(),
		memory: newPool(dev), queue: queue,
	}, nil
}

// Info describes the adapter that d was opened from.
func (d *Device) Info() driver.Info { return d.info }

// Limits says what d can do.
func (d *Device) Limits() driver.Limits { return d.limits }

// Index is that adapter's place among all of them.
func (d *Device) Index() int { return d.config.Index() }

// Close waits for the calls in progress and releases everything.
func (d *Device) Close() (err error) {
	if d == nil || d.driver == nil {
		return nil
	}
	d.closer.Do(func() {
		d.mu.Lock()
		seen := d.state
		d.state = ErrClosed
		d.mu.Unlock()
		d.users.Wait()

		d.queue.Close()
		d.programs.unload(d.driver)
		d.memory.close()
		d.idle = nil
		if err = d.driver.Close(); seen != nil && errors.Is(err, driver.ErrDeviceLost) {
			err = nil
		}
	})
	return describe(err)
}

// use runs work unless the device is closed or lost, and holds off Close
// meanwhile. Uses may nest.
func (d *Device) use(work func() error) error {
	if d == nil || d.driver == nil {
		return errors.New("the Device did not come from Open")
	}
	d.mu.Lock()
	err := d.state
	if err == nil {
		d.users.Add(1)
	}
	d.mu.Unlock()
	if err != nil {
		return err
	}
	defer d.users.Done()
	return work()
}

// observe returns err, an error of d's own driver, and remembers it if it is fatal.
func (d *Device) observe(err error) error {
	if errors.Is(err, driver.ErrDeviceLost) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.state == nil {
			d.state = err
		}
	}
	return err
}

// native tells whether kernels run as ordinary Go, in the host's own memory.
func (d *Device) native() bool { return d.limits.Target.Format == abi.Native }

// describe marks an error as Weft's, on its way out.
func describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("weft: %w", err)
}
