package core

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	spirv "github.com/weft-gpu/weft/internal/spirv/reflect"
)

// untypedBuffer is a Buffer among a foreign kernel's arguments.
type untypedBuffer struct {
	span span
	elem reflect.Type
}

// untypedVar is a Var there.
type untypedVar struct {
	variable *variable
	elem     reflect.Type
}

// ForeignBuffer returns b as Module.Op takes it.
func ForeignBuffer[T any](b Buffer[T]) any { return untypedBuffer{b.span, reflect.TypeFor[T]()} }

// ForeignVar returns v as Module.Op takes it.
func ForeignVar[T any](v Var[T]) any { return untypedVar{v.variable, reflect.TypeFor[T]()} }

// foreignArg is a buffer, a Var, or else bytes.
type foreignArg struct {
	param    *spirv.Param
	buffer   *untypedBuffer
	variable *untypedVar
	bytes    []byte
}

// bindArgs checks all that does not change between runs. It goes on after an error, so
// that the step knows what it was to write.
func (step *foreignStep) bindArgs(args map[string]any) (first error) {
	k := step.kernel
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if k.Param(name) == nil {
			first = cmp.Or(first, fmt.Errorf("argument %s: there is no such parameter; %s", name, listParams(k.Params)))
		}
	}
	for i := range k.Params {
		p := &k.Params[i]
		value, given := args[p.Name]
		var err error
		switch {
		case given:
			err = step.bindArg(p, value)
		case p.Kind != spirv.Constant:
			err = fmt.Errorf("it is missing; %s", listParams(k.Params))
		}
		if err != nil {
			first = cmp.Or(first, fmt.Errorf("argument %s: %w", p.Name, err))
		}
	}
	return first
}

func listParams(params []spirv.Param) string {
	var names []string
	for _, p := range params {
		names = append(names, p.Name)
	}
	return "the kernel takes " + cmp.Or(strings.Join(names, ", "), "none")
}

func (step *foreignStep) bindArg(p *spirv.Param, value any) (err error) {
	if b, ok := value.(untypedBuffer); ok {
		step.args = append(step.args, foreignArg{param: p, buffer: &b})
		return step.checkBuffer(p, b)
	}
	if p.Kind == spirv.Storage || p.Kind == spirv.Pointer {
		return fmt.Errorf("the kernel takes a Buffer for its %s", p.Type())
	}
	isConstant := p.Kind == spirv.Constant || p.Kind == spirv.Local
	arg := foreignArg{param: p}
	if v, ok := value.(untypedVar); ok {
		switch {
		case v.variable == nil:
			return errors.New("the Var did not come from NewVar")
		case isConstant:
			return errors.New("it is compiled in, so it cannot be a Var")
		}
		arg.variable, value = &v, reflect.Zero(v.elem).Interface()
	}
	if value == nil || firstPointer(reflect.TypeOf(value)) != nil {
		return fmt.Errorf("the kernel takes %s, not %T", p.Type(), value)
	}
	if arg.bytes, err = p.Encode(value); err != nil {
		return err
	}
	if isConstant {
		step.variant.Constants[p.SpecID] = binary.LittleEndian.Uint64(slices.Concat(arg.bytes, make([]byte, 8)))
	} else {
		step.args = append(step.args, arg)
	}
	return nil
}

func (step *foreignStep) checkBuffer(p *spirv.Param, b untypedBuffer) error {
	storage, uniform := step.module.device.foreign.driver.BindingLimits()
	limit, least := storage, 0
	switch p.Kind {
	case spirv.Pointer:
		limit.Alignment, limit.MaxSize, least = p.Align(), b.span.size, p.Size()
	case spirv.Storage, spirv.Uniform:
		binding := &step.kernel.Bindings[p.Binding]
		if least = binding.Size; binding.Uniform {
			limit = uniform
		}
	default:
		return fmt.Errorf("the kernel takes %s, not a Buffer", p.Type())
	}
	if err := p.CheckElements(b.elem); err != nil {
		return err
	}
	switch size := b.span.size; {
	case b.span.owner == nil:
		return errZeroBuffer
	case size < least:
		return fmt.Errorf("the kernel's %s takes %d bytes, but the buffer has %d", p.Type(), least, size)
	case size > limit.MaxSize:
		return fmt.Errorf("it has %d bytes, and the device binds at most %d", size, limit.MaxSize)
	case size > 0 && b.span.offset%limit.Alignment != 0:
		return fmt.Errorf("it starts at byte %d of its buffer, which must be a multiple of %d", b.span.offset, limit.Alignment)
	}
	return nil
}

// value returns the bytes of an argument that is not a buffer.
func (a *foreignArg) value(s *submission) ([]byte, error) {
	switch v := a.variable; {
	case v == nil:
		return a.bytes, nil
	case s.purpose == toRecord:
		return nil, errors.New("a batch cannot change a foreign kernel's values between replays, so it cannot be a Var; " +
			"have the kernel read the value from a buffer")
	default:
		value := reflect.New(v.elem)
		copy(unsafe.Slice((*byte)(value.UnsafePointer()), v.elem.Size()), s.valueOf(v.variable))
		return a.param.Encode(value.Elem().Interface())
	}
}
