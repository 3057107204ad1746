package gpu

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/native"
)

// Assert faults unless cond holds. The fault quotes the expression.
func Assert(cond bool) {
	if !cond {
		panic(native.AssertionFailed{})
	}
}

// Printf formats as fmt.Printf does, and has written to standard output by the time
// that the launch has been waited for. The format is a constant. The arguments are
// numbers, bools and constant strings; their methods are not called.
//
// Each item's prints stay in order. A GPU keeps about a megabyte of numbers for one
// submission, and says so when it drops the rest.
func Printf(format string, args ...any) {
	fmt.Printf(format, native.Plain(args)...)
}
