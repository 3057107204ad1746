// Package matrix tests tiles, asynchronous copies and packed arithmetic.
package matrix

import (
	"errors"
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

//go:generate go tool weftgen

func TestMain(m *testing.M) { rig.Main(m) }

const (
	side   = gpu.TileSide
	stride = 48 // of every matrix, which has as many rows
)

type product[T gpu.Factor, S gpu.Sum] = func(gpu.Item, gpu.Left[T], gpu.Right[T], gpu.Sums[S]) gpu.Sums[S]

// multiply has the first subgroup add a product to a tile of c.
func multiply[T gpu.Factor, S gpu.Sum](it gpu.Item, c []S, a, b []T, transposed bool, mulAdd product[T, S]) {
	if it.Subgroup() != 0 {
		return
	}
	sums := gpu.LoadSums(it, c[side:], stride)
	if transposed {
		sums = mulAdd(it, gpu.LoadLeftTransposed(it, a[side:], stride), gpu.LoadRightTransposed(it, b[stride:], stride), sums)
	} else {
		sums = mulAdd(it, gpu.LoadLeft(it, a[side:], stride), gpu.LoadRight(it, b[stride:], stride), sums)
	}
	sums.Store(it, c[side*stride:], stride)
}

func multiplyEitherWay[T gpu.Factor, S gpu.Sum](it gpu.Item, c []S, a, b []T, tiles *[2][stride * stride]T, how layout, mulAdd product[T, S]) {
	if !how.shared {
		multiply(it, c, a, b, how.transposed, mulAdd)
		return
	}
	for i := it.LocalX(); i < stride*stride; i += it.GroupSizeX() {
		tiles[0][i], tiles[1][i] = a[i], b[i]
	}
	it.Barrier()
	multiply(it, c, tiles[0][:], tiles[1][:], how.transposed, mulAdd)
}

type layout struct{ shared, transposed bool }

//weft:kernel const=how
func halves(it gpu.Item, c []float32, a, b []gpu.Float16, how layout) {
	multiplyEitherWay(it, c, a, b, gpu.Shared[[2][stride * stride]gpu.Float16](it), how, gpu.MulAddFloat16)
}

//weft:kernel const=how
func brains(it gpu.Item, c []float32, a, b []gpu.BFloat16, how layout) {
	multiplyEitherWay(it, c, a, b, gpu.Shared[[2][stride * stride]gpu.BFloat16](it), how, gpu.MulAddBFloat16)
}

//weft:kernel const=how
func bytes(it gpu.Item, c []int32, a, b []int8, how layout) {
	multiplyEitherWay(it, c, a, b, gpu.Shared[[2][stride * stride]int8](it), how, gpu.MulAddInt8)
}

// scrambled is small enough for every sum to be exact.
func scrambled(seed int) func(i int) int { return func(i int) int { return (i*i*7+i*seed)%255 - 127 } }

type launcher[T, S any] = func(weft.Range, weft.Buffer[S], weft.Buffer[T], weft.Buffer[T], layout) weft.Op

func testProduct[T any, S gpu.Sum](t *testing.T, name string, launch launcher[T, S], depth, group int, of func(int) T, layouts ...layout) {
	t.Helper()
	a, b, c := scrambled(3), scrambled(11), scrambled(29)
	rig.Case(t, name, func(t *testing.T, dev *weft.Device) {
		upload := func(element func(int) int) weft.Buffer[T] {
			return rig.Upload(t, dev, rig.Tabulate(stride*stride, func(i int) T { return of(element(i)) }))
		}
		for _, how := range layouts {
			want := rig.Tabulate(stride*stride, func(i int) S { return S(c(i)) })
			sums, at := rig.Upload(t, dev, want), func(row, column int) int { return row*stride + column }
			if how.transposed {
				at = func(row, column int) int { return column*stride + row }
			}
			for i := range side * side {
				row, column := i/side, i%side
				sum := c(row*stride + side + column)
				for k := range depth {
					sum += a(side+at(row, k)) * b(stride+at(k, column))
				}
				want[(side+row)*stride+column] = S(sum)
			}
			rig.Run(t, dev, launch(weft.Grid(group).Group(group), sums, upload(a), upload(b), how))
			rig.Holds(t, sums, want...)
		}
	})
}

func half(n int) gpu.Float16 { return gpu.ToFloat16(float32(n)) }

func TestProducts(t *testing.T) {
	all := []layout{{false, false}, {false, true}, {true, false}, {true, true}}
	testProduct(t, "float16", halvesOp, 16, 64, half, all...)
	testProduct(t, "bfloat16", brainsOp, 16, 64, func(n int) gpu.BFloat16 { return gpu.ToBFloat16(float32(n)) }, all[1:3]...)
	testProduct(t, "int8", bytesOp, 32, 64, func(n int) int8 { return int8(n) }, all...)
	testProduct(t, "in subgroups of 4", halvesOp, 16, 12, half, all[2])
}

const block = 2 * side

type chunk = [8]gpu.Float16

// pipelined computes a block of c = a×bᵀ in each group, and fetches each step's factors during the one before.
//
//weft:kernel group=64
func pipelined(it gpu.Item, c []float32, a, b []gpu.Float16, width, depth int) {
	stages := gpu.Shared[[2][2][block * side]gpu.Float16](it)
	top, left := it.GroupY()*block, it.GroupX()*block
	fetch := func(k int) {
		row, column := it.LocalX()/2, it.LocalX()%2*8
		stage := &stages[k/side%2]
		gpu.CopyAsync((*chunk)(stage[0][row*side+column:]), (*chunk)(a[(top+row)*depth+k+column:]))
		gpu.CopyAsync((*chunk)(stage[1][row*side+column:]), (*chunk)(b[(left+row)*depth+k+column:]))
	}
	var sums [2]gpu.Sums[float32]
	row := it.Subgroup() % 2 * side
	if depth > 0 {
		fetch(0)
	}
	gpu.CommitCopies()
	for k := 0; k < depth; k += side {
		if k+side < depth {
			fetch(k + side)
		}
		gpu.CommitCopies()
		gpu.AwaitCopies(1)
		it.Barrier()
		stage := &stages[k/side%2]
		lines := gpu.LoadLeft(it, stage[0][row*side:], side)
		for j := range sums {
			sums[j] = gpu.MulAddFloat16(it, lines, gpu.LoadRightTransposed(it, stage[1][j*side*side:], side), sums[j])
		}
		it.Barrier()
	}
	if it.Subgroup() < 2 {
		for j := range sums {
			sums[j].Store(it, c[(top+row)*width+left+j*side:], width)
		}
	}
}

func TestPipelinedProduct(t *testing.T) {
	const width, height = 2 * block, block
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		if dev.Limits().SubgroupSize > 32 {
			t.Skip("a group has one subgroup")
		}
		for _, depth := range []int{0, 3 * side} {
			a, b := scrambled(5), scrambled(7)
			upload := func(rows int, element func(int) int) weft.Buffer[gpu.Float16] {
				return rig.Upload(t, dev, rig.Tabulate(rows*depth, func(i int) gpu.Float16 { return half(element(i)) }))
			}
			c := rig.Upload(t, dev, rig.Tabulate(width*height, func(int) float32 { return math.MaxFloat32 }))
			rig.Run(t, dev, pipelinedOp(weft.Grid(64*width/block, height/block), c, upload(height, a), upload(width, b), width, depth))
			rig.Holds(t, c, rig.Tabulate(width*height, func(i int) (sum float32) {
				for k := range depth {
					sum += float32(a(i/width*depth+k) * b(i%width*depth+k))
				}
				return sum
			})...)
		}
	})
}

