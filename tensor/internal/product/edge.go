package product

// edge says how a product's sums fill the blocks that compute them. It is a constant.
type edge uint8

const (
	wholeBlocks edge = iota
	wholeTiles       // for deliverTile alone
	wholeSpans       // each span that an item holds is inside or outside
	ragged
)

func edgeOf(s Shape, rows, columns, span int) edge {
	switch {
	case s.Columns%span != 0:
		return ragged
	case s.Rows%rows != 0 || s.Columns%columns != 0:
		return wholeSpans
	}
	return wholeBlocks
}

// deliver stores those of a span of neighbouring sums that are inside the product. Where it can, it
// does so under one condition, which lets their writes combine. Each min settles a bounds check.
func deliver[S any](store func(batch, row, column int, sum S), s Shape, e edge, batch, row, column int, sums []S) {
	if e != wholeBlocks {
		if row >= s.Rows || column >= s.Columns {
			return
		}
		row = min(row, s.Rows-1)
	}
	if e == wholeSpans {
		column = min(column, s.Columns-len(sums))
	}
	for i, sum := range sums {
		if e != ragged {
			store(batch, row, column+i, sum)
		} else if column+i < s.Columns {
			store(batch, row, min(column+i, s.Columns-1), sum)
		}
	}
}
