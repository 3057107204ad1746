package kernels

import (
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// This file has what is fused into a product, before it and after it.

// Norm is an RMS norm. The zero value is none.
type Norm struct {
	Gain    weft.Buffer[float32]
	Epsilon float32
}

// Present tells whether there is a norm.
func (n Norm) Present() bool { return n.Gain != weft.Buffer[float32]{} }

// orElse reads a vector that may be absent.
func orElse(vector weft.Buffer[float32], absent float32) weft.Func[elementFunc] {
	if vector == (weft.Buffer[float32]{}) {
		return constantFn(absent)
	}
	return float32AtFn(vector)
}

//weft:func bind=value const=value
func constant(value float32, _ int) float32 { return value }

// Input is the vectors that a matrix multiplies.
type Input struct {
	X weft.Buffer[float32]
	// If there is a BranchNorm, the vectors are X plus the normed Branch, and are saved in Joined.
	// A norm needs all of a product's results, so it cannot be part of the product that made Branch.
	Branch, Joined weft.Buffer[float32]
	BranchNorm     Norm
	// Norm comes last.
	Norm Norm
}

// inputFunc gives element k of a vector, which is element i of the batch. One call for each is told to save it.
type inputFunc = func(i, k int, branchFactor float32, save bool) float32

func (in Input) read() weft.Func[inputFunc] {
	if in.BranchNorm.Present() {
		return joinFn(in.Joined, in.X, in.Branch, in.BranchNorm.Gain)
	}
	return takeFn(in.X)
}

//weft:func bind=x
func take(x []float32, i, _ int, _ float32, _ bool) float32 { return x[i] }

//weft:func bind=joined,x,branch,gain
func join(joined, x, branch, gain []float32, i, k int, branchFactor float32, save bool) float32 {
	sum := x[i] + branch[i]*branchFactor*gain[k]
	if save {
		joined[i] = sum
	}
	return sum
}

// Output is what becomes of a product's results.
type Output struct {
	store weft.Func[storeFunc]
	// paired means that each result takes a row from each half of the matrix.
	paired bool
}

// storeFunc takes the result for a row, which is number i of the batch.
type storeFunc = func(i, row int, first, second float32)

// Into writes the results to dst, after adding a bias unless that is the zero Buffer.
func Into(dst, bias weft.Buffer[float32]) Output {
	return Output{store: assignFn(dst, orElse(bias, 0))}
}

//weft:func bind=dst,bias
func assign(dst []float32, bias elementFunc, i, row int, sum, _ float32) { dst[i] = sum + bias(row) }

// Onto adds the results to dst.
func Onto(dst weft.Buffer[float32]) Output { return Output{store: accumulateFn(dst)} }

//weft:func bind=dst
func accumulate(dst []float32, i, _ int, sum, _ float32) { dst[i] += sum }

// Gated writes the activation of the matrix's top half times its bottom half.
func Gated(dst weft.Buffer[float32], activation Activation) Output {
	return Output{store: gateFn(dst, activation), paired: true}
}

//weft:func bind=dst,activation
func gate(dst []float32, activation func(x float32) float32, i, _ int, first, second float32) {
	dst[i] = activation(first) * second
}

// Activation is a function such as [SiLU].
type Activation = weft.Func[func(x float32) float32]

// The activations. GELU is the approximation by tanh.
var (
	SiLU = siluFn
	GELU = geluFn
)

//weft:func
func silu(x float32) float32 { return x / (1 + gpu.Exp(-x)) }

//weft:func
func gelu(x float32) float32 {
	return 0.5 * x * (1 + gpu.Tanh(math.Sqrt2/math.SqrtPi*x*(1+0.044715*x*x)))
}
