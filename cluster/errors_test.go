package cluster_test

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/cluster"
)

const side = 30

type buffer = cluster.Buffer[uint32]

// openPair returns a cluster with two square buffers, of which the first has been written.
func openPair(t *testing.T, opts ...cluster.Option) (c *cluster.Cluster, u, next *buffer) {
	c = open(t, opts...)
	u, next = newBuffer(t, c, "u", side, side), newBuffer(t, c, "next", side, side)
	must(t, u.Fill(1), c.Wait()) // so that no rank hears of a failure before it is here
	return c, u, next
}

// inOrder makes all ranks take the cases alike.
func inOrder[V any](cases map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, name := range slices.Sorted(maps.Keys(cases)) {
			if !yield(name, cases[name]) {
				return
			}
		}
	}
}

// keepStepping leaves messages under way, or waiting for a rank that has failed.
func keepStepping(c *cluster.Cluster, u, next *buffer) {
	for i := 0; i < 10 && c.Submit(smoothOp(weft.Grid(side, side), u, next, [3]int{1, 1})) == nil; i++ {
		u, next = next, u
	}
}

func TestRanksAllGetOneRanksFault(t *testing.T) {
	for want, launch := range inOrder(map[string]func(u, next *buffer) weft.Op{
		"assertion failed: it.Y() != row": func(_, next *buffer) weft.Op { return failAtOp(weft.Grid(side, side), next, side-1) },
		"nil pointer dereference": func(_, next *buffer) weft.Op {
			return followNilOp(weft.Grid(side, side), next.With(cluster.OneToOne()))
		},
	}) {
		c, u, next := openPair(t)
		_ = c.Submit(launch(u, next))
		keepStepping(c, u, next)
		if fault := endsWith(t, c, want); fault == nil || fault.File != "kernels_test.go" || fault.Line == 0 {
			t.Errorf("the fault is %#v", fault)
		}
	}
}

func TestRanksFaultOutsideTheDeclaredPattern(t *testing.T) {
	c, u, next := openPair(t, onCPUs(2))
	// After this the devices hold the rows that the narrow pattern leaves out.
	must(t, c.Submit(smoothOp(weft.Grid(side, side), next, u, [3]int{2, 2})), c.Wait())
	_ = c.Submit(smoothOp(weft.Grid(side, side), next, u.With(cluster.Neighbourhood(2, 1)), [3]int{2, 2}))
	if fault := endsWith(t, c, "kernels_test.go:15: view index out of range: y is", "allow that item's chunk [0,", `of buffer "u"`); fault == nil || fault.Kernel != "smooth" {
		t.Errorf("the fault is %#v", fault)
	}
}

func TestRanksAllHearOfAMistake(t *testing.T) {
	grid, idle := weft.Grid(side, side), func(*cluster.Task) error { return nil }
	for _, mistake := range []struct {
		want []string
		make func(c *cluster.Cluster, u, next *buffer) error
	}{
		{[]string{"overlapping writes", `[0,4) of buffer "u"`}, func(c *cluster.Cluster, u, _ *buffer) error {
			return c.Submit(numberOp(grid, u.With(cluster.Fixed(flat(0, 4, 0, 1))), 0))
		}},
		{[]string{`reads [3,4)x[7,8) of buffer "next", which nobody has written`}, func(c *cluster.Cluster, u, next *buffer) error {
			return c.Submit(smoothOp(weft.Grid(1, 1).Offset(3, 7), u, next, [3]int{}))
		}},
		{[]string{"host task: disk full"}, func(c *cluster.Cluster, _, _ *buffer) error {
			return c.Collective(weft.Box{}, func(_ *cluster.Task, comm *cluster.Comm) error {
				if comm.Rank() == comm.Ranks()-1 {
					return errors.New("disk full")
				}
				return comm.Barrier()
			})
		}},
		{[]string{"host task panicked", "not one that the running host task declared"}, func(c *cluster.Cluster, u, _ *buffer) error {
			return c.Once(func(task *cluster.Task) error { u.In(task); return idle(task) })
		}},
	} {
		c, u, next := openPair(t, onCPUs(2))
		_ = mistake.make(c, u, next)
		_ = endsWith(t, c, mistake.want...)
	}
}

