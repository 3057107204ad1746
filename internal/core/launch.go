package core

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/kernel"
	"github.com/weft-gpu/weft/internal/native"
)

// Kernel is a *kernel.Func, or a test's stand-in for one.
type Kernel interface {
	Name() string
	Params() ([]kernel.Param, error)
	Compile(abi.Target, kernel.Variant) (*kernel.Program, error)
}

// Launch returns the op that runs k over grid. On the CPU it calls run instead.
func Launch(k Kernel, run func(*native.Row), grid Range, args []Arg) Op {
	return Op{&launchStep{k, run, grid, args}}
}

type launchStep struct {
	kernel Kernel
	run    func(*native.Row)
	grid   Range
	args   []Arg // the parameters, then the type arguments
}

// launched is what it takes to explain a launch's fault.
type launched struct {
	program *program
	grid    abi.Box
	call    *driver.Call // on the CPU
}

// boundArg is an argument, resolved for one launch.
type boundArg struct {
	region   driver.Region // of a slice or view
	len      int
	box      abi.Box
	bytes    []byte
	function *function
}

// planner holds one launch's working state. It is reused, so that planning
// allocates nothing.
type planner struct {
	args    []boundArg
	packed  []abi.Arg
	variant kernel.Variant
}

func (p *planner) reset() {
	v := &p.variant
	p.args, p.packed = emptied(p.args), emptied(p.packed)
	v.Types, v.Funcs, v.Consts = emptied(v.Types), emptied(v.Funcs), emptied(v.Consts)
}

func (l *launchStep) plan(s *submission) error {
	if err := l.planUnnamed(s); err != nil {
		return fmt.Errorf("%s: %w", l.kernel.Name(), err)
	}
	return nil
}

func (l *launchStep) planUnnamed(s *submission) error {
	params, err := l.kernel.Params()
	if err != nil {
		return err
	}
	grid, items, err := l.grid.box()
	if err != nil {
		return err
	}
	if err := l.bind(s, params, grid); err != nil {
		return err
	}
	p, err := s.device.program(l.kernel, &s.planner.variant)
	if err != nil || items == 0 {
		return err
	}
	if err := p.checkGroups(l.grid); err != nil {
		return err
	}
	if err := p.checkSteering(params, s.planner.args); err != nil {
		return err
	}
	if s.device.native() {
		s.call(p, grid, l.run)
		return nil
	}
	return s.dispatch(p, grid)
}

// bind fills in the planner's arguments and variant.
func (l *launchStep) bind(s *submission, params []kernel.Param, grid abi.Box) error {
	s.planner.reset()
	v := &s.planner.variant
	v.Axes = l.grid.axes
	args := l.args
	for len(args) > 0 && args[len(args)-1].kind == typeArg {
		args = args[:len(args)-1]
	}
	if len(args) != len(params) {
		return fmt.Errorf("its launcher passes %d arguments for %d parameters; run go generate", len(args), len(params))
	}
	for _, a := range l.args[len(args):] {
		v.Types = append(v.Types, a.other.(reflect.Type))
	}
	for i, param := range params {
		b, err := args[i].bind(s, grid)
		switch {
		case err != nil:
			return fmt.Errorf("argument %s: %w", param.Name, err)
		case b.function != nil:
			if _, err := b.function.compiled.Params(); err != nil {
				return fmt.Errorf("argument %s: %w", param.Name, err)
			}
			v.Funcs = append(v.Funcs, b.function.compiled)
		case param.Const:
			v.Consts = append(v.Consts, b.bytes)
		}
		s.planner.args = append(s.planner.args, b)
	}
	return nil
}

func (p *program) checkGroups(grid Range) error {
	for axis, group := range p.Group {
		if p.Cooperative && grid.size[axis]%group != 0 {
			return fmt.Errorf("it uses barriers, shared memory or subgroups, so its grid must divide into whole groups; "+
				"along axis %d, %d is not a multiple of %d", axis, grid.size[axis], group)
		}
	}
	return nil
}

