package cluster

import (
	"fmt"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster/internal/planner"
	"github.com/weft-gpu/weft/cluster/internal/region"
	"github.com/weft-gpu/weft/cluster/plan"
)

// Submit shares a kernel's launch out among all devices, and does not wait for it. All the
// kernel's memory must be views of this cluster's buffers. The results are those of one
// device running the submissions in order.
//
// It returns what is wrong with the launch, or the error that has ended the cluster. A
// fault in this launch comes from a later call, and at the latest from [Cluster.Wait].
func (c *Cluster) Submit(op weft.Op, hints ...Hint) error {
	return c.do(func() error {
		launch, err := weft.Inspect(op)
		if err != nil {
			return err
		}
		t, err := c.taskOf(launch, hints)
		if err != nil {
			return fmt.Errorf("%s: %w", launch.Name(), err)
		}
		var fingerprint uint64
		if c.job.Size > 1 {
			fingerprint = launch.Fingerprint()
		}
		return c.issue(t, fingerprint, func(p *plan.Plan, _ int) { c.executor.launch(launch, p.Chunks, c.windowsOf(t, p)) })
	})
}

func (e *executor) launch(l weft.Launch, chunks []plan.Chunk, windows [][]weft.Window) {
	for i := range chunks {
		e.devices[chunks[i].Device].compute.Submit(l.Part(weft.Box(chunks[i].Box), windows[i]...))
	}
}

func (c *Cluster) taskOf(launch weft.Launch, hints []Hint) (*task, error) {
	c.params, c.views = launch.AppendViews(c.params[:0]), c.views[:0]
	for i := range c.params {
		param := &c.params[i]
		own, ok := param.Viewer.(viewer)
		if !ok {
			return nil, fmt.Errorf("argument %s is a %T, not a cluster's buffer", param.Name, param.Viewer)
		}
		c.views = append(c.views, own.asView())
		if err := c.views[i].check(c); err != nil {
			return nil, fmt.Errorf("argument %s: %w", param.Name, err)
		}
	}
	l := layout{split: c.byDevice(region.Box(launch.Grid()), launch.Step()), views: c.views}
	for _, hint := range hints {
		if l.split.Tiles = l.split.Tiles || hint.tiles; hint.chunks != nil {
			l.split.Parts = *hint.chunks
		}
	}
	if n := l.split.Parts; n < 1 || n > maxChunks {
		return nil, fmt.Errorf("a device can have 1 to %d chunks, not %d", maxChunks, n)
	}
	c.key = launch.AppendKey(append(c.key[:0], 'L'))
	if t := c.find(&l); t != nil {
		return t, nil
	}
	kept := l
	kept.views = slices.Clone(l.views)
	if c.executor != nil {
		c.executor.declared.add(launch.Name(), &kept)
	}
	return c.keep(launch.Name(), &kept, touchesOf(launch, slices.Clone(c.params), &kept)), nil
}

// touchesOf takes a view's pattern if it has one, and otherwise its footprint.
func touchesOf(launch weft.Launch, params []weft.ViewParam, l *layout) func(region.Box) []planner.Touch {
	arrays := make([]weft.Box, len(l.views))
	for i, v := range l.views {
		arrays[i] = weft.Box(v.planned.Box)
	}
	return func(part region.Box) []planner.Touch {
		touches := make([]planner.Touch, len(arrays))
		for i, f := range launch.Footprints(weft.Box(part), arrays...) {
			touches[i] = planner.Touch{Reads: boxes(f.Reads), Writes: boxes(f.Writes), Covers: boxes(f.Covers)}
			if l.views[i].pattern.kind != inferred {
				// A view that is read only where it has just been written needs nothing.
				touches[i] = declared(l.box(i, part), len(f.Reads) > 0, params[i].Writes, touches[i].Covers)
			}
		}
		return touches
	}
}

func declared(box region.Box, reads, writes bool, covers []region.Box) planner.Touch {
	touch := planner.Touch{Covers: covers}
	if reads {
		touch.Reads = []region.Box{box}
	}
	if writes {
		touch.Writes = []region.Box{box}
	}
	return touch
}

func boxes(list []weft.Box) []region.Box {
	converted := make([]region.Box, len(list))
	for i, b := range list {
		converted[i] = region.Box(b)
	}
	return converted
}

// maxWindows bounds the plans that a task keeps windows for.
const maxWindows = 16

// windowsOf returns those of each chunk. They last, because a plan comes again only
// while its stores are the same.
func (c *Cluster) windowsOf(t *task, p *plan.Plan) [][]weft.Window {
	all, ok := t.windows[p]
	if ok {
		return all
	}
	for _, chunk := range p.Chunks {
		windows := make([]weft.Window, len(chunk.Views))
		for i, v := range chunk.Views {
			b := c.views[i].buffer
			windows[i] = b.window(c.executor.memory(v.Store, chunk.Device), weft.Box(v.Store.Box), weft.Box(v.Box), weft.Box(b.planned.Box))
		}
		all = append(all, windows)
	}
	if t.windows == nil || len(t.windows) == maxWindows {
		t.windows = map[*plan.Plan][][]weft.Window{}
	}
	t.windows[p] = all
	return all
}
