// Package weft runs kernels written in plain Go on GPUs, through CUDA or Vulkan,
// and as ordinary Go where there is no GPU. It needs no cgo and no SDK.
//
// A kernel is a function marked //weft:kernel, which may use package
// [github.com/weft-gpu/weft/gpu]. For a kernel called saxpy, the weftgen command
// writes a launcher, saxpyOp, that takes a [Range] and a [Buffer] for each slice,
// and returns an [Op]:
//
//	//go:generate go tool weftgen
//
//	//weft:kernel
//	func saxpy(it gpu.Item, y, x []float32, a float32) {
//		i := it.X()
//		y[i] += a * x[i]
//	}
//
// [Open] finds a device, [Alloc] and [Upload] make buffers on it, and
// [Device.Run] runs ops:
//
//	err := dev.Run(saxpyOp(weft.Grid(y.Len()), y, x, 2))
//
// What would be a panic in Go, such as an index out of range, comes back from Run
// as a [*Fault]. Everything in this package is safe to use from many goroutines.
package weft
