package core

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
)

// Arg is one argument of a launch, or one of its type arguments.
type Arg struct {
	kind  argKind
	first int32 // where a function's bound arguments start among its launch's, or 0
	span  span
	bytes []byte // a value
	other any    // by kind: a *variable, a *viewer, a *function or a reflect.Type
}

type argKind uint8

const (
	valueArg argKind = iota
	varArg
	sliceArg
	viewArg
	funcArg
	typeArg
)

type viewer struct {
	source  any
	element reflect.Type
	resolve func(d *Device, grid abi.Box) (Window, error)
}

// ValueArg passes a copy of v.
func ValueArg[T any](v T) Arg { return Arg{kind: valueArg, bytes: bytesOf(unsafe.Slice(&v, 1))} }

// VarArg passes the value that v has at each submission.
func VarArg[T any](v Var[T]) Arg { return Arg{kind: varArg, other: v.variable} }

// SliceArg passes b as a slice.
func SliceArg[T any](b Buffer[T]) Arg { return Arg{kind: sliceArg, span: b.span} }

// ViewArg passes the Window that resolve finds each time that the launch is planned.
// source is what the launcher was given.
func ViewArg(source any, element reflect.Type, resolve func(d *Device, grid abi.Box) (Window, error)) Arg {
	return Arg{kind: viewArg, other: &viewer{source, element, resolve}}
}

// FuncArg passes f.
func FuncArg[F any](f Func[F]) Arg { return Arg{kind: funcArg, other: f.function} }

// TypeArg instantiates the kernel's next type parameter.
func TypeArg(t reflect.Type) Arg { return Arg{kind: typeArg, other: t} }

// boundArg is an argument, resolved for one launch.
type boundArg struct {
	extent   // of a slice or view, or of a Var in a batch's header
	len      int
	isView   bool
	bytes    []byte // a value, or an abi.View
	function *function
	variable *variable // only in a batch; elsewhere a Var is a value
}

// bind finds the memory or function that a names, for a launch whose grid is known.
func (a *Arg) bind(b *boundArg, s *submission, l *launch) (err error) {
	sp := a.span
	switch a.kind {
	case valueArg:
		b.bytes = a.bytes
		return nil
	case varArg:
		switch v := a.other.(*variable); {
		case v == nil:
			return errors.New("the Var did not come from NewVar")
		case s.purpose == toRecord:
			b.variable = v
		default:
			b.bytes = s.valueOf(v)
		}
		return nil
	case funcArg:
		return a.bindFunc(b, l)
	}
	if s.purpose == toInspect {
		return nil
	} else if a.kind == viewArg {
		w, err := l.nextWindow(a.other.(*viewer), s.device)
		if err != nil {
			return err
		}
		sp, b.isView, b.bytes = w.span, true, s.bytes(sizeOf[abi.View]())
		*pointerTo[abi.View](b.bytes) = w.view
	}
	b.len = sp.len
	b.extent, err = s.use(sp)
	return err
}

// checkBox returns errors that follow a possessive.
func checkBox(sp span, box abi.Box) error {
	n, err := volume(box)
	switch {
	case err != nil:
		return fmt.Errorf("box %v %w", box, err)
	case n != sp.len:
		return fmt.Errorf("box %v has %d positions, but its buffer has %d elements", box, n, sp.len)
	}
	return nil
}
