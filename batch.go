package weft

import "github.com/weft-gpu/weft/internal/core"

// Batch is ops that have been planned and encoded once, to be replayed at almost no
// cost to the host: a CUDA graph, or Vulkan command buffers.
type Batch core.Batch

// Record returns a batch of ops, and runs none of them. Their buffers, grids and
// values are fixed from then on, except for each [Var] and [GridFrom]. If one of
// them is another batch's replay, that batch's ops are recorded afresh.
func (d *Device) Record(ops ...Op) (*Batch, error) {
	b, err := d.core().Record(coreOps(ops))
	return (*Batch)(b), err
}

// Op returns the op that replays the batch, on any queue. Many replays may be in
// flight. Once the batch or one of its buffers has been freed, running the op is an
// error that matches [ErrFreed].
func (b *Batch) Op() Op { return Op((*core.Batch)(b).Op()) }

// Len is the number of launches, copies and host tasks in the batch.
func (b *Batch) Len() int { return (*core.Batch)(b).Len() }

// Graphviz returns, in the DOT language, which of the batch's ops must wait for which.
func (b *Batch) Graphviz() (string, error) { return (*core.Batch)(b).Graphviz() }

// Free releases the batch and its scratch memory, once its replays have ended.
// Freeing again does nothing. A batch is freed too when it and its ops become
// unreachable, and when its device is closed.
func (b *Batch) Free() { (*core.Batch)(b).Free() }

// Var is a kernel's argument that can change between the replays of a batch. A
// launcher takes one for each parameter that its kernel lists, as in
//
//	//weft:kernel var=position,temperature
//
// Its value is copied at each Submit or Run, so setting it never affects work that
// has been submitted. Copies of a Var share the value, and it belongs to no device.
//
// The zero Var is invalid: Set and Get panic, and passing it is an error.
type Var[T any] core.Var[T]

// NewVar returns a Var that holds value.
func NewVar[T any](value T) Var[T] { return Var[T](core.NewVar(value)) }

// Set replaces the value.
func (v Var[T]) Set(value T) { core.Var[T](v).Set(value) }

// Get returns the value.
func (v Var[T]) Get() T { return core.Var[T](v).Get() }
