package core

// fifo is a queue that allocates only when it is longer than ever before.
type fifo[T any] struct {
	ring       []T // its length is a power of two, or 0
	first, len int
}

func (f *fifo[T]) at(i int) T { return f.ring[(f.first+i)&(len(f.ring)-1)] }

func (f *fifo[T]) push(v T) {
	if f.len == len(f.ring) {
		grown := make([]T, max(8, 2*f.len))
		copy(grown[copy(grown, f.ring[f.first:]):], f.ring[:f.first])
		f.ring, f.first = grown, 0
	}
	f.ring[(f.first+f.len)&(len(f.ring)-1)] = v
	f.len++
}

func (f *fifo[T]) pop() (v T) {
	v, f.ring[f.first] = f.ring[f.first], v
	f.first, f.len = (f.first+1)&(len(f.ring)-1), f.len-1
	return v
}

// popLast removes the top of a stack, if it has one.
func popLast[T any](stack *[]T) (v T, ok bool) {
	last := len(*stack) - 1
	if last < 0 {
		return v, false
	}
	v, (*stack)[last] = (*stack)[last], v
	*stack = (*stack)[:last]
	return v, true
}

// emptied keeps a slice's room, but nothing that it pointed to.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}

// since returns what has been appended to s from index first on. It stays valid,
// and its own, however s grows.
func since[T any](s []T, first int) []T { return s[first:len(s):len(s)] }
