package core

import (
	"context"
	"sync"

	"github.com/weft-gpu/weft/internal/driver"
)

// maxImplicit is how many calls of Run are on the device at once.
const maxImplicit = 16

const implicitRole = " (Run)"

// implicitQueues gives each Run a queue to itself, so that it waits only for what
// it conflicts with, and drives the device from its own goroutine.
type implicitQueues struct {
	idle  []*queue
	count int
	freed sync.Cond
}

// Run runs ops in order and waits for them. If any cannot be planned, none runs.
func (d *Device) Run(ops []Op) error {
	var failed error
	err := d.use(func() (err error) {
		failed, err = d.run(ops)
		return err
	})
	if err != nil {
		return d.returned(err)
	}
	return failed
}

// run is for a user of d. It returns what went wrong after the ops were accepted,
// already described, or else why they were not.
func (d *Device) run(ops []Op) (failed, refused error) {
	s, err := d.prepare(toRun, ops)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	q, err := d.borrowQueue()
	if err != nil {
		s.release()
		return nil, err
	}
	defer func() {
		d.implicit.idle = append(d.implicit.idle, q)
		d.implicit.freed.Signal()
	}()
	e := q.commit(s)
	if d.tasksPending > 0 { // this goroutine may sleep until one ends
		q.onDevice.feed()
		q.onHost.feed()
	}
	return e.wait(context.Background()), nil
}

func (d *Device) borrowQueue() (q *queue, err error) {
	pool := &d.implicit
	for {
		if q, ok := popLast(&pool.idle); ok {
			return q, nil
		}
		// The caller may be a host task that all the other calls are waiting for.
		if pool.count < maxImplicit || d.tasksRunning > 0 {
			break
		}
		pool.freed.Wait()
	}
	pool.count++
	if d.unlocked(func() { q, err = d.newQueue(implicitRole) }); err != nil {
		pool.count--
		pool.freed.Signal()
	}
	return q, err
}

// runNested runs the runtime's own step while something else is being planned.
func (d *Device) runNested(s step) error {
	failed, refused := d.run([]Op{{s}})
	if failed != nil {
		return undescribed(failed)
	}
	return refused
}

// setupStep is independent commands on memory that nothing else is using yet.
type setupStep []driver.Command

func (commands setupStep) plan(s *submission) error {
	for _, c := range commands {
		s.add(c)
	}
	return nil
}
