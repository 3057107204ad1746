package weft

import "github.com/weft-gpu/weft/internal/core"

// Tune returns the candidate whose op runs fastest on d. A candidate is whatever op can
// make use of, such as the values of const parameters or a size for [Range.Group].
//
// It builds the ops on all cores and runs each many times, always on the data that the
// buffers hold now. It puts back what they write, even if it fails, so it needs memory
// for a copy of that, and no other goroutine may use those buffers until it returns.
//
// A candidate that [Device.Prepare] would refuse is skipped, unless all are. A [*Fault]
// is an error. So is an op with work for the host or another device, such as a [Host]
// task or a [Buffer.ReadOp], because that cannot be undone.
//
// The choice is kept in the disk cache. A later call runs nothing if it has the same
// device, driver, candidates, kernels, const values, grids and sizes of buffers. Other
// arguments, and what buffers hold, do not count.
func Tune[C any](d *Device, candidates []C, op func(C) Op) (best C, err error) {
	list := make([]core.Candidate, len(candidates))
	for i, c := range candidates {
		if list[i].Value = c; op != nil {
			list[i].Op = core.Op(op(c))
		}
	}
	i, err := d.core().Tune(list)
	if err != nil {
		return best, err
	}
	return candidates[i], nil
}
