package cpu

import (
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/native"
)

func newDevice(t *testing.T) driver.Device {
	adapters, _ := Adapters()
	d, err := adapters[0].Open()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// dispatch does what a generated launcher and the runtime do.
func dispatch(k *kernel, grid abi.Box, body func(native.Item), buffers ...driver.Region) driver.Command {
	return driver.Command{Action: driver.Dispatch, Kernel: k, Call: &driver.Call{
		Launch:  native.Launch{Grid: grid, Group: k.Group, SubgroupSize: k.SubgroupSize},
		Buffers: buffers,
		Run: func(row *native.Row) {
			for row.At[0] = row.Lo; row.At[0] < row.Hi; row.At[0]++ {
				body(row.Item())
			}
		},
	}}
}

// submit returns the first command's panic.
func submit(t *testing.T, commands ...driver.Command) *driver.Panic {
	t.Helper()
	q, _ := newDevice(t).NewQueue()
	if _, err := q.Submit(commands, nil); err != nil {
		t.Fatal(err)
	}
	if commands[0].Call == nil {
		return nil
	}
	return commands[0].Call.Panic
}

func line(n int) abi.Box { return abi.Box{Max: [3]int{n, 1, 1}} }

func plain() *kernel { return &kernel{Program: &abi.Program{Group: [3]int{4, 2, 1}, SubgroupSize: 4}} }

func cooperative(spins bool, group [3]int, subgroup int) *kernel {
	return &kernel{Program: &abi.Program{Cooperative: true, Spins: spins, Group: group, SubgroupSize: subgroup}}
}

// eachScheduler relies on kernels that spin getting goroutines.
func eachScheduler(t *testing.T, test func(t *testing.T, spins bool)) {
	t.Run("coroutines", func(t *testing.T) { test(t, false) })
	t.Run("goroutines", func(t *testing.T) { test(t, true) })
}

func TestEachItemRunsOnce(t *testing.T) {
	kernels := map[string]*kernel{
		"plain":      plain(),
		"coroutines": cooperative(false, [3]int{4, 2, 1}, 4),
		"goroutines": cooperative(true, [3]int{4, 2, 1}, 4),
		"alone":      cooperative(false, [3]int{1, 1, 1}, 1),
	}
	for name, k := range kernels {
		for _, size := range [][3]int{{4, 2, 1}, {4, 2, 1}, {1000, 2, 1}, {12, 10, 7}} {
			origin := [3]int{-3, 1 << 40, 5}
			grid := abi.Box{Min: origin, Max: [3]int{origin[0] + size[0], origin[1] + size[1], origin[2] + size[2]}}
			counts := make([]int, size[0]*size[1]*size[2])
			view := native.NewView[int](native.NewWindow(unsafe.Pointer(&counts[0]), 8, abi.Packed(grid)))
			p := submit(t, dispatch(k, grid, func(it native.Item) { *view.At3(it.Position(0), it.Position(1), it.Position(2))++ }))
			if p != nil || slices.Min(counts) != 1 || slices.Max(counts) != 1 {
				t.Errorf("%s, %v: panic %v; items ran %d to %d times", name, size, p, slices.Min(counts), slices.Max(counts))
			}
		}
	}
}

func TestGroupOperations(t *testing.T) {
	eachScheduler(t, func(t *testing.T, spins bool) {
		p := submit(t, dispatch(cooperative(spins, [3]int{8, 2, 1}, 4), abi.Box{Max: [3]int{400, 4, 1}}, func(it native.Item) {
			me, lane := it.LocalIndex(), it.LocalIndex()%4
			tile, other := native.Shared[[16]int](it), native.Shared[[16]int](it)
			native.Require(tile[me] == 0 && tile != other, "shared memory is not fresh: %d %d %d", me, tile[me], 0)
			tile[me] = me + 1
			// Each subgroup takes a different number of steps to the barrier.
			v := me
			for range it.Subgroup() {
				v = native.Shuffle(it, v, (lane+1)%4)
			}
			native.Require(v == me-lane+(lane+it.Subgroup())%4, "shuffle: %d %d %d", me, v, 0)
			mask := int(it.Ballot(lane != it.Subgroup()))
			native.Require(mask == 15&^(1<<it.Subgroup()), "ballot: %d %d %d", me, mask, 0)
			it.Barrier()
			native.Require(tile[15-me] == 16-me, "barrier: %d %d %d", me, tile[15-me], 0)
			for round := range 3 {
				got := native.Broadcast(it, me+round)
				native.Require(got == round, "broadcast: %d %d %d", me, got, round)
			}
		}))
		if p != nil {
			t.Error(p.Value, p.Item)
		}
	})
}

//go:noinline
func explode() { panic("boom") }

// synctest fails these if any goroutine or coroutine is left behind.
func TestPanicStopsTheLaunch(t *testing.T) {
	for name, k := range map[string]*kernel{
		"plain":      plain(),
		"coroutines": cooperative(false, [3]int{8, 1, 1}, 4),
		"goroutines": cooperative(true, [3]int{8, 1, 1}, 4),
	} {
		for want, fail := range map[any]func(){"boom": explode, errGoexit: runtime.Goexit} {
			synctest.Test(t, func(t *testing.T) {
				p := submit(t, dispatch(k, line(1<<20), func(it native.Item) {
					for step := range 2 {
						if step == 1 && it.Position(0) == 13 {
							fail()
						}
						if k.Cooperative {
							it.Ballot(true)
							it.Barrier()
						}
					}
				}))
				if p == nil || p.Value != want || p.Item != [3]int{13} {
					t.Fatalf("%s: got %+v, want %v at item 13", name, p, want)
				}
				inExplode := func(pc uintptr) bool {
					return runtime.FuncForPC(pc-1).Name() == "github.com/weft-gpu/weft/internal/driver/cpu.explode"
				}
				if want == "boom" && !slices.ContainsFunc(p.Stack, inExplode) {
					t.Errorf("%s: the stack lacks the function that panicked", name)
				}
			})
		}
	}
}

func alloc(t *testing.T, size int) driver.Region {
	d := newDevice(t)
	m, err := d.Alloc(driver.DeviceLocal, size)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Free(m) })
	return driver.Region{Memory: m, Size: size}
}

