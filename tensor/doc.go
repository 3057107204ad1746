// Package tensor computes with arrays of up to 8 axes on a weft.Device.
//
// An operator does no work. It returns a [Tensor] that is a recipe, and [ToSlice], [Compute],
// [Assign] or [Compile] turns all the recipes that a result needs into a few fused kernels:
//
//	x := tensor.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6}, 2, 3)
//	y, err := tensor.ToSlice[float32](x.Transpose(0, 1).Exp().Sum(1))
//
// Shapes are row-major and broadcast as in NumPy. A negative axis counts from the last.
//
// An operator that is given a wrong shape returns a tensor that holds an error, as does any
// that is then given that tensor. The error names the operator and the line that called it.
//
// Tensors never change, apart from what their buffers hold, and are safe to use from many goroutines.
package tensor
