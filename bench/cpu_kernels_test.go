package main

import "github.com/weft-gpu/weft/gpu"

// These add to the rows' kernels the forms that those lack. They do little, so that
// what the CPU backend spends on each item shows.

//weft:kernel
func brighten(it gpu.Item, out, in []float32, width int, by float32) {
	i := it.Y()*width + it.X()
	out[i] = in[i]*by + 1
}

//weft:kernel
func average(it gpu.Item, out, in []float32) {
	i := it.X()
	out[i] = (in[max(i-1, 0)] + in[i] + in[min(i+1, len(in)-1)]) * (1.0 / 3)
}

//weft:kernel
func saxpyViews(it gpu.Item, y, x gpu.View[float32], a float32) {
	i := it.X()
	*y.At(i) += a * *x.At(i)
}

//weft:kernel
func stencilViews(it gpu.Item, out, in gpu.View[float32]) {
	x, y := it.X(), it.Y()
	*out.At2(x, y) = 0.25 * (*in.At2(x-1, y) + *in.At2(x+1, y) + *in.At2(x, y-1) + *in.At2(x, y+1))
}

//weft:kernel
func sum[T int32 | float32](it gpu.Item, out, a, b []T) {
	i := it.X()
	out[i] = a[i] + b[i]
}

//weft:kernel
func apply(it gpu.Item, out, in []float32, f func(float32) float32) { out[it.X()] = f(in[it.X()]) }

//weft:func
func square(x float32) float32 { return x * x }