func TestSpinningItems(t *testing.T) {
	r := alloc(t, 1<<16).Slice(5000, 4)
	inBuffer := (*atomic.Int32)(unsafe.Pointer(&r.Host()[0]))
	spinner := plain()
	spinner.Spins = true
	for name, c := range map[string]struct {
		kernel *kernel
		flag   func(native.Item) *atomic.Int32
	}{
		"buffer": {spinner, func(native.Item) *atomic.Int32 { return inBuffer }},
		"shared": {cooperative(true, [3]int{8, 1, 1}, 4), native.Shared[atomic.Int32]},
	} {
		// All wait for the last item, which faults in every other launch.
		for _, faults := range []bool{true, false, true, false} {
			inBuffer.Store(0)
			p := submit(t, dispatch(c.kernel, line(8), func(it native.Item) {
				flag := c.flag(it)
				if it.Position(0) == 7 {
					if faults {
						explode()
					}
					flag.Store(1)
				}
				for flag.Load() == 0 {
					continue
				}
			}, r))
			if faults != (p != nil) || faults && p.Value != "boom" {
				t.Errorf("%s: faults is %v, but got %+v", name, faults, p)
			}
		}
	}
}

func TestCheapLaunchesStayOnOneCore(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector needs goroutines")
	}
	cores := runtime.GOMAXPROCS(0)
	for _, c := range []struct {
		cost           float64
		units, workers int
	}{{1, 1000, 1}, {1, 1 << 30, cores}, {1e9, 2, min(2, cores)}, {0, 1000, min(1000, cores)}} {
		if got := (&kernel{unitCost: c.cost}).workersFor(c.units); got != c.workers {
			t.Errorf("%+v: got %d workers", c, got)
		}
	}
}

func TestFillAndCopy(t *testing.T) {
	r := alloc(t, driver.Alignment)
	submit(t, driver.Command{Action: driver.Fill, Dst: r.Slice(0, 12), Word: 0x07070707},
		driver.Command{Action: driver.Fill, Dst: r.Slice(4, 4)},
		driver.Command{Action: driver.Copy, Dst: r.Slice(13, 2), Src: r.Slice(3, 2)})
	if got, want := r.Host()[:16], []byte{7, 7, 7, 7, 0, 0, 0, 0, 7, 7, 7, 7, 0, 7, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAllocationBeyondTheHost(t *testing.T) {
	before := allocated.Load()
	for _, d := range []*device{{capacity: 1 << 20}, {capacity: 1 << 62}} {
		if _, err := d.Alloc(driver.DeviceLocal, min(2*(d.capacity-1), 1<<61)); !errors.Is(err, driver.ErrOutOfMemory) {
			t.Errorf("got %v", err)
		}
	}
	if _, err := newPages(1 << 61); !errors.Is(err, driver.ErrOutOfMemory) || allocated.Load() != before {
		t.Errorf("got %v, with %d bytes still counted", err, allocated.Load()-before)
	}
}
