package language

import (
	"math/bits"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/language/other"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

func TestFunctions(t *testing.T) {
	checkSnippets(t, []snippet{
		{methodsFn, methods},
		{methodValuesFn, methodValues},
		{variadicsFn, variadics},
		{closuresFn, closures},
		{loopVariablesAreCapturedFn, loopVariablesAreCaptured},
		{functionArgumentsFn, functionArguments},
		{methodConstraintsFn, methodConstraints},
		{genericTypesFn, genericTypes},
	})
}

type point struct{ x, y int32 }

func (p point) size() int { return int(p.x*p.x + p.y*p.y) }

func (p point) plus(q point) point {
	p.x += q.x
	p.y += q.y
	return p
}

func (p *point) grow(by int) { p.x, p.y = p.x+int32(by), p.y*int32(by) }

type (
	labelled struct {
		label byte
		point
	}
	indirect struct{ *labelled }
	series   []int
)

func (s series) size() int { return total(s...) }

func total(values ...int) (sum int) {
	for _, v := range values {
		sum += v
	}
	return sum
}

//weft:func
func methods(a, b int) ints {
	l := labelled{'l', point{int32(a), int32(b)}}
	i := indirect{&l}
	l.grow(2)
	i.grow(b)
	points := [2]point{l.point, i.plus(l.point)}
	points[a%2].grow(3)
	return ints{l.size(), i.size(), (&points[0]).size(), points[1].plus(points[0]).size(), series{a, b, 9}.size()}
}

//weft:func
func methodValues(a, b int) ints {
	l := labelled{point: point{int32(a), 1}}
	sizeBefore, grow := l.size, l.grow
	grow(b)
	(*point).grow(&l.point, 2)
	(*labelled).grow(&l, 3)
	size := (*point).size
	return ints{sizeBefore(), size(&l.point), labelled.size(l), point.plus(l.point, l.point).size()}
}

//weft:func
func variadics(a, b int) ints {
	values := [8]int{1, 2, 3, 4, 5, 6, 7, 8}
	return ints{total(), total(a), total(a, b, a*b), total(values[a:]...), total(swapped(a, b))}
}

func repeat(n int, f func(i int) (more bool)) {
	for i := 0; i < n && f(i); {
		i++
	}
}

//weft:func
func closures(a, b int) (r ints) {
	count := 0
	next := func() int { count += a; return count }
	r[0] = next() + next()
	count = 100
	repeat(b, func(i int) bool {
		repeat(i, func(j int) bool {
			for k := range 3 {
				if k == j {
					return true
				}
				r[i] += next()
			}
			return j != a
		})
		return count < 200
	})
	func(a int) { r[7] = a + b }(count)
	return r
}

//weft:func
func loopVariablesAreCaptured(a, b int) (r ints) {
	for i := 0; i < 8; i++ {
		skip := func() { i++ }
		if i == a || i == b {
			skip()
		}
		r[i%8] += i
	}
	return r
}

func twice[T any](f func(T) T, v T) T { return f(f(v)) }

//weft:func
func double[T gpu.Number](v T) T { return 2 * v }

func halve[T gpu.Number](v T) T { return v / 2 }

//weft:func
func functionArguments(a, b int) ints {
	quadruple := func(v int8) int8 { return twice(double, v) }
	return ints{
		twice(double[int], a), int(twice(quadruple, int8(a*b))), int(twice(halve, float32(a)) * 100), twice(halve, b) * 100,
		int(twice(bits.Reverse8, uint8(a))), twice(point{1, int32(b)}.plus, point{}).size(),
	}
}

//weft:func
func convert[To, From gpu.Number](v From) To { return To(v) }

//weft:kernel
func applyBoth[A, B any](it gpu.Item, out []B, in []A, f func(A) A, g func(A) B) {
	out[it.X()] = g(f(in[it.X()]))
}

func TestGenericFuncs(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		bytes, floats, out := rig.Upload(t, dev, []int8{3, 100}), rig.Upload(t, dev, []float32{1.75, 100}), rig.Alloc[int](t, dev, 4)
		rig.Run(t, dev,
			applyBothOp(weft.Grid(2), out, bytes, doubleFn[int8](), convertFn[int, int8]()),
			applyBothOp(weft.Grid(2), out.Slice(2, 4), floats, doubleFn[float32](), convertFn[int, float32]()))
		rig.Holds(t, out, 6, -56, 3, 200)
	})
}

type sized interface{ size() int }

func largest[T sized](items ...T) (most int) {
	for _, item := range items {
		most = max(most, item.size())
	}
	return most
}

func grown[T any, P interface {
	*T
	sized
	grow(by int)
}](v T, by int) int {
	P(&v).grow(by)
	return largest(P(&v))
}

type both[A, B sized] struct {
	first  A
	second B
}

func (b both[A, B]) size() int { return b.first.size() + 2*b.second.size() }

//weft:func
func methodConstraints(a, b int) ints {
	p, q := point{int32(a), 2}, point{3, int32(b)}
	nested := both[point, both[*point, labelled]]{p, both[*point, labelled]{&q, labelled{1, p}}}
	return ints{largest(p, q), largest(&p), largest(series{a, b}), grown(p, b), grown(labelled{0, q}, a), largest(nested)}
}

//weft:func
func genericTypes(a, b int) (r ints) {
	var points other.Stack[point]
	var bytes other.Stack[byte]
	for i := range a {
		points.Push(point{int32(i), int32(b)})
		bytes.Push(byte(i * 100))
	}
	for i := range b {
		p, ok := points.Pop()
		n, _ := bytes.Pop()
		r[i] = p.size() + int(n) + 1000*flag(ok)
	}
	return r
}
