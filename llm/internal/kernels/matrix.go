package kernels

import (
	"fmt"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tensor"
	"github.com/weft-gpu/weft/tensor/quant"
)

// Matrix is weights on a device, as a file stores them.
type Matrix struct {
	Rows, Depth int

	at    weft.Func[elementFunc]
	dot   weft.Func[dotFunc]
	parts []*tensor.Tensor // the same weights, in a tensor for each run of rows of one type
}

type (
	elementFunc = func(i int) float32
	// dotFunc multiplies a chunk of a row with its part of a vector, which is staged from chunk first on.
	dotFunc = func(row, chunk, first int, staged []float32) float32
)

const (
	chunkLen  = quant.PairLen
	stageUnit = 256 // the longest block: a chunk's weights may lie anywhere in theirs
)

// stagedAt places an element in shared memory. The gap after each chunk puts neighbouring lanes' chunks in other banks.
func stagedAt(k int) int { return k + k>>5<<2 }

// Supports tells whether [NewMatrix] takes a type.
func Supports(t gguf.Type) bool {
	return t == gguf.F32 || t == gguf.F16 || t == gguf.BF16 || quant.Format(t).Valid()
}

// NewMatrix views data as rows of weights.
func NewMatrix(t gguf.Type, data weft.Buffer[byte], rows, depth int) (Matrix, error) {
	switch t {
	case gguf.F32:
		return denseMatrix(data, rows, depth, float32AtFn, float32DotFn)
	case gguf.F16:
		return denseMatrix(data, rows, depth, float16AtFn, float16DotFn)
	case gguf.BF16:
		return denseMatrix(data, rows, depth, bfloat16AtFn, bfloat16DotFn)
	}
	format := quant.Format(t)
	blocks, err := format.Over(data)
	if err != nil {
		return Matrix{}, fmt.Errorf("%v weights: %w", t, err)
	}
	dot := stripsDotFn(blocks.Strips(), format.Pairing(), depth/format.BlockLen())
	return Matrix{rows, depth, runsAtFn(blocks.Runs()), dot, []*tensor.Tensor{tensor.FromBlocks(blocks, rows, depth)}}, nil
}

func denseMatrix[T tensor.Element](data weft.Buffer[byte], rows, depth int,
	at func(weft.Buffer[T]) weft.Func[elementFunc], dot func(weft.Buffer[T], int, bool) weft.Func[dotFunc],
) (Matrix, error) {
	w, err := weft.Reinterpret[T](data)
	return Matrix{rows, depth, at(w), dot(w, depth, depth%chunkLen != 0), []*tensor.Tensor{tensor.FromBuffer(w, rows, depth)}}, err
}

// Stack returns a matrix with the rows of both, which have one depth and may differ in type.
func Stack(top, bottom Matrix) Matrix {
	return Matrix{
		top.Rows + bottom.Rows, top.Depth,
		stackedAtFn(top.at, bottom.at, top.Rows*top.Depth), stackedDotFn(top.dot, bottom.dot, top.Rows),
		slices.Concat(top.parts, bottom.parts),
	}
}

//weft:func bind=top,bottom,split
func stackedAt(top, bottom elementFunc, split, i int) float32 {
	if i < split {
		return top(i)
	}
	return bottom(i - split)
}

//weft:func bind=top,bottom,split
func stackedDot(top, bottom dotFunc, split, row, chunk, first int, staged []float32) float32 {
	if row < split {
		return top(row, chunk, first, staged)
	}
	return bottom(row-split, chunk, first, staged)
}

//weft:func bind=runs
func runsAt(runs func(run int) [8]float32, i int) float32 { return runs(i >> 3)[i&7] }

//weft:func bind=strips,pairing,rowBlocks const=pairing
func stripsDot(strips quant.StripFunc, pairing quant.Pairing, rowBlocks, row, chunk, first int, staged []float32) (sum float32) {
	for side := range 2 {
		s := strips(row*rowBlocks, chunk, side)
		sum = s.Dot((*[quant.StripLen]float32)(staged[stagedAt(pairing.Start(chunk-first, side)):]), sum)
	}
	return sum
}

//weft:func bind=w
func float32At(w []float32, i int) float32 { return w[i] }

//weft:func bind=w
func float16At(w []gpu.Float16, i int) float32 { return w[i].Float32() }

//weft:func bind=w
func bfloat16At(w []gpu.BFloat16, i int) float32 { return w[i].Float32() }

//weft:func bind=w,depth,ragged const=ragged
func float32Dot(w []float32, depth int, ragged bool, row, chunk, first int, staged []float32) (sum float32) {
	w, x := denseChunk(w, depth, ragged, row, chunk, first, staged)
	for k := range x {
		sum += w[k] * x[k]
	}
	return sum
}

//weft:func bind=w,depth,ragged const=ragged
func float16Dot(w []gpu.Float16, depth int, ragged bool, row, chunk, first int, staged []float32) (sum float32) {
	w, x := denseChunk(w, depth, ragged, row, chunk, first, staged)
	for k := range x {
		sum += w[k].Float32() * x[k]
	}
	return sum
}

//weft:func bind=w,depth,ragged const=ragged
func bfloat16Dot(w []gpu.BFloat16, depth int, ragged bool, row, chunk, first int, staged []float32) (sum float32) {
	w, x := denseChunk(w, depth, ragged, row, chunk, first, staged)
	for k := range x {
		sum += w[k].Float32() * x[k]
	}
	return sum
}

// denseChunk finds a dotFunc's operands among plain numbers. Ragged rows end within a chunk.
func denseChunk[T any](w []T, depth int, ragged bool, row, chunk, first int, staged []float32) ([]T, []float32) {
	n := chunkLen
	if ragged {
		n = min(n, depth-chunk*chunkLen)
	}
	return w[row*depth+chunk*chunkLen:][:n], staged[stagedAt((chunk-first)*chunkLen):][:n]
}