// checkSteering refuses arguments that could make a group's items disagree on
// which barriers they reach.
func (p *program) checkSteering(params []kernel.Param, args []boundArg) error {
	for i, steering := range p.Params {
		if !steering.Steers {
			continue
		}
		for j, written := range p.Params {
			if written.Writes && j != i && args[i].region.Overlaps(args[j].region) {
				return fmt.Errorf("argument %s decides which barriers are reached, so it must not overlap %s, which is written",
					params[i].Name, params[j].Name)
			}
		}
	}
	return nil
}

// maxPieces bounds the commands of one launch. A grid that needs more would
// exhaust the host's memory, and then run for days.
const maxPieces = 1 << 18

// dispatch adds the planner's launch for a GPU.
func (s *submission) dispatch(p *program, grid abi.Box) (err error) {
	for _, b := range s.planner.args {
		arg := abi.Arg{Len: b.len, Bytes: b.bytes}
		if b.region.Memory != nil {
			arg.Address = b.region.Address()
		}
		s.planner.packed = append(s.planner.packed, arg)
	}
	in := abi.Launch{Args: s.planner.packed, Grid: grid, Tag: uint32(len(s.launches)), Tables: p.tables}
	if p.Reports() {
		if in.Status, err = s.status.reserve(s.device, &p.Program.Program); err != nil {
			return err
		}
		s.launches = append(s.launches, launched{program: p, grid: grid})
	}
	if p.Spill.Size > 0 {
		if in.Spill, err = s.spill(&p.Spill, &in); err != nil {
			return err
		}
	}
	first, maxGroups := len(s.commands), s.device.limits.MaxGroups
	for in.Piece = range p.Pieces(grid, maxGroups) {
		if len(s.commands)-first == maxPieces {
			return fmt.Errorf("the grid needs over %d dispatches at the device's limit of %v groups", maxPieces, maxGroups)
		}
		args := s.bytes(p.Args.Size)
		p.Args.Pack(args, &in)
		s.commands = append(s.commands, driver.Command{Action: driver.Dispatch, Kernel: p.loaded, Groups: in.Piece.Groups, Args: args})
	}
	return nil
}

// spill uploads the arguments that a dispatch cannot carry, and returns their address.
func (s *submission) spill(layout *abi.Layout, in *abi.Launch) (uint64, error) {
	r, err := s.scratch(driver.DeviceLocal, layout.Size)
	if err != nil {
		return 0, err
	}
	packed := s.bytes(layout.Size)
	layout.Pack(packed, in)
	return r.Address(), s.transfer(toDevice, r, packed)
}

// call adds the planner's launch for the CPU.
func (s *submission) call(p *program, grid abi.Box, run func(*native.Row)) {
	args := make([]native.Arg, len(s.planner.args))
	call := &driver.Call{Run: run, Launch: native.Launch{Grid: grid, Group: p.Group, SubgroupSize: p.SubgroupSize, Args: args}}
	for i, b := range s.planner.args {
		switch r := b.region; {
		case r.Memory != nil:
			args[i] = native.Arg{Data: unsafe.Pointer(&r.Memory.Host[r.Offset]), Len: b.len, Box: b.box}
			if p.Spins {
				call.Buffers = append(call.Buffers, r)
			}
		case b.function != nil:
			args[i].Func = b.function.native
		default:
			args[i].Data = unsafe.Pointer(unsafe.SliceData(b.bytes))
		}
	}
	s.launches = append(s.launches, launched{p, grid, call})
	s.commands = append(s.commands, driver.Command{Action: driver.Dispatch, Kernel: p.loaded, Call: call})
}

// collect delivers the prints of a submission that has ended, and returns its
// earliest fault.
func (s *submission) collect() (abi.Fault, bool) {
	if !s.device.native() {
		return s.status.collect(s.launches)
	}
	for _, l := range s.launches {
		if caught := l.call.Panic; caught != nil {
			place, msg := l.program.Explain(caught.Value, caught.Stack)
			return l.program.FaultAt(place, msg, caught.Item, l.grid), true
		}
	}
	return abi.Fault{}, false
}
