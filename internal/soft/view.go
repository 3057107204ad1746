package soft

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/native"
)

// ViewAt returns the element at a position of a view, which on a device is data and its layout.
func ViewAt[T any](data []T, view abi.View, x, y, z int) *T {
	lo, hi := view.Box.Min, view.Box.Max
	native.Require(x >= lo[0] && x < hi[0], native.OutsideX, x, lo[0], hi[0])
	native.Require(y >= lo[1] && y < hi[1], native.OutsideY, y, lo[1], hi[1])
	native.Require(z >= lo[2] && z < hi[2], native.OutsideZ, z, lo[2], hi[2])
	return native.Element(data, x-lo[0]+view.Row*(y-lo[1])+view.Plane*(z-lo[2]))
}

// ProbeAt stands in for ViewAt in code that is analysed and never run. With a Box.Min of
// one step along an axis, the index is the position along that axis.
func ProbeAt[T any](data []T, view abi.View, x, y, z int) *T {
	weights := view.Box.Min
	return native.Element(data, x*weights[0]+y*weights[1]+z*weights[2])
}
