// Package algo has the parallel algorithms that most GPU programs need: reduce, scan,
// sort, compact, histogram, top-k and random numbers.
//
// Each function returns a [weft.Op], which can be run, submitted or recorded in a batch
// on any device, and takes its temporary memory from the device's pool. Results stay
// on the device, for later ops to use:
//
//	err := dev.Run(algo.Sort(x, x, algo.Ascending), algo.Scan(sums, x, algo.Sum[float32]()))
//
// As with any op, bad arguments are reported when it is run.
package algo

//go:generate go tool weftgen
