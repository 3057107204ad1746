package cluster

import (
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster/plan"
)

// Option is an argument of [Open].
type Option func(*options)

type options struct {
	devices  []weft.Option
	patience time.Duration
	observe  func(*plan.Plan)
	dry      *dryRun
}

type dryRun struct{ rank, ranks, devices int }

// WithDevices gives the rank one device for each choice, such as weft.WithName("vulkan").
// They get equal shares, and every rank must have as many.
func WithDevices(choices ...weft.Option) Option {
	return func(o *options) { o.devices = choices }
}

// WithPatience sets how long a rank may be silent before the others take it for dead. The
// default is a minute. A rank that is merely busy is not silent, but one in a debugger is.
func WithPatience(d time.Duration) Option {
	return func(o *options) { o.patience = d }
}

// WithPlans has observe called with the rank's plan for each submission, before that starts.
// It must not use the cluster.
func WithPlans(observe func(*plan.Plan)) Option {
	return func(o *options) { o.observe = observe }
}

// DryRun plans as one of so many ranks would, each with so many devices, and runs nothing.
// It needs no device and no MPI. [Buffer.Read] leaves its slice as it was.
func DryRun(rank, ranks, devices int) Option {
	return func(o *options) { o.dry = &dryRun{rank, ranks, devices} }
}

// Hint says how to cut a grid. Without any, each device gets one slab along the last axis.
type Hint struct {
	tiles  bool
	chunks *int
}

// Tiles cuts along the last two axes, which leaves less halo to each of many devices.
func Tiles() Hint { return Hint{tiles: true} }

// Chunks cuts each device's share into n slabs. Those that have their data run first,
// so with three or more a stencil's halos travel while its interior is computed.
func Chunks(n int) Hint { return Hint{chunks: &n} }
