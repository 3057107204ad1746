package core

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
)

// Sequence returns the op that stands for ops, which it keeps.
func Sequence(ops []Op) Op { return Op{sequenceStep(ops)} }

type sequenceStep []Op

func (ops sequenceStep) plan(s *submission) error { return s.plan(ops) }

// Compose returns the op that calls build each time that it is planned.
func Compose(build func(*Composer) error) Op { return Op{composeStep(build)} }

type composeStep func(*Composer) error

func (build composeStep) plan(s *submission) error {
	if build == nil {
		return errors.New("the function given to Compose is nil")
	}
	c := &Composer{device: s.device, into: s}
	defer func() { c.into = nil }()
	if err := build(c); err != nil {
		return err
	}
	return c.err
}

// Composer adds to a submission that is being planned.
type Composer struct {
	device *Device
	into   *submission // nil once the function has returned
	err    error       // of the first invalid op
}

func (c *Composer) submission() *submission {
	if c.into == nil {
		panic("weft: a Composer was used outside the function given to Compose")
	}
	return c.into
}

// Device is where the ops will run.
func (c *Composer) Device() *Device { return c.device }

// Add plans op at once, so that the caller may free its buffers.
func (c *Composer) Add(op Op) {
	if s := c.submission(); c.err == nil || s.purpose == toSubmit {
		c.err = cmp.Or(c.err, op.plan(s))
	}
}

// Scratch returns n elements that are freed with what c is planning.
func Scratch[T any](c *Composer, n int) (Buffer[T], error) {
	s, element := c.submission(), reflect.TypeFor[T]()
	size, err := arraySize(element, n)
	var o *owner
	if err == nil {
		o, err = s.temporary(size)
	}
	if err != nil {
		return Buffer[T]{}, fmt.Errorf("scratch for %d of %v: %w", n, element, err)
	}
	return Buffer[T]{span: span{owner: o, size: size, len: n}}, nil
}
