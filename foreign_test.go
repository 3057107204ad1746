package weft_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/spirv/reflect/sample"
	"github.com/weft-gpu/weft/internal/testdev"
)

// eachVulkan gives test a device of its own, so that its counts start at zero.
func eachVulkan(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	testdev.Each(t, func(t *testing.T, shared *weft.Device) {
		if shared.Info().Backend != "vulkan" {
			t.Skip("not Vulkan")
		}
		dev := must(weft.Open(weft.WithIndex(shared.Info().Index)))
		test(t, dev)
		check(t, dev.Close())
	})
}

func loadSample(dev *weft.Device, name string) *weft.Module {
	return must(dev.LoadSPIRV(sample.Module(name)))
}

func holding[T any](dev *weft.Device, values ...T) weft.Buffer[T] {
	return must(weft.Upload(dev, values))
}

// countOp adds 1 to each of up to 8 words.
func countOp(m *weft.Module, counts weft.Buffer[uint32]) weft.Op {
	return m.Op("main", weft.Grid(1), weft.Args{"counts": counts})
}

func TestForeignNeedsVulkan(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		_, err := dev.LoadSPIRV(sample.Module("saxpy"))
		if dev.Info().Backend == "vulkan" {
			check(t, err)
			return
		}
		wantErrors(t, map[string]error{dev.Name(): err, `weft.Open(weft.WithName("vulkan"))`: err})
		if dev.ClearDescriptors(); dev.DescriptorStats() != (weft.DescriptorStats{}) {
			t.Errorf("got %+v", dev.DescriptorStats())
		}
	})
}

func TestForeignKernelsAreListed(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		got := loadSample(dev, "slang").Kernels()
		want := weft.KernelInfo{Name: "scale", Group: [3]int{4, 1, 1}, Params: []weft.ParamInfo{
			{Name: "globalParams", Type: "float32", Buffer: true},
			{Name: "result", Type: "[]float32", Buffer: true, Written: true},
			{Name: "source", Type: "[]float32", Buffer: true},
			{Name: "by", Type: "float32"},
		}}
		if len(got) != 3 || !reflect.DeepEqual(got[0], want) || !errors.Is(got[2].Unusable, errors.ErrUnsupported) {
			t.Errorf("got %+v", got)
		}
		if last := loadSample(dev, "sum").Kernels()[0].Params[5]; last != (weft.ParamInfo{Name: "negate", Type: "bool", Optional: true}) {
			t.Errorf("got %+v", last)
		}
	})
}

func TestForeignSaxpy(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		x, y := holding[float32](dev, 1, 2, 3), must(weft.Alloc[float32](dev, 3))
		a := weft.NewVar[float32](100)
		byVar := loadSample(dev, "saxpy_debug").Op("main", weft.Grid(3), weft.Args{"y": y, "x": x, "a": a, "n": uint32(2)})
		check(t, dev.Run(
			loadSample(dev, "saxpy").Op("main", weft.Grid(3), weft.Args{"y": y, "x": x, "a": 0.5, "n": 3}),
			loadSample(dev, "saxpy_stripped").Op("main", weft.Grid(3), weft.Args{"binding0": y, "binding1": x, "push0": 10, "push4": 3}),
			byVar))
		a.Set(1000)
		check(t, dev.Run(byVar))
		wantContents(t, y, 1110.5, 2221, 31.5)
	})
}

func TestForeignGridIsRoundedUp(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		m, counts := loadSample(dev, "count"), must(weft.Alloc[uint32](dev, 8*4*2+1))
		check(t, dev.Run(m.Op("main", weft.Grid(5, 3, 2), weft.Args{"counts": counts}), m.Op("main", weft.Grid(5, 0), weft.Args{"counts": counts})))
		wantContents(t, counts, append(slices.Repeat([]uint32{1}, 8*4*2), 0)...)
	})
}

func TestForeignKernelStaysWithinItsBuffer(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		m, whole := loadSample(dev, "count"), must(weft.Alloc[uint32](dev, 256))
		for _, part := range []weft.Buffer[uint32]{whole.Slice(64, 67), whole.Slice(1, 1), must(weft.Alloc[uint32](dev, 0))} {
			check(t, dev.Run(m.Op("main", weft.Grid(1000), weft.Args{"counts": part})))
		}
		want := make([]uint32, 256)
		copy(want[64:], []uint32{1, 1, 1})
		wantContents(t, whole, want...)
	})
}

