package cluster_test

import (
	"errors"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster"
	"github.com/weft-gpu/weft/cluster/internal/mpi"
	"github.com/weft-gpu/weft/internal/testdev"
)

// Tests named TestRanks... run here, over several devices, and again as the ranks of MPI jobs.
func TestMain(m *testing.M) {
	if !mpi.Launched() {
		os.Exit(m.Run())
	}
	keeper, err := cluster.Open(onCPUs(1)) // of MPI, between the tests' clusters
	if err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	if err := keeper.Close(); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func onCPUs(n int) cluster.Option {
	return cluster.WithDevices(slices.Repeat([]weft.Option{weft.WithName("cpu")}, n)...)
}

// everyDevice has all that are here, of every backend, and at least three.
func everyDevice(t *testing.T) cluster.Option {
	if present == nil {
		testdev.Each(t, func(_ *testing.T, dev *weft.Device) { present = append(present, weft.WithIndex(dev.Info().Index)) })
	}
	return cluster.WithDevices(slices.Repeat(present, 3)[:max(len(present), 3)]...)
}

var present []weft.Option

// open returns a cluster of several devices: the job's default ones, or else everyDevice.
func open(t *testing.T, opts ...cluster.Option) *cluster.Cluster {
	t.Helper()
	if !mpi.Launched() {
		opts = append([]cluster.Option{everyDevice(t)}, opts...)
	}
	c, err := cluster.Open(opts...)
	must(t, err)
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func newBuffer(t testing.TB, c *cluster.Cluster, name string, size ...int) *cluster.Buffer[uint32] {
	t.Helper()
	b, err := cluster.NewBuffer[uint32](c, name, size...)
	must(t, err)
	return b
}

func volume(b weft.Box) int {
	return (b.Max[0] - b.Min[0]) * (b.Max[1] - b.Min[1]) * (b.Max[2] - b.Min[2])
}

func flat(x0, x1, y0, y1 int) weft.Box {
	return weft.Box{Min: [3]int{x0, y0, 0}, Max: [3]int{x1, y1, 1}}
}

func read(t *testing.T, b *cluster.Buffer[uint32], box weft.Box) []uint32 {
	t.Helper()
	values := make([]uint32, volume(box))
	must(t, b.Read(box, values))
	return values
}

// endsWith closes a cluster that is to have failed, and returns the fault in its error, if any.
func endsWith(t *testing.T, c *cluster.Cluster, want ...string) (fault *weft.Fault) {
	t.Helper()
	err := c.Close()
	for _, part := range want {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
	errors.As(err, &fault)
	return fault
}
