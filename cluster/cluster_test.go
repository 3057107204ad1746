package cluster_test

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/cluster"
	"github.com/weft-gpu/weft/cluster/internal/mpi"
	"github.com/weft-gpu/weft/cluster/plan"
)

func TestRanksMoveOnlyTheHalo(t *testing.T) {
	const width, height, steps = 40, 60, 20
	moved, plans := 0, map[*plan.Plan]bool{}
	c := open(t, cluster.WithPlans(func(p *plan.Plan) {
		plans[p] = true
		for _, m := range p.Receives {
			moved += m.Bytes()
		}
		for _, c := range p.Copies {
			moved += c.Box.Volume() * c.To.Buffer.ElementSize
		}
	}))
	u, next := newBuffer(t, c, "u", width, height), newBuffer(t, c, "next", width, height)
	must(t, u.Fill(1))
	for range steps {
		must(t, c.Submit(smoothOp(weft.Grid(width, height), next, u, [3]int{1, 1}), cluster.Chunks(3)))
		u, next = next, u
	}
	halos := 2 * len(c.Devices())
	if c.Rank() == 0 {
		halos--
	}
	if c.Rank() == c.Ranks()-1 {
		halos--
	}
	if want := steps * halos * width * 4; moved != want || len(plans) > 6 {
		t.Errorf("%d bytes came in by %d plans, want %d bytes by a few", moved, len(plans), want)
	}
	want := uint32(1)
	for range steps {
		want *= 40
	}
	if got := read(t, u, u.Box()); slices.Min(got) != want || slices.Max(got) != want {
		t.Errorf("got %d to %d, want %d", slices.Min(got), slices.Max(got), want)
	}
}

func TestRanksAllocateOnlyWhatTheyTouch(t *testing.T) {
	const side = 1 << 28 // 256 PiB in all
	c := open(t)
	b := newBuffer(t, c, "vast", side, side)
	for _, corner := range []int{0, side - 8} {
		must(t, c.Submit(numberOp(weft.Grid(8, 8).Offset(corner, corner), b, 0)))
	}
	if got, want := read(t, b, flat(side-1, side, side-1, side))[0], uint32((101*(side-1)+56)%(1<<32)); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func TestRanksWithNoWorkLeaveReductionsAlone(t *testing.T) {
	c := open(t)
	least, scaled := newBuffer(t, c, "least", 1), newBuffer(t, c, "scaled", 9)
	for n, want := range []uint32{1<<32 - 1, 12, 12} {
		b := newBuffer(t, c, "few", n)
		must(t, c.Submit(numberOp(weft.Grid(n), b, 5)), cluster.Reduce(least, b, algo.Min[uint32]()))
		// A kernel on every device can use the result.
		must(t, c.Submit(smoothOp(weft.Grid(9), scaled, least, [3]int{})))
		if got := read(t, scaled, scaled.Box()); !slices.Equal(got, slices.Repeat([]uint32{40 * want}, 9)) {
			t.Errorf("for %d elements got %v, want 40 times %d", n, got, want)
		}
	}
}

func TestRanksRunHostTasks(t *testing.T) {
	c := open(t)
	b, onces, collectives := newBuffer(t, c, "b", 2), 0, 0
	must(t, c.Once(func(task *cluster.Task) error {
		values, _ := b.In(task)
		onces += copy(values, []uint32{3, 4})
		return nil
	}, cluster.Writes(b, cluster.All())))
	must(t, c.PerChunk(b.Box(), func(task *cluster.Task) error {
		values, box := b.In(task)
		for i := range values {
			values[i] += uint32(10 * (task.Chunk().Min[0] + i + 1))
		}
		if box != task.Chunk() {
			return fmt.Errorf("chunk %v sees %v", task.Chunk(), box)
		}
		return nil
	}, cluster.Updates(b, cluster.OneToOne())))
	must(t, c.Collective(b.Box(), func(task *cluster.Task, comm *cluster.Comm) error {
		collectives++
		values, _ := b.In(task)
		var text []byte
		for _, v := range values {
			text = fmt.Append(text, v, ";")
		}
		all, err := comm.AllGather(text)
		if got := string(bytes.Join(all, nil)); err != nil || got != "13;24;" || len(all) != c.Ranks() || comm.Rank() != c.Rank() {
			return fmt.Errorf("gathered %q: %w", all, err)
		}
		return comm.Barrier()
	}, cluster.Reads(b, cluster.OneToOne())), c.Wait())
	if collectives != 1 || (onces == 2) != (c.Rank() == 0) {
		t.Errorf("rank %d had %d collective calls, and set %d elements once", c.Rank(), collectives, onces)
	}
}

func TestRunningAheadIsBounded(t *testing.T) {
	c := open(t, onCPUs(1))
	var submitted, lead atomic.Int64
	for i := range int64(20_000) {
		must(t, c.Once(func(*cluster.Task) error {
			for i == 0 && submitted.Load() < 1000 { // it does run ahead
				runtime.Gosched()
			}
			lead.Store(max(lead.Load(), submitted.Load()-i))
			return nil
		}))
		submitted.Add(1)
	}
	if must(t, c.Wait()); lead.Load() < 1000 || lead.Load() > 5000 {
		t.Errorf("the program was up to %d tasks ahead", lead.Load())
	}
}

// Ranks that need nothing from each other still compare their submissions as they go.
func TestRanksGoFarWithoutMessages(t *testing.T) {
	c := open(t, onCPUs(1))
	b := newBuffer(t, c, "b", 8)
	for i := range uint32(10_000) {
		must(t, b.Fill(i))
	}
	if got := read(t, b, b.Box()); !slices.Equal(got, slices.Repeat([]uint32{9999}, 8)) {
		t.Errorf("got %v", got)
	}
}

func TestRanksTakeTheirDefaultDevices(t *testing.T) {
	preferred, err := weft.Preferred()
	c, openErr := cluster.Open()
	must(t, err, openErr)
	var want []string
	for i, info := range preferred {
		if !mpi.Launched() || i == c.Rank()%len(preferred) {
			want = append(want, info.Name)
		}
	}
	if got := c.Devices(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	must(t, c.Close())
}