func TestForeignConstants(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		m, x := loadSample(dev, "sum"), holding[float32](dev, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)
		for _, c := range []struct {
			grid      weft.Range
			constants weft.Args
			want      []float32
		}{
			{weft.Grid(16), weft.Args{}, []float32{36, 100}},
			{weft.Grid(16), weft.Args{"scale": 0.5, "negate": true}, []float32{-18, -50}},
			{weft.Grid(16).Group(4), weft.Args{}, []float32{10, 26, 42, 58}},
			{weft.Grid(4), weft.Args{"constant0": 2, "perItem": 3}, []float32{21, 57}},
		} {
			sums := must(weft.Alloc[float32](dev, len(c.want)))
			c.constants["sums"], c.constants["x"] = sums, x
			check(t, dev.Run(m.Op("main", c.grid, c.constants)))
			wantContents(t, sums, c.want...)
		}
	})
}

type body struct {
	position [3]float32
	id       uint32
}

type settings struct {
	step  float32
	first uint32
}

func layoutArgs(dev *weft.Device) weft.Args {
	return weft.Args{
		"bodies": holding(dev, body{position: [3]float32{1, 2, 3}}), "moves": holding(dev, [4]float32{1, 0, 1}),
		"settings": settings{2, 7}, "log": must(weft.Alloc[uint32](dev, 2)), "scales": holding[float32](dev, -1),
		"wind": [3]float32{0, 1, 0}, "turn": [2][2]float32{{0, 1}, {10, 0}},
	}
}

func TestForeignLayouts(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		m, block := loadSample(dev, "layouts"), must(weft.Alloc[settings](dev, 1))
		for _, given := range []any{settings{2, 7}, block} {
			args := layoutArgs(dev)
			args["settings"] = given
			check(t, dev.Run(weft.Copy(block, holding(dev, settings{2, 7})), m.Op("main", weft.Grid(1), args)))
			wantContents(t, args["bodies"].(weft.Buffer[body]), body{[3]float32{30, -1, -1}, 7})
			wantContents(t, args["log"].(weft.Buffer[uint32]), 1, 0)
		}
	})
}

func TestForeignMedley(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		for _, name := range []string{"medley", "medley_optimized"} {
			m := loadSample(dev, name)
			k, results := m.Kernels()[0], must(weft.Alloc[int32](dev, 5))
			if k.Unusable != nil {
				t.Skip(k.Unusable)
			}
			check(t, dev.Run(m.Op("main", weft.Grid(1), weft.Args{k.Params[0].Name: results, k.Params[1].Name: must(weft.Alloc[uint32](dev, 2))})))
			wantContents(t, results, 1, 2, 3, 4, 5)
		}
	})
}

func TestForeignPointersAndSlang(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		slang, a, b := loadSample(dev, "slang"), must(weft.Alloc[float32](dev, 4)), must(weft.Alloc[float32](dev, 4))
		ops := []weft.Op{
			slang.Op("fill", weft.Grid(3), weft.Args{"globalParams": 5, "span.data": a.Slice(1, 4), "span.n": 3}),
			slang.Op("scale", weft.Grid(4), weft.Args{"globalParams": 1, "result": b, "source": a, "by": 3}),
			loadSample(dev, "pointers").Op("main", weft.Grid(3), weft.Args{"dst": a, "src": b, "n": 3}),
		}
		check(t, dev.Run(ops...))
		wantContents(t, a, 2, 32, 32, 5)
		check(t, dev.Run(must(dev.Record(ops...)).Op()))
		wantContents(t, a, 14, 32, 32, 5)
	})
}

func TestForeignClspv(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		m := loadSample(dev, "clspv")
		for _, run := range []func(...weft.Op) error{
			dev.Run, func(ops ...weft.Op) error { return dev.Run(must(dev.Record(ops...)).Op()) },
		} {
			y, data, out := must(weft.Alloc[float32](dev, 2)), holding[int32](dev, 1, 2, 3, 4, 5, 6), must(weft.Alloc[uint32](dev, 4))
			check(t, run(
				m.Op("affine", weft.Grid(2), weft.Args{"y": y, "a": 2, "x": holding[float32](dev, 1, 2), "b": -5}),
				m.Op("reverse", weft.Grid(6).Group(3), weft.Args{"arg0": data, "arg1": 3, "arg2": 10, "arg3": y}),
				m.Op("sizes", weft.Grid(5, 1), weft.Args{"out": out})))
			wantContents(t, y, -3, -1)
			wantContents(t, data, 13, 12, 11, 16, 15, 14)
			wantContents(t, out, 2, 6, 3, 200)
		}
	})
}

