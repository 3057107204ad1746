// Package other is code and data that the suite's kernels reach across a package boundary.
package other

// Primes is a table written as a literal.
var Primes = []uint16{2, 3, 5, 7, 11, 13, 17, 19}

// Cubes is a table computed when the program starts.
var Cubes = func() (cubes [8]int64) {
	for i := range cubes {
		cubes[i] = int64(i * i * i)
	}
	return cubes
}()

var months = [...]struct {
	initial byte
	days    int32
}{1: {'J', 31}, {'F', 28}, {'M', 31}, 7: {initial: 'J'}}

// Month reads a table that its callers cannot name.
func Month(i int) int { return int(months[i].initial) + int(months[i].days) }

// Stack is a generic type with fields that its users cannot name.
type Stack[T any] struct {
	items [8]T
	n     uint8
}

// Push adds an item.
func (s *Stack[T]) Push(v T) {
	s.items[s.n] = v
	s.n++
}

// Pop removes the last item, if there is one.
func (s *Stack[T]) Pop() (v T, ok bool) {
	if s.n == 0 {
		return
	}
	s.n--
	return s.items[s.n], true
}
