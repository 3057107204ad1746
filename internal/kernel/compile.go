package kernel

import (
	"fmt"
	"math/big"
	"reflect"
	"runtime/debug"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/expand"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
	"github.com/weft-gpu/weft/internal/opt"
)

// Variant is everything, besides the target, that compiled code depends on.
type Variant struct {
	Axes  int    // of the grid, 1 to 3; further axes are [0,1)
	Group [3]int // the shape of a group, if not zero
	// InMemory has bit i set if parameter i, a value, is to be loaded from its abi.Arg's Address.
	InMemory uint64
	// GridInMemory means that the grid's size is to be loaded from abi.Launch.GridAddress.
	GridInMemory bool
	// Chained means that launches can make use of abi.Program.Chains.
	Chained bool

	Types  []reflect.Type // type arguments
	Funcs  []FuncArg      // function arguments, in order
	Consts [][]byte       // values of the Const parameters, in order

	probes bool // for a Survey
}

// FuncArg is a function argument. Its bound parameters count as the kernel's. They follow
// the kernel's own, in the order in which functions first appear.
type FuncArg struct {
	*Func
	First int // the index of its first bound parameter, or 0 if it has none
}

// Program is a variant. One from Compile says what the kernel does with its arguments,
// which is all that the CPU needs. One from Choose has Code too.
type Program struct {
	abi.Program
	funcs    []*Func // the kernel and its function arguments
	declared abi.Place
	family   *family
}

// Inspect is nil, or sees all code that is emitted, and each variant for the CPU, and can
// fail it. It also turns on the verifier between passes. Tests set it before they launch anything.
var Inspect func(f *Func, target abi.Target, v Variant, code []byte) error

// guard is deferred, to turn a fault of the compiler's into an error.
func guard(kernel string, err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("internal error in kernel %s: %v\n%s", kernel, r, debug.Stack())
	}
}

// Compile does what all launches of a variant share; the caller caches it.
func (f *Func) Compile(target abi.Target, v Variant) (p *Program, err error) {
	defer guard(f.name, &err)
	lowered, err := f.Expand(target, v)
	if err != nil {
		return nil, err
	}
	job := opt.Job{Func: lowered, Verify: Inspect != nil}
	if err := job.Run(opt.Meaning, opt.Meaning); err != nil {
		return nil, err
	}
	p = &Program{Program: *lowered.Program, funcs: []*Func{f}, declared: lowered.Where.Place()}
	for _, arg := range v.Funcs {
		p.funcs = append(p.funcs, arg.Func)
	}
	if target.Format != abi.Native {
		p.family = newFamily(p, v, lowered)
	} else if Inspect != nil {
		err = Inspect(f, target, v, nil)
	}
	return p, err
}

// Emit returns a variant's code for any launch.
func (f *Func) Emit(target abi.Target, v Variant) (code []byte, err error) {
	defer guard(f.name, &err)
	p, err := f.Compile(target, v)
	if err != nil {
		return nil, err
	}
	t, err := p.family.template(form{})
	if err != nil {
		return nil, err
	}
	if p, err = t.emit(new(big.Int)); err != nil {
		return nil, err
	}
	return p.Code, nil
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
	variant := expand.Variant{Axes: v.Axes, Group: v.Group, InMemory: v.InMemory, GridInMemory: v.GridInMemory, Consts: v.Consts, Probes: v.probes}
	if variant.Types, err = f.typeArguments(v.Types); err != nil {
		return nil, err
	}
	for _, arg := range v.Funcs {
		p, err := arg.ready()
		if err != nil {
			return nil, err
		}
		instance := p.Func
		instance.First = arg.First
		if instance.Types, err = arg.typeArguments(arg.types); err != nil {
			return nil, err
		}
		variant.Funcs = append(variant.Funcs, instance)
	}
	return expand.Kernel(k.Func, target, variant)
}

func (f *Func) typeArguments(types []reflect.Type) (converted []*ir.Type, err error) {
	converted = make([]*ir.Type, len(types))
	for i, t := range types {
		if converted[i], err = ir.TypeOf(t); err != nil {
			return nil, fmt.Errorf("type argument of %s: %w", f.name, err)
		}
	}
	return converted, nil
}
