// Package dl loads shared libraries without cgo. Call what it finds with
// purego.SyscallN.
package dl

import (
	"errors"
	"fmt"
	"runtime"
)

// Library is a loaded library. It stays loaded, because GPU drivers leave
// threads behind that do not survive unloading.
type Library struct {
	name   string
	handle uintptr
}

// Open loads the first of names that the system finds. With no names, as on a
// system for which a backend knows no library, it fails.
func Open(names ...string) (*Library, error) {
	// The reason for a failure is kept for each thread, and fetched by a second call.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	first := errors.New("not available on this system")
	for i, name := range names {
		handle, err := open(name)
		if err == nil {
			return &Library{name, handle}, nil
		}
		if i == 0 {
			first = err
		}
	}
	return nil, first
}

// Symbol returns the address of a function.
func (l *Library) Symbol(name string) (uintptr, error) {
	address, err := symbol(l.handle, name)
	if err != nil {
		return 0, fmt.Errorf("%s lacks %s: %w", l.name, name, err)
	}
	return address, nil
}
