package tensor

import (
	"errors"

	"github.com/weft-gpu/weft"
)

// Program is recipes that have been planned, compiled and recorded once. Each run computes
// them from what their stored tensors hold then, and allocates nothing.
type Program struct {
	plan    *plan
	batch   *weft.Batch
	outputs []*Tensor
	memory  []weft.Buffer[byte]
}

// Compile returns the program that computes some tensors, and does not run it.
func Compile(ts ...*Tensor) (*Program, error) {
	plan, nodes, err := planFor(ts)
	if err != nil {
		return nil, err
	}
	p := &Program{plan: plan}
	allocate := func(bytes int) (weft.Buffer[byte], error) {
		data, err := weft.Alloc[byte](plan.dev, bytes)
		if err == nil {
			p.memory = append(p.memory, data)
		}
		return data, err
	}
	for n := range plan.written {
		if n.count == 0 { // no step makes it
			data, allocErr := allocate(0)
			plan.memory[n], err = data, errors.Join(err, allocErr)
		}
	}
	var memory map[*node]weft.Buffer[byte]
	if err == nil {
		memory, err = plan.place(allocate)
	}
	if err == nil {
		p.batch, err = plan.dev.Record(plan.ops(memory)...)
	}
	if err != nil {
		p.Free()
		return nil, plan.explain(err)
	}
	p.outputs = results(ts, nodes, memory, false)
	return p, nil
}

// Run runs the program and waits for it.
func (p *Program) Run() error {
	if err := p.plan.dev.Run(p.batch.Op()); err != nil {
		return p.plan.explain(err)
	}
	return nil
}

// Batch is the program's launches, to submit or to record among others.
func (p *Program) Batch() *weft.Batch { return p.batch }

// Output is the stored tensor that each run fills with the ith given to [Compile].
func (p *Program) Output(i int) *Tensor { return p.outputs[i] }

// Bytes is the device memory that the program holds, for its outputs and all between.
func (p *Program) Bytes() (n int) {
	for _, data := range p.memory {
		n += data.Len()
	}
	return n
}

// Free frees the batch and that memory.
func (p *Program) Free() {
	if p.batch != nil {
		p.batch.Free()
	}
	for _, data := range p.memory {
		data.Free()
	}
}
