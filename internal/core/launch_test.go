package core

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/kernel"
)

func run(d *Device, ops ...Op) error { return d.Run(ops) }

func TestLaunchIsSplitIntoPieces(t *testing.T) {
	d, add := newFakeGPU(t).open(), new(addKernel)
	y := must(Alloc[int64](d, 30, true))
	check(t, run(d, add.op(grid(27).Offset([]int{2}), y, 5), add.op(grid(1), y.Slice(29, 30), 7)))
	wantContents(t, y, slices.Concat([]int64{0, 0}, slices.Repeat([]int64{5}, 27), []int64{7})...)
}

func TestEarliestFaultWinsAndIsCleared(t *testing.T) {
	d, add := newFakeGPU(t).open(), new(addKernel)
	y := must(Alloc[int64](d, 3, true))
	var got faultError
	err := run(d, add.op(grid(3), y, 1), add.op(grid(3).Offset([]int{1}), y, 1), add.op(grid(2), y.Slice(0, 1), 1))
	want := abi.Fault{Kernel: "add", Global: [3]int{3}, Msg: "index out of range [3] with length 3"}
	if !errors.As(err, &got) || got.Fault != want {
		t.Errorf("got %#v, want %#v", err, want)
	}
	check(t, run(d, add.op(grid(3), y, 1)))
	if err := run(d, add.op(grid(1), y.Slice(3, 3), 1)); !errors.As(err, &got) {
		t.Errorf("a second fault gave %v", err)
	}
}

func TestFaultGoesToTheRunThatCausedIt(t *testing.T) {
	d, add := newFakeGPU(t).open(), new(addKernel)
	var wg sync.WaitGroup
	for n := 1; n <= 8; n++ {
		wg.Go(func() {
			y := must(Alloc[int64](d, n, true))
			for i := range 100 {
				want := "<nil>"
				if i%2 == 1 {
					want = fmt.Sprintf("index out of range [%d] with length %[1]d", n)
				}
				if err := run(d, add.op(grid(n+i%2), y, 1)); fmt.Sprint(err) != want {
					t.Errorf("got %v, want %s", err, want)
				}
			}
			wantContents(t, y, slices.Repeat([]int64{100}, n)...)
		})
	}
	wg.Wait()
	if n := add.compiles.Load(); n != 1 {
		t.Errorf("concurrent callers compiled %d times", n)
	}
}

const emptyFuncIR = `
export "f"

func "f" @1 {
}
`

func TestVariantsAreCached(t *testing.T) {
	d, add := newFakeGPU(t).open(), new(addKernel)
	y := must(Alloc[int64](d, 2, true))
	ops := []Op{add.op(grid(1), y, 1), add.op(grid(2), y, 1), add.op(grid(1), y, 2), add.op(grid(1, 1), y, 1)}
	for _, extra := range [][]Arg{{TypeArg(reflect.TypeFor[int32]())}, {TypeArg(reflect.TypeFor[uint32]())}} {
		ops = append(ops, Launch(add, nil, grid(1), append([]Arg{SliceArg(y), SliceArg(y), ValueArg[int64](1)}, extra...)))
	}
	for range 2 {
		f := NewFunc(kernel.Draft(emptyFuncIR, nil).Func("f"), func() {})
		ops = append(ops, Launch(add, nil, grid(1), []Arg{SliceArg(y), FuncArg(f), ValueArg[int64](1)}))
	}
	check(t, run(d, ops...))
	check(t, run(d, ops...))
	if got, want := int(add.compiles.Load()), len(ops)-1; got != want {
		t.Errorf("compiled %d variants, want %d", got, want)
	}
}

func TestPrintsArriveBeforeRunReturns(t *testing.T) {
	out := must(os.Create(filepath.Join(t.TempDir(), "out")))
	defer out.Close()
	defer func(old *os.File) { os.Stdout = old }(os.Stdout)
	os.Stdout = out

	d, quiet, loud := newFakeGPU(t).open(), new(addKernel), &addKernel{prints: true}
	y := must(Alloc[int64](d, 3, true))
	check(t, run(d, quiet.op(grid(3), y, 1)))
	check(t, run(d, quiet.op(grid(3), y, 1), loud.op(grid(2), y, 1)))
	if err := run(d, loud.op(grid(2).Offset([]int{2}), y, 1)); err == nil {
		t.Error("no fault")
	}
	if got, want := string(must(os.ReadFile(out.Name()))), "item 0\nitem 1\nitem 2\n"; got != want {
		t.Errorf("printed %q, want %q", got, want)
	}
}

