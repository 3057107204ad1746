package product

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// widened returns f with elements of the type that they are summed in, if that is S.
func widened[T Element, S Number](f Factor[T]) (Factor[S], bool) {
	var load any = f.Load
	switch narrow := load.(type) {
	case Loader[gpu.Float16]:
		load = widenHalvesFn(narrow)
	case Loader[gpu.BFloat16]:
		load = widenBrainsFn(narrow)
	}
	wide, ok := load.(Loader[S])
	return Factor[S]{Load: wide, Across: f.Across}, ok
}

// widening adapts a method that multiplies in the type of the sums.
func widening[T Element, S Number](m method[S, S]) method[T, S] {
	op := func(s Shape, a, b Factor[T], store Store[S]) weft.Op {
		left, _ := widened[T, S](a)
		right, _ := widened[T, S](b)
		return m.op(s, left, right, store)
	}
	return method[T, S]{op, m.rows, m.columns, m.depth, m.perUnit}
}

//weft:func bind=load
func widenHalves(load func(batch, row, run int) ([RunLength]gpu.Float16, bool), batch, row, run int) (values [RunLength]float32, ok bool) {
	narrow, ok := load(batch, row, run)
	for i := range values {
		values[i] = narrow[i].Float32()
	}
	return values, ok
}

//weft:func bind=load
func widenBrains(load func(batch, row, run int) ([RunLength]gpu.BFloat16, bool), batch, row, run int) (values [RunLength]float32, ok bool) {
	narrow, ok := load(batch, row, run)
	for i := range values {
		values[i] = narrow[i].Float32()
	}
	return values, ok
}

// orZeros resolves what a loader has returned, without a branch.
func orZeros[T any](values [RunLength]T, ok bool) (resolved [RunLength]T) {
	if ok {
		resolved = values
	}
	return resolved
}

// elementsOf reads a buffer as the type that it is summed in, if that is S.
func elementsOf[T Element, S Number](data weft.Buffer[T]) (_ weft.Func[func(i int) S], ok bool) {
	var read any
	switch data := any(data).(type) {
	case weft.Buffer[gpu.Float16]:
		read = halfAtFn(data)
	case weft.Buffer[gpu.BFloat16]:
		read = brainAtFn(data)
	case weft.Buffer[S]:
		read = numberAtFn(data)
	}
	wide, ok := read.(weft.Func[func(i int) S])
	return wide, ok
}

//weft:func bind=data
func halfAt(data []gpu.Float16, i int) float32 { return data[i].Float32() }

//weft:func bind=data
func brainAt(data []gpu.BFloat16, i int) float32 { return data[i].Float32() }

//weft:func bind=data
func numberAt[S Number](data []S, i int) S { return data[i] }

func notSummedIn[T Element, S Number]() error {
	return fmt.Errorf("products of %T are not summed in %T", *new(T), S(0))
}
