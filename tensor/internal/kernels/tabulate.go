package kernels

import "github.com/weft-gpu/weft/gpu"

// MaxRun is the most neighbouring elements that an item takes at once.
const MaxRun = 16

// Tabulate stores a value for each position of a grid of columns and rows.
//
//weft:kernel
func Tabulate[T any](it gpu.Item, store Store[T], value Value[T]) {
	store(it.Y(), it.X(), value(Place{Row: it.Y(), Col: it.X()}))
}

// TabulateRuns gives each item a run of columns, of which a row has so many. However short
// the rows are, no item idles, and a run can be moved in one access.
//
//weft:kernel const=run
func TabulateRuns[T any](it gpu.Item, store Store[T], value Value[T], runs, run int) {
	row, at := divide(it.X(), runs)
	if run == 1 { // a loop in value would keep the one below from being unrolled
		store(row, at, value(Place{Row: row, Col: at}))
		return
	}
	var held [MaxRun]T
	for j := range run {
		held[j] = value(Place{Row: row, Col: at*run + j})
	}
	for j := range run {
		store(row, at*run+j, held[j])
	}
}
