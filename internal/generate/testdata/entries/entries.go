// Package entries holds functions that cannot be kernels.
package entries

import "github.com/weft-gpu/weft/gpu"

//weft:kernel
func noItem(a []int32) {} // ERROR 6 a kernel's first parameter is a gpu.Item; write func noItem

//weft:kernel
func returns(it gpu.Item) int { return 0 } // ERROR 6 a kernel returns nothing

//weft:kernel
func pointerElements(it gpu.Item, a []*int32) {} // ERROR 35 the elements of a hold \*int32, and a buffer cannot hold pointers; store indexes

//weft:kernel
func nestedSlices(it gpu.Item, a []struct{ s []byte }) {} // ERROR 32 the elements of a hold \[\]byte

//weft:kernel
func pointerParam(it gpu.Item, p *int32) {} // ERROR 32 parameter p holds \*int32

//weft:kernel
func stringParam(it gpu.Item, s string) {} // ERROR 31 parameter s holds string

type receiver struct{}

//weft:kernel
func (receiver) method(it gpu.Item) {} // ERROR 17 a method cannot be marked

//weft:kernel
func needsMethod[T interface{ Less(T) bool }](it gpu.Item, a []T) {} // ERROR 18 the host cannot supply method Less.*; take a function parameter

// NEXT 1 group=0 is not a group's shape
//weft:kernel group=0
func emptyGroup(it gpu.Item) {}

// NEXT 1 group=64x64 has more than 1024 items
//weft:kernel group=64x64
func hugeGroup(it gpu.Item) {}

// NEXT 1 wrongConst has no parameter "width"
//weft:kernel const=width
func wrongConst(it gpu.Item) {}

// NEXT 1 a cannot be const
//weft:kernel const=a
func constSlice(it gpu.Item, a []int32) {}

// NEXT 1 unknown option fast; the options are
//weft:kernel fast
func wrongOption(it gpu.Item) {}

// NEXT 1 unknown directive //weft:kernal
//weft:kernal
func misspelt(it gpu.Item) {}

// NEXT 1 a directive has no space after //; write //weft:kernel
// weft:kernel
func spaced(it gpu.Item) {}

// NEXT 1 //weft:kernel marks no function
//weft:kernel

func detached(it gpu.Item) {}

//weft:kernel
func callsPlatformCode(it gpu.Item, a []int32) { a[0] = platform() }

// NEXT 1 "b" is not parameter 1 of bindsLater; bind= lists the first parameters
//weft:func bind=b
func bindsLater(a, b int) int { return a + b }

// NEXT 1 b cannot be const unless it is bound
//weft:func bind=a const=b
func constNotBound(a, b int) int { return a + b }

// NEXT 1 //weft:func cannot take var=a here
//weft:func bind=a var=a
func boundVar(a, b int) int { return a + b }

// NEXT 1 view v cannot be bound
//weft:func bind=v
func boundView(v gpu.View[int], i int) int { return *v.At(i) }

//weft:func bind=p
func boundPointer(p *int) int { return *p } // ERROR 19 parameter p holds \*int
