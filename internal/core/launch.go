package core

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/kernel"
	"github.com/weft-gpu/weft/internal/native"
	"github.com/weft-gpu/weft/internal/order"
)

// A launch is planned in two passes. As each op is met, the first resolves its
// arguments, chooses its program and adds a node that says what it reads and writes.
// Once all are known, the second packs each one's arguments and adds its commands.

// Kernel is a *kernel.Func, or a test's stand-in for one.
type Kernel interface {
	Name() string
	Params() ([]kernel.Param, error)
	Compile(abi.Target, kernel.Variant) (*kernel.Program, error)
}

// Launch returns the op that runs k over grid. On the CPU it calls run instead.
func Launch(k Kernel, run func(*native.Row), grid Range, args []Arg) Op {
	args, types := splitTypes(args)
	for i := range args {
		if args[i].hasBound() {
			args = withBound(args)
			break
		}
	}
	return Op{&launchStep{kernel: k, run: run, grid: grid, args: args, types: types}}
}

type launchStep struct {
	kernel Kernel
	run    func(*native.Row)
	grid   Range
	args   []Arg // for the parameters, and then those bound to functions
	types  []Arg

	overwrites bool // it is a linear copy, which replaces all that it writes
}

// launch is a launchStep, resolved for one submission.
type launch struct {
	step     *launchStep
	part     *partStep // nil if all of the grid runs
	params   []kernel.Param
	args     []boundArg // one for each parameter
	grid     abi.Box    // the items that run; only Min counts if there are sizes
	whole    abi.Box    // the grid that they see
	views    int        // bound so far
	sizes    extent     // of a grid in memory
	empty    bool
	slot     *programSlot
	compiled *kernel.Program // what all of the slot's programs share
	program  *program
	derived  []uint32 // for abi.Launch

	windows []kernel.Window // if it can be fused
	cost    int
}

// planner holds one launch's working state. Its fields are set one by one, which is
// several times faster than building the structs anew.
type planner struct {
	variant  kernel.Variant
	accesses []access
	inputs   abi.Launch
}

func (p *planner) reset() {
	v := &p.variant
	v.InMemory, v.Types, v.Funcs, v.Consts = 0, emptied(v.Types), emptied(v.Funcs), emptied(v.Consts)
}

func (step *launchStep) plan(s *submission) error { return step.planPart(s, nil) }

func (step *launchStep) planPart(s *submission, part *partStep) error {
	l := launch{step: step, part: part}
	err := s.resolve(&l)
	if err == nil {
		if s.postpone(&l) {
			return nil
		}
		err = s.settle(&l)
	}
	if err == nil && !l.empty {
		err = s.specialise(&l)
	}
	if err != nil {
		step.spoil(s, l.compiled)
		return fmt.Errorf("%s: %w", step.kernel.Name(), err)
	}
	if !l.empty {
		s.launches = append(s.launches, l)
		s.addNode(s.accessesOf(&l)...).launch = len(s.launches)
	}
	return nil
}

// settle chooses and checks a resolved launch's variant. Like specialise, it uses of s only
// the device, the purpose and the planner.
func (s *submission) settle(l *launch) error {
	if err := s.choose(l); err != nil || l.empty {
		return err
	}
	return l.check()
}

// spoil takes every buffer to be written, if there is no program to tell.
func (step *launchStep) spoil(s *submission, p *kernel.Program) {
	for i, a := range step.args {
		if a.kind == sliceArg && (p == nil || p.Params[i].Writes) {
			if e, err := s.use(a.span); err == nil {
				s.spoil(e)
			}
		}
	}
}

// resolve finds the grid and the arguments.
func (s *submission) resolve(l *launch) (err error) {
	step := l.step
	if l.params, err = step.kernel.Params(); err != nil {
		return err
	}
	if l.grid, l.empty, err = step.grid.box(); err != nil {
		return err
	}
	if l.whole = l.grid; l.part != nil {
		if err := l.part.narrow(l); err != nil {
			return err
		}
	}
	if step.grid.inMemory {
		if l.sizes, err = s.use(step.grid.sizes); err != nil {
			return fmt.Errorf("the grid's sizes: %w", err)
		}
	}
	first := len(s.args)
	for i := 0; i < min(len(l.params), len(step.args)); i++ { // a function may add to l.params
		s.args = append(s.args, boundArg{})
		if err := step.args[i].bind(&s.args[first+i], s, l); err != nil {
			return fmt.Errorf("argument %s: %w", l.params[i].Name, err)
		}
	}
	if len(step.args) != len(l.params) {
		return fmt.Errorf("its launcher passes %d arguments for %d parameters; run go generate", len(step.args), len(l.params))
	}
	l.args = since(s.args, first)
	return nil
}

