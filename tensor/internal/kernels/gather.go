package kernels

import "github.com/weft-gpu/weft/gpu"

func checkRow(id int64, rows int) int {
	if uint64(id) >= uint64(rows) {
		panic("a row's index is out of range")
	}
	return int(id)
}

// GetRows is the rows of a table that ids, which is one row, names.
//
//weft:func bind=table,ids,rows
func GetRows[T any](table Value[T], ids Value[int64], rows int, p Place) T {
	return table(Place{Row: checkRow(ids(Place{Col: p.Row}), rows), Col: p.Col})
}

// Claim gives each row of a table the number of the last of ids that names it.
//
//weft:kernel
func Claim(it gpu.Item, owners []int32, ids Value[int64]) {
	gpu.AtomicMax(&owners[checkRow(ids(Place{Col: it.X()}), len(owners))], int32(it.X()))
}

// SetRows is a table with other rows in place of those that have an owner.
//
//weft:func bind=table,others,owners
func SetRows[T any](table, others Value[T], owners Value[int32], p Place) T {
	owner := owners(Place{Col: p.Row})
	v, other := table(p), others(Place{Row: int(max(owner, 0)), Col: p.Col}) // not behind a branch, so that they are wide
	if owner >= 0 {
		v = other
	}
	return v
}

// Take is the elements of each row at some columns.
//
//weft:func bind=src,columns
func Take[T any](src Value[T], columns Value[int64], p Place) T {
	return src(Place{Row: p.Row, Col: int(columns(p))})
}
