package source

import (
	"fmt"
	"go/token"
	"strings"
)

// Frame is a place in a function.
type Frame struct {
	Func string
	At   token.Position
}

// Diagnostic says what a kernel cannot do, and what to write instead.
type Diagnostic struct {
	Msg string
	// Stack starts at the offending code and ends in the kernel.
	Stack []Frame
}

func (d *Diagnostic) Error() string {
	if len(d.Stack) == 0 {
		return d.Msg
	}
	var w strings.Builder
	fmt.Fprintf(&w, "%v: %s", d.Stack[0].At, d.Msg)
	for i, caller := range d.Stack[1:] {
		fmt.Fprintf(&w, "\n\tin %s, called from %s at %v", d.Stack[i].Func, caller.Func, caller.At)
	}
	if len(d.Stack) == 1 && d.Stack[0].Func != "" {
		fmt.Fprintf(&w, "\n\tin %s", d.Stack[0].Func)
	}
	return w.String()
}
