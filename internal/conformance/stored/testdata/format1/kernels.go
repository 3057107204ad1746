// Package format1 is a package as a user committed it in format 1, with every
// operation, kind of parameter and option. It is never edited or generated again.
package format1

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/stored/testdata/format1/other"
)

type pair struct {
	a int32
	_ int8
	b [2]uint16
}

var primes = []int{2, 3, 5, 7}

// Mix is what Everything computes for an item.
func Mix(i int, p pair) (sum int) {
	local := [6]int{1: i, 4: -i}
	part := local[1:5:5]
	copy(part[1:], primes[:2])
	clear(part[3:])
	head := [2]int(part)
	add := func(n int) { sum = sum*31 + n }
outer:
	for j, v := range local {
		switch {
		case j == i:
			continue outer
		case v < 0:
			break outer
		case v <= 2:
			add(1)
			fallthrough
		default:
			add(v)
		}
	}
	if (pair{a: p.a}) != p && !(i == 2) {
		add(int(p.b[i&1]))
	}
	add(head[1] + len(part) - cap(part) + int("weft"[i%4]) + int(other.Squares[i%4]) + other.Twice(i))
	add(min(i/2, 1) | max(^i, -3)&^4 ^ i<<2>>1)
	add(bits.Len(uint(i)) + bits.LeadingZeros8(uint8(i)) + int(math.Sqrt(float64(i*i))))
	return sum
}

//weft:kernel const=scale var=plus
func everything(it gpu.Item, out []int, p pair, scale, plus int) {
	gpu.Assert(scale != 0)
	if plus < 0 {
		gpu.Printf("%d is negative\n", plus)
		panic("negative")
	}
	out[it.X()] = Mix(it.X(), p)*scale + plus
}

// Pair is the value that Everything passes.
var Pair = pair{a: 1, b: [2]uint16{2, 3}}

// Everything sets each element to Mix(i, Pair)*scale + plus.
func Everything(out weft.Buffer[int], scale, plus int) weft.Op {
	return everythingOp(weft.Grid(out.Len()), out, Pair, scale, weft.NewVar(plus))
}

//weft:func
func halve(x float32) float32 { return x / 2 }

//weft:kernel group=2x2 fastmath
func reversed[T gpu.Number](it gpu.Item, out gpu.View[T], count []uint32, f func(T) T) {
	tile := gpu.Shared[[4]T](it)
	tile[it.LocalIndex()] = f(T(it.LocalIndex()))
	it.Barrier()
	*out.At2(it.X(), it.Y()) = tile[3-it.LocalIndex()]
	atomic.AddUint32(&count[0], 1)
}

// Reversed sets four elements to the halves of 3, 2, 1 and 0, and adds 4 to a count.
func Reversed(out weft.Buffer[float32], count weft.Buffer[uint32]) weft.Op {
	return reversedOp(weft.Grid(2, 2), out.Over(weft.Box{Max: [3]int{2, 2, 1}}), count, halveFn)
}
