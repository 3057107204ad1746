package core

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/ints"
	"github.com/weft-gpu/weft/internal/order"
	"github.com/weft-gpu/weft/internal/spirv/reflect"
)

// foreignStep is a launch of a Module's kernel.
type foreignStep struct {
	name    string
	invalid error

	module  *Module
	kernel  *ForeignKernel
	size    [3]int
	empty   bool
	variant reflect.Variant
	args    []foreignArg
	program built[foreignProgram] // the device's, once found
}

// Op returns the op that launches a kernel. It keeps no reference to args.
func (m *Module) Op(kernel string, grid Range, args map[string]any) Op {
	step := &foreignStep{name: kernel, module: m, size: grid.size}
	if step.kernel, step.invalid = m.find(kernel); step.invalid == nil {
		step.variant = reflect.Variant{
			Constants: map[uint32]uint64{}, Group: grid.group, Axes: grid.axes, SubgroupSize: m.device.limits.Target.SubgroupSize,
		}
		if step.invalid = step.bindArgs(args); step.invalid == nil {
			step.invalid = step.checkGrid(&grid)
		}
	}
	return Op{step}
}

func (step *foreignStep) checkGrid(grid *Range) (err error) {
	switch _, step.empty, err = grid.box(); {
	case err != nil:
		return err
	case grid.inMemory:
		return errors.New("a foreign kernel's grid cannot come from a buffer")
	case grid.offset != [3]int{}:
		return errors.New("a foreign kernel's grid cannot have an offset")
	}
	return nil
}

func (step *foreignStep) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", step.name, err)
}

func (step *foreignStep) plan(s *submission) error {
	err := step.invalid
	if err == nil && step.module.device != s.device {
		err = errors.New("the module belongs to another Device")
	}
	if err == nil {
		err = step.add(s)
	}
	for i := 0; err != nil && i < len(step.args); i++ {
		if a := &step.args[i]; a.buffer != nil && a.param.Written {
			if e, err := s.use(a.buffer.span); err == nil {
				s.spoil(e)
			}
		}
	}
	return step.named(err)
}

// foreignInputs is where one planning of a step puts its arguments.
type foreignInputs struct {
	push     []byte
	blocks   [][]byte // for each binding that is not a user's buffer
	bound    []extent
	accesses []access
}

func (step *foreignStep) add(s *submission) error {
	k := step.kernel
	in := foreignInputs{push: s.bytes(k.PushSize), blocks: make([][]byte, len(k.Bindings)), bound: make([]extent, len(k.Bindings))}
	for i, b := range k.Bindings {
		if b.Filled {
			in.blocks[i] = s.bytes(ints.RoundUp(b.Size, 16))
			copy(in.blocks[i], b.Data)
		}
	}
	for i := range step.args {
		if err := in.place(s, &step.args[i]); err != nil {
			return fmt.Errorf("argument %s: %w", step.args[i].param.Name, err)
		}
	}
	c := driver.Command{Action: driver.Dispatch, Label: step.name, Bytes: in.push}
	postpones := s.postpones && !step.empty
	if !postpones {
		if err := step.complete(&c); err != nil || step.empty {
			return err
		}
	}
	if len(k.layout) > 0 {
		if err := in.provideBlocks(s); err != nil {
			return err
		}
		set, err := s.device.foreign.sets.take(k.layout, k.layoutKey, in.bound)
		if err != nil {
			return s.device.observe(err)
		}
		s.sets, c.Set = append(s.sets, set), set.handle
	}
	if s.add(c, in.accesses...); postpones {
		s.postponed = append(s.postponed, postponed{node: len(s.nodes) - 1, kernel: k, foreign: step})
	}
	return nil
}

func (in *foreignInputs) place(s *submission, a *foreignArg) error {
	p := a.param
	within := in.push
	if p.Binding != reflect.Pushed {
		within = in.blocks[p.Binding]
	}
	if a.buffer == nil {
		value, err := a.value(s)
		if p.Kind == reflect.Uniform {
			within = s.bytes(ints.RoundUp(len(value), 16))
			in.blocks[p.Binding] = within
		}
		copy(within[p.Offset:], value)
		return err
	}

	e, err := s.use(a.buffer.span)
	if err != nil {
		return err
	}
	mode := order.Read
	if p.Written {
		mode = order.Write
	}
	if in.accesses = append(in.accesses, e.as(mode)); p.Kind == reflect.Pointer {
		binary.LittleEndian.PutUint64(within[p.Offset:], e.Address())
	} else {
		in.bound[p.Binding] = e
	}
	return nil
}

// provideBlocks gives memory to the bindings that have none. That of an empty buffer is
// one byte, since Vulkan cannot bind less.
func (in *foreignInputs) provideBlocks(s *submission) error {
	for i, block := range in.blocks {
		if in.bound[i].Size > 0 {
			continue
		}
		size := max(len(block), 1)
		o, err := s.temporary(size)
		if err != nil {
			return err
		}
		e := span{owner: o, size: size}.extent()
		in.bound[i], in.accesses = e, append(in.accesses, e.as(order.Read))
		if s.purpose == toRecord {
			s.setup = appendUpdates(s.setup, e.Region, block)
			continue
		}
		for _, c := range appendUpdates(nil, e.Region, block) {
			s.add(c, extent{c.Dst, e.store}.as(order.Overwrite))
		}
	}
	return nil
}

// complete adds what depends on the kernel's code, which it builds if need be.
func (step *foreignStep) complete(c *driver.Command) error {
	p, err := step.program.get(func() (*foreignProgram, error) { return step.module.program(step.kernel, step.variant) })
	if err != nil || step.empty {
		return err
	}
	// Splitting the grid would change the positions and counts that the kernel sees.
	for axis, most := range step.module.device.limits.MaxGroups {
		c.Groups[axis] = (step.size[axis]-1)/p.group[axis] + 1
		// A position is 32 bits.
		if most := min(int64(most), math.MaxUint32/int64(p.group[axis])); int64(c.Groups[axis]) > most {
			return fmt.Errorf("the grid needs %d groups along axis %d, and the device's limit is %d", c.Groups[axis], axis, most)
		}
	}
	c.Kernel = p.loaded
	step.kernel.PushSizes(c.Bytes, p.group, c.Groups)
	return nil
}
