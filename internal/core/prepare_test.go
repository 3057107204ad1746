package core

import (
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// meetAtLoad has each Load wait until n are in progress, and counts them.
func meetAtLoad(g *fakeGPU, n int32) *atomic.Int32 {
	loads, met := new(atomic.Int32), make(chan struct{})
	g.before = func(call string) error {
		if call == "Load" {
			if loads.Add(1) == n {
				close(met)
			}
			<-met
		}
		return nil
	}
	return loads
}

func TestKernelsAreBuiltSideBySide(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	for name, build := range map[string]func(*Device, []Op) Op{
		"Prepare": func(d *Device, ops []Op) Op { return must(Sequence(ops), d.Prepare(ops)) },
		"Record":  func(d *Device, ops []Op) Op { return must(d.Record(ops)).Op() },
	} {
		t.Run(name, func(t *testing.T) {
			g := newFakeGPU(t)
			loads, d := meetAtLoad(g, 3), g.open()
			y := must(Alloc[int64](d, 1, true))
			var ops []Op
			for _, k := range []*addKernel{{}, {}, {}} {
				ops = append(ops, Compose(func(c *Composer) error {
					for range 10 {
						c.Add(k.op(grid(1), y, 1))
					}
					return nil
				}))
			}
			op := build(d, ops)
			wantContents(t, y, 0)
			check(t, run(d, op))
			if wantContents(t, y, 30); loads.Load() != 3 {
				t.Errorf("loaded %d programs for three kernels", loads.Load())
			}
		})
	}
}

func TestConcurrentCallersShareOneBuild(t *testing.T) {
	const callers = 8
	g, add := newFakeGPU(t), new(addKernel)
	var arrived, done sync.WaitGroup
	var loads atomic.Int32
	g.before = func(call string) error {
		if call == "Load" {
			loads.Add(1)
			arrived.Wait()
		}
		return nil
	}
	d := g.open()
	y := must(Alloc[int64](d, 1, true))
	arrived.Add(callers)
	for i := range callers {
		ops := []Op{Compose(func(c *Composer) error {
			arrived.Done()
			c.Add(add.op(grid(1), y, 1))
			return nil
		})}
		done.Go(func() { check(t, []func([]Op) error{d.Run, d.Prepare}[i%2](ops)) })
	}
	done.Wait()
	if wantContents(t, y, callers/2); add.compiles.Load() != 1 || loads.Load() != 1 {
		t.Errorf("compiled %d times and loaded %d", add.compiles.Load(), loads.Load())
	}
}

func TestPrepareReportsTheEarliestFailure(t *testing.T) {
	d := newFakeGPU(t).open()
	y, first := must(Alloc[int64](d, 1, true)), errors.New("first")
	kernels := []*addKernel{{}, {broken: first}, {broken: errors.New("second")}}
	err := d.Prepare([]Op{kernels[0].op(grid(1), y, 1), kernels[1].op(grid(1), y, 1), kernels[2].op(grid(1), y, 1)})
	if !errors.Is(err, first) || !strings.Contains(err.Error(), "launch 1: add") {
		t.Errorf("got %v", err)
	}
}
