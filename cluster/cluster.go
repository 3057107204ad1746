package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"sync"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster/internal/job"
	"github.com/weft-gpu/weft/cluster/internal/mpi"
	"github.com/weft-gpu/weft/cluster/internal/planner"
	"github.com/weft-gpu/weft/cluster/plan"
)

// Cluster is this rank's part in a job.
type Cluster struct {
	job     *job.Job
	ranks   int
	observe func(*plan.Plan)

	mu       sync.Mutex
	closed   bool
	planner  planner.Planner
	executor *executor // nil in a dry run
	tasks    map[string]*task

	// Room for Submit, which is called at every step.
	key    []byte
	params []weft.ViewParam
	views  []view
}

// Open joins the job that mpirun or srun has started, and waits for its other ranks. The
// ranks of a machine take the devices of [weft.Preferred] in turn, one each. With no
// launcher there is one rank, which takes them all.
//
// MPI cannot start twice, so under a launcher Open fails once all clusters have been closed.
func Open(opts ...Option) (*Cluster, error) {
	o := options{patience: time.Minute}
	for _, opt := range opts {
		opt(&o)
	}
	c := &Cluster{job: job.Alone(), observe: o.observe, tasks: map[string]*task{}}
	var err error
	switch dry := o.dry; {
	case o.patience < time.Second:
		return nil, fmt.Errorf("cluster: patience must be at least a second, not %v", o.patience)
	case dry != nil && (dry.rank < 0 || dry.rank >= dry.ranks || dry.devices < 1):
		return nil, fmt.Errorf("cluster: there is no rank %d of %d with %d devices each", dry.rank, dry.ranks, dry.devices)
	case dry != nil:
		c.ranks, c.planner = dry.ranks, planner.Planner{Rank: dry.rank, Devices: dry.devices}
		return c, nil
	case mpi.Launched():
		if c.job, err = job.Join(o.patience); err != nil {
			return nil, fmt.Errorf("cluster: %w", err)
		}
	}
	if err := c.start(o.devices); err != nil {
		_ = c.job.Fail(err) // Close returns it
		return nil, c.Close()
	}
	return c, nil
}

func (c *Cluster) start(choices []weft.Option) (err error) {
	if len(choices) == 0 {
		preferred, err := weft.Preferred()
		if err != nil {
			return err
		}
		for _, info := range ownDevices(preferred, mpi.Launched(), c.job.Local) {
			choices = append(choices, weft.WithIndex(info.Index))
		}
	}
	c.ranks, c.planner, c.executor = c.job.Size, planner.Planner{Rank: c.job.Rank, Devices: len(choices)}, newExecutor(c.job)
	if err := c.executor.open(choices); err != nil {
		return err
	}
	return c.wait(fmt.Sprintf("Open with %d devices", len(choices)))
}

func ownDevices(preferred []weft.DeviceInfo, launched bool, localRank int) []weft.DeviceInfo {
	if launched {
		return preferred[localRank%len(preferred):][:1]
	}
	return preferred
}

// Rank is this process's number, from 0.
func (c *Cluster) Rank() int { return c.planner.Rank }

// Ranks is the number of processes.
func (c *Cluster) Ranks() int { return c.ranks }

// Devices names this rank's. A dry run has none.
func (c *Cluster) Devices() (names []string) {
	if c.executor != nil {
		for _, d := range c.executor.devices {
			names = append(names, d.Name())
		}
	}
	return names
}

var errClosed = fmt.Errorf("cluster: use after Close: %w", weft.ErrClosed)

// do runs a call of the API, whose error ends the job.
func (c *Cluster) do(call func() error) error {
	if c == nil || c.job == nil {
		return errors.New("cluster: the Cluster did not come from Open, or the Buffer from NewBuffer")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return errClosed
	} else if err := c.job.Err(); err != nil {
		return err
	}
	if err := call(); err != nil {
		return c.job.Fail(err)
	}
	return nil
}

// note records a call that is fully described by text.
func (c *Cluster) note(text string) (tag int, err error) { return c.job.Note(text, digest(text)) }

func digest(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

// Wait waits until every rank has called it and finished all that was submitted before.
// It returns the first error of any of them.
func (c *Cluster) Wait() error { return c.do(func() error { return c.wait("Wait") }) }

func (c *Cluster) wait(call string) error {
	tag, _ := c.note(call) // even a failed job waits for its own work, which may use the caller's memory
	if c.executor != nil {
		c.executor.wait()
	}
	return c.job.Sync(tag)
}

// Close is [Cluster.Wait], and then frees the buffers and devices and leaves the job. Every
// rank must call it before it exits. Closing again does nothing.
func (c *Cluster) Close() error {
	if c == nil || c.job == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.closed, c.tasks = true, nil
	_ = c.wait("Close") // the job keeps the error
	var err error
	if c.executor != nil {
		err = c.executor.close()
	}
	return cmp.Or(c.job.Close(), err)
}
