// Package subset holds Go that kernels cannot use.
package subset

import (
	"fmt"
	"sort"
	"unsafe"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/generate/testdata/helper"
)

//weft:kernel
func maps(it gpu.Item, a []int32) {
	m := map[int]int32{} // ERROR . a kernel cannot use a map; index a slice
	a[0] = m[1]
}

var lookup = map[int]int32{}

//weft:kernel
func globalMap(it gpu.Item, a []int32) {
	if _, ok := lookup[1]; ok { // ERROR . a kernel cannot use a map
		a[0] = 1
	}
}

var done chan int

//weft:kernel
func channels(it gpu.Item, a []int32) {
	<-done // ERROR . a kernel cannot use a channel; pass data
}

//weft:kernel
func selects(it gpu.Item, a []int32) {
	select {} // ERROR 2 a kernel cannot use a channel
}

//weft:kernel
func interfaces(it gpu.Item, a []int32) {
	var x any = a[0] // ERROR 6 a kernel cannot use an interface value \(any\); use a concrete type
	_ = x
}

var failure error

//weft:kernel
func interfaceMethod(it gpu.Item, a []int32) {
	a[0] = int32(len(failure.Error())) // ERROR . interface value \(error\)
}

//weft:kernel
func makes(it gpu.Item, a []int32) {
	a = make([]int32, 4) // ERROR 6 make allocates, which a kernel cannot; declare
}

//weft:kernel
func appends(it gpu.Item, a []int32) {
	a = append(a, 1) // ERROR 6 append allocates
}

//weft:kernel
func news(it gpu.Item, a []int32) {
	*new(int32) = 1 // ERROR 3 new allocates
}

func even(n int32) int32 {
	if n == 0 {
		return 1
	}
	return odd(n - 1)
}

func odd(n int32) int32 {
	return even(n - 1) // ERROR 9 even is recursive.*; write a loop.*\n\tin odd, called from even at .*\n\tin even, called from recursion at
}

//weft:kernel
func recursion(it gpu.Item, a []int32) {
	a[0] = even(a[1])
}

//weft:kernel
func gotos(it gpu.Item, a []int32) {
	goto end // ERROR 2 a kernel cannot use goto; use a labelled break
end:
}

//weft:kernel
func goroutines(it gpu.Item, a []int32) {
	go func() {}() // ERROR 2 a kernel cannot start a goroutine
}

//weft:kernel
func defers(it gpu.Item, a []int32) {
	defer func() {}() // ERROR 2 a kernel cannot defer
}

//weft:kernel
func recovers(it gpu.Item, a []int32) {
	recover() // ERROR 2 a kernel cannot recover
}

//weft:kernel
func complexes(it gpu.Item, a []int32) {
	a[0] = int32(real(complex(float32(a[0]), 1))) // ERROR . complex numbers; use a struct
}

//weft:kernel
func joins(it gpu.Item, a []int32) {
	s := "a"
	a[0] = int32(len(s + "b")) // ERROR 21 cannot join or order strings
}

//weft:kernel
func runes(it gpu.Item, a []int32) {
	for _, r := range "é" { // ERROR 20 range over a string
		a[0] = r
	}
}

//weft:kernel
func bytesOf(it gpu.Item, a []int32) {
	a[0] = int32([]byte("abc")[it.X()]) // ERROR 15 converting to or from a string allocates
}

//weft:kernel
func iterators(it gpu.Item, a []int32) {
	for range func(func() bool) {} { // ERROR 12 range over a function
	}
}

//weft:kernel
func prints(it gpu.Item, a []int32) {
	fmt.Println(a[0]) // ERROR 2 fmt.Println cannot run in a kernel.*; print with gpu.Printf
}

//weft:kernel
func sorts(it gpu.Item, a []int32) {
	sort.Slice(a, nil) // ERROR 2 sort.Slice cannot run in a kernel .*interface value
}

//weft:kernel
func printsSlice(it gpu.Item, a []int32) {
	gpu.Printf("%v", a) // ERROR 19 gpu.Printf takes numbers
}

//weft:kernel
func panicsWithNumber(it gpu.Item, a []int32) {
	panic(a[0]) // ERROR 8 a kernel can panic only with a constant string
}

//weft:kernel
func unsafes(it gpu.Item, a []int32) {
	a[0] = *(*int32)(unsafe.Pointer(&a[1])) // ERROR . a kernel cannot use unsafe.Pointer
}

type node struct{ next *node }

//weft:kernel
func lists(it gpu.Item, a []int32) {
	var n node // ERROR 6 node refers to itself.*; link its values by their indexes
	_ = n
}

var scale int32

func setScale() { scale = 2 }

//weft:kernel
func assignedGlobal(it gpu.Item, a []int32) {
	a[0] = scale // ERROR 9 package-level variable scale is assigned at .*subset.go:\d+:\d+.*; pass it
}

//weft:kernel
func typeErrors(it gpu.Item, a []int32) {
	a[0] = missing // ERROR 9 undefined: missing
}

//weft:kernel
func computedElsewhere(it gpu.Item, a []int32) {
	a[0] = helper.Computed(it.X())
}

//weft:kernel
func chain(it gpu.Item, a []int32) {
	a[helper.Outer(it.X())] = 1
}

// Host code may use anything, and launchers that do not exist yet.
func host() { fmt.Println(map[int]any{}, mapsOp) }
