package core

import (
	"errors"
	"fmt"
)

// Op is something for a device to do. It never changes, and holds nothing that
// needs releasing.
type Op struct{ step step }

// step is a kind of op.
type step interface {
	// plan checks the step and adds its nodes to s, through use and then add or addHost.
	// It holds no lock, and is the same whether s is submitted or recorded. If it
	// fails, it first tells s what it was to write, with spoil.
	plan(s *submission) error
}

func (op Op) plan(s *submission) error {
	if op.step == nil {
		return errors.New("the zero Op cannot run")
	}
	return op.step.plan(s)
}

// plan returns the first invalid op's error.
func (s *submission) plan(ops []Op) (first error) {
	for i, op := range ops {
		err := op.plan(s)
		if err == nil || first != nil {
			continue
		}
		if first = err; len(ops) > 1 {
			first = fmt.Errorf("op %d: %w", i, err)
		}
		if s.purpose != toSubmit {
			break // the error is returned at once, so it need not follow any data
		}
	}
	return first
}
