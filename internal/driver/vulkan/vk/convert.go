package vk

import "unsafe"

// Bool32 is a VkBool32.
type Bool32 uint32

// Bool converts b.
func Bool(b bool) Bool32 {
	if b {
		return 1
	}
	return 0
}

// True converts b.
func (b Bool32) True() bool { return b != 0 }

// CString returns a copy of s that ends in NUL.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }

// CStrings returns the length and the start of an array of C strings.
func CStrings(list ...string) (uint32, **byte) {
	array := make([]*byte, len(list))
	for i, s := range list {
		array[i] = CString(s)
	}
	return uint32(len(array)), unsafe.SliceData(array)
}

// GoString copies the C string at p.
func GoString(p *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}

// Chain links structs, each of which begins with SType and PNext, and returns
// the first.
func Chain(structs ...unsafe.Pointer) unsafe.Pointer {
	type header struct {
		_    uint32
		next unsafe.Pointer
	}
	var first unsafe.Pointer
	for i := len(structs) - 1; i >= 0; i-- {
		(*header)(structs[i]).next, first = first, structs[i]
	}
	return first
}
