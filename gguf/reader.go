package gguf

import (
	"encoding/binary"
	"fmt"
)

// reader decodes the header's values. After its first error it returns zeros.
type reader struct {
	data []byte
	at   int
	err  error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *reader) left() int { return len(r.data) - r.at }

func (r *reader) take(n int) []byte {
	if n > r.left() {
		r.fail("the file is cut off at byte %d", len(r.data))
	}
	if r.err != nil {
		return nil
	}
	r.at += n
	return r.data[r.at-n : r.at]
}

// count reads the number of things of at least some size that follow. Checking it against
// the rest of the file is what bounds every allocation and loop.
func (r *reader) count(things string, leastBytes int) int {
	n := r.uint64()
	if n > uint64(r.left()/leastBytes) {
		r.fail("the file is cut off or damaged: %d %s cannot fit in the %d bytes after byte %d", n, things, r.left(), r.at)
		return 0
	}
	return int(n)
}

func (r *reader) uint32() uint32 {
	if b := r.take(4); r.err == nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

func (r *reader) uint64() uint64 { return uint64(r.uint32()) | uint64(r.uint32())<<32 }

func (r *reader) string() string { return string(r.take(r.count("bytes of text", 1))) }

const (
	stringKind = 8
	arrayKind  = 9
	maxNesting = 8
)

// numberKinds reads a value or an array of each kind of fixed size.
var numberKinds = map[uint32]func(r *reader, array bool) any{
	0: numbers[uint8], 1: numbers[int8], 2: numbers[uint16], 3: numbers[int16], 4: numbers[uint32], 5: numbers[int32],
	6: numbers[float32], 7: numbers[bool], 10: numbers[uint64], 11: numbers[int64], 12: numbers[float64],
}

func numbers[T any](r *reader, array bool) any {
	size, n := binary.Size(*new(T)), 1
	if array {
		n = r.count("numbers", size)
	}
	values := make([]T, n)
	if _, err := binary.Decode(r.take(n*size), binary.LittleEndian, values); err != nil {
		r.fail("%w", err)
	}
	if array {
		return values
	}
	return values[0]
}

func (r *reader) value() any {
	switch kind := r.uint32(); kind {
	case stringKind:
		return r.string()
	case arrayKind:
		return r.array(1)
	default:
		return r.numbers(kind, false)
	}
}

func (r *reader) array(depth int) any {
	switch kind := r.uint32(); kind {
	case stringKind:
		texts := make([]string, r.count("strings", 8))
		for i := range texts {
			texts[i] = r.string()
		}
		return texts
	case arrayKind:
		if depth == maxNesting {
			r.fail("arrays are nested more than %d deep", maxNesting)
		}
		arrays := []any{}
		for n := r.count("arrays", 12); len(arrays) < n && r.err == nil; {
			arrays = append(arrays, r.array(depth+1))
		}
		return arrays
	default:
		return r.numbers(kind, true)
	}
}

func (r *reader) numbers(kind uint32, array bool) any {
	read, known := numberKinds[kind]
	if !known {
		r.fail("unknown value type %d", kind)
		return nil
	}
	return read(r, array)
}
