package product

import "github.com/weft-gpu/weft/tensor/internal/kernels"

// This file joins products to package tensor's functions, which see all batches as one run of rows.

// InRows is the [Store] for batches of so many rows.
//
//weft:func bind=store,rows
func InRows[S Number](store kernels.Store[S], rows, batch, row, column int, sum S) {
	store(batch*rows+row, column, sum)
}

// MaskInRows is the [Mask] for heads of so many queries.
//
//weft:func bind=mask,queries
func MaskInRows(mask kernels.Value[float32], queries, head, query, key int) float32 {
	return mask(kernels.Place{Row: head*queries + query, Col: key})
}
