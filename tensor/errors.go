package tensor

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/weft-gpu/weft"
)

// site is a user's call of this package.
type site struct {
	op, file string
	line     int
}

func (s site) String() string { return fmt.Sprintf("%s:%d: tensor.%s", s.file, s.line, s.op) }

var ownPrefix = reflect.TypeFor[Tensor]().PkgPath() + "."

// caller finds the innermost call from outside, since operators are built from each other.
func caller() (s site) {
	var stack [32]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(1, stack[:])])
	for {
		frame, more := frames.Next()
		name, own := strings.CutPrefix(frame.Function, ownPrefix)
		if !own || !more {
			s.file, s.line = filepath.Base(frame.File), frame.Line
			return s
		}
		name = strings.ReplaceAll(name, "[...]", "")
		s.op = name[strings.LastIndex(name, ".")+1:]
	}
}

// failf returns a tensor that holds an error, placed at the user's call.
func failf(format string, args ...any) *Tensor {
	return &Tensor{err: fmt.Errorf("%v: %w", caller(), fmt.Errorf(format, args...))}
}

// broken returns a tensor that holds an error if an operator cannot take ts, or else nil.
func broken(ts ...*Tensor) *Tensor {
	var dev *weft.Device
	for _, t := range ts {
		switch {
		case t != nil && t.err != nil:
			return t
		case t == nil || t.node == nil:
			return failf("a tensor is nil, or was not made by this package")
		case dev == nil:
			dev = t.node.dev
		case t.node.dev != nil && t.node.dev != dev:
			return failf("its tensors are on different devices, %s and %s", dev.Name(), t.node.dev.Name())
		}
	}
	return nil
}

// blame marks t's own operator as one whose kernel can fault in the function of that name.
func (t *Tensor) blame(function string) *Tensor {
	if t.err == nil {
		t.node.faultsIn, t.node.site = function, caller()
	}
	return t
}

// explain places an error of running p: a fault at the calls that may have led to it, and
// anything else at the call that ran p.
func (p *plan) explain(err error) error {
	var sites []string
	if fault, ok := errors.AsType[*weft.Fault](err); ok {
		for _, n := range p.nodes {
			if n.faultsIn == fault.Func && !slices.Contains(sites, n.site.String()) {
				sites = append(sites, n.site.String())
			}
		}
	}
	if len(sites) == 0 {
		return failf("%w", err).err
	}
	return fmt.Errorf("%s: %w", strings.Join(sites, ", or "), err)
}
