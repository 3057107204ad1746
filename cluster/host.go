package cluster

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster/internal/planner"
	"github.com/weft-gpu/weft/cluster/internal/region"
	"github.com/weft-gpu/weft/cluster/plan"
)

// Use declares a buffer of a host task.
type Use struct {
	view          view
	reads, writes bool
}

// Reads declares that a host task reads a pattern of b.
func Reads[T any](b *Buffer[T], p Pattern) Use { return Use{view{b.base(), p}, true, false} }

// Writes declares that a host task sets all of a pattern of b. It sees zeros at first.
func Writes[T any](b *Buffer[T], p Pattern) Use { return Use{view{b.base(), p}, false, true} }

// Updates declares that a host task reads and changes a pattern of b.
func Updates[T any](b *Buffer[T], p Pattern) Use { return Use{view{b.base(), p}, true, true} }

// Task is one call of a host task's function. A rank's host tasks run in order, on one OS
// thread, while the program goes on. One's error or panic ends the cluster.
type Task struct {
	task   *weft.Task
	chunk  plan.Chunk
	uses   []Use
	memory []weft.Buffer[byte] // for each use
	tag    int
}

// Chunk is the call's part of the task's grid.
func (t *Task) Chunk() weft.Box { return weft.Box(t.chunk.Box) }

// In returns the box of b that a host task has declared, and its elements, packed. They are
// valid until the task returns. It panics unless b is one of the task's buffers.
func (b *Buffer[T]) In(t *Task) ([]T, weft.Box) {
	i := slices.IndexFunc(t.uses, func(u Use) bool { return u.view.buffer == b.base() })
	if i < 0 {
		panic("cluster: the buffer is not one that the running host task declared")
	}
	return elements[T](t.memory[i]).In(t.task), weft.Box(t.chunk.Views[i].Box)
}

// Once submits a function that rank 0 calls. Its grid is the one position 0, so its patterns
// are usually [All] or [Fixed].
func (c *Cluster) Once(run func(t *Task) error, uses ...Use) error {
	return c.do(func() error { return c.onHost("Once", undivided, run, uses...) })
}

// PerChunk submits a function that is called for each device's slab of grid, by that device's rank.
func (c *Cluster) PerChunk(grid weft.Box, run func(t *Task) error, uses ...Use) error {
	return c.do(func() error { return c.onHost("PerChunk", c.byDevice(region.Box(grid), anywhere), run, uses...) })
}

const collective = "Collective"

// Collective submits a function that every rank calls once, with its slab of grid, even if
// that is empty. The calls can talk to each other through comm.
func (c *Cluster) Collective(grid weft.Box, run func(t *Task, comm *Comm) error, uses ...Use) error {
	var call func(*Task) error
	if run != nil {
		call = func(t *Task) error { return run(t, &Comm{c.job, collectiveTag(t.tag)}) }
	}
	return c.do(func() error { return c.onHost(collective, c.byRank(region.Box(grid)), call, uses...) })
}

func (c *Cluster) onHost(name string, split planner.Split, run func(*Task) error, uses ...Use) error {
	uses = slices.Clone(uses)
	t, err := c.hostTaskOf(name, split, uses)
	if run == nil {
		err = errors.New("its function is nil")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return c.issue(t, digest(fmt.Sprint(modes(uses))), func(p *plan.Plan, tag int) {
		chunks := p.Chunks
		if len(chunks) == 0 && name == collective {
			chunks = []plan.Chunk{{Views: make([]plan.View, len(uses))}}
		}
		for _, chunk := range chunks {
			c.executor.call(Task{chunk: chunk, uses: uses, tag: tag}, run)
		}
	})
}

func modes(uses []Use) (list [][2]bool) {
	for _, u := range uses {
		list = append(list, [2]bool{u.reads, u.writes})
	}
	return list
}

func (c *Cluster) hostTaskOf(name string, split planner.Split, uses []Use) (*task, error) {
	l := &layout{split: split}
	for _, u := range uses {
		switch err := u.view.check(c); {
		case err != nil:
			return nil, err
		case u.view.pattern.kind == inferred:
			return nil, fmt.Errorf("buffer %q needs a pattern, since a host task's cannot be inferred", u.view.planned.Name)
		case slices.ContainsFunc(l.views, func(v view) bool { return v.buffer == u.view.buffer }):
			return nil, fmt.Errorf("buffer %q is declared twice", u.view.planned.Name)
		}
		l.views = append(l.views, u.view)
	}
	c.key = fmt.Append(c.key[:0], "H", name, modes(uses))
	t := c.find(l)
	if t == nil {
		t = c.keep(name, l, l.overwriting(uses))
		t.OnHost = true
	}
	return t, nil
}

// overwriting returns the touches of a task whose writes leave nothing of a pattern as it was.
func (l *layout) overwriting(uses []Use) func(region.Box) []planner.Touch {
	return func(part region.Box) (touches []planner.Touch) {
		for i, u := range uses {
			box := l.box(i, part)
			touches = append(touches, declared(box, u.reads, u.writes, []region.Box{box}))
		}
		return touches
	}
}

// call submits one call of a host task.
func (e *executor) call(t Task, run func(*Task) error) {
	var claims []weft.Use
	for _, v := range t.chunk.Views {
		memory, claim := e.memory(v.Store, 0), weft.Reads[byte]
		if v.Writes {
			claim = weft.Writes[byte]
		}
		t.memory, claims = append(t.memory, memory), append(claims, claim(memory))
	}
	e.tasks.Submit(weft.Host(func(task *weft.Task) error {
		if t.task = task; e.job.Err() != nil {
			return e.job.Err()
		}
		if err := run(&t); err != nil {
			return e.job.Fail(fmt.Errorf("host task: %w", err))
		}
		return nil
	}, claims...))
}
