package language

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

func rowByRemainder(x int) [4]float32 {
	var rows [3][4]float32
	rows[x%3] = [4]float32{1, float32(x), 3, 4}
	return rows[(x+x>>3*3)%3]
}

//weft:kernel
func rowsByRemainder(it gpu.Item, out [][4]float32, in []int) {
	out[it.X()] = rowByRemainder(in[it.X()])
}

func TestIndexThatIsARemainder(t *testing.T) {
	inputs := rig.Tabulate(100, func(i int) int { return i * i * i * 7919 })
	rig.Each(t, func(t *testing.T, dev *weft.Device) { rig.Agrees(t, dev, rowsByRemainderOp, rowByRemainder, inputs) })
}
