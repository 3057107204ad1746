package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/tensorcases"
	"github.com/weft-gpu/weft/tensor"
)

// tensorRow is a case of package tensor's table at one size. Its peer is PyTorch.
type tensorRow struct {
	name   string
	c      tensorcases.Case
	dtype  tensor.DType
	shapes tensorcases.Shapes
	order  []int // of a permutation

	unit   string
	figure func(seconds float64) float64
	// againstCopy makes the peer a plain copy of 1 GiB, and the ratio a share of its bandwidth.
	againstCopy bool
}

// tensorRows lists them all. Those that a summary stands for are in tensorSummaries too.
var tensorRows = slices.Concat(contiguousRows, rowOpRows, operatorRows, sweepRows, []tensorRow{
	large("fused", "fused", "GB/s", 12<<26),
	large("matmul-f32", "matmul-f32", "GFLOP/s", 2<<36),
	large("matmul-f16", "matmul-f16", "GFLOP/s", 2<<36),
	large("attention", "attention", "GFLOP/s", 4*32*4096*4096*128/2),
	large("conv", "conv", "GFLOP/s", 2*32*256*56*56*256*9),
	large("conv-channels-last", "conv-channels-last", "GFLOP/s", 2*32*256*56*56*256*9),
})

var tensorSummaries = []summary{
	{"contiguous", namesOf(contiguousRows), geometricMean},
	{"contiguous-sweep", namesOf(sweepRows), worst},
	{"row-ops", namesOf(rowOpRows), worst},
	{"operators", namesOf(operatorRows), geometricMean},
}

func namesOf(rows []tensorRow) (names []string) {
	for _, r := range rows {
		names = append(names, r.name)
	}
	return names
}

// large is a case at its large size, which moves or computes so many things.
func large(name, caseName, unit string, things float64) tensorRow {
	c := tensorcases.Named(caseName)
	return tensorRow{name: name, c: c, dtype: c.Types[0], shapes: c.Large, unit: unit, figure: billionsPerSecond(things)}
}

var rowOpRows = []tensorRow{large("softmax", "softmax", "GB/s", 8<<26), large("rms-norm", "rms-norm", "GB/s", 8<<26)}

var operatorRows = func() (rows []tensorRow) {
	microseconds := func(seconds float64) float64 { return seconds * 1e6 }
	for _, c := range tensorcases.All() {
		if c.Small != nil {
			rows = append(rows,
				tensorRow{name: c.Name + "/small", c: c, dtype: c.Types[0], shapes: c.Small, unit: "us", figure: microseconds},
				tensorRow{name: c.Name + "/large", c: c, dtype: c.Types[0], shapes: c.Large, unit: "us", figure: microseconds})
		}
	}
	return rows
}()

var elementSizes = map[tensor.DType]int{tensor.Uint8: 1, tensor.Float16: 2, tensor.Float32: 4, tensor.Float64: 8}

func permutation(prefix string, dtype tensor.DType, shape, order []int) tensorRow {
	spell := func(numbers []int, between string) string {
		return strings.Join(strings.Fields(strings.Trim(fmt.Sprint(numbers), "[]")), between)
	}
	return tensorRow{
		name: fmt.Sprintf("%s/%v/%s/%s", prefix, dtype, spell(shape, "x"), spell(order, "")),
		c:    tensorcases.Permuted(order...), dtype: dtype, shapes: tensorcases.Shapes{shape}, order: order,
		unit: "GB/s", figure: billionsPerSecond(float64(2 * elementSizes[dtype] * tensorcases.Array{Shape: shape}.Len())),
	}
}

var contiguousRows = func() (rows []tensorRow) {
	for _, c := range [][2][]int{
		{{16384, 16384}, {1, 0}},
		{{8191, 8193}, {1, 0}},
		{{1 << 24, 3}, {1, 0}},
		{{3, 1 << 24}, {1, 0}},
		{{64, 256, 56, 56}, {0, 2, 3, 1}},
		{{64, 2048, 16, 64}, {0, 2, 1, 3}},
	} {
		rows = append(rows, permutation("contiguous", tensor.Float32, c[0], c[1]), permutation("contiguous", tensor.Float16, c[0], c[1]))
	}
	return rows
}()

// sweepRows are seeded random copies of 16 to 256 MiB.
var sweepRows = func() (rows []tensorRow) {
	r := rand.New(rand.NewPCG(5, 5))
	for len(rows) < 240 {
		dtype := []tensor.DType{tensor.Float32, tensor.Float16, tensor.Float32, tensor.Float16, tensor.Uint8, tensor.Float64}[len(rows)%6]
		shape := tensorcases.RandomShape(r, int(math.Exp2(24+4*r.Float64()))/elementSizes[dtype])
		// Otherwise the result would be the input itself.
		order := r.Perm(len(shape))
		if !slices.IsSorted(slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return shape[axis] == 1 })) {
			rows = append(rows, permutation("sweep", dtype, shape, order))
			rows[len(rows)-1].againstCopy = true
		}
	}
	return rows
}()

// findTensorRows returns those that some names stand for, or all if there are none, and the other names.
func findTensorRows(names []string) (found []tensorRow, others []string) {
	if len(names) == 0 {
		return tensorRows, nil
	}
	for _, name := range names {
		parts := []string{name}
		if i := slices.IndexFunc(tensorSummaries, func(s summary) bool { return s.name == name }); i >= 0 {
			parts = tensorSummaries[i].rows
		}
		before := len(found)
		for _, r := range tensorRows {
			if slices.Contains(parts, r.name) {
				found = append(found, r)
			}
		}
		if len(found) == before {
			others = append(others, name)
		}
	}
	return found, others
}
