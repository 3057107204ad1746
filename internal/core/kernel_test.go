package core

import (
	"sync/atomic"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/kernel"
)

// addKernel stands in for the compiled form of
//
//	//weft:kernel group=2 const=k
//	func add(it gpu.Item, y, x []int64, k int64) {
//		y[it.X()] += k * table[0] // which is 1
//		gpu.Printf("item %d\n", it.X()) // only if prints
//	}
//
// with k in the spill, so that a launch needs all that the runtime can provide.
type addKernel struct {
	prints, cooperative, steers bool
	stale, broken               error
	compiles                    atomic.Int32
}

type addArgs struct{ y, len, start, size, status, tag, spill, tables uint64 }

func (k *addKernel) op(grid Range, y Buffer[int64], by int64) Op {
	return Launch(k, nil, grid, []Arg{SliceArg(y), SliceArg(y), ValueArg(by)})
}

func grid(size ...int) Range { return Grid(size) }

func (k *addKernel) Name() string { return "add" }

var addParams = []kernel.Param{{Name: "y"}, {Name: "x"}, {Name: "k", Const: true}}

func (k *addKernel) Params() ([]kernel.Param, error) { return addParams, k.stale }

func (k *addKernel) Compile(abi.Target, kernel.Variant) (*kernel.Program, error) {
	k.compiles.Add(1)
	p := abi.Program{
		Kernel: "add", Group: [3]int{2, 1, 1}, Cooperative: k.cooperative,
		Params: []abi.Access{{Reads: true, Writes: true}, {Reads: true, Steers: k.steers}, {}},
		Spill:  abi.Layout{Size: 8, Slots: []abi.Slot{{Input: abi.Input{Source: abi.ParamBytes, Index: 2}, Size: 8}}},
		Tables: bytesOf([]int64{1}),
		Sites:  []abi.Site{{Format: "index out of range [%d] with length %d"}},
	}
	for _, source := range []abi.Source{
		abi.ParamAddress, abi.ParamLen, abi.PieceStart, abi.PieceSize,
		abi.StatusAddress, abi.LaunchTag, abi.SpillAddress, abi.TablesAddress,
	} {
		p.Args.Slots = append(p.Args.Slots, abi.Slot{Input: abi.Input{Source: source}, At: p.Args.Size, Size: 8})
		p.Args.Size += 8
	}
	if k.prints {
		p.Prints = []abi.Print{{Format: "item %d\n", Args: []any{0}}}
	}
	return &kernel.Program{Program: p}, k.broken
}

// dispatch runs an addKernel.
func (g *fakeGPU) dispatch(c driver.Command) {
	a := (*addArgs)(unsafe.Pointer(&c.Bytes[0]))
	if !g.live[c.Kernel] || c.Groups[0] > g.Limits().MaxGroups[0] || uint64(c.Groups[0]) != (a.size+1)/2 {
		g.t.Errorf("invalid dispatch of %v groups for %d items", c.Groups, a.size)
	}
	status := at[abi.Status](g, a.status)
	for x := a.start; x != a.start+a.size; x++ {
		if x >= a.len {
			if status.Claimed == 0 {
				status.Claimed = 1
				*at[abi.Report](g, status.Report) = abi.Report{
					Site: 1, Tag: uint32(a.tag), Values: [3]uint64{x, a.len}, Global: [3]int{int(x)},
				}
			}
			continue
		}
		*at[int64](g, a.y+8*x) += *at[int64](g, a.spill) * *at[int64](g, a.tables)
		if len(c.Kernel.(*abi.Program).Prints) > 0 {
			copy(at[abi.Log](g, status.Log)[status.Printed:], []uint64{a.tag<<32 | 1, x})
			status.Printed += 2
		}
	}
}