func TestForeignOpsAreOrderedByWhatTheyWrite(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		m, x := loadSample(dev, "saxpy"), holding[float32](dev, 1)
		y, z := must(weft.Alloc[float32](dev, 1)), must(weft.Alloc[float32](dev, 1))
		add := func(y, x weft.Buffer[float32]) weft.Op {
			return m.Op("main", weft.Grid(1), weft.Args{"y": y, "x": x, "a": 1, "n": 1})
		}
		for edges, ops := range [][]weft.Op{{add(y, x), add(z, x)}, {add(y, x), add(z, y)}} {
			if graph := must(must(dev.Record(ops...)).Graphviz()); strings.Count(graph, "->") != edges {
				t.Errorf("want %d edges in %s", edges, graph)
			}
		}
		batch, q := must(dev.Record(add(y, x), add(z, y), weft.Copy(x, z))), must(dev.NewQueue())
		q.Submit(batch.Op())
		dev.ClearDescriptors()
		check(t, q.Submit(batch.Op(), add(z, y)).Wait(context.Background()))
		wantContents(t, z, 5)

		q.Submit(m.Op("main", weft.Grid(1), weft.Args{"y": y, "x": x, "a": 1}))
		wantContents(t, x, 3)
		wantErrors(t, map[string]error{"argument n": y.Read(make([]float32, 1))})
		y.Free()
		wantAll(t, weft.ErrFreed, dev.Run(batch.Op()), dev.Run(add(y, x)))
	})
}

func TestForeignMismatchesNameTheArgument(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		layouts, sum, floats := loadSample(dev, "layouts"), loadSample(dev, "sum"), must(weft.Alloc[float32](dev, 64))
		with := func(name string, value any) error {
			args := layoutArgs(dev)
			args[name] = value
			return dev.Run(layouts.Op("main", weft.Grid(1), args))
		}
		sumOp := func(grid weft.Range, name string, value any) weft.Op {
			return sum.Op("main", grid, weft.Args{"sums": floats, "x": floats, name: value})
		}
		one, other := weft.Grid(1), must(weft.Open(weft.WithIndex(dev.Info().Index)))
		defer other.Close()
		byVar := loadSample(dev, "saxpy").Op("main", one, weft.Args{"y": floats, "x": floats, "a": weft.NewVar[float32](1), "n": 1})
		wantErrors(t, map[string]error{
			"argument bodies: at byte 12 the kernel has uint32, not float32":                   with("bodies", floats),
			"argument moves: the kernel's elements are [3]float32, 16 bytes apart":             with("moves", holding(dev, [3]float32{})),
			"argument log: the kernel's struct{count uint32; ids []uint32} takes 4 bytes":      with("log", must(weft.Alloc[uint32](dev, 0))),
			"argument log: the kernel takes a Buffer":                                          with("log", []uint32{1}),
			"argument log: the Buffer did not come from":                                       with("log", weft.Buffer[uint32]{}),
			"argument scales: the buffer belongs to another Device":                            with("scales", holding[float32](other, 1)),
			"argument wind: the kernel takes [3]float32, not a Buffer":                         with("wind", floats),
			"argument wind: the kernel takes [3]float32, not <nil>":                            with("wind", nil),
			"argument wind: the kernel takes [3]float32 in 12 bytes, not [3]float64":           with("wind", [3]float64{}),
			"argument settings: at byte 0 the kernel has float32, not int32":                   with("settings", [2]int32{}),
			"argument unused: there is no such parameter; the kernel takes bodies, moves, set": with("unused", floats),

			"main: argument counts: it is missing":            dev.Run(loadSample(dev, "count").Op("main", one, nil)),
			"argument x: it starts at byte 1":                 dev.Run(sumOp(one, "x", must(weft.Reinterpret[byte](floats)).Slice(1, 5))),
			"argument perItem: 4294967296 overflows int32":    dev.Run(sumOp(one, "perItem", 1<<32)),
			"argument scale: it is compiled in":               dev.Run(sumOp(one, "scale", weft.NewVar[float32](1))),
			"argument a: a batch cannot change":               failure(dev.Record(byVar)),
			"constants cannot have these values":              dev.Run(sumOp(one, "perItem", 0)),
			"bytes of shared memory, and the device's limit":  dev.Prepare(sumOp(one, "perItem", 1<<20)),
			"items in a group, and the device's limit":        failure(dev.Record(sumOp(one.Group(1<<16), "perItem", 1))),
			"the module fixes them at [8 1 1]":                dev.Run(sumOp(one.Group(8, 2), "perItem", 1)),
			"groups along axis 0, and the device's limit":     dev.Run(sumOp(weft.Grid(1<<40), "perItem", 1)),
			"cannot have an offset":                           dev.Run(sumOp(one.Offset(1), "perItem", 1)),
			"cannot come from a buffer":                       dev.Run(sumOp(weft.GridFrom(holding(dev, 1)), "perItem", 1)),
			"a grid needs 1 to 3 sizes":                       dev.Run(sumOp(weft.Range{}, "perItem", 1)),
			"the module belongs to another Device":            other.Run(sumOp(one, "perItem", 1)),
			"mian: the module has no such kernel, only main":  dev.Run(sum.Op("mian", one, nil)),
			"paint: it uses what Weft does not support":       dev.Run(loadSample(dev, "slang").Op("paint", one, nil)),
			"did not come from LoadSPIRV":                     dev.Run(new(weft.Module).Op("main", one, nil)),
			"loading SPIR-V: the module is damaged: it is no": failure(dev.LoadSPIRV([]byte("#version 450\nvoid main() {}\n"))),
		})
	})
}

