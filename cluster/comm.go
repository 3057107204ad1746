package cluster

import (
	"fmt"
	"slices"

	"github.com/weft-gpu/weft/cluster/internal/job"
)

// Comm links the calls of one [Cluster.Collective] task, until they return. All of them must
// make the same calls on it. If the cluster fails meanwhile, those return its error.
type Comm struct {
	job *job.Job
	tag int
}

// Rank is the caller's number, from 0.
func (c *Comm) Rank() int { return c.job.Rank }

// Ranks is the number of callers.
func (c *Comm) Ranks() int { return c.job.Size }

// Barrier waits for all ranks.
func (c *Comm) Barrier() error { return c.job.Barrier(c.tag) }

// AllGather returns each rank's data, which may differ in length.
func (c *Comm) AllGather(data []byte) ([][]byte, error) {
	return c.AllToAll(slices.Repeat([][]byte{data}, c.Ranks()))
}

// AllToAll sends out[r] to each rank r, and returns what each has sent to the caller.
func (c *Comm) AllToAll(out [][]byte) ([][]byte, error) {
	if len(out) != c.Ranks() {
		return nil, c.job.Fail(fmt.Errorf("AllToAll has data for %d ranks, but there are %d", len(out), c.Ranks()))
	}
	return c.job.AllToAll(c.tag, out)
}
