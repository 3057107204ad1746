package core

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/native"
)

// encodeCall is encodeDispatch for the CPU.
func (s *submission) encodeCall(l *launch, tag int) {
	p, args := l.program, make([]native.Arg, len(l.args))
	call := driver.Call{
		Run: l.step.run, Tag: tag, Part: l.grid,
		Launch: native.Launch{Grid: l.whole, Group: p.Group, SubgroupSize: p.SubgroupSize, Args: args},
	}
	for i, b := range l.args {
		switch {
		case b.Memory != nil:
			args[i] = native.Arg{Data: unsafe.Pointer(&b.Memory.Host[b.Offset]), Len: b.len}
			if b.isView {
				args[i].View = native.NewWindow(args[i].Data, b.Size/max(b.len, 1), *pointerTo[abi.View](b.bytes))
			}
			if p.Spins {
				call.Buffers = append(call.Buffers, b.Region)
			}
		case b.function == nil:
			args[i].Data = unsafe.Pointer(unsafe.SliceData(b.bytes))
		}
	}
	l.closeFuncs(args, 0, len(args))
	if l.sizes.Memory != nil {
		call.Prepare = p.gridReader(unsafe.Slice(pointerTo[int](l.sizes.Host()), l.step.grid.axes))
	}
	s.command(driver.Command{Action: driver.Dispatch, Label: p.Kernel, Kernel: p.loaded, Call: s.keepCall(call)})
}

func (s *submission) keepCall(call driver.Call) *driver.Call {
	s.calls = append(s.calls, call)
	return &s.calls[len(s.calls)-1]
}

// gridReader does what a GPU's code does with a grid in memory.
func (p *program) gridReader(sizes []int) func(*driver.Call) bool {
	return func(call *driver.Call) bool {
		size := [3]int{1, 1, 1}
		copy(size[:], sizes)
		if fault, bad := p.CheckGrid(size, call.Grid.Min); bad {
			call.Panic = &driver.Panic{Value: fault}
			return false
		}
		for axis, n := range size {
			call.Grid.Max[axis] = call.Grid.Min[axis] + n
		}
		call.Part = call.Grid
		return min(size[0], size[1], size[2]) > 0
	}
}

// nativeFault returns the earliest panic among a node's calls.
func (n *node) nativeFault() (abi.Fault, bool) {
	for i := range n.commands {
		call := n.commands[i].Call
		if call == nil || call.Panic == nil || n.failure != nil {
			continue
		}
		if fault, ok := call.Panic.Value.(abi.Fault); ok {
			return fault, true
		}
		p := n.launches[call.Tag].program
		place, msg := p.Explain(call.Panic.Value, call.Panic.Stack)
		return p.FaultAt(place, msg, call.Panic.Item, call.Grid), true
	}
	return abi.Fault{}, false
}