func wantStats(t *testing.T, dev *weft.Device, size int, hits, misses int64) {
	t.Helper()
	if got, want := dev.DescriptorStats(), (weft.DescriptorStats{Size: size, Hits: hits, Misses: misses}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestDescriptorSetsAreCached(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		m, a, b, c := loadSample(dev, "count"), holding[uint32](dev, 0), holding[uint32](dev, 0), holding[uint32](dev, 0)
		for range 40 {
			check(t, dev.Run(countOp(m, a)))
		}
		wantStats(t, dev, 1, 39, 1)
		check(t, dev.Run(countOp(m, b), countOp(m, c), countOp(m, c), countOp(loadSample(dev, "count"), a)))
		wantStats(t, dev, 3, 41, 3)
		wantContents(t, a, 41)
		wantContents(t, b, 1)
		wantContents(t, c, 2)

		b.Free()
		wantStats(t, dev, 2, 41, 3)
		reborn := holding[uint32](dev, 10, 20) // in b's memory
		check(t, dev.Run(countOp(m, reborn), countOp(m, reborn.Slice(0, 1))))
		wantContents(t, reborn, 12, 21)
		wantStats(t, dev, 4, 41, 5)

		dev.ClearDescriptors()
		wantStats(t, dev, 0, 41, 5)
		check(t, dev.Run(countOp(m, a)))
		wantStats(t, dev, 1, 41, 6)
	})
}

func TestDescriptorPoolsGrowAndAreReused(t *testing.T) {
	eachVulkan(t, func(t *testing.T, dev *weft.Device) {
		m := loadSample(dev, "count")
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				q := must(dev.NewQueue())
				for range 3 {
					var buffers []weft.Buffer[uint32]
					var ops []weft.Op
					for range 100 {
						b := must(weft.Alloc[uint32](dev, 1))
						buffers, ops = append(buffers, b), append(ops, countOp(m, b))
					}
					q.Submit(ops...)
					dev.ClearDescriptors()
					q.Submit(ops...)
					for i, b := range buffers {
						if i%10 == 9 {
							wantContents(t, b, 2)
						}
						b.Free()
					}
				}
			})
		}
		wg.Wait()
		if stats := dev.DescriptorStats(); stats.Size != 0 || stats.Hits+stats.Misses != 4*3*200 {
			t.Errorf("got %+v", stats)
		}
	})
}

func ExampleDevice_LoadSPIRV() {
	dev, err := weft.Open(weft.WithName("vulkan"))
	if err != nil {
		fmt.Println(err)
		return
	}
	defer dev.Close()
	module := must(dev.LoadSPIRV(sample.Module("saxpy"))) // from glslangValidator -V saxpy.comp
	x, y := must(weft.Upload(dev, []float32{1, 2, 3})), must(weft.Alloc[float32](dev, 3))
	fmt.Println(dev.Run(module.Op("main", weft.Grid(3), weft.Args{"y": y, "x": x, "a": 2, "n": 3})))
}
