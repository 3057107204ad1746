package tensorcases

import (
	"math/rand/v2"
	"slices"
)

// Array computes elements on demand, so that a huge result can be checked by samples.
// At neither changes its argument nor keeps it.
type Array struct {
	Shape []int
	At    func(at []int) float64
}

// Len is the number of elements.
func (a Array) Len() int {
	n := 1
	for _, size := range a.Shape {
		n *= size
	}
	return n
}

// Coordinates returns those of a position in row-major order.
func (a Array) Coordinates(position int) []int {
	at := make([]int, len(a.Shape))
	for axis, size := range slices.Backward(a.Shape) {
		at[axis], position = position%size, position/size
	}
	return at
}

// Sample returns all positions and their elements, or if there are too many, the first, the last and some others.
func (a Array) Sample(most int) (positions []int, elements []float64) {
	n, r := a.Len(), rand.New(rand.NewPCG(1, 2))
	for i := range min(n, most) {
		position := i
		if n > most && i > 0 {
			position = n - 1
			if i > 1 {
				position = r.IntN(n)
			}
		}
		positions, elements = append(positions, position), append(elements, a.At(a.Coordinates(position)))
	}
	return positions, elements
}

// Broadcast returns the element that a position of a larger array sees.
func (a Array) Broadcast(at []int) float64 {
	at = slices.Clone(at[len(at)-len(a.Shape):])
	for axis, size := range a.Shape {
		if size == 1 {
			at[axis] = 0
		}
	}
	return a.At(at)
}

// Line returns the elements along an axis through a position.
func (a Array) Line(at []int, axis int) []float64 {
	at, line := slices.Clone(at), make([]float64, a.Shape[axis])
	for i := range line {
		at[axis] = i
		line[i] = a.At(at)
	}
	return line
}

// with returns s with one element changed. A negative i counts from the end.
func with(s []int, i, v int) []int {
	s = slices.Clone(s)
	s[(i+len(s))%len(s)] = v
	return s
}

// broadcastShape takes shapes that fit each other.
func broadcastShape(arrays []Array) (shape []int) {
	for _, a := range arrays {
		for len(shape) < len(a.Shape) {
			shape = slices.Insert(shape, 0, 1)
		}
		for axis, size := range a.Shape {
			if size != 1 {
				shape[len(shape)-len(a.Shape)+axis] = size
			}
		}
	}
	return shape
}

// elementwise is the reference for a function of elements.
func elementwise(f func(v []float64) float64) func(x []Array) Array {
	return func(x []Array) Array {
		return Array{broadcastShape(x), func(at []int) float64 {
			v := make([]float64, len(x))
			for i, a := range x {
				v[i] = a.Broadcast(at)
			}
			return f(v)
		}}
	}
}

// byLines is the reference for a function of whole lines along an axis, which may be negative.
// It remembers the last line's result.
func byLines(a Array, axis int, f func(line []float64) []float64) Array {
	axis = (axis + len(a.Shape)) % len(a.Shape)
	var start []int
	var result []float64
	return Array{a.Shape, func(at []int) float64 {
		if first := with(at, axis, 0); !slices.Equal(first, start) {
			start, result = first, f(a.Line(at, axis))
		}
		return result[at[axis]]
	}}
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func mapped(values []float64, f func(float64) float64) []float64 {
	result := make([]float64, len(values))
	for i, v := range values {
		result[i] = f(v)
	}
	return result
}