//weft:kernel group=64
func moveTile(it gpu.Item, dst, src []int32, at []int, to, from int) {
	if it.Subgroup() == 0 {
		var sums gpu.Sums[int32]
		if at[0] != 4 {
			sums = gpu.LoadSums(it, src[at[0]:], from)
		}
		sums.Store(it, dst, to)
	}
}

func TestWhereATileMayLie(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		dst, src := rig.Alloc[int32](t, dev, 256), rig.Upload(t, dev, rig.Tabulate(260, func(i int) int32 { return int32(i) }))
		move := func(src weft.Buffer[int32], at, to, from int) error {
			return dev.Run(moveTileOp(weft.Grid(64), dst, src, rig.Upload(t, dev, []int{at}), to, from))
		}
		for want, err := range map[string]error{
			"index out of range [255] with length 252":                     move(src, 8, 16, 16),
			"index out of range [315] with length 256":                     move(src, 0, 20, 16),
			"a tile does not start at a multiple of 16 bytes":              move(src.Slice(1, 260), 0, 16, 16),
			"a tile's stride of 15 elements is not a multiple of 16 bytes": move(src, 0, 16, 15),
			"a tile's stride is -16, outside [0,16777216)":                 move(src, 240, 16, -16),
			"a stride of 12 would make a tile's rows overlap":              move(src, 0, 12, 16),
		} {
			if f, ok := errors.AsType[*weft.Fault](err); !ok || f.Msg != want || f.File != "tile_test.go" {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		rig.Must(t, move(src.Slice(1, 260), 7, 16, 0))
		rig.Holds(t, dst, rig.Tabulate(256, func(i int) int32 { return int32(8 + i%16) })...)
		rig.Must(t, move(src, 4, 16, 16))
		rig.Holds(t, dst, make([]int32, 256)...)
	})
}
