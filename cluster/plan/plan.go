// Package plan describes what one rank of a cluster does for one submission. Plans are
// plain data, and know no device or network. The option cluster.WithPlans shows them.
package plan

import "github.com/weft-gpu/weft/cluster/internal/region"

// Box has the fields of weft.Box, and converts to it.
type Box = region.Box

// Plan is one rank's share of a submission. Its parts take effect in the order of the
// fields, but only those that conflict wait for each other. A repeated step has the
// same *Plan each time, so nobody may change one.
type Plan struct {
	Task     string // a kernel's name, or the kind of host task
	Allocate []Store
	Moves    []Copy // into new stores, from those that they replace
	Sends    []Message
	Receives []Message
	Copies   []Copy // within the rank, of what the chunks need
	Chunks   []Chunk
	Results  []Copy // of what host tasks wrote
	Free     []Store
}

// Buffer identifies a virtual buffer.
type Buffer struct {
	ID          int
	Name        string
	ElementSize int // in bytes
}

// Store is real memory that holds a box of a buffer, packed.
type Store struct {
	Buffer Buffer
	Box    Box
	Device int // among the rank's
	// Temporary, unless it is 0, numbers host memory that lasts only for the plan.
	Temporary int
}

// Copy moves a box between two stores of a buffer.
type Copy struct {
	To, From Store
	Box      Box
}

// Message is a box of a buffer that goes to or comes from another rank. Two ranks list
// the messages between them in the same order.
type Message struct {
	Peer   int
	Buffer Buffer
	Box    Box
	Parts  []Part // where its elements are taken from or put
}

// Bytes is the size of the message.
func (m Message) Bytes() int { return m.Box.Volume() * m.Buffer.ElementSize }

// Part is a box within a store.
type Part struct {
	Store Store
	Box   Box
}

// Chunk is a part of a task's grid, and the memory that it uses.
type Chunk struct {
	Box    Box
	Device int
	Views  []View // one for each of the task's uses of a buffer
}

// View is all that a chunk may touch through one argument. If its box is empty, it has no store.
type View struct {
	Part
	Writes bool
}
