package kernel

import (
	"fmt"
	"reflect"
	"runtime/debug"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/expand"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
	"github.com/weft-gpu/weft/internal/opt"
	"github.com/weft-gpu/weft/internal/ptx"
	"github.com/weft-gpu/weft/internal/spirv"
)

// Variant is everything, besides the target, that compiled code depends on.
type Variant struct {
	Axes  int    // of the grid, 1 to 3; further axes are [0,1)
	Group [3]int // the shape of a group, if not zero
	// InMemory has bit i set if parameter i, a value, is to be loaded from its abi.Arg's Address.
	InMemory uint64
	// GridInMemory means that the grid's size is to be loaded from abi.Launch.GridAddress.
	GridInMemory bool

	Types  []reflect.Type // type arguments
	Funcs  []*Func        // function arguments, in order
	Consts [][]byte       // values of the Const parameters, in order
}

// Program is a compiled variant.
type Program struct {
	abi.Program
	funcs    []*Func // the kernel and its function arguments
	declared abi.Place
}

// Inspect, if set, sees every variant that is compiled and can fail it. It also turns
// on the verifier between passes. Tests set it before they launch anything.
var Inspect func(f *Func, target abi.Target, v Variant, code []byte) error

// Compile builds a variant; the caller caches it. For abi.Native it emits no code.
func (f *Func) Compile(target abi.Target, v Variant) (p *Program, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error in kernel %s: %v\n%s", f.name, r, debug.Stack())
		}
	}()
	lowered, err := f.Expand(target, v)
	if err != nil {
		return nil, err
	}
	if err := opt.Run(lowered, Inspect != nil); err != nil {
		return nil, err
	}
	switch target.Format {
	case abi.PTX:
		lowered.Code, err = ptx.Emit(lowered)
	case abi.SPIRV:
		lowered.Code, err = spirv.Emit(lowered)
	}
	if err == nil && Inspect != nil {
		err = Inspect(f, target, v, lowered.Code)
	}
	if err != nil {
		return nil, err
	}
	return &Program{*lowered.Program, append([]*Func{f}, v.Funcs...), lowered.Where.Place()}, nil
}

// CheckGrid returns the fault that a GPU reports when a grid in memory has a bad size.
// Axes that the grid lacks have size 1.
func (p *Program) CheckGrid(size, start [3]int) (fault abi.Fault, bad bool) {
	msg, bad := opt.CheckGrid(&p.Program, size, start)
	return p.FaultAt(p.declared, msg, start, abi.Box{Min: start}), bad
}

// Expand is the first step of Compile.
func (f *Func) Expand(target abi.Target, v Variant) (*flat.Func, error) {
	k, err := f.ready()
	if err != nil {
		return nil, err
	}
	variant := expand.Variant{Axes: v.Axes, Group: v.Group, InMemory: v.InMemory, GridInMemory: v.GridInMemory, Consts: v.Consts}
	for _, t := range v.Types {
		converted, err := ir.TypeOf(t)
		if err != nil {
			return nil, fmt.Errorf("type argument of %s: %w", f.name, err)
		}
		variant.Types = append(variant.Types, converted)
	}
	for _, arg := range v.Funcs {
		p, err := arg.ready()
		if err != nil {
			return nil, err
		}
		variant.Funcs = append(variant.Funcs, p.Func)
	}
	return expand.Kernel(k.Func, target, variant)
}
