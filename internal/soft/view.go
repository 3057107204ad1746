package soft

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/native"
)

// ViewAt returns the element at a position of a view, which on a device is data and box.
func ViewAt[T any](data []T, box abi.Box, x, y, z int) *T {
	lo, hi := box.Min, box.Max
	native.Require(x >= lo[0] && x < hi[0], native.OutsideX, x, lo[0], hi[0])
	native.Require(y >= lo[1] && y < hi[1], native.OutsideY, y, lo[1], hi[1])
	native.Require(z >= lo[2] && z < hi[2], native.OutsideZ, z, lo[2], hi[2])
	return native.Element(data, x-lo[0]+(hi[0]-lo[0])*(y-lo[1]+(hi[1]-lo[1])*(z-lo[2])))
}
