package cluster

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster/internal/planner"
	"github.com/weft-gpu/weft/cluster/internal/region"
	"github.com/weft-gpu/weft/cluster/plan"
)

// task is kept for a submission that may come again.
type task struct {
	planner.Task
	text    string // for the error if ranks differ
	digest  uint64
	windows map[*plan.Plan][][]weft.Window // of a launch's chunks
}

const (
	maxTasks  = 256
	maxChunks = 1 << 12 // for one device
)

var anywhere = [3]int{1, 1, 1}

func (c *Cluster) byDevice(grid region.Box, step [3]int) planner.Split {
	return planner.Split{Grid: grid, Step: step, Places: c.ranks * c.planner.Devices, Stride: 1, Parts: 1}
}

func (c *Cluster) byRank(grid region.Box) planner.Split {
	return planner.Split{Grid: grid, Step: anywhere, Places: c.ranks, Stride: c.planner.Devices, Parts: 1}
}

var undivided = planner.Split{Grid: region.Box{Max: anywhere}, Step: anywhere, Places: 1, Stride: 1, Parts: 1}

// layout is a submission's split and its views' declared boxes.
type layout struct {
	split planner.Split
	views []view
	// tables has, for each custom pattern, the box of each chunk. The planner asks about a
	// task long after its submission, when the function may no longer say the same.
	tables   map[int]map[region.Box]region.Box
	keyStart int // where its part of Cluster.key begins
}

// box returns what a view's pattern allows to a chunk, or to several.
func (l *layout) box(view int, part region.Box) region.Box {
	if l.views[view].pattern.kind != custom {
		return l.views[view].box(part)
	} else if box, ok := l.tables[view][part]; ok {
		return box
	}
	return l.views[view].planned.Box
}

// appendKey appends the same on every rank, and fills in the tables.
func (l *layout) appendKey(key []byte) []byte {
	s := &l.split
	key = appendBox(key, s.Grid)
	key = appendNumbers(key, s.Places, s.Stride, s.Parts, len(l.views))
	if key = append(key, 0); s.Tiles {
		key[len(key)-1] = 1
	}
	for i := range l.views {
		switch v := &l.views[i]; v.pattern.kind {
		case inferred:
			key = appendNumbers(key, v.planned.ID, int(inferred))
		case custom:
			key = l.tabulate(appendNumbers(key, v.planned.ID, int(custom)), i)
		default:
			key = appendBox(appendNumbers(key, v.planned.ID, int(v.pattern.kind)), v.pattern.numbers)
		}
	}
	return key
}

func (l *layout) tabulate(key []byte, view int) []byte {
	if l.tables == nil {
		l.tables = map[int]map[region.Box]region.Box{}
	}
	l.tables[view] = map[region.Box]region.Box{}
	for chunk := range l.split.Chunks() {
		box := l.views[view].box(chunk)
		l.tables[view][chunk], key = box, appendBox(key, box)
	}
	return key
}

func appendBox(key []byte, b region.Box) []byte {
	return appendNumbers(appendNumbers(key, b.Min[:]...), b.Max[:]...)
}

func appendNumbers(key []byte, numbers ...int) []byte {
	for _, n := range numbers {
		key = binary.AppendVarint(key, int64(n))
	}
	return key
}

// find returns the task that has been made for a layout, or nil. c.key holds all else that
// the task's touches depend on, and starts differently for each kind of task.
func (c *Cluster) find(l *layout) *task {
	l.keyStart = len(c.key)
	c.key = l.appendKey(c.key)
	return c.tasks[string(c.key)]
}

// keep makes the task that find has just missed. It keeps l.
func (c *Cluster) keep(name string, l *layout, touches func(part region.Box) []planner.Touch) *task {
	t := &task{Task: planner.Task{Name: name, Split: l.split, Touches: touches}}
	var names []string
	for _, v := range l.views {
		t.Buffers, names = append(t.Buffers, v.planned), append(names, v.planned.Name)
	}
	t.text = fmt.Sprintf("%s(%s) over %v", name, strings.Join(names, ", "), l.split.Grid)
	t.digest = digest(name + string(c.key[l.keyStart:]))
	if len(c.tasks) == maxTasks {
		for _, old := range c.tasks {
			old.Forget()
		}
		clear(c.tasks)
	}
	c.tasks[string(c.key)] = t
	return t
}

// issue plans a task and starts it. extra hashes whatever else the ranks must agree on.
// Unless this is a dry run, start is called to submit the chunks.
func (c *Cluster) issue(t *task, extra uint64, start func(p *plan.Plan, tag int)) error {
	tag, err := c.job.Note(t.text, t.digest+extra)
	if err != nil {
		return err
	}
	p, err := c.planner.Plan(&t.Task)
	if err == nil {
		err = c.carryOut(p, tag, start)
	} else if c.executor != nil {
		c.executor.wait() // an earlier fault may be the cause
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	return nil
}

func (c *Cluster) carryOut(p *plan.Plan, tag int, start func(*plan.Plan, int)) error {
	if c.observe != nil {
		c.observe(p)
	}
	if c.executor == nil {
		return nil
	}
	if err := c.executor.prepare(p, tag); err != nil {
		return err
	}
	start(p, tag)
	c.executor.finish(p)
	return nil
}
