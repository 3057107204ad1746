package weft

// Prepare compiles, on all cores, the kernels that a Run or Submit of ops would, and
// runs nothing. It returns the error that Run would refuse the ops with.
//
// Code is chosen by a launch's grid and by the sizes and alignment of its buffers, so
// the ops should be the real ones, or like them. [Device.Record] prepares its own ops.
func (d *Device) Prepare(ops ...Op) error { return d.core().Prepare(coreOps(ops)) }