// choose finds the variant for a resolved launch.
func (s *submission) choose(l *launch) (err error) {
	v, err := s.variantOf(l)
	if err != nil {
		return err
	}
	l.slot = s.device.programs.slot(l.step.kernel, v)
	l.compiled, err = l.slot.compile(s.device, l.step.kernel)
	return err
}

// variantOf returns one that lasts until the next call.
func (s *submission) variantOf(l *launch) (*kernel.Variant, error) {
	s.planner.reset()
	v, grid := &s.planner.variant, &l.step.grid
	v.Axes, v.Group, v.GridInMemory = grid.axes, grid.group, grid.inMemory
	for _, a := range l.step.types {
		v.Types = append(v.Types, a.other.(reflect.Type))
	}
	for i, param := range l.params {
		switch b := &l.args[i]; {
		case b.function != nil:
			v.Funcs = append(v.Funcs, kernel.FuncArg{Func: b.function.compiled, First: int(l.step.args[i].first)})
		case b.variable != nil && (param.Const || i >= 64):
			return nil, fmt.Errorf("argument %s: a Var can be neither const nor after the 64th parameter", param.Name)
		case b.variable != nil:
			v.InMemory |= 1 << i
		case param.Const:
			v.Consts = append(v.Consts, b.bytes)
		}
	}
	v.Chained = s.purpose == toRecord && s.device.limits.Target.CanChain()
	return v, nil
}

// specialise finds the program for a launch's sizes, addresses and values.
func (s *submission) specialise(l *launch) (err error) {
	in := s.inputsOf(l)
	l.program, err = l.slot.program(s.device, in)
	l.derived = in.Derived
	return err
}

// inputsOf describes a launch to its program, until the next call.
func (s *submission) inputsOf(l *launch) *abi.Launch {
	in := &s.planner.inputs
	in.Args, in.Grid, in.Derived = slices.Grow(in.Args[:0], len(l.args))[:len(l.args)], l.grid, l.derived
	in.Whole = l.whole
	for i := range l.args {
		b, arg := &l.args[i], &in.Args[i]
		if arg.Address, arg.Len, arg.Bytes = 0, b.len, b.bytes; b.Memory != nil {
			arg.Address = b.Address()
		}
	}
	return in
}

// check refuses what the program cannot run safely.
func (l *launch) check() error {
	p := l.compiled
	for axis, size := range l.step.grid.size {
		if multiple := p.GridMultiple(axis); multiple > 1 && size%multiple != 0 && (l.sizes.Memory == nil || axis >= l.step.grid.axes) {
			return fmt.Errorf("it uses barriers, shared memory or subgroups, so its grid must divide into whole groups; "+
				"along axis %d, %d is not a multiple of %d", axis, size, multiple)
		}
	}
	for i, written := range p.Params {
		if !written.Writes {
			continue
		}
		if l.args[i].Overlaps(l.sizes.Region) {
			return fmt.Errorf("the grid's sizes must not overlap %s, which is written", l.params[i].Name)
		}
		// That could make a group's items disagree on which barriers they reach.
		for j, steering := range p.Params {
			if steering.Steers && j != i && l.args[j].Overlaps(l.args[i].Region) {
				return fmt.Errorf("argument %s decides which barriers are reached, so it must not overlap %s, which is written",
					l.params[j].Name, l.params[i].Name)
			}
		}
	}
	return nil
}

func (s *submission) accessesOf(l *launch) []access {
	accesses := s.planner.accesses[:0]
	accesses = append(accesses, l.sizes.as(order.Read))
	for i, use := range l.program.Params {
		switch {
		case use.Writes && l.step.overwrites:
			accesses = append(accesses, l.args[i].as(order.Overwrite))
		case use.Writes:
			accesses = append(accesses, l.args[i].as(order.Write))
		case use.Reads:
			accesses = append(accesses, l.args[i].as(order.Read))
		}
	}
	s.planner.accesses = accesses
	return accesses
}

