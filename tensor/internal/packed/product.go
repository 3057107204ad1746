package packed

import "github.com/weft-gpu/weft/tensor/internal/kernels"

// Vectors gives quant.MatVec the rows of a value, so many to a batch.
//
//weft:func bind=value,vectors
func Vectors(value kernels.Value[float32], vectors, batch, vector, k int) float32 {
	return value(kernels.Place{Row: batch*vectors + vector, Col: k})
}

// Results stores the sums of quant.MatVec in a row for each vector.
//
//weft:func bind=store,vectors
func Results(store kernels.Store[float32], vectors, batch, row, vector int, sum float32) {
	store(batch*vectors+vector, row, sum)
}

// Rows is the product.Loader of weights, whose rows start at the given runs.
//
//weft:func bind=runs,start,convert
func Rows[T any](runs Runs, start kernels.Index, convert func(float32) T, batch, row, run int) (values [RunLen]T, ok bool) {
	for k, w := range runs(start(batch, row) + run) {
		values[k] = convert(w)
	}
	return values, true
}

// Choice gives the expert for a batch.
type Choice = func(batch int) int

// Choose is the [Choice] that ids, which is one row, makes.
//
//weft:func bind=ids,experts
func Choose(ids kernels.Value[int64], experts, batch int) int {
	id := ids(kernels.Place{Col: batch})
	if uint64(id) >= uint64(experts) {
		panic("an expert's index is out of range")
	}
	return min(max(int(id), 0), experts-1) // a range that the compiler can see, to drop later checks
}

// ChosenStart is where a row of each batch's expert starts.
//
//weft:func bind=start,expert
func ChosenStart(start kernels.Index, expert Choice, batch, row int) int {
	return start(expert(batch), row)
}

// ChosenRows is the product.Loader of each batch's expert.
//
//weft:func bind=load,expert
func ChosenRows[T any](load func(batch, row, run int) ([RunLen]T, bool), expert Choice, batch, row, run int) ([RunLen]T, bool) {
	return load(expert(batch), row, run)
}
