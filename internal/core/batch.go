package core

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/weft-gpu/weft/internal/order"
)

// Batch is the user's handle on a batch, and the step that replays it.
type Batch struct {
	batch   *batch
	ops     []Op     // for a batch that this one is recorded in
	owners  []*owner // of its buffers, which each replay holds anew
	size    int
	cleanup runtime.Cleanup
}

// batch is a submission that is never committed itself. Each replay adds a node for
// each of its stages and for each piece of its host work.
type batch struct {
	device *Device
	plan   *submission
	parts  []batchPart
	visits []*Device // closing any of them frees the batch

	// Device.mu guards these.
	users int
	freed bool
}

// batchPart is a stage, or else a node of host work.
type batchPart struct {
	stage *stage
	host  *node
}

// Record plans and encodes ops.
func (d *Device) Record(ops []Op) (handle *Batch, err error) {
	err = d.use(func() error {
		b := &batch{device: d, plan: d.newSubmission(toRecord, len(ops)), users: 1}
		defer func() { // also if a user's function has panicked
			d.mu.Lock()
			defer d.mu.Unlock()
			b.visits = b.plan.visited
			for _, user := range b.devices() {
				user.batches[b] = struct{}{}
			}
			if handle == nil {
				b.free()
			} else {
				b.plan.endVisits()
			}
		}()
		if err := b.record(ops); err != nil {
			return err
		}
		handle = &Batch{batch: b, ops: slices.Clone(ops), owners: b.plan.takeOwners(), size: len(b.plan.nodes) + b.plan.fusedAway}
		handle.cleanup = runtime.AddCleanup(handle, (*batch).lockAndFree, b)
		return nil
	})
	return handle, d.returned(err)
}

func (b *batch) record(ops []Op) error {
	s := b.plan
	if err := s.planAndBuild(ops); err != nil {
		return err
	}
	if err := s.runSetup(); err != nil {
		return err
	}
	for rest := s.nodes; len(rest) > 0; {
		if rest[0].host != nil {
			b.parts, rest = append(b.parts, batchPart{host: &rest[0]}), rest[1:]
			continue
		}
		st, length := &stage{device: rest[0].device}, s.stageLength(rest)
		b.parts = append(b.parts, batchPart{stage: st})
		if err := s.on(st.device, func() error { return st.record(s, rest[:length]) }); err != nil {
			return err
		}
		rest = rest[length:]
	}
	return nil
}

func (s *submission) runSetup() error {
	setup := s.setup
	if s.setup = nil; len(setup) == 0 {
		return nil
	}
	return s.device.runNested(setupStep(setup))
}

func (b *batch) devices() []*Device { return append([]*Device{b.device}, b.visits...) }

// stageLength counts the nodes that one device can run with no help from the host.
func (s *submission) stageLength(nodes []node) int {
	for i := range nodes {
		switch n := &nodes[i]; {
		case n.host != nil || n.device != nodes[0].device:
			return i
		case n.launch != 0 && len(s.launches[n.launch-1].program.Prints) > 0:
			return i + 1
		}
	}
	return len(nodes)
}

// takeOwners lets go of the buffers, so that freeing one returns its memory, and
// lists them.
func (s *submission) takeOwners() []*owner {
	s.releaseUsed()
	owners := slices.Collect(maps.Keys(s.owners))
	s.owners = nil
	return owners
}

func graphOf(nodes []node) *order.Graph[*storage] {
	g := new(order.Graph[*storage])
	g.Grow(len(nodes))
	for i := range nodes {
		g.Add(nodes[i].accesses)
	}
	return g
}

var (
	errZeroBatch  = errors.New("the Batch did not come from Record")
	errBatchFreed = wordedError{"batch was freed", ErrFreed}
)

// Op returns the op that replays h.
func (h *Batch) Op() Op { return Op{h} }

func (h *Batch) plan(s *submission) error {
	switch {
	case h == nil || h.batch == nil:
		return errZeroBatch
	case h.batch.device != s.device:
		return errors.New("the batch belongs to another Device")
	}
	for _, d := range h.batch.visits {
		if err := s.visit(d); err != nil {
			return fmt.Errorf("the batch cannot be replayed: %w", err)
		}
	}
	if !h.batch.acquire() {
		return errBatchFreed
	}
	defer runtime.KeepAlive(h)
	s.batches = append(s.batches, h.batch)
	if s.purpose == toRecord {
		return s.plan(h.ops)
	}
	// Going on after an error tells s all that the batch was to write.
	var first error
	for _, o := range h.owners {
		if err := s.hold(o); err != nil {
			first = fmt.Errorf("the batch cannot be replayed: a %w", err)
		}
	}
	for _, part := range h.batch.parts {
		if part.stage == nil {
			s.addHost(part.host.host, part.host.accesses...)
		} else {
			first = cmp.Or(first, s.on(part.stage.device, func() error { return part.stage.replay(s) }))
		}
	}
	return first
}

// Len is the number of nodes before any were fused.
func (h *Batch) Len() int {
	if h == nil {
		return 0
	}
	return h.size
}

// Graphviz draws the order among the nodes.
func (h *Batch) Graphviz() (string, error) {
	if h == nil || h.batch == nil {
		return "", describe(errZeroBatch)
	}
	b := h.batch
	b.device.mu.Lock()
	defer b.device.mu.Unlock()
	if b.freed {
		return "", describe(errBatchFreed)
	}
	return graphOf(b.plan.nodes).Graphviz(func(i int) string {
		n := &b.plan.nodes[i]
		if n.host != nil {
			return n.host.label()
		}
		return n.commands[0].Label
	}), nil
}

// Free releases the batch once its replays have ended.
func (h *Batch) Free() {
	if h != nil && h.batch != nil {
		h.cleanup.Stop()
		h.batch.lockAndFree()
	}
}

func (b *batch) acquire() bool {
	b.device.mu.Lock()
	defer b.device.mu.Unlock()
	if !b.freed {
		b.users++
	}
	return !b.freed
}

func (b *batch) lockAndFree() {
	b.device.mu.Lock()
	defer b.device.mu.Unlock()
	b.free()
}

// free and release need Device.mu.
func (b *batch) free() {
	if !b.freed {
		b.freed = true
		for _, d := range b.devices() {
			delete(d.batches, b)
		}
		b.release()
	}
}

func (b *batch) release() {
	if b.users--; b.users > 0 {
		return
	}
	for _, part := range b.parts {
		if part.stage != nil && part.stage.recording != nil {
			part.stage.device.driver.Discard(part.stage.recording)
		}
	}
	b.plan.release()
	b.plan, b.parts = nil, nil
}
