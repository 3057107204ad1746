package cuda

import (
	"bytes"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
)

// chainLength is the number of commands in a chain.
const chainLength = 32

// chain is a graph of dispatches, or of copies, one after another. To give its nodes new
// commands and launch it costs the host and the device less than to enqueue each.
type chain struct {
	graph
	executable uintptr
	holds      [chainLength]driver.Command
}

// chainable tells whether commands start with enough that are alike.
func chainable(commands []driver.Command) bool {
	if len(commands) < chainLength {
		return false
	}
	for i := range chainLength {
		c := &commands[i]
		withinDevice := c.Action == driver.Copy && c.Dst.Memory.Host == nil && c.Src.Memory.Host == nil
		if c.Action != commands[0].Action || c.Action != driver.Dispatch && !withinDevice {
			return false
		}
	}
	return true
}

// takeChain returns one of f's for commands, which no work in flight uses.
func (f *fence) takeChain(commands []driver.Command) (*chain, error) {
	for i, c := range f.chains[f.chainsUsed:] {
		if c.holds[0].Action == commands[0].Action {
			return f.useChain(f.chainsUsed + i), nil
		}
	}
	c := &chain{graph: graph{context: f.queue.device.context, nodes: make([]uintptr, chainLength)}}
	inTurn := make([]driver.Command, chainLength)
	for i := range inTurn {
		if inTurn[i] = commands[i]; i > 0 {
			inTurn[i].After = []int32{int32(i - 1)}
		} else {
			inTurn[i].After = nil
		}
		c.holds[i].Action = commands[0].Action
	}
	var err error
	if c.executable, err = c.instantiate(inTurn, false); err != nil {
		f.queue.device.destroy(cuGraphDestroy, c.handle)
		return nil, err
	}
	f.chains = append(f.chains, c)
	return f.useChain(len(f.chains) - 1), nil
}

func (f *fence) useChain(i int) *chain {
	c := f.chains[i]
	f.chains[i], f.chains[f.chainsUsed] = f.chains[f.chainsUsed], c
	f.chainsUsed++
	return c
}

// load gives the nodes their commands, unless they have them. It starts nothing.
func (c *chain) load(caller *caller, commands []driver.Command) (err error) {
	for i := range c.holds {
		held, next := &c.holds[i], &commands[i]
		switch {
		case next.Action == driver.Copy: // memory may have been freed, and its address used again
			c.copying = copyOf(next)
			err = caller.call(cuGraphExecMemcpyNodeSetParams, c.executable, c.nodes[i], uintptr(unsafe.Pointer(&c.copying)), c.context)
		case held.Kernel != next.Kernel || held.Groups != next.Groups || !bytes.Equal(held.Bytes, next.Bytes):
			held.Kernel = nil
			if err = caller.call(cuGraphExecKernelNodeSetParams, c.executable, c.nodes[i], c.launchOf(next)); err == nil {
				held.Kernel, held.Groups, held.Bytes = next.Kernel, next.Groups, append(held.Bytes[:0], next.Bytes...)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// enqueueChain starts the first chainLength commands, and tells whether it could.
func (q *queue) enqueueChain(f *fence, commands []driver.Command) (bool, error) {
	c, err := f.takeChain(commands)
	if err == nil {
		err = c.load(&q.caller, commands)
	}
	if err != nil { // older drivers refuse some changes; a real failure shows again
		return false, nil
	}
	return true, q.caller.call(cuGraphLaunch, c.executable, q.stream)
}
