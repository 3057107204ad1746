// Package packed is the device code that joins package quant to tensors' views and products.
package packed

import (
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
)

//go:generate go tool weftgen

// RunLen is the number of weights that are decoded at once.
const RunLen = 8

// Runs decodes the weights from number RunLen*run.
type Runs = func(run int) [RunLen]float32

// DecodeRuns stores the weights whose numbers are given by at, where each RunLen columns are a run.
// A row has so many.
//
//weft:kernel
func DecodeRuns(it gpu.Item, store kernels.Store[float32], runs Runs, at kernels.Value[int64], perRow int) {
	row, col := it.X()/perRow, it.X()%perRow*RunLen
	for k, w := range runs(int(at(kernels.Place{Row: row, Col: col})) / RunLen) {
		store(row, col+k, w)
	}
}

// Weight is the value of any view, at the cost of a run for each element.
//
//weft:func bind=runs,at
func Weight(runs Runs, at kernels.Value[int64], p kernels.Place) (weight float32) {
	i := int(at(p))
	for k, w := range runs(i / RunLen) { // an index would move them out of registers
		if k == i%RunLen {
			weight = w
		}
	}
	return weight
}

// InBlocks reads a value whose rows are blocks.
//
//weft:func bind=value
func InBlocks(value kernels.Value[float32], block, k int) float32 {
	return value(kernels.Place{Row: block, Col: k})
}
