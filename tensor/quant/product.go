package quant

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Product describes Batches products, each of a matrix of weights, Rows by Depth, with Cols
// vectors of Depth numbers.
type Product struct {
	Batches, Rows, Cols, Depth int

	Weights Blocks
	// RowStart gives the block at which a row starts; its other blocks follow. See [Stacked] and [Indexed].
	RowStart weft.Func[func(batch, row int) int]
	// X gives element k of a vector. It is called once for each, before any call of Store.
	X weft.Func[func(batch, col, k int) float32]
	// Store is called once with each result.
	Store weft.Func[func(batch, row, col int, sum float32)]
}

// Stacked is the RowStart of matrices that lie one after another, one for each batch.
func Stacked(rows, blocksPerRow int) weft.Func[func(batch, row int) int] {
	return stackedFn(rows, blocksPerRow)
}

//weft:func bind=rows,blocksPerRow
func stacked(rows, blocksPerRow, batch, row int) int { return (batch*rows + row) * blocksPerRow }

// Indexed is the RowStart of a mixture of experts: of matrices that lie one after another,
// each batch takes number ids[batch]. One that does not exist is a fault.
func Indexed(ids weft.Buffer[int32], rows, blocksPerRow int) weft.Func[func(batch, row int) int] {
	return indexedFn(ids, rows, blocksPerRow)
}

//weft:func bind=ids,rows,blocksPerRow
func indexed(ids []int32, rows, blocksPerRow, batch, row int) int {
	return stacked(rows, blocksPerRow, int(ids[batch]), row)
}

// MatVec computes a product in float32, without rounding the vectors. It reads the weights
// once for every four vectors, so it suits a few of them.
func MatVec(p Product) weft.Op {
	return compose("MatVec", p.Weights, func(c *weft.Composer) error {
		if err := p.check(); err != nil {
			return err
		}
		if p.Batches == 0 || p.Rows == 0 || p.Cols == 0 {
			return nil
		}
		size := extent{p.Rows, p.Cols, p.Depth / PairLen, (p.Weights.Len() - p.Depth) / p.Weights.format.BlockLen()}
		if t := tilingFor(c.Device(), p); !t.serial() {
			return p.addInTeams(c, size, t)
		}
		return p.addSerial(c, size)
	})
}

func (p Product) check() error {
	switch f := p.Weights.format; {
	case min(p.Batches, p.Rows, p.Cols, p.Depth) < 0:
		return fmt.Errorf("a size is negative: %d batches, %d rows, %d columns, depth %d", p.Batches, p.Rows, p.Cols, p.Depth)
	case p.Depth%f.BlockLen() != 0:
		return fmt.Errorf("a depth of %d is not whole %v blocks of %d", p.Depth, f, f.BlockLen())
	}
	return nil
}

// extent is a product's size, for kernels.
type extent struct {
	rows, cols, pairs int
	lastStart         int // the last block at which a row can start
}

// checked faults unless a row lies within the weights. Clamping it too shows the compiler
// that no load needs a check, even if the start came from a buffer.
func (e extent) checked(start int) int {
	if start < 0 || start > e.lastStart {
		panic("a row lies outside the quantised weights")
	}
	return min(max(start, 0), e.lastStart)
}

func (p Product) addSerial(c *weft.Composer, size extent) error {
	x, err := weft.Scratch[float32](c, p.Batches*p.Cols*p.Depth)
	if err != nil {
		return err
	}
	c.Add(copyVectorsOp(weft.Grid(p.Depth, p.Cols, p.Batches), x, p.X),
		multiplySeriallyOp(weft.Grid(p.Rows, p.Cols, p.Batches), size, p.Weights.format.Pairing(), p.Weights.strips, p.RowStart, x, p.Store))
	return nil
}

//weft:kernel
func copyVectors(it gpu.Item, dst []float32, x func(batch, col, k int) float32) {
	dst[(it.Z()*it.GridSizeY()+it.Y())*it.GridSizeX()+it.X()] = x(it.Z(), it.Y(), it.X())
}

// multiplySerially has an item for each result.
//
//weft:kernel const=pairing
func multiplySerially(it gpu.Item, size extent, pairing Pairing, strips StripFunc, rowStart func(batch, row int) int,
	x []float32, store func(batch, row, col int, sum float32),
) {
	row, col, batch := it.X(), it.Y(), it.Z()
	start, vector := size.checked(rowStart(batch, row)), x[(batch*size.cols+col)*size.pairs*PairLen:]
	var sum float32
	for pair := range size.pairs {
		for side := range 2 {
			s := strips(start, pair, side)
			sum = s.Dot((*[StripLen]float32)(vector[pairing.Start(pair, side):]), sum)
		}
	}
	store(batch, row, col, sum)
}
