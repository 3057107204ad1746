package weft

import (
	"slices"

	"github.com/weft-gpu/weft/internal/core"
)

// Sequence returns one op that does what ops do, in order.
func Sequence(ops ...Op) Op { return Op(core.Sequence(slices.Clone(coreOps(ops)))) }

// Compose returns one op that does whatever build adds to its [Composer]. It is how
// a library offers work that depends on the device or needs temporary memory.
//
// build is called each time that the op is submitted or recorded, on the caller's
// goroutine, before any op of that call starts. So it cannot see their results.
// If it returns an error, or adds an invalid op, the whole call fails.
func Compose(build func(c *Composer) error) Op {
	if build == nil {
		return Op(core.Compose(nil))
	}
	return Op(core.Compose(func(c *core.Composer) error { return build((*Composer)(c)) }))
}

// Composer collects the parts of an op made by [Compose]. It is for one goroutine,
// and panics if used after its function has returned.
type Composer core.Composer

// Device is the device that the op is being submitted to or recorded on.
func (c *Composer) Device() *Device { return (*Device)((*core.Composer)(c).Device()) }

// Add appends ops. Their buffers may be freed as soon as it returns, unless the op
// is being recorded.
func (c *Composer) Add(ops ...Op) {
	for _, op := range ops {
		(*core.Composer)(c).Add(core.Op(op))
	}
}

// Scratch returns n elements, not zeroed, for the ops that are added to c. They
// last as long as the submission or the batch, and are then freed.
func Scratch[T any](c *Composer, n int) (Buffer[T], error) {
	b, err := core.Scratch[T]((*core.Composer)(c), n)
	return Buffer[T](b), err
}
