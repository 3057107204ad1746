package weft_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/wefttest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func failure[T any](_ T, err error) error { return err }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

// wantErrors checks that each error contains its key.
func wantErrors(t *testing.T, errs map[string]error) {
	t.Helper()
	for want, err := range errs {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func wantAll(t *testing.T, want error, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if !errors.Is(err, want) {
			t.Errorf("call %d: got %v, want %v", i, err, want)
		}
	}
}

func wantContents[T comparable](t *testing.T, b weft.Buffer[T], want ...T) {
	t.Helper()
	got := make([]T, b.Len())
	if check(t, b.Read(got)); !slices.Equal(got, want) {
		t.Errorf("the buffer holds %v, want %v", got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}

func wantFault(t *testing.T, err error, kernel string) {
	t.Helper()
	if fault, ok := errors.AsType[*weft.Fault](err); !ok || fault.Kernel != kernel {
		t.Errorf("got %v, want a fault in %s", err, kernel)
	}
}

// newQueue returns one that must end with no error unseen.
func newQueue(t *testing.T, dev *weft.Device) *weft.Queue {
	q := must(dev.NewQueue())
	t.Cleanup(func() { check(t, q.Close()) })
	return q
}

// hold returns a host task that lasts until open is called.
func hold(uses ...weft.Use) (gate weft.Op, open func()) {
	opened := make(chan struct{})
	return weft.Host(func(*weft.Task) error { <-opened; return nil }, uses...), sync.OnceFunc(func() { close(opened) })
}

func count(spy *wefttest.Spy, method wefttest.Method) int {
	return len(slices.DeleteFunc(spy.Calls(), func(c wefttest.Call) bool { return c.Method != method }))
}

// wantCommands checks what each call of a method was given, and resets the spy.
func wantCommands(t *testing.T, spy *wefttest.Spy, method wefttest.Method, want ...string) {
	t.Helper()
	var got []string
	for _, c := range spy.Calls() {
		if c.Method == method {
			got = append(got, strings.Join(c.Commands, " "))
		}
	}
	if spy.Reset(); !slices.Equal(got, want) {
		t.Errorf("the driver's %s got %q, want %q", method, got, want)
	}
}

// here is the caller's file and line.
func here() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprint(file, ":", line)
}