func TestRanksMustSubmitAlike(t *testing.T) {
	for want, stray := range inOrder(map[string]func(c *cluster.Cluster, u, next *buffer, odd int) error{
		"smooth(next, u) over [0,30)x[0,29)": func(c *cluster.Cluster, u, next *buffer, odd int) error {
			return c.Submit(smoothOp(weft.Grid(side, side-odd), next, u, [3]int{1, 1}))
		},
		"the same with other arguments": func(_ *cluster.Cluster, _, next *buffer, odd int) error { return next.Fill(uint32(odd)) },
		"Close": func(c *cluster.Cluster, u, next *buffer, odd int) error {
			if odd == 1 {
				return nil
			}
			return c.Submit(smoothOp(weft.Grid(side, side), next, u, [3]int{1, 1}))
		},
	}) {
		c, u, next := openPair(t, onCPUs(1))
		if c.Ranks() == 1 {
			t.Skip("it needs several ranks")
		}
		_ = stray(c, u, next, (c.Rank()+1)/c.Ranks())
		_ = endsWith(t, c, "submissions differ: number 5", want)
	}
}

func TestBadInputIsAnError(t *testing.T) {
	type call = func(c *cluster.Cluster, u *buffer) error
	grid, idle := weft.Grid(side, side), func(*cluster.Task) error { return nil }
	with := func(p cluster.Pattern) call {
		return func(c *cluster.Cluster, u *buffer) error { return c.Submit(numberOp(grid, u.With(p), 0)) }
	}
	sized := func(size ...int) call {
		return func(c *cluster.Cluster, _ *buffer) error {
			_, err := cluster.NewBuffer[int](c, "x", size...)
			return err
		}
	}
	_, other, _ := openPair(t, onCPUs(1))
	for want, bad := range map[string]call{
		"needs 1 to 3 sizes":              sized(),
		"negative":                        sized(-1),
		"overflows":                       sized(1<<31, 1<<31),
		"cannot hold pointers":            func(c *cluster.Cluster, _ *buffer) error { _, err := cluster.NewBuffer[string](c, "x", 1); return err },
		"not a kernel's launch":           func(c *cluster.Cluster, _ *buffer) error { return c.Submit(weft.Sequence()) },
		"not a cluster's buffer":          func(c *cluster.Cluster, _ *buffer) error { return c.Submit(numberOp(grid, weft.Buffer[uint32]{}, 0)) },
		"did not come from NewBuffer":     func(c *cluster.Cluster, _ *buffer) error { return c.Submit(numberOp(grid, (*buffer)(nil), 0)) },
		"belongs to another Cluster":      func(c *cluster.Cluster, _ *buffer) error { return c.Submit(numberOp(grid, other, 0)) },
		`"u": buffer was freed`:           func(_ *cluster.Cluster, u *buffer) error { u.Free(); u.Free(); return u.Fill(0) },
		"chunks, not 0":                   func(_ *cluster.Cluster, u *buffer) error { return u.Fill(0, cluster.Chunks(0)) },
		"none negative":                   with(cluster.Neighbourhood(-1)),
		"no axis 3":                       with(cluster.WholeAxis(3)),
		"Custom is nil":                   with(cluster.Custom(nil)),
		`[0,31) is not within buffer "u"`: with(cluster.Fixed(flat(0, 31, 0, 1))),
		"the slice has 0 elements":        func(_ *cluster.Cluster, u *buffer) error { return u.Read(u.Box(), nil) },
		"Write: [-1,0) is not within":     func(_ *cluster.Cluster, u *buffer) error { return u.Write(flat(-1, 0, 0, 1), []uint32{0}) },
		"needs 1":                         func(_ *cluster.Cluster, u *buffer) error { return cluster.Reduce(u, u, algo.Sum[uint32]()) },
		"its function is nil":             func(c *cluster.Cluster, _ *buffer) error { return c.Collective(weft.Box{}, nil) },
		"needs a pattern":                 func(c *cluster.Cluster, u *buffer) error { return c.Once(idle, cluster.Reads(u, cluster.Pattern{})) },
		"declared twice": func(c *cluster.Cluster, u *buffer) error {
			return c.Once(idle, cluster.Reads(u, cluster.All()), cluster.Writes(u, cluster.All()))
		},
		`of buffer "vast" on cpu`: func(c *cluster.Cluster, _ *buffer) error { return newBuffer(t, c, "vast", 1<<50).Fill(0) },
	} {
		c, u, _ := openPair(t, onCPUs(1))
		if err := bad(c, u); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		_ = endsWith(t, c, want)
		if err := c.Wait(); !errors.Is(err, weft.ErrClosed) {
			t.Errorf("after Close, Wait gives %v", err)
		}
	}
	for _, opt := range []cluster.Option{cluster.DryRun(4, 4, 1), cluster.WithPatience(0), cluster.WithDevices(weft.WithName("no such"))} {
		if _, err := cluster.Open(opt); err == nil {
			t.Error("a bad option passed")
		}
	}
}
