package product

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/wefttest"
)

var (
	along    = storage{}
	across   = storage{order: []int{0, 1, 3, 2}}
	gaps     = storage{step: 2}
	backward = storage{order: across.order, reversed: true}
)

// productCase has batches of two axes, of which a has the first and b the second.
type productCase struct {
	batch                [2]int
	rows, columns, depth int
	a, b                 storage
	software, large      bool
}

// The elements are multiples of 1/128 up to 1, so float32 sums of up to 1024 of their products are exact.
func testProduct[T Element, S Number](t *testing.T, kinds []kind, cases ...productCase) {
	for _, c := range cases {
		t.Run(fmt.Sprintf("%T %v %dx%dx%d", *new(T), c.batch, c.rows, c.columns, c.depth), func(t *testing.T) {
			eachKind(t, c.software, kinds, func(t *testing.T, dev *weft.Device) {
				if c.large {
					onHardware(t, dev)
				}
				if sizeOf[T]() == 8 && !dev.Limits().Float64 {
					t.Skip("no float64")
				}
				a, b := newArray[T](t, dev, c.a, c.batch[0], 1, c.rows, c.depth), newArray[T](t, dev, c.b, 1, c.batch[1], c.columns, c.depth)
				s := Shape{c.batch[0] * c.batch[1], c.rows, c.columns, c.depth}
				check(t, dev, s.Batches, s.Rows, s.Columns, float64(c.depth/1024)*1e-4, func(store Store[S]) weft.Op {
					return Multiply(s, a.matrices(c.batch[:]...).Factor(s.Rows, s.Depth), b.matrices(c.batch[:]...).Factor(s.Columns, s.Depth), store)
				}, func(batch, row, column int) (sum float64) {
					for k := range c.depth {
						sum += a.at(batch/c.batch[1], 0, row, k) * b.at(0, batch%c.batch[1], column, k)
					}
					return sum
				})
			})
		})
	}
}

var one = [2]int{1, 1}

var blockCases = []productCase{
	{batch: one, rows: 64, columns: 64, depth: 128, a: along, b: across, software: true},
	{batch: [2]int{2, 2}, rows: 40, columns: 24, depth: 72, a: across, b: along},
	{batch: [2]int{1, 2}, rows: 67, columns: 35, depth: 19, a: gaps, b: backward, software: true},
	{batch: one, rows: 16, columns: 16, depth: 1100, a: along, b: across},
	{batch: one, rows: 2048, columns: 2048, depth: 320, a: along, b: across, large: true},
	{batch: one, rows: 2040, columns: 2056, depth: 200, a: along, b: along, large: true},
	{batch: [2]int{3, 5}, rows: 384, columns: 383, depth: 64, a: across, b: across, large: true},
	{batch: [2]int{2, 1}, rows: 9, columns: manyLines + 1, depth: 11, a: across, b: along},
	{batch: one, rows: 1023, columns: 1025, depth: 1001, a: along, b: across, large: true},
}

func TestBlocks(t *testing.T) {
	testProduct[float32, float32](t, []kind{noTiles}, blockCases...)
	testProduct[float64, float64](t, nil, blockCases[1])
	testProduct[int32, int32](t, []kind{noTiles}, blockCases[1])
	testProduct[int64, int64](t, nil, blockCases[3])
}

func TestTiles(t *testing.T) {
	testProduct[gpu.Float16, float32](t, []kind{tiles, strips}, blockCases...)
	testProduct[gpu.BFloat16, float32](t, []kind{tiles}, blockCases[1], blockCases[4])
}

func TestThin(t *testing.T) {
	cases := []productCase{
		{batch: one, rows: 1, columns: 33, depth: 520, a: along, b: along, software: true},
		{batch: [2]int{2, 3}, rows: 3, columns: 21, depth: 45, a: gaps, b: across, software: true},
		{batch: one, rows: 40, columns: 2, depth: 300, a: across, b: along},
		{batch: [2]int{1, 2}, rows: 2, columns: 24, depth: 75, a: along, b: across, software: true},
		{batch: one, rows: 1, columns: 1, depth: deepest + 3, a: along, b: gaps},
	}
	testProduct[float32, float32](t, []kind{noTiles}, cases...)
	testProduct[gpu.Float16, float32](t, []kind{tiles}, cases[0], cases[2])
}

func TestEmptyProducts(t *testing.T) {
	testProduct[float32, float32](t, nil,
		productCase{batch: one, rows: 3, columns: 5, software: true},
		productCase{batch: one, columns: 5, depth: 4, software: true},
		productCase{batch: [2]int{0, 2}, rows: 3, columns: 5, depth: 4, software: true})
}

func TestBadProducts(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		a := newArray[float32](t, dev, along, 4, 8)
		f, floats, ints := a.matrices().Factor(4, 8), must(weft.Alloc[float32](dev, 25)), must(weft.Alloc[int32](dev, 16))
		for want, op := range map[string]weft.Op{
			"cannot have the sizes":              Multiply(Shape{1, -4, 4, 8}, f, f, storeDenseFn(floats, 4, 4)),
			"of float32 are not summed in int32": Multiply(Shape{1, 4, 4, 8}, f, f, storeDenseFn(ints, 4, 4)),
			"with length 0":                      Multiply(Shape{1, 1, 5, 8}, f, f, storeDenseFn(floats, 5, 5)),
		} {
			if err := dev.Run(op); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}
