package rig

import (
	"testing"

	"github.com/weft-gpu/weft"
)

// Mismatch fails the test, and ends it after a few calls, since one fault in the
// compiler tends to spoil thousands of results.
func Mismatch(t *testing.T) func(format string, args ...any) {
	left := 8
	return func(format string, args ...any) {
		t.Helper()
		t.Errorf(format, args...)
		if left--; left == 0 {
			t.FailNow()
		}
	}
}

// Equal reports where got differs from want.
func Equal[T comparable](t *testing.T, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d elements, want %d", len(got), len(want))
	}
	mismatch := Mismatch(t)
	for i := range want {
		if got[i] != want[i] {
			mismatch("element %d:\n got %+v\nwant %+v", i, got[i], want[i])
		}
	}
}

// Holds reports where b's elements differ from want.
func Holds[T comparable](t *testing.T, b weft.Buffer[T], want ...T) {
	t.Helper()
	Equal(t, Read(t, b), want)
}

// Agrees reports the inputs that a kernel maps otherwise than native does.
func Agrees[Out comparable, In any](t *testing.T, dev *weft.Device, launch Launcher[Out, In], native func(In) Out, inputs []In) {
	t.Helper()
	mismatch := Mismatch(t)
	for i, got := range Map(t, dev, launch, inputs) {
		if want := native(inputs[i]); got != want {
			mismatch("for %+v:\n got %+v\nwant %+v", inputs[i], got, want)
		}
	}
}
