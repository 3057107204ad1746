package optimised

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

//weft:kernel
func product(it gpu.Item, out, a, b []float32) { out[it.X()] = a[it.X()] * b[it.X()] }

//weft:kernel var=k
func offset(it gpu.Item, out, in []float32, k float32) { out[it.X()] = in[it.X()] + k }

//weft:kernel
func mirror(it gpu.Item, out, in []float32) { out[it.X()] = in[len(in)-1-it.X()] }

//weft:kernel
func gather(it gpu.Item, out, in []float32, at []int32) { out[it.X()] = in[at[it.X()]] }

//weft:kernel
func halve(it gpu.Item, x gpu.View[float32]) {
	if p := x.At2(it.X(), it.Y()); *p > 1 {
		*p /= 2
	}
}

//weft:kernel
func rows(it gpu.Item, x []float32, width int) { x[it.Y()*width+it.X()] += float32(it.Y()) }

// launches counts those that a batch of ops has on a GPU.
func launches(t *testing.T, dev *weft.Device, ops ...weft.Op) int {
	t.Helper()
	batch, err := dev.Record(ops...)
	rig.Must(t, err)
	defer batch.Free()
	if batch.Len() != len(ops) {
		t.Errorf("%d ops have a Len of %d", len(ops), batch.Len())
	}
	drawing, err := batch.Graphviz()
	rig.Must(t, err)
	return strings.Count(drawing, "label=")
}

func TestWhatIsFused(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		const n = 64
		grid, square, k := weft.Grid(n), weft.Grid(8, 8), weft.NewVar[float32](1)
		a, b, long := rig.Alloc[float32](t, dev, n), rig.Alloc[float32](t, dev, n), rig.Alloc[float32](t, dev, n+1)
		for name, c := range map[string]struct {
			ops  []weft.Op
			want int
		}{
			"own elements":    {[]weft.Op{productOp(grid, a, a, b), offsetOp(grid, b, a, k), productOp(grid, a, b, b)}, 1},
			"only read":       {[]weft.Op{mirrorOp(grid, a, b), offsetOp(grid, long, b, k)}, 1},
			"two axes":        {[]weft.Op{rowsOp(square, a, 8), halveOp(square, a.Over(weft.Box{Max: [3]int{8, 8, 1}}))}, 1},
			"other elements":  {[]weft.Op{offsetOp(grid, a, b, k), mirrorOp(grid, b, a)}, 2},
			"shifted":         {[]weft.Op{offsetOp(grid, long, a, k), offsetOp(grid, b, long.Slice(1, n+1), k)}, 2},
			"other rows":      {[]weft.Op{rowsOp(weft.Grid(4, 4), a, 8), rowsOp(weft.Grid(4, 4), a, 4)}, 2},
			"rows that meet":  {[]weft.Op{rowsOp(square, a, 7), rowsOp(square, a, 7)}, 2},
			"another grid":    {[]weft.Op{offsetOp(grid, a, a, k), offsetOp(weft.Grid(n-1), a, a, k)}, 2},
			"a check remains": {[]weft.Op{offsetOp(grid, a, a, k), gatherOp(grid, long, b, rig.Alloc[int32](t, dev, n))}, 2},
			"a copy between":  {[]weft.Op{offsetOp(grid, a, a, k), weft.Copy(b, a), offsetOp(grid, a, a, k)}, 3},
		} {
			if dev.Info().Backend == "cpu" {
				c.want = len(c.ops)
			}
			if got := launches(t, dev, c.ops...); got != c.want {
				t.Errorf("%s: got %d nodes, want %d", name, got, c.want)
			}
		}
	})
}

// Products are not exact, so this also shows that none is fused with the next kernel's sum.
func TestFusedBatchesDoWhatTheirOpsDo(t *testing.T) {
	const n, arrays = 1030, 4
	test := func(t *testing.T, dev *weft.Device) {
		for seed := range uint64(4) {
			random := rand.New(rand.NewPCG(seed, 5))
			data := rig.Tabulate(arrays*(n+2), func(int) float32 { return 0.5 + random.Float32() })
			plain, fused, k := rig.Upload(t, dev, data), rig.Upload(t, dev, data), weft.NewVar[float32](0)
			var each, all []weft.Op
			for range 10 {
				order, kind, skew := random.Perm(arrays), random.IntN(8), random.IntN(8)/7
				op := func(memory weft.Buffer[float32]) weft.Op {
					array := func(i int) weft.Buffer[float32] { return memory.Slice(order[i]*(n+2)+skew, order[i]*(n+2)+skew+n) }
					switch {
					case kind == 0:
						return mirrorOp(weft.Grid(n), array(0), array(1))
					case kind < 4:
						return productOp(weft.Grid(n), array(0), array(kind-1), array(3))
					}
					return offsetOp(weft.Grid(n), array(0), array(kind%2), k)
				}
				each, all = append(each, op(plain)), append(all, op(fused))
			}
			batch, err := dev.Record(all...)
			rig.Must(t, err)
			for _, value := range []float32{-0.3, 0.1} {
				k.Set(value)
				rig.Run(t, dev, weft.Sequence(each...), batch.Op())
			}
			batch.Free()
			rig.Equal(t, rig.Read(t, fused), rig.Read(t, plain))
		}
	}
	inEachShape(t, test)
}