// encodeLaunches is the second pass for ops that are not being recorded. Each launch
// has a status to itself.
func (s *submission) encodeLaunches() error {
	for i := range s.nodes {
		if n := &s.nodes[i]; n.launch != 0 {
			if err := s.on(n.device, func() error { return s.encodeAlone(n) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *submission) encodeAlone(n *node) error {
	first, address := len(s.commands), uint64(0)
	if p := s.launches[n.launch-1].program; p.Reports() && !s.device.native() {
		image := s.bytes(statusSize)
		if err := s.report(n, len(p.Prints) > 0, pointerTo[abi.Status](image)); err != nil {
			return err
		}
		if address = n.status.onDevice.Address(); n.status.dirty || n.log != nil {
			s.commands = appendUpdates(s.commands, n.status.onDevice, image)
		}
	}
	return s.encode(n, first, address)
}

// encode gives a launch's node its commands, after those from index first on.
func (s *submission) encode(n *node, first int, status uint64) error {
	tag := n.launch - 1
	l := &s.launches[tag]
	if s.device.native() {
		s.encodeCall(l, tag)
	} else if err := s.encodeDispatch(l, tag, status); err != nil {
		return fmt.Errorf("%s: %w", l.program.Kernel, err)
	}
	n.commands, n.launches = since(s.commands, first), s.launches
	for i := 1; i < len(n.commands); i++ {
		n.commands[i].Barrier = true
	}
	return nil
}

// maxPieces bounds the commands of one launch. A grid that needs more would
// exhaust the host's memory, and then run for days.
const maxPieces = 1 << 18

func (s *submission) encodeDispatch(l *launch, tag int, status uint64) (err error) {
	p, limits, in := l.program, &s.device.limits, s.inputsOf(l)
	in.Tag, in.Status, in.Tables = uint32(tag), status, p.tables
	if l.sizes.Memory != nil {
		in.GridAddress, in.Piece.Groups = l.sizes.Address(), [3]int{groupsToFill(limits, p.GroupItems()), 1, 1}
	}
	if p.Spill.Size > 0 {
		if in.Spill, err = s.spill(&p.Spill, in); err != nil {
			return err
		}
	}
	if l.sizes.Memory != nil {
		s.dispatch(p, in)
		return nil
	}
	first := len(s.commands)
	for in.Piece = range p.Pieces(l.grid, limits.MaxGroups) {
		if len(s.commands)-first == maxPieces {
			return fmt.Errorf("the grid needs over %d dispatches at the device's limit of %v groups", maxPieces, limits.MaxGroups)
		}
		for axis := 0; l.part != nil && axis < len(p.Group); axis++ {
			in.Piece.FirstGroup[axis] += (l.grid.Min[axis] - l.whole.Min[axis]) / p.Group[axis]
		}
		s.dispatch(p, in)
	}
	return nil
}

func (s *submission) dispatch(p *program, in *abi.Launch) {
	args := s.bytes(p.Args.Size)
	p.Args.Pack(args, in)
	s.command(driver.Command{Action: driver.Dispatch, Label: p.Kernel, Kernel: p.loaded, Groups: in.Piece.Groups, Bytes: args})
}

// groupsToFill is about how many groups the device can run at once. The floor makes
// up for an estimate of its compute units that is too low.
func groupsToFill(limits *driver.Limits, groupItems int) int {
	const itemsPerUnit, groupsPerUnit, floor = 2048, 32, 256
	perUnit := min(max(itemsPerUnit/groupItems, 1), groupsPerUnit)
	return min(max(limits.ComputeUnits*perUnit, floor), limits.MaxGroups[0])
}

// spill uploads the arguments that a dispatch cannot carry, and returns their address.
func (s *submission) spill(layout *abi.Layout, in *abi.Launch) (uint64, error) {
	e, err := s.scratch(driver.DeviceLocal, layout.Size)
	if err != nil {
		return 0, err
	}
	packed := s.bytes(layout.Size)
	layout.Pack(packed, in)
	if s.purpose == toRecord {
		s.setup = appendUpdates(s.setup, e.Region, packed)
	} else {
		s.commands = appendUpdates(s.commands, e.Region, packed)
	}
	return e.Address(), nil
}
