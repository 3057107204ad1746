package vulkan

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

const (
	// sectionCommands is how many commands make it worth waking another core.
	sectionCommands = 100
	// maxSections bounds the cores that one Record uses.
	maxSections = 8
	// shortCommands is how many are quicker to encode again at each replay. On NVIDIA's cards,
	// the two command buffers that a replay adds cost the device as much as three kernels.
	shortCommands = 8
)

// recording is command buffers that are submitted one after another, so that
// several cores can record them.
type recording struct {
	sections []*section
	stages   stages

	// A short one has these in place of sections.
	commands []driver.Command
	forHost  stages
}

// section has a pool of its own, because a pool allows one caller at a time.
type section struct {
	pool    vk.CommandPool
	buffer  vk.CommandBuffer
	encoder encoder
	err     error
}

func (d *device) Record(commands []driver.Command) (driver.Recording, error) {
	r := new(recording)
	for i := range commands {
		r.stages, r.forHost = r.stages|stagesOf(&commands[i]), r.forHost|hostVisibleStages(&commands[i])
	}
	if len(commands) <= shortCommands {
		for _, c := range commands {
			c.Bytes, c.After = slices.Clone(c.Bytes), nil
			r.commands = append(r.commands, c)
		}
		return r, nil
	}
	count := max(1, min(len(commands)/sectionCommands, runtime.GOMAXPROCS(0), maxSections))
	for range count {
		s, err := d.recordings.take(d)
		if err != nil {
			d.Discard(r)
			return nil, err
		}
		r.sections = append(r.sections, s)
	}

	var state hazards
	share := func(i int) []driver.Command { return commands[i*len(commands)/count : (i+1)*len(commands)/count] }
	for i, s := range r.sections {
		s.encoder.hazards = state
		for j, own := 0, share(i); j < len(own); j++ {
			state.before(stagesOf(&own[j]), own[j].Barrier)
		}
	}
	sideBySide(count, func(i int) {
		if s := r.sections[i]; i < count-1 {
			s.err = s.record(share(i), 0)
		} else {
			s.err = s.record(share(i), r.forHost)
		}
	})

	var err error
	for _, s := range r.sections {
		err = errors.Join(err, s.err)
	}
	if err != nil {
		d.Discard(r)
		return nil, d.orLoss(err)
	}
	return r, nil
}

// sideBySide does n short jobs. Waking a core can take as long as one of them, so the
// caller takes those that nobody has begun, and polls for the rest.
func sideBySide(n int, job func(int)) {
	var begun, ended atomic.Int32
	work := func() {
		for i := int(begun.Add(1)); i <= n; i = int(begun.Add(1)) {
			job(i - 1)
			ended.Add(1)
		}
	}
	for range n - 1 {
		go work()
	}
	for work(); int(ended.Load()) < n; {
		runtime.Gosched()
	}
}

func (s *section) record(commands []driver.Command, forHost stages) error {
	e := &s.encoder
	if err := e.begin(s.buffer, vk.CommandBufferUsageSimultaneousUseBit); err != nil {
		return err
	}
	e.encodeAll(&e.hazards, commands, forHost)
	return e.end()
}

// encodeAll records a recording's commands, given what is pending among its earlier ones.
func (e *encoder) encodeAll(pending *hazards, commands []driver.Command, forHost stages) {
	for i := range commands {
		c := &commands[i]
		next := stagesOf(c)
		e.order(pending.before(next, c.Barrier), next)
		e.encode(c)
	}
	e.order(forHost, host)
}

func (r *recording) appendBuffers(buffers []vk.CommandBuffer) []vk.CommandBuffer {
	for _, s := range r.sections {
		buffers = append(buffers, s.buffer)
	}
	return buffers
}

func (d *device) Discard(r driver.Recording) {
	for _, s := range r.(*recording).sections {
		d.recordings.give(d, s)
	}
}

// recordingPool keeps enough sections for one recording, with their memory, for
// programs that record again and again.
type recordingPool struct {
	mu   sync.Mutex
	idle []*section
}

func (p *recordingPool) take(d *device) (s *section, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		s, p.idle = p.idle[last], p.idle[:last]
		return s, nil
	}
	s = &section{encoder: encoder{layout: d.layout}}
	if s.pool, err = d.createPool(); err != nil {
		return nil, err
	}
	if s.buffer, err = d.allocateBuffer(s.pool); err != nil {
		vk.DestroyCommandPool(d.handle, s.pool, nil)
		return nil, err
	}
	return s, nil
}

func (p *recordingPool) give(d *device, s *section) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.err != nil || len(p.idle) == maxSections {
		vk.DestroyCommandPool(d.handle, s.pool, nil)
		return
	}
	p.idle = append(p.idle, s)
}

func (p *recordingPool) close(d *device) {
	for _, s := range p.idle {
		vk.DestroyCommandPool(d.handle, s.pool, nil)
	}
}
