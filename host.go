package weft

import "github.com/weft-gpu/weft/internal/core"

// Host returns an op that calls a Go function, which sees the buffers in uses as
// slices, through [Buffer.In].
//
// The function runs after all earlier work of its queue, and in order with all ops that
// conflict with uses. One queue's tasks all run on one OS thread. A task is skipped if
// an op that was to write one of its buffers has failed. Its own error or panic is the
// op's failure.
//
// A task may use the device. But it must not submit to its own queue, nor wait for
// itself or for anything submitted after it, as closing the device would, or reading
// a buffer that it or a later op writes.
func Host(run func(t *Task) error, uses ...Use) Op {
	var call func(*core.Task) error
	if run != nil {
		call = func(t *core.Task) error { return run((*Task)(t)) }
	}
	converted := make([]core.Use, len(uses))
	for i, use := range uses {
		converted[i] = core.Use(use)
	}
	return Op(core.Host(call, run, converted))
}

// Task is one call of a function given to [Host].
type Task core.Task

// Use declares a buffer of a host task.
type Use core.Use

// Reads declares that a host task reads b. It must not change b's elements.
func Reads[T any](b Buffer[T]) Use { return Use(core.Reads(b.core())) }

// Writes declares that a host task may read and write b.
func Writes[T any](b Buffer[T]) Use { return Use(core.Writes(b.core())) }

// In returns b's elements as a slice, which is valid until the task returns. It
// panics unless b is one of the task's buffers, or a part of one.
func (b Buffer[T]) In(t *Task) []T { return b.core().In((*core.Task)(t)) }
