package main

import (
	"bytes"
	"math"
	"math/rand/v2"
	"unsafe"

	"github.com/weft-gpu/weft"
)

// randomFloats returns n numbers from 0 up to 1.
func randomFloats(n int) []float32 {
	random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	floats := make([]float32, n)
	for i := range floats {
		floats[i] = random.Float32()
	}
	return floats
}

// cast returns the memory of s as elements of another type.
func cast[To, From any](s []From) []To {
	size := uintptr(len(s)) * unsafe.Sizeof(s[0])
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), size/unsafe.Sizeof(*new(To)))
}

// typed returns the device's copy of an array as the elements that it was made of.
func typed[T any](array weft.Buffer[byte]) weft.Buffer[T] {
	buffer, err := weft.Reinterpret[T](array)
	if err != nil {
		panic(err) // The row names the wrong type.
	}
	return buffer
}

// randomWords returns n of them.
func randomWords(n int) []uint32 {
	random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	words := make([]uint32, n)
	for i := range words {
		words[i] = random.Uint32()
	}
	return words
}

// unwritten is an array for results. As floats, it is all NaN.
func unwritten(size int) []byte { return bytes.Repeat([]byte{0xff}, size) }

// sideOf is that of the largest square of at most n elements.
func sideOf(n int) int { return int(math.Sqrt(float64(n))) }
