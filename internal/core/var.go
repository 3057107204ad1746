package core

import (
	"sync"
	"unsafe"
)

// Var is a value that is copied each time that an op which names it is submitted.
type Var[T any] struct {
	_        [0]*T // forbids conversion between types
	variable *variable
}

type variable struct {
	mu    sync.Mutex
	bytes []byte // a T, allocated as one
}

// NewVar returns a Var that holds v.
func NewVar[T any](v T) Var[T] {
	return Var[T]{variable: &variable{bytes: bytesOf(unsafe.Slice(&v, 1))}}
}

func (v Var[T]) lock() *T {
	if v.variable == nil {
		panic("weft: the Var did not come from NewVar")
	}
	v.variable.mu.Lock()
	return pointerTo[T](v.variable.bytes)
}

// Set replaces the value.
func (v Var[T]) Set(value T) {
	*v.lock() = value
	v.variable.mu.Unlock()
}

// Get returns the value.
func (v Var[T]) Get() T {
	value := *v.lock()
	v.variable.mu.Unlock()
	return value
}

// valueOf returns the one value that all of a submission's ops see.
func (s *submission) valueOf(v *variable) []byte {
	value, ok := s.values[v]
	if !ok {
		value = s.bytes(len(v.bytes))
		v.mu.Lock()
		copy(value, v.bytes)
		v.mu.Unlock()
		if s.values == nil {
			s.values = map[*variable][]byte{}
		}
		s.values[v] = value
	}
	return value
}
