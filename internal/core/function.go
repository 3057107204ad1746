package core

import (
	"errors"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/kernel"
	"github.com/weft-gpu/weft/internal/native"
)

// Func is a function that can be passed to a kernel. F is its type.
type Func[F any] struct {
	_        [0]*F // forbids conversion between function types
	function *function
}

type function struct {
	compiled *kernel.Func
	native   any

	// A function with bound arguments has its Go form made anew for each launch.
	bound []Arg
	close func(*native.Row) any
}

// NewFunc joins a function's compiled form to the function itself. A generic one
// takes a TypeArg for each type parameter.
func NewFunc[F any](compiled *kernel.Func, native F, types ...Arg) Func[F] {
	return Func[F]{function: &function{compiled: instance(compiled, types), native: native}}
}

// NewBoundFunc is NewFunc for a function whose first parameters are given by args, which
// any TypeArgs follow. On the CPU, closeOver finds them in a Row and returns the function.
func NewBoundFunc[F any](compiled *kernel.Func, closeOver func(*native.Row) any, args []Arg) Func[F] {
	bound, types := splitTypes(args)
	return Func[F]{function: &function{compiled: instance(compiled, types), bound: bound, close: closeOver}}
}

func instance(compiled *kernel.Func, types []Arg) *kernel.Func {
	for _, t := range types {
		compiled = compiled.With(t.other.(reflect.Type))
	}
	return compiled
}

func splitTypes(all []Arg) (args, types []Arg) {
	n := len(all)
	for n > 0 && all[n-1].kind == typeArg {
		n--
	}
	return all[:n], all[n:]
}

// hasBound tells whether a is a function with bound arguments.
func (a *Arg) hasBound() bool {
	f, ok := a.other.(*function)
	return ok && f != nil && len(f.bound) > 0
}

// withBound appends to a launch's arguments those that are bound to its functions, and to
// theirs. From then on they are the kernel's like any other. A function that appears
// twice has them once, so that the compiler can see what its calls have in common.
func withBound(args []Arg) []Arg {
	args, firsts := slices.Clone(args), map[any]int32{}
	for i := 0; i < len(args); i++ {
		if !args[i].hasBound() {
			continue
		}
		f := args[i].other
		if firsts[f] == 0 {
			firsts[f] = int32(len(args))
			args = append(args, f.(*function).bound...)
		}
		args[i].first = firsts[f]
	}
	return args
}

// bindFunc adds to l.params those that a's function has bound, if it is the first to name them.
func (a *Arg) bindFunc(b *boundArg, l *launch) error {
	if b.function = a.other.(*function); b.function == nil {
		return errors.New("the zero Func cannot be called")
	}
	params, err := b.function.compiled.Params()
	if err == nil && int(a.first) == len(l.params) {
		l.params = append(slices.Clip(l.params), params...)
	}
	return err
}

// closeFuncs gives the CPU's function arguments their Go forms, each after those that it calls.
func (l *launch) closeFuncs(args []native.Arg, lo, hi int) {
	for i := lo; i < hi; i++ {
		f := l.args[i].function
		switch first := int(l.step.args[i].first); {
		case f == nil || args[i].Func != nil:
		case f.close == nil:
			args[i].Func = f.native
		default:
			l.closeFuncs(args, first, first+len(f.bound))
			args[i].Func = f.close(&native.Row{Launch: &native.Launch{Args: args[first:]}})
		}
	}
}
