// Package product holds the kernels of the matrix operators: products, attention and convolution.
//
// A product reads neither memory nor a format itself. Each [Factor] has a bound function that gives
// a run of 8 neighbouring elements, and each sum leaves through another. Both are inlined, so one
// set of kernels serves strided arrays ([Matrices]), the patches of a convolution and quantised
// weights, and whatever is done to the sums fuses into the product.
//
// To multiply by a new kind of matrix, write its [Loader]:
//
//	//weft:func bind=decode,runs
//	func weights(decode func(run int) [8]float32, runs, _, row, run int) (values [8]gpu.Float16, ok bool) {
//		for i, x := range decode(row*runs + run) {
//			values[i] = gpu.ToFloat16(x)
//		}
//		return values, true
//	}
//
//	op := product.Multiply(shape, x.Factor(shape.Rows, shape.Depth), product.Factor[gpu.Float16]{Load: weightsFn(decode, runs)}, store)
//
// A loader is called in the innermost loop. It should have no branch, and indexes whose range follows
// from its arguments, so that no bounds check is left.
package product

//go:generate go tool weftgen
