// Package bind is what the code that weftgen writes calls. Users commit that
// code, so this API only ever grows. It is not meant to be called by hand.
package bind

import (
	"embed"
	"errors"
	"reflect"
	"unsafe"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/core"
	"github.com/weft-gpu/weft/internal/kernel"
	"github.com/weft-gpu/weft/internal/native"
)

// Module is the kernels and functions of one generated file.
type Module struct{ compiled *kernel.Module }

// NewModule takes the version of the file's format, its IR, the source that the IR
// must still match, and pointers to the package-level tables that it copies.
func NewModule(version int, ir string, source embed.FS, tables ...any) *Module {
	return &Module{kernel.NewModule(version, ir, source, tables...)}
}

// RegisterSource makes a package's source known, for kernels elsewhere that call it.
func RegisterSource(pkg string, source embed.FS) { kernel.RegisterSource(pkg, source) }

// NewFunc returns the module's function of that name, whose Go form is f.
func NewFunc[F any](m *Module, name string, f F) weft.Func[F] {
	return weft.Func[F](core.NewFunc(m.compiled.Func(name), f))
}

// NewGenericFunc is NewFunc for an instance of a generic function. types holds a
// [Type] for each type parameter.
func NewGenericFunc[F any](m *Module, name string, f F, types ...Arg) weft.Func[F] {
	return weft.Func[F](core.NewFunc(m.compiled.Func(name), f, types...))
}

// NewBoundFunc returns the module's function of that name, with args for its first
// parameters and then one for each type parameter. On the CPU, closeOver finds them in a
// Row and returns the Go form.
func NewBoundFunc[F any](m *Module, name string, closeOver func(*Row) F, args ...Arg) weft.Func[F] {
	closeNative := func(r *native.Row) any { return closeOver((*Row)(unsafe.Pointer(r))) }
	return weft.Func[F](core.NewBoundFunc[F](m.compiled.Func(name), closeNative, args))
}

// Launch returns the op that runs the named kernel over grid. args holds one Arg
// for each parameter after the gpu.Item, and then one for each type parameter. On
// the CPU, run is called for each row of items.
func (m *Module) Launch(name string, run func(*Row), grid weft.Range, args ...Arg) weft.Op {
	// A Row is a native.Row, and a closure that converted it would cost an allocation.
	runNative := *(*func(*native.Row))(unsafe.Pointer(&run))
	return weft.Op(core.Launch(m.compiled.Func(name), runNative, core.Range(grid), args))
}

// Arg is an argument of a launch.
type Arg = core.Arg

// Value passes a copy of v.
func Value[T any](v T) Arg { return core.ValueArg(v) }

// Var passes the value that v has at each submission.
func Var[T any](v weft.Var[T]) Arg { return core.VarArg(core.Var[T](v)) }

// Slice passes b to a parameter of type []T.
func Slice[T any](b weft.Buffer[T]) Arg { return core.SliceArg(core.Buffer[T](b)) }

// View passes v to a parameter of type gpu.View[T].
func View[T any](v weft.Viewer[T]) Arg {
	return core.ViewArg(v, reflect.TypeFor[T](), func(d *core.Device, grid abi.Box) (core.Window, error) {
		if v == nil {
			return core.Window{}, errors.New("the Viewer is nil")
		}
		b, box, err := v.View((*weft.Device)(d), weft.Box(grid))
		return core.NewWindow(core.Buffer[T](b), abi.Box(box), abi.Box(box), abi.Box(box)), err
	})
}

// Func passes f to a parameter of type F.
func Func[F any](f weft.Func[F]) Arg { return core.FuncArg(core.Func[F](f)) }

// Type passes T to a type parameter.
func Type[T any]() Arg { return core.TypeArg(reflect.TypeFor[T]()) }
