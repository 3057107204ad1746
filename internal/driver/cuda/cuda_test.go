package cuda

import (
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
)

const header = ".version 6.0\n.target sm_60\n.address_size 64\n"

// addPTX adds a number to each of an array's words: its parameter is {address, number}.
const addPTX = header + `.visible .entry weft_kernel(.param .align 8 .b8 args[16]) {
	.reg .b32 %r<6>;
	.reg .b64 %a<2>;
	ld.param.u64 %a0, [args];
	ld.param.u32 %r0, [args+8];
	mov.u32 %r1, %ctaid.x;
	mov.u32 %r2, %ntid.x;
	mov.u32 %r3, %tid.x;
	mad.lo.u32 %r4, %r1, %r2, %r3;
	mad.wide.u32 %a1, %r4, 4, %a0;
	ld.global.u32 %r5, [%a1];
	add.u32 %r5, %r5, %r0;
	st.global.u32 [%a1], %r5;
	ret;
}`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type rig struct {
	driver.Device
	t *testing.T
}

func newRig(t *testing.T) rig {
	adapters, err := Adapters()
	if len(adapters) == 0 || adapters[0].Unusable != nil {
		if strings.Contains(os.Getenv("WEFT_TEST_REQUIRE"), "cuda") {
			t.Fatalf("no CUDA device: %v", err)
		}
		t.Skipf("no CUDA device: %v", err)
	}
	d := must(adapters[0].Open())
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
	return rig{d, t}
}

func (r rig) alloc(kind driver.MemoryKind, size int) driver.Region {
	m := must(r.Alloc(kind, size))
	r.t.Cleanup(func() { r.Free(m) })
	return driver.Region{Memory: m, Size: size}
}

func (r rig) load(ptx string) driver.Kernel {
	k := must(r.Load(&abi.Program{Code: []byte(ptx), Group: [3]int{16, 4, 1}}))
	r.t.Cleanup(func() { r.Unload(k) })
	return k
}

func (r rig) queue() driver.Queue {
	q := must(r.NewQueue())
	r.t.Cleanup(q.Close)
	return q
}

func add(k driver.Kernel, to driver.Region, n uint64) driver.Command {
	args := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, to.Address()), n)
	return driver.Command{Action: driver.Dispatch, Kernel: k, Groups: [3]int{to.Size / 4 / 64, 1, 1}, Bytes: args}
}

func TestCommandsRunInOrderFromAnyThread(t *testing.T) {
	r := newRig(t)
	k, empty := r.load(addPTX), r.load(header+".visible .entry weft_kernel() { ret; }")
	var wg sync.WaitGroup
	for range 8 {
		q, local, mapped := r.queue(), r.alloc(driver.DeviceLocal, 1024), r.alloc(driver.Mapped, 1024)
		wg.Go(func() {
			for i := range uint64(200) {
				f := must(q.Submit([]driver.Command{
					{Action: driver.Fill, Dst: local, Word: 0x01010101},
					add(k, local, i),
					{Action: driver.Dispatch, Kernel: empty, Groups: [3]int{1, 2, 3}},
					{Action: driver.Copy, Dst: mapped, Src: local},
					add(k, mapped, 5),
				}, nil))
				for i%2 == 0 && !f.Done() {
					runtime.Gosched()
				}
				err := f.Wait()
				if got := binary.LittleEndian.Uint32(mapped.Host()[1020:]); err != nil || uint64(got) != 0x01010101+i+5 {
					t.Errorf("round %d: got %#x, %v", i, got, err)
					return
				}
			}
		})
	}
	wg.Wait()
}

func TestSubmitDoesNotAllocate(t *testing.T) {
	r := newRig(t)
	q, commands := r.queue(), []driver.Command{add(r.load(addPTX), r.alloc(driver.DeviceLocal, 256), 1)}
	if n := testing.AllocsPerRun(100, func() {
		f := must(q.Submit(commands, nil))
		f.Done()
		must(0, f.Wait())
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestErrorsNameTheCallAndLeaveTheDeviceUsable(t *testing.T) {
	r := newRig(t)
	q, k, memory := r.queue(), r.load(addPTX), r.alloc(driver.DeviceLocal, 256)
	_, tooLarge := r.Alloc(driver.DeviceLocal, 1<<44)
	_, badCode := r.Load(&abi.Program{Code: []byte(strings.Replace(addPTX, "add.u32", "nonsense.u32", 1))})
	_, noEntry := r.Load(&abi.Program{Code: []byte(strings.Replace(addPTX, abi.Entry, "other", 1))})
	_, noGroups := q.Submit([]driver.Command{add(k, memory.Slice(0, 0), 1)}, nil)
	for want, err := range map[string]error{
		"cuMemAlloc_v2: CUDA_ERROR_OUT_OF_MEMORY (2)": tooLarge,
		"nonsense": badCode,
		"cuModuleGetFunction: CUDA_ERROR_NOT_FOUND": noEntry,
		"cuLaunchKernel: CUDA_ERROR_INVALID_VALUE":  noGroups,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := must(q.Submit([]driver.Command{add(k, memory, 1)}, nil)).Wait(); err != nil {
		t.Error(err)
	}
}

func TestStructsHaveCsSizes(t *testing.T) {
	got := [...]uintptr{
		unsafe.Sizeof(kernelNodeParams{}),
		unsafe.Sizeof(memsetNodeParams{}), unsafe.Sizeof(memcpy3D{}), unsafe.Sizeof(edgeData{}),
	}
	if want := [...]uintptr{56, 40, 200, 8}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestResultsMatchSentinels(t *testing.T) {
	for r, want := range map[result]error{
		outOfMemory: driver.ErrOutOfMemory, 700: driver.ErrDeviceLost, 719: driver.ErrDeviceLost, 1: nil, 701: nil,
	} {
		if got := errors.Unwrap(&callError{result: r}); !errors.Is(got, want) {
			t.Errorf("result %d matches %v, want %v", r, got, want)
		}
	}
}
