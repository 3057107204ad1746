// Package rig is what the conformance suite's packages share.
package rig

import (
	"os"
	"path"
	"reflect"
	"runtime"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/codecheck"
	"github.com/weft-gpu/weft/internal/testdev"
)

// Main runs a package's tests with the compiler's own checks on.
func Main(m *testing.M) {
	codecheck.Enable()
	m.Run()
}

// Each is [testdev.Each], but a test that every device skips fails, unless
// WEFT_DEVICE has left some devices out.
func Each(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	t.Helper()
	started, skipped := 0, 0
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		started++
		defer func() {
			if t.Skipped() {
				skipped++
			}
		}()
		test(t, dev)
	})
	if started > 0 && skipped == started && os.Getenv("WEFT_DEVICE") == "" {
		t.Error("every backend skipped this case")
	}
}

// Case runs test on each device, in a subtest of the given name.
func Case(t *testing.T, name string, test func(t *testing.T, dev *weft.Device)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { Each(t, test) })
}

// Run runs ops, which must succeed.
func Run(t *testing.T, dev *weft.Device, ops ...weft.Op) {
	t.Helper()
	Must(t, dev.Run(ops...))
}

// Must ends the test if there is an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Tabulate returns f(0) to f(n-1).
func Tabulate[T any](n int, f func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = f(i)
	}
	return all
}

// Pairs returns every ordered pair of values.
func Pairs[T any](values []T) [][2]T {
	n := len(values)
	return Tabulate(n*n, func(i int) [2]T { return [2]T{values[i/n], values[i%n]} })
}

// FuncName returns the name of a top-level function, without its package.
func FuncName(f any) string {
	return path.Ext(runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name())[1:]
}
