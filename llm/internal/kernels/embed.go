package kernels

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Text is a sequence of tokens on a device.
type Text struct {
	Tokens weft.Buffer[int32]
	// Position has one element: the index of the next token to go through the model.
	Position weft.Buffer[int32]
}

// Embed fills dst with a row of table, scaled, for each token from the text's position on.
func Embed(dst weft.Buffer[float32], table Matrix, scale float32, text Text) weft.Op {
	return embedOp(weft.Grid(table.Depth, dst.Len()/table.Depth), dst, table.at, scale, text.Tokens, text.Position)
}

//weft:kernel group=256x1
func embed(it gpu.Item, dst []float32, table elementFunc, scale float32, tokens, position []int32) {
	token := int(tokens[int(position[0])+it.Y()])
	dst[it.Y()*it.GridSizeX()+it.X()] = scale * table(token*it.GridSizeX()+it.X())
}
