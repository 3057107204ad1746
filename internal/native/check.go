package native

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
)

// AssertionFailed is what gpu.Assert panics with. The expression's text is in
// the kernel's IR.
type AssertionFailed struct{}

func (AssertionFailed) Error() string { return "assertion failed" }

// Require faults unless ok. format is a constant with a %d for each number that it uses.
func Require(ok bool, format string, a, b, c int) {
	if !ok {
		fail(format, a, b, c)
	}
}

//go:noinline
func fail(format string, a, b, c int) {
	panic((&abi.Site{Format: format}).Message([...]uint64{uint64(a), uint64(b), uint64(c)}))
}

// Element is &s[i] for an i that is known to be in range.
func Element[T any](s []T, i int) *T { return &s[i] }

// Address orders elements that may overlap.
func Address[T any](p *T) uint64 { return uint64(uintptr(unsafe.Pointer(p))) }
