package planner

import (
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/cluster/internal/region"
	"github.com/weft-gpu/weft/cluster/plan"
)

func box(x0, x1, y0, y1 int) region.Box {
	return region.Box{Min: [3]int{x0, y0, 0}, Max: [3]int{x1, y1, 1}}
}

func splitOf(grid region.Box, places int) Split {
	return Split{Grid: grid, Step: [3]int{1, 1, 1}, Places: places, Stride: 1, Parts: 1}
}

func overwrites(b region.Box) Touch { return Touch{Writes: []region.Box{b}, Covers: []region.Box{b}} }

func moved(b region.Box, axis, by int) region.Box {
	b.Min[axis], b.Max[axis] = b.Min[axis]+by, b.Max[axis]+by
	return b
}

// heat is one rank's view of a five-point stencil between two buffers.
type heat struct {
	Planner
	split Split
	u     [2]*Buffer
}

func newHeat(t *testing.T, rank int, split Split) *heat {
	h := &heat{Planner: Planner{Rank: rank, Devices: 1}, split: split}
	h.u = [2]*Buffer{h.NewBuffer("a", split.Grid, 4), h.NewBuffer("b", split.Grid, 4)}
	h.must(t, &Task{Name: "fill", Split: split, Buffers: h.u[:1], Touches: func(part region.Box) []Touch { return []Touch{overwrites(part)} }})
	return h
}

func (h *heat) step(from int) *Task {
	return &Task{Name: "step", Split: h.split, Buffers: []*Buffer{h.u[1-from], h.u[from]}, Touches: func(part region.Box) []Touch {
		return []Touch{overwrites(part), {Reads: []region.Box{moved(part, 0, -1), moved(part, 0, 1), moved(part, 1, -1), moved(part, 1, 1)}}}
	}}
}

func (h *heat) must(t *testing.T, task *Task) *plan.Plan {
	t.Helper()
	p, err := h.Plan(task)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func boxesOf(messages []plan.Message) (boxes []region.Box) {
	for _, m := range messages {
		boxes = append(boxes, m.Box)
	}
	return boxes
}

func TestTilesExchangeEdgesAndNoCorners(t *testing.T) {
	split := splitOf(box(0, 30, 0, 30), 9)
	split.Tiles = true
	h := newHeat(t, 4, split)
	p := h.must(t, h.step(0))
	if got, want := boxesOf(p.Receives), []region.Box{box(10, 20, 9, 10), box(9, 10, 10, 20), box(20, 21, 10, 20), box(10, 20, 20, 21)}; !slices.Equal(got, want) {
		t.Errorf("it receives %v, want %v", got, want)
	}
	if got, want := boxesOf(p.Sends), []region.Box{box(10, 20, 10, 11), box(10, 11, 10, 20), box(19, 20, 10, 20), box(10, 20, 19, 20)}; !slices.Equal(got, want) {
		t.Errorf("it sends %v, want %v", got, want)
	}
	if again := h.must(t, h.step(0)); len(again.Sends)+len(again.Receives)+len(again.Allocate) > 0 {
		t.Errorf("reading the same again needs %+v", again)
	}
}

func TestHalosTravelWhileTheInteriorIsComputed(t *testing.T) {
	split := splitOf(box(0, 8, 0, 90), 3)
	split.Parts = 3
	h := newHeat(t, 1, split)
	h.must(t, h.step(0)) // these two make room for the halos
	h.must(t, h.step(1))
	g := plan.NewGraph(h.must(t, h.step(0)), h.must(t, h.step(1)))
	for _, c := range []struct {
		a, b       string
		concurrent bool
	}{
		{"receive a [0,8)x[29,30) from rank 0", "step [0,8)x[40,50) on device 0", true},
		{"send a [0,8)x[59,60) to rank 2", "step [0,8)x[40,50) on device 0", true},
		{"receive a [0,8)x[29,30) from rank 0", "step [0,8)x[30,40) on device 0", false},
		{"step [0,8)x[30,40) on device 0", "send b [0,8)x[30,31) to rank 0", false},
		{"step [0,8)x[50,60) on device 0", "send b [0,8)x[30,31) to rank 0", true},
	} {
		find := func(label string) int { return slices.IndexFunc(g, func(s plan.Step) bool { return s.Label == label }) }
		if a, b := find(c.a), find(c.b); a < 0 || b < a || g.Concurrent(a, b) != c.concurrent {
			t.Errorf("%s, then %s: concurrent should be %v, in\n%s", c.a, c.b, c.concurrent, g.Graphviz())
		}
	}
	if first := h.must(t, h.step(0)).Chunks[0].Box; first != box(0, 8, 40, 50) {
		t.Errorf("the first chunk is %v, not the interior", first)
	}
}

func TestRepeatedStepsReuseTheirPlans(t *testing.T) {
	h := newHeat(t, 2, splitOf(box(0, 8, 0, 64), 4))
	steps, plans := [2]*Task{h.step(0), h.step(1)}, map[*plan.Plan]bool{}
	for i := range 1000 {
		plans[h.must(t, steps[i%2])] = true
	}
	if len(plans) > 6 {
		t.Errorf("1000 steps took %d plans", len(plans))
	}
}

func TestStateIsBoundedWhenNoStepRepeats(t *testing.T) {
	h := newHeat(t, 2, splitOf(box(0, 8, 0, 64), 4))
	for i := range 1000 {
		h.must(t, h.step(i%2))
	}
	if b := h.u[0]; len(b.seen) > maxSeen || len(b.now.encode()) > 200 {
		t.Errorf("it keeps %d states, and the last is %+v", len(b.seen), b.now)
	}
}

func TestMistakesNameTheBufferAndTheBox(t *testing.T) {
	for want, touch := range map[string]Touch{
		`chunks [0,4) and [4,8) may both write [0,4) of buffer "x"`:       {Writes: []region.Box{box(0, 4, 0, 1)}},
		`chunk [0,4) reads [2,6) of buffer "x", which nobody has written`: {Reads: []region.Box{box(2, 6, 0, 1)}},
	} {
		p := Planner{Devices: 2}
		x := p.NewBuffer("x", box(0, 8, 0, 1), 4)
		_, err := p.Plan(&Task{Split: splitOf(x.Box, 2), Buffers: []*Buffer{x}, Touches: func(region.Box) []Touch { return []Touch{touch} }})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
