package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster/internal/job"
	"github.com/weft-gpu/weft/cluster/plan"
)

// executor turns plans into ops. It tracks no dependencies: ops that conflict run in the
// order of their submission, on whatever queues and devices, and the rest overlap. Queues
// also hold the program back when it is far ahead.
type executor struct {
	job     *job.Job
	devices []device
	// These are the first device's. Each is in order, and blocks while it waits for other ranks.
	exchanges, tasks *weft.Queue
	queues           []*weft.Queue // all

	stores      map[plan.Store]weft.Buffer[byte]
	staging     weft.Buffer[byte] // for an exchange's messages
	declared    declarations
	temporaries int // bytes, since the last wait
}

type device struct {
	*weft.Device
	compute, copies *weft.Queue
	nothing         weft.Buffer[byte] // for empty views
}

// maxTemporaries is the host memory that tasks may take before the program waits for them.
const maxTemporaries = 256 << 20

func newExecutor(j *job.Job) *executor {
	return &executor{job: j, stores: map[plan.Store]weft.Buffer[byte]{}}
}

func (e *executor) open(choices []weft.Option) (err error) {
	queue := func(d *weft.Device) *weft.Queue {
		q, queueErr := d.NewQueue()
		if err = errors.Join(err, queueErr); queueErr == nil {
			e.queues = append(e.queues, q)
		}
		return q
	}
	// The handler hears of a failure while this rank is busy or stuck, and others wait for it.
	handler := weft.WithErrorHandler(e.fail)
	for _, choice := range choices {
		if choice == nil {
			return errors.New("a choice given to WithDevices is nil")
		}
		d, openErr := weft.Open(choice, handler)
		if openErr != nil {
			return openErr
		}
		nothing, allocErr := weft.Alloc[byte](d, 0)
		e.devices = append(e.devices, device{d, queue(d), queue(d), nothing})
		err = errors.Join(err, allocErr)
	}
	e.exchanges, e.tasks = queue(e.devices[0].Device), queue(e.devices[0].Device)
	return err
}

// fail ends the job unless err is nil. The job keeps the error.
func (e *executor) fail(err error) { _ = e.job.Fail(e.declared.explain(err)) }

// wait waits for all work, and fails the job if any has failed.
func (e *executor) wait() {
	for _, q := range e.queues {
		// Queue.Wait would keep the handler from hearing of a failure meanwhile.
		e.fail(q.Submit().Wait(context.Background()))
		e.fail(q.Wait(context.Background()))
	}
	e.temporaries = 0
}

func (e *executor) close() (err error) {
	for _, memory := range e.stores {
		memory.Free()
	}
	e.staging.Free()
	for _, d := range e.devices {
		d.nothing.Free()
		err = errors.Join(err, d.Close())
	}
	return err
}

// memory returns a store's, or none on the given device for an empty view's.
func (e *executor) memory(s plan.Store, device int) weft.Buffer[byte] {
	if s.Box.Empty() {
		return e.devices[device].nothing
	}
	return e.stores[s]
}

// prepare submits all that comes before a plan's chunks.
func (e *executor) prepare(p *plan.Plan, tag int) error {
	if e.temporaries > maxTemporaries {
		e.wait()
	}
	for _, s := range p.Allocate {
		alloc, d, size := weft.Alloc[byte], e.devices[s.Device].Device, s.Box.Volume()*s.Buffer.ElementSize
		if s.Temporary != 0 {
			alloc, e.temporaries = weft.AllocHost[byte], e.temporaries+size
		}
		memory, err := alloc(d, size)
		if err != nil {
			return fmt.Errorf("%v of buffer %q on %s: %w", s.Box, s.Buffer.Name, d.Name(), err)
		}
		e.stores[s] = memory
	}
	e.copy(p.Moves)
	if len(p.Sends)+len(p.Receives) > 0 {
		if err := e.exchange(p, tag); err != nil {
			return err
		}
	}
	e.copy(p.Copies)
	return nil
}

// finish submits all that comes after them.
func (e *executor) finish(p *plan.Plan) {
	e.copy(p.Results)
	for _, s := range p.Free {
		e.stores[s].Free()
		delete(e.stores, s)
	}
}

func (e *executor) copy(copies []plan.Copy) {
	for _, c := range copies {
		e.devices[c.To.Device].copies.Submit(copyBox(c.To.Buffer, e.stores[c.To], c.To.Box, e.stores[c.From], c.From.Box, c.Box))
	}
}

// copyBox is weft.CopyBox for a buffer's elements as bytes.
func copyBox(b plan.Buffer, dst weft.Buffer[byte], dstBox plan.Box, src weft.Buffer[byte], srcBox, region plan.Box) weft.Op {
	inBytes := func(box plan.Box) weft.Box {
		box.Min[0], box.Max[0] = box.Min[0]*b.ElementSize, box.Max[0]*b.ElementSize
		return weft.Box(box)
	}
	return weft.CopyBox(dst, inBytes(dstBox), src, inBytes(srcBox), inBytes(region))
}
