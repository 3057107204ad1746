package core

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/kernel"
)

// Inspection is a launch, with what its kernel's IR says about it.
type Inspection struct {
	step   *launchStep
	params []kernel.Param
	survey *kernel.Survey
}

var (
	surveys    programCache // they suit every device
	inspectors = sync.Pool{New: func() any { return &submission{submissionState: submissionState{purpose: toInspect}} }}
)

// Inspect fails unless op is a valid launch of a Go kernel, over a grid that the host knows.
func Inspect(op Op) (in Inspection, err error) {
	step, ok := op.step.(*launchStep)
	if !ok || step.grid.inMemory {
		return in, describe(errors.New("the op is not a kernel's launch over a whole grid that the host knows"))
	}
	s := inspectors.Get().(*submission)
	defer func() {
		s.args = emptied(s.args)
		inspectors.Put(s)
	}()
	if in, err = s.inspect(step.withoutVars()); err != nil {
		return in, describe(fmt.Errorf("%s: %w", step.kernel.Name(), err))
	}
	return in, nil
}

func (s *submission) inspect(step *launchStep) (in Inspection, err error) {
	l := launch{step: step}
	if err := s.resolve(&l); err != nil {
		return in, err
	}
	v, err := s.variantOf(&l)
	if err != nil {
		return in, err
	}
	slot := surveys.slot(step.kernel, v)
	survey, err := slot.survey.get(func() (*kernel.Survey, error) { return step.kernel.(*kernel.Func).Survey(slot.variant) })
	return Inspection{step, l.params, survey}, err
}

// withoutVars returns the step with the values that its Vars have now.
func (step *launchStep) withoutVars() *launchStep {
	frozen := step
	for i, a := range step.args {
		v, _ := a.other.(*variable)
		if v == nil {
			continue
		}
		if frozen == step {
			frozen = new(*step)
			frozen.args = slices.Clone(step.args)
		}
		v.mu.Lock()
		frozen.args[i] = Arg{kind: valueArg, bytes: slices.Clone(v.bytes)}
		v.mu.Unlock()
	}
	return frozen
}

// Name is the kernel's.
func (in Inspection) Name() string { return in.step.kernel.Name() }

// Grid is the positions of the items.
func (in Inspection) Grid() abi.Box {
	box, _, _ := in.step.grid.box() // which Inspect has checked
	return box
}

// Step is where the grid can be cut.
func (in Inspection) Step() [3]int { return in.survey.Step }

// Views calls visit for each parameter that is a view.
func (in Inspection) Views(visit func(name string, source any, use abi.Access)) {
	for i := range in.step.args {
		if a := &in.step.args[i]; a.kind == viewArg {
			visit(in.params[i].Name, a.other.(*viewer).source, in.survey.Params[i])
		}
	}
}

func (in Inspection) countViews() (n int) {
	in.Views(func(string, any, abi.Access) { n++ })
	return n
}

// Footprints returns one for each view, given the bounds of each.
func (in Inspection) Footprints(part abi.Box, arrays []abi.Box) (found []kernel.Footprint) {
	if len(arrays) != in.countViews() {
		panic(fmt.Sprintf("weft: %s has %d views, but Footprints was given %d arrays", in.Name(), in.countViews(), len(arrays)))
	}
	launch, views := abi.Launch{Args: make([]abi.Arg, len(in.step.args)), Grid: part, Whole: in.Grid()}, make([]abi.View, len(arrays))
	for i, a := range in.step.args {
		if launch.Args[i] = (abi.Arg{Len: a.span.len, Bytes: a.bytes}); a.kind == viewArg {
			views[0].Array = arrays[0]
			launch.Args[i].Bytes, views, arrays = bytesOf(views[:1]), views[1:], arrays[1:]
		}
	}
	for i, footprint := range in.survey.Footprints(&launch) {
		if in.step.args[i].kind == viewArg {
			found = append(found, footprint)
		}
	}
	return found
}

// AppendKey appends all that the footprints depend on, besides the arrays.
func (in Inspection) AppendKey(key []byte) []byte {
	return in.appendInputs(appendIdentity(key, in.survey), in.survey.Steering)
}

// Fingerprint hashes the kernel, the grid and the values.
func (in Inspection) Fingerprint() uint64 {
	h := fnv.New64a()
	h.Write(in.appendInputs(binary.LittleEndian.AppendUint64(make([]byte, 0, 256), in.survey.Digest), in.survey.Values))
	return h.Sum64()
}

func (in Inspection) appendInputs(key []byte, inputs []abi.Slot) []byte {
	grid := &in.step.grid
	key = append(key, bytesOf(grid.size[:grid.axes])...)
	key = append(key, bytesOf(grid.offset[:grid.axes])...)
	for _, input := range inputs {
		switch a := &in.step.args[input.Index]; a.kind {
		case sliceArg:
			key = append(key, bytesOf(unsafe.Slice(&a.span.len, 1))...)
		case valueArg:
			key = append(key, a.bytes[input.Offset:][:input.Size]...)
		}
	}
	return key
}

// Part returns the op that runs some of the items. It keeps windows.
func (in Inspection) Part(box abi.Box, windows []Window) Op {
	if views := in.countViews(); len(windows) > 0 && len(windows) != views {
		err := fmt.Errorf("%s has %d views, but its part has %d windows", in.Name(), views, len(windows))
		return Compose(func(*Composer) error { return err })
	}
	return Op{&partStep{in.step, in.survey, box, windows}}
}