func TestInvalidLaunches(t *testing.T) {
	d, add := newFakeGPU(t).open(), new(addKernel)
	y, freed := upload[int64](d, 0, 0, 0, 0), upload[int64](d, 0)
	freed.Free()
	with := func(k *addKernel, x Arg) Op {
		return Launch(k, nil, grid(2), []Arg{SliceArg(y.Slice(0, 2)), x, ValueArg[int64](0)})
	}
	view := func(box abi.Box, err error) Op {
		return with(add, viewOf(func(*Device, abi.Box) (Buffer[int64], abi.Box, error) { return y, box, err }))
	}
	steers := &addKernel{steers: true}
	for want, op := range map[string]Op{
		"op 1: the zero Op":                       {},
		"add: a grid needs 1 to 3 sizes, not 0":   add.op(Range{}, y, 1),
		"1 to 3 sizes, not 4":                     add.op(grid(1, 1, 1, 1), y, 1),
		"size is -1 along axis 1":                 add.op(grid(0, -1), y, 1),
		"the grid has more positions than an int": add.op(grid(1<<32, 1<<32), y, 1),
		"positions overflow int":                  add.op(grid(2).Offset([]int{math.MaxInt - 1}), y, 1),
		"offset has 2 axes":                       add.op(grid(2).Offset([]int{0, 1}), y, 1),
		"the device's limit of [4 4 4] groups":    add.op(grid(1<<60), y, 1),
		"3 is not a multiple of 2":                (&addKernel{cooperative: true}).op(grid(3), y, 1),
		"add: stale":                              (&addKernel{stale: errors.New("stale")}).op(grid(0), y, 1),
		"add: broken":                             (&addKernel{broken: errors.New("broken")}).op(grid(0), y, 1),
		"passes 0 arguments for 3":                Launch(add, nil, grid(1), nil),
		"argument y: buffer was freed":            add.op(grid(0), freed.Slice(0, 0), 1),
		"argument x: the Buffer did not come":     with(add, SliceArg(Buffer[int64]{})),
		"argument x: the buffer belongs to":       with(add, SliceArg(upload[int64](newFakeGPU(t).open(), 0))),
		"argument x: the zero Func":               with(add, FuncArg(Func[func()]{})),
		"must not overlap y":                      with(steers, SliceArg(y.Slice(1, 3))),
		"argument x: elsewhere":                   view(abi.Box{}, errors.New("elsewhere")),
		"has 6 positions, but its buffer has 4":   view(abi.Box{Max: [3]int{3, 2, 1}}, nil),
		"ends before it starts along axis 0":      view(abi.Box{Max: [3]int{-2, -2, 1}}, nil),
		"]} has more positions":                   view(abi.Box{Max: [3]int{1<<62 + 1, 4, 1}}, nil),
	} {
		if err := run(d, add.op(grid(4), y, 1), op); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	check(t, run(d, with(steers, SliceArg(y.Slice(2, 4))), view(abi.Box{Min: [3]int{-1, 5, 0}, Max: [3]int{1, 7, 1}}, nil)))
	check(t, run(d, add.op(grid(0), y, 1), add.op(grid(1<<40, 1<<40, 0), y, 1)))
	wantContents(t, y, 0, 0, 0, 0)
}

func TestViewIsResolvedAtEachRun(t *testing.T) {
	d, add := newFakeGPU(t).open(), new(addKernel)
	var made []Buffer[int64]
	view := viewOf(func(on *Device, box abi.Box) (Buffer[int64], abi.Box, error) {
		made = append(made, upload[int64](on, 1, 2))
		return made[len(made)-1], box, nil
	})
	op := Launch(add, nil, grid(2), []Arg{view, ValueArg(0), ValueArg[int64](10)})
	check(t, run(d, op, op))
	for _, b := range made[:2] {
		wantContents(t, b, 11, 12)
	}
}

func viewOf(resolve func(*Device, abi.Box) (Buffer[int64], abi.Box, error)) Arg {
	return ViewArg(nil, reflect.TypeFor[int64](), func(d *Device, grid abi.Box) (Window, error) {
		b, box, err := resolve(d, grid)
		return NewWindow(b, box, box, box), err
	})
}
