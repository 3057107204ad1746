package tensor

import (
	"fmt"
	"math"

	"github.com/weft-gpu/weft/gpu"
)

// Element is the Go types of a tensor's elements.
type Element interface {
	uint8 | int32 | int64 | gpu.Float16 | gpu.BFloat16 | float32 | float64
}

// DType is the type of a tensor's elements.
type DType uint8

// The types. An operator that is given two converts both to the later one here,
// except that Float16 and BFloat16 make Float32.
const (
	Uint8 DType = iota + 1
	Int32
	Int64
	Float16
	BFloat16
	Float32
	Float64
)

var dtypeNames = [...]string{
	Uint8: "uint8", Int32: "int32", Int64: "int64", Float16: "float16", BFloat16: "bfloat16", Float32: "float32", Float64: "float64",
}

func (d DType) valid() bool { return d != 0 && int(d) < len(dtypeNames) }

// String returns the type's name, such as "float16".
func (d DType) String() string {
	if !d.valid() {
		return fmt.Sprintf("DType(%d)", uint8(d))
	}
	return dtypeNames[d]
}

func dtypeOf[T Element]() DType {
	switch any(*new(T)).(type) {
	case uint8:
		return Uint8
	case int32:
		return Int32
	case int64:
		return Int64
	case gpu.Float16:
		return Float16
	case gpu.BFloat16:
		return BFloat16
	case float32:
		return Float32
	}
	return Float64
}

// size is an element's, in bytes.
func (d DType) size() int { return elements[d].size() }

func (d DType) integer() bool { return d <= Int64 }

// working is the type that arithmetic on d is done in.
func (d DType) working() DType {
	switch d {
	case Uint8:
		return Int32
	case Int32, Int64, Float64:
		return d
	}
	return Float32
}

// floating is the type of a function such as Exp of d.
func (d DType) floating() DType {
	if d.integer() {
		return Float32
	}
	return d
}

// holds tells whether d suits a number from [Scalar]. Any float does.
func (d DType) holds(v float64) bool {
	switch {
	case !d.integer():
		return true
	case v != math.Trunc(v):
		return false
	case d == Uint8:
		return 0 <= v && v <= math.MaxUint8
	case d == Int32:
		return math.MinInt32 <= v && v <= math.MaxInt32
	}
	return math.MinInt64 <= v && v < math.MaxInt64
}

// promote is the type that an operator on some tensors gives.
func promote(ts ...*Tensor) (d DType) {
	for _, t := range ts {
		switch other := t.node.dtype; {
		case t.isScalar():
		case min(d, other) == Float16 && max(d, other) == BFloat16:
			d = Float32
		default:
			d = max(d, other)
		}
	}
	if d == 0 {
		return Float32
	}
	for _, t := range ts {
		for t.isScalar() && !d.holds(*t.node.scalar) {
			if d++; !d.integer() {
				d = Float32
			}
		}
	}
	return d
}
