package language

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// A mover works on eight elements of each of two buffers and of shared memory.
type mover = func(x, y, shared []int32, a, b int) ints

type moved struct {
	Result ints
	Shared [8]int32
}

//weft:kernel group=16
func runMover(it gpu.Item, out []moved, x, y []int32, in [][2]int, f mover) {
	i := it.X()
	shared := &gpu.Shared[[16][8]int32](it)[it.LocalX()]
	out[i].Result = f(x[8*i:8*i+8:8*i+8], y[8*i:8*i+8:8*i+8], shared[:], in[i][0], in[i][1])
	out[i].Shared = *shared
}

func TestPointersAcrossMemories(t *testing.T) {
	for _, m := range []struct {
		device weft.Func[mover]
		native mover
	}{
		{mergedPointersFn, mergedPointers},
		{mergedSlicesFn, mergedSlices},
		{mergedWithTableFn, mergedWithTable},
		{pingPongFn, pingPong},
		{arraysOfSlicesFn, arraysOfSlices},
		{structsOfPointersFn, structsOfPointers},
		{copiesFn, copies},
		{overlappingArrayAssignmentFn, overlappingArrayAssignment},
	} {
		rig.Case(t, rig.FuncName(m.native), func(t *testing.T, dev *weft.Device) {
			n := len(operands)
			x, y := rig.Tabulate(8*n, func(i int) int32 { return int32(i) }), rig.Tabulate(8*n, func(i int) int32 { return int32(-3 * i) })
			out, xs, ys := rig.Alloc[moved](t, dev, n), rig.Upload(t, dev, x), rig.Upload(t, dev, y)
			rig.Run(t, dev, runMoverOp(weft.Grid(n), out, xs, ys, rig.Upload(t, dev, operands), m.device))
			rig.Holds(t, out, rig.Tabulate(n, func(i int) (want moved) {
				want.Result = m.native(x[8*i:8*i+8:8*i+8], y[8*i:8*i+8:8*i+8], want.Shared[:], operands[i][0], operands[i][1])
				return want
			})...)
			rig.Holds(t, xs, x...)
			rig.Holds(t, ys, y...)
		})
	}
}

func widened(s []int32) (r ints) {
	for i, v := range s {
		r[i] = int(v)
	}
	return r
}

func oneOf[T any](n int, first, second, third, fourth T) T {
	switch n % 4 {
	case 0:
		return first
	case 1:
		return second
	case 2:
		return third
	}
	return fourth
}

//weft:func
func mergedPointers(x, y, shared []int32, a, b int) ints {
	local := int32(5)
	p, q := oneOf(a, &x[b], &y[b], &shared[b], &local), oneOf(b, &local, &shared[a], &y[a], &x[a])
	*p += 100
	*q *= 2
	*p, *q = *q+1, *p+2
	return ints{int(local), int(*p), int(*q), flag(p == q), flag(p != &x[4])}
}

//weft:func
func mergedSlices(x, y, shared []int32, a, b int) ints {
	var local [6]int32
	s := oneOf(a, x[1:], y[:7], shared[2:5], local[:])[b%3:]
	for i := range s {
		s[i] += int32(10*cap(s) + len(s) + i)
	}
	return widened(local[:])
}

//weft:func
func mergedWithTable(x, y, shared []int32, a, b int) ints {
	shared[b] = 4
	return widened(oneOf(a, x, y, shared, weights[:])[b:])
}

var weights = [8]int32{1, 7, 21, 35, 35, 21, 7, 1}

//weft:func
func pingPong(x, y, shared []int32, a, b int) ints {
	var local [8]int32
	cur, next := x, shared
	for range a {
		for i := range next {
			next[i] = cur[i] + cur[(i+1)%8]
		}
		cur, next = next, cur
	}
	next, spare := local[:], y
	for i := range b {
		next[i] += cur[i] + 1
		cur, next, spare = next, spare, cur
	}
	return widened(local[:])
}

//weft:func
func arraysOfSlices(x, y, shared []int32, a, b int) ints {
	var local [8]int32
	rows := [4][]int32{x, y[1:], shared[2:], local[3:]}
	rows[a%4], rows[b%4] = rows[b%4][1:], rows[a%4]
	for i, row := range rows[a/4:] {
		row[i] += int32(len(row))
	}
	pointers := [3]*int32{&x[a], &local[b], nil}
	if p := pointers[b%3]; p != nil {
		*p = -9
	}
	return widened(local[:])
}

type cursor struct {
	rest  []int32
	count *int32
}

func (c *cursor) write(v int32) {
	c.rest[0], c.rest = v, c.rest[1:]
	*c.count++
}

//weft:func
func structsOfPointers(x, y, shared []int32, a, b int) ints {
	var count int32
	first, second := cursor{x, &count}, cursor{shared, &y[a]}
	for i := range b {
		c := &first
		if a>>(i%3)&1 == 1 {
			c = &second
		}
		c.write(int32(i + 50))
	}
	return ints{int(count), len(first.rest), cap(second.rest)}
}

//weft:func
func copies(x, y, shared []int32, a, b int) ints {
	local := [8]int32{1, 2, 3, 4, 5, 6, 7, 8}
	n := copy(x[a:], x[b:])
	copy(shared[b:], y[:a])
	copy(shared[a:], shared[b:])
	copy(local[b:], local[a:])
	copy(oneOf(a, x, y, shared, local[:])[a/4:], oneOf(b, x, y, shared, local[:])[b/4:])
	clear(y[min(a, b):b])
	clear(local[7-a/2:])
	local[0] += int32(100*n + copy(x, []int32(nil)))
	return widened(local[:])
}

//weft:func
func overlappingArrayAssignment(x, y, shared []int32, a, b int) ints {
	*(*[5]int32)(x[a%4:]) = *(*[5]int32)(x[b%4:])
	p, q := (*[4]int32)(y[a%4:]), (*[4]int32)(oneOf(b, x, y, shared, y[2:]))
	before := *p
	*p, *q = *q, *p
	return widened(before[:])
}
