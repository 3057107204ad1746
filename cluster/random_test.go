package cluster_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/cluster"
)

var programs = flag.Int("programs", 8, "how many random programs to run")

// twin is an array on a cluster, and the same on one plain device.
type twin struct {
	shared *cluster.Buffer[uint32]
	plain  weft.Buffer[uint32]
}

// program does each of its random steps on both.
type program struct {
	*rand.Rand
	t      *testing.T
	c      *cluster.Cluster
	dev    *weft.Device
	axes   int
	whole  weft.Box
	arrays []twin
}

func TestRanksAgreeWithOneDeviceOnRandomPrograms(t *testing.T) {
	dev, err := weft.Open(weft.WithName("cpu"))
	must(t, err)
	defer dev.Close()
	for half, c := range []*cluster.Cluster{open(t), open(t, onCPUs(2))} {
		for seed := half; seed < *programs && !t.Failed(); seed += 2 {
			p := &program{Rand: rand.New(rand.NewPCG(uint64(seed), 7)), t: t, c: c, dev: dev}
			if p.run(); t.Failed() {
				t.Logf("the seed is %d", seed)
			}
		}
	}
}

func (p *program) run() {
	p.axes, p.whole = 1+p.IntN(3), flat(0, 1, 0, 1)
	for axis := range p.axes {
		p.whole.Max[axis] = 2 + p.IntN(14)
	}
	for i, name := range []string{"a", "b", "c"} {
		plain, err := weft.Alloc[uint32](p.dev, volume(p.whole))
		must(p.t, err)
		defer plain.Free()
		a := twin{newBuffer(p.t, p.c, name, p.whole.Max[:p.axes]...), plain}
		defer a.shared.Free()
		p.arrays = append(p.arrays, a)
		p.launch(a, a, cluster.Pattern{}, func(out, _ weft.Viewer[uint32]) weft.Op { return numberOp(p.grid(p.whole), out, uint32(i)) })
	}
	seeds := make([]uint64, 12) // few, so that steps come again
	for i := range seeds {
		seeds[i] = p.Uint64()
	}
	for order := p.Rand; len(seeds) > 1; {
		if p.Rand = rand.New(rand.NewPCG(seeds[order.IntN(len(seeds))], 0)); order.IntN(3) == 0 {
			seeds = seeds[1:]
		}
		p.step()
	}
	for _, a := range p.arrays {
		p.compare(a, p.whole)
	}
}

func (p *program) grid(b weft.Box) weft.Range {
	size := [3]int{b.Max[0] - b.Min[0], b.Max[1] - b.Min[1], b.Max[2] - b.Min[2]}
	return weft.Grid(size[:p.axes]...).Offset(b.Min[:p.axes]...)
}

func (p *program) someBox() weft.Box {
	b := p.whole
	for axis := range p.axes {
		if p.IntN(3) == 0 {
			b.Min[axis] = p.IntN(b.Max[axis])
			b.Max[axis] -= p.IntN(b.Max[axis] - b.Min[axis] + 1)
		}
	}
	return b
}

// launch declares the pattern of in only at times.
func (p *program) launch(out, in twin, pattern cluster.Pattern, op func(out, in weft.Viewer[uint32]) weft.Op) {
	hints := []cluster.Hint{cluster.Chunks(1 + p.IntN(3)), cluster.Tiles()}[:p.IntN(3)]
	var to, from weft.Viewer[uint32] = out.shared, in.shared
	if p.IntN(2) == 0 {
		to, from = out.shared.With(cluster.OneToOne()), in.shared.With(pattern)
	}
	must(p.t, p.c.Submit(op(to, from), hints...), p.dev.Run(op(out.plain.Over(p.whole), in.plain.Over(p.whole))))
}

func (p *program) compare(a twin, box weft.Box) {
	packed, err := weft.Alloc[uint32](p.dev, volume(box))
	must(p.t, err)
	defer packed.Free()
	want := make([]uint32, packed.Len())
	must(p.t, p.dev.Run(weft.CopyBox(packed, box, a.plain, p.whole, box), packed.ReadOp(want)))
	if got := read(p.t, a.shared, box); !slices.Equal(got, want) {
		p.t.Errorf("%v of %v:\n got %v\nwant %v", box, p.whole, got, want)
	}
}

func (p *program) step() {
	type viewer = weft.Viewer[uint32]
	order, box, height := p.Perm(len(p.arrays)), p.someBox(), p.whole.Max[1]
	out, in, grid := p.arrays[order[0]], p.arrays[order[1]], p.grid(box)
	switch p.IntN(10) {
	case 0, 1:
		reach := [3]int{p.IntN(3), p.IntN(3), p.IntN(2)}
		p.launch(out, in, cluster.Neighbourhood(reach[:]...), func(out, in viewer) weft.Op { return smoothOp(grid, out, in, reach) })
	case 2:
		swapped := cluster.Custom(func(b weft.Box) weft.Box {
			b.Min[0], b.Min[1], b.Max[0], b.Max[1] = min(b.Min[1], p.whole.Max[0]-1), min(b.Min[0], height-1), b.Max[1], b.Max[0]
			return b
		})
		p.launch(out, in, swapped, func(out, in viewer) weft.Op { return transposeSomeOp(grid, out, in) })
	case 3:
		p.launch(out, in, cluster.WholeAxis(1), func(out, in viewer) weft.Op { return addColumnOp(grid, out, in, height) })
	case 4:
		p.launch(out, in, cluster.All(), func(out, in viewer) weft.Op { return gatherOp(grid, out, in, uint32(height)) })
	case 5:
		if box.Max[0], box.Max[1] = box.Max[0]-(box.Max[0]-box.Min[0])%2, box.Max[1]-(box.Max[1]-box.Min[1])%2; p.axes > 1 {
			p.launch(out, in, cluster.Fixed(box), func(out, in viewer) weft.Op { return turnGroupsOp(p.grid(box), out, in) })
		}
	case 6:
		p.reduce(in)
	case 7:
		values := make([]uint32, volume(box))
		for i := range values {
			values[i] = p.Uint32()
		}
		packed, err := weft.Upload(p.dev, values)
		must(p.t, err, out.shared.Write(box, values), p.dev.Run(weft.CopyBox(out.plain, p.whole, packed, box, box)))
		packed.Free()
	case 8:
		square := func(values []uint32) error {
			for i, v := range values {
				values[i] = v*v + 1
			}
			return nil
		}
		must(p.t,
			p.c.PerChunk(p.whole, func(t *cluster.Task) error { values, _ := out.shared.In(t); return square(values) }, cluster.Updates(out.shared, cluster.OneToOne())),
			p.dev.Run(weft.Host(func(t *weft.Task) error { return square(out.plain.In(t)) }, weft.Writes(out.plain))))
	default:
		p.compare(in, box)
	}
}

func (p *program) reduce(a twin) {
	values, want := make([]uint32, a.plain.Len()), uint32(1<<16)
	must(p.t, a.plain.Read(values))
	for _, v := range values {
		want = chain(want, v)
	}
	total := newBuffer(p.t, p.c, "total", 1)
	defer total.Free()
	must(p.t, cluster.Reduce(total, a.shared, algo.NewOperator(1<<16, chainFn)))
	if got := read(p.t, total, total.Box())[0]; got != want {
		p.t.Errorf("the reduction is %#x, want %#x", got, want)
	}
}
