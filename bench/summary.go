package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// result is a line of the output.
type result struct {
	row, backend, unit string
	ours, theirs       float64
	ratio              float64
}

func (r result) String() string {
	figure := func(x float64) string {
		if x < 100 {
			return strconv.FormatFloat(x, 'f', 3, 64)
		}
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%.3f", r.row, r.backend, figure(r.ours), figure(r.theirs), r.unit, r.ratio)
}

// summary is a line that stands for several rows. Its name on the command line runs them.
type summary struct {
	name    string
	rows    []string
	combine func([]result) result
}

var summaries = []summary{
	{"copy-box", []string{"copy-box-x", "copy-box-y", "copy-box-z", "copy-box-interior"}, worst},
	{"kernels", plainKernels, geometricMean},
	{"kernels-worst", plainKernels, worst},
}

var plainKernels = []string{"saxpy", "nbody", "stencil", "blur", "mandelbrot", "black-scholes", "histogram", "matmul", "spmv", "hash"}

func geometricMean(results []result) result {
	ratio := 1.0
	for _, r := range results {
		ratio *= math.Pow(r.ratio, 1/float64(len(results)))
	}
	return result{unit: "relative", ours: ratio, theirs: 1, ratio: ratio}
}

func worst(results []result) result {
	return slices.MinFunc(results, func(a, b result) int { return cmp.Compare(a.ratio, b.ratio) })
}

// summarise returns the summaries for which a backend has every result.
func summarise(backend string, results []result) (lines []result) {
	for _, s := range slices.Concat(summaries, tensorSummaries) {
		var parts []result
		for _, name := range s.rows {
			if i := slices.IndexFunc(results, func(r result) bool { return r.row == name && r.backend == backend }); i >= 0 {
				parts = append(parts, results[i])
			}
		}
		if len(parts) == len(s.rows) {
			line := s.combine(parts)
			line.row, line.backend = s.name, backend
			lines = append(lines, line)
		}
	}
	return lines
}
