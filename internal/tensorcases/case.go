// Package tensorcases is the one table of package tensor's operators, which its tests
// check on every device and the benchmark times against PyTorch.
package tensorcases

import (
	"fmt"
	"math"
	"slices"

	"github.com/weft-gpu/weft/tensor"
)

//go:generate go tool weftgen

// Case is an operator with its arguments.
type Case struct {
	// Name is also that of the peer's function, in bench/peers/tensors.py.
	Name  string
	Build func(x []*tensor.Tensor) *tensor.Tensor
	// Want is the result in float64, by a method that shares nothing with Build.
	Want func(x []Array) Array

	// Types are those of the inputs. The first is tested at all Shapes, and timed. The rest are tested at the first.
	Types []tensor.DType
	// Result gives the result's type. If it is nil, that is the inputs'.
	Result func(tensor.DType) tensor.DType
	// Inputs says what the first few hold. The rest hold numbers from -4 to 4.
	Inputs []Input
	// Slack multiplies the tolerance, if it is not 0.
	Slack float64

	Shapes       []Shapes // to test
	Small, Large Shapes   // to time, unless they are nil
}

// Shapes has one for each input.
type Shapes [][]int

// All lists the cases.
func All() []Case {
	return slices.Concat(
		pointwiseCases,
		layoutCases,
		reductionCases,
		rowCases,
		imageCases,
		matrixCases,
		convolutionCases,
		quantizedCases,
	)
}

// Named returns a case that exists.
func Named(name string) Case {
	all := All()
	return all[slices.IndexFunc(all, func(c Case) bool { return c.Name == name })]
}

// Operands returns the inputs of a run.
func (c *Case) Operands(dtype tensor.DType, shapes Shapes) []Operand {
	operands := make([]Operand, len(shapes))
	for i, shape := range shapes {
		operands[i] = Operand{Input{Lo: -4, Hi: 4}, shape, uint32(i + 1)}
		if i < len(c.Inputs) {
			operands[i].Input = c.Inputs[i]
		}
		operands[i].settle(dtype, shapes)
	}
	return operands
}

// Reference returns what a run should give.
func (c *Case) Reference(operands []Operand) Array {
	arrays := make([]Array, len(operands))
	for i, o := range operands {
		arrays[i] = o.Array()
	}
	return c.Want(arrays)
}

// ResultType is that of a run.
func (c *Case) ResultType(dtype tensor.DType) tensor.DType {
	if c.Result == nil {
		return dtype
	}
	return c.Result(dtype)
}

// tolerances are relative to an element's size plus that of a typical one. Integers have none.
var tolerances = map[tensor.DType]float64{tensor.Float16: 1e-3, tensor.BFloat16: 8e-3, tensor.Float32: 2e-6, tensor.Float64: 1e-13}

// Compare checks the elements of a result at some positions.
func (c *Case) Compare(dtype tensor.DType, positions []int, got, want []float64) error {
	typical := 0.0
	for _, w := range want {
		if !math.IsNaN(w) && !math.IsInf(w, 0) {
			typical += math.Abs(w) / float64(len(want))
		}
	}
	tolerance := tolerances[dtype] * max(c.Slack, 1)
	for i, w := range want {
		if g := got[i]; g != w && !(math.IsNaN(g) && math.IsNaN(w)) && !(math.Abs(g-w) <= tolerance*(math.Abs(w)+typical) && !math.IsInf(w, 0)) {
			return fmt.Errorf("element %d is %v, want %v", positions[i], g, w)
		}
	}
	return nil
}

// Short names for the table.
type (
	tensors = []*tensor.Tensor
	types   = []tensor.DType
)

const (
	u8, i32, i64        = tensor.Uint8, tensor.Int32, tensor.Int64
	f16, bf16, f32, f64 = tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64
)

var (
	floats   = types{f32, f16, bf16, f64}
	signed   = types{f32, f16, f64, i32, i64}
	allTypes = types{f32, f16, bf16, f64, i32, i64, u8}
)

func always(d tensor.DType) func(tensor.DType) tensor.DType {
	return func(tensor.DType) tensor.DType { return d }
}

// integersGive is the result of an operator that keeps only floats' types.
func integersGive(to tensor.DType) func(tensor.DType) tensor.DType {
	return func(d tensor.DType) tensor.DType {
		if isInteger(d) {
			return to
		}
		return d
	}
}

func isInteger(d tensor.DType) bool { return d == u8 || d == i32 || d == i64 }

// each gives the shapes of a case with one input.
func each(shapes ...[]int) (all []Shapes) {
	for _, shape := range shapes {
		all = append(all, Shapes{shape})
	}
	return all
}
