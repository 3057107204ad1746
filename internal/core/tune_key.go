package core

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"runtime"

	"github.com/weft-gpu/weft/internal/diskcache"
	"github.com/weft-gpu/weft/internal/kernel"
)

// key names all that a choice depends on. It builds nothing, so that a choice which is
// known costs only the winner's code.
func (t *tuning) key() (diskcache.Key, error) {
	d, w := t.device, new(bytes.Buffer)
	fmt.Fprintf(w, "%q %q %q %d", d.info.Backend, d.info.Model, d.info.Driver, d.limits.ComputeUnits)
	if d.native() {
		fmt.Fprintf(w, " %d", runtime.GOMAXPROCS(0))
	}
	resolve := func(s *submission, ops []Op) error {
		s.postpones = true
		return s.plan(ops)
	}
	// Planning as if to record opens up any batch.
	err := t.survey(toRecord, resolve, func(i int, s *submission) {
		fmt.Fprintf(w, "\ncandidate %d", i)
		identifyValue(w, reflect.ValueOf(t.candidates[i].Value))
		s.identify(w)
	})
	return diskcache.NewKey("tuning", w.Bytes()), err
}

// identifyValue leaves out pointers and the like, which differ between processes.
func identifyValue(w io.Writer, v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			identifyValue(w, v.Field(i))
		}
	case kind == reflect.Array || kind == reflect.Slice:
		fmt.Fprintf(w, " %d:", v.Len())
		for i := range v.Len() {
			identifyValue(w, v.Index(i))
		}
	case kind == reflect.Interface:
		identifyValue(w, v.Elem())
	case kind == reflect.String || kind >= reflect.Bool && kind <= reflect.Complex128:
		fmt.Fprintf(w, " %#v", v)
	}
}

// identify describes a submission whose launches have been postponed.
func (s *submission) identify(w io.Writer) {
	for i := range s.nodes {
		n := &s.nodes[i]
		if n.launch != 0 {
			s.launches[n.launch-1].identify(w)
		}
		for _, c := range n.commands {
			fmt.Fprintf(w, "\ncommand %d", c.Action)
		}
		for _, a := range n.accesses {
			fmt.Fprintf(w, " %d", a.Hi-a.Lo)
		}
	}
	for i := range s.postponed {
		if f := s.postponed[i].foreign; f != nil {
			fmt.Fprintf(w, "\nforeign %x %q %v %v", f.module.hash, f.name, f.size, f.variant)
		}
	}
}

func (l *launch) identify(w io.Writer) {
	grid := &l.step.grid
	fmt.Fprintf(w, "\nlaunch %q %d %v %v %v", l.step.kernel.Name(), grid.axes, grid.size, grid.group, grid.inMemory)
	if k, ok := l.step.kernel.(*kernel.Func); ok {
		k.Identify(w)
	}
	for i := range l.args {
		switch b := &l.args[i]; {
		case b.function != nil:
			b.function.compiled.Identify(w)
		case l.params[i].Const || b.isView:
			fmt.Fprintf(w, " %x", b.bytes)
		default:
			fmt.Fprintf(w, " %d:%d", b.len, b.Size)
		}
	}
	for _, a := range l.step.types {
		t := a.other.(reflect.Type)
		fmt.Fprintf(w, " %v:%d", t, t.Size())
	}
}
