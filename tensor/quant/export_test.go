package quant

import (
	"testing"

	"github.com/weft-gpu/weft"
)

// UseTeams makes every device run the product for GPUs, in this shape, until the test ends.
func UseTeams(t testing.TB, group, team, rows, cols int) {
	old := tilingFor
	tilingFor = func(*weft.Device, Product) tiling { return tiling{group, team, rows, cols} }
	t.Cleanup(func() { tilingFor = old })
}
