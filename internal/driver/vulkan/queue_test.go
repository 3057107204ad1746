package vulkan

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
)

// chain returns commands in which each kind follows each kind and needs what it
// wrote, and the word that they leave all over result.
func (r *rig) chain(rounds, size int) (commands []driver.Command, result driver.Region, want uint32) {
	k := r.load("step", abi.Program{})
	x, y := r.alloc(driver.DeviceLocal, size), r.alloc(driver.DeviceLocal, size)
	result = r.alloc(driver.Mapped, size)
	commands, want = []driver.Command{fill(x, 1), copyTo(y, x)}, 0x01010101
	for i := range uint32(rounds) {
		commands = append(commands, fill(x, 9), step(k, y, i), step(k, y, 7), copyTo(x, y), step(k, x, 1), fill(y, 9), copyTo(y, x))
		want = 3*(3*(3*want+i)+7) + 1
	}
	return append(commands, copyTo(result, y)), result, want
}

func TestCommandsRunInOrder(t *testing.T) {
	eachDevice(t, func(r *rig) {
		commands, result, want := r.chain(20, 1<<18)
		r.run(commands...)
		r.expectWords(result, want)
	})
}

func TestSubmissionsRunInOrder(t *testing.T) {
	eachDevice(t, func(r *rig) {
		commands, result, want := r.chain(20, 1<<18)
		var fences []driver.Fence
		for _, c := range commands {
			fences = append(fences, r.submit(c))
		}
		r.run(r.trifle()...)
		r.expectWords(result, want)
		for i, fence := range fences {
			if !fence.Done() {
				r.Errorf("fence %d is not done after a later submission", i)
			}
			r.must(fence.Wait())
		}
	})
}

func TestRecordingsRunInOrderWithOtherCommands(t *testing.T) {
	eachDevice(t, func(r *rig) {
		commands, result, want := r.chain(100, 1<<10)
		last := len(commands) - 1
		recorded, err := r.device.Record(inOrder(commands[2:last]...))
		r.must(err)
		defer r.device.Discard(recorded)
		whole := []driver.Command{commands[0], commands[1], {Action: driver.Replay, Recording: recorded}, commands[last]}
		r.run(slices.Repeat(whole, 3)...)
		r.expectWords(result, want)
	})
}

func TestBarriersAreAsNarrowAsTheCommandsAllow(t *testing.T) {
	var h hazards
	for i, c := range []struct {
		barrier    bool
		next, want stages
	}{
		{true, compute, 0}, {false, compute, 0}, {true, compute, compute},
		{false, transfer, compute}, // the barrier before it reached only kernels
		{false, transfer, 0}, {true, compute, compute | transfer}, {true, compute, compute},
	} {
		if got := h.before(c.next, c.barrier); got != c.want {
			t.Errorf("command %d waits for stages %b, want %b", i, got, c.want)
		}
	}
}

func TestQueuesServeManyGoroutines(t *testing.T) {
	eachDevice(t, func(shared *rig) {
		var all sync.WaitGroup
		for i := range 4 * maxHardwareQueues {
			all.Go(func() {
				shared.Run(strconv.Itoa(i), func(t *testing.T) {
					r := shared.withNewQueue(t)
					commands, result, want := r.chain(5+i, 1<<12)
					var waiters sync.WaitGroup
					for _, c := range commands {
						fence := r.submit(c)
						waiters.Go(func() {
							if err := fence.Wait(); err != nil {
								t.Error(err)
							}
						})
					}
					runtime.GC()
					waiters.Wait()
					r.expectWords(result, want)
				})
			})
		}
		all.Wait()
	})
}

func TestCopyAndFillTouchOnlyTheirBytes(t *testing.T) {
	const size = 1024
	eachDevice(t, func(r *rig) {
		random := rand.New(rand.NewPCG(1, 2))
		src, result, x := r.alloc(driver.Mapped, size), r.alloc(driver.Mapped, size), r.alloc(driver.DeviceLocal, size)
		for i := range src.Host() {
			src.Host()[i] = byte(random.Uint32())
		}
		want := make([]byte, size)
		r.run(fill(x, 0))
		for range 200 {
			n := 1 + random.IntN(1<<random.IntN(10))
			to, from := random.IntN(size-n+1), random.IntN(size-n+1)
			copy(want[to:], src.Host()[from:][:n])

			words, value := 1+random.IntN(8), byte(random.Uint32())
			at := 4 * random.IntN(size/4-words+1)
			copy(want[at:], bytes.Repeat([]byte{value}, 4*words))

			r.run(copyTo(x.Slice(to, n), src.Slice(from, n)), fill(x.Slice(at, 4*words), value), copyTo(result, x))
			if !bytes.Equal(result.Host(), want) {
				r.Fatalf("wrong after copying %d bytes from %d to %d and filling %d words at %d", n, from, to, words, at)
			}
		}
	})
}

func TestSubmissionsAreReused(t *testing.T) {
	eachDevice(t, func(r *rig) {
		commands, _, _ := r.chain(1, driver.Alignment)
		for range 10 {
			r.run(commands...)
		}
		if made := len(r.queue.(*queue).idle); made != 1 {
			r.Errorf("ten submissions in turn made %d command buffers", made)
		}
	})
}

func TestKernelWithoutArguments(t *testing.T) {
	eachDevice(t, func(r *rig) {
		r.run(driver.Command{Action: driver.Dispatch, Kernel: r.load("empty", abi.Program{}), Groups: [3]int{2, 3, 4}})
	})
}

func TestSubgroupsHaveTheTargetsSize(t *testing.T) {
	eachDevice(t, func(r *rig) {
		size := r.device.Limits().Target.SubgroupSize
		if size == 0 {
			r.Skip("the device has no subgroups of a fixed size")
		}
		k := r.load("subgroup", abi.Program{Group: [3]int{128, 1, 1}, UsesSubgroups: true})
		x := r.alloc(driver.Mapped, 2*128*4)
		r.run(dispatch(k, 2, x, 1))
		r.expectWords(x, uint32(size))
	})
}

func TestReportedFeaturesAreEnabled(t *testing.T) {
	type fields struct {
		f64 float64
		u64 uint64
		f32 float32
		u16 uint16
		u8  uint8
	}
	eachDevice(t, func(r *rig) {
		if has := r.device.Limits().Target; !has.Float64 || !has.Bytes || !has.Atomic64 || !has.AtomicAddF32 || !has.MemoryModel {
			r.Skipf("the device lacks some: %+v", has)
		}
		x := r.alloc(driver.Mapped, driver.Alignment)
		got := (*fields)(unsafe.Pointer(&x.Host()[0]))
		*got = fields{0.5, 1 << 40, 0.25, 1000, 254}
		r.run(dispatch(r.load("features", abi.Program{}), 1, x, 3))
		if want := (fields{3.5, 1<<40 + 3, 3.25, 1003, 1}); *got != want {
			r.Errorf("got %v, want %v", *got, want)
		}
	})
}

func TestValidationSeesAMissingBarrier(t *testing.T) {
	eachDevice(t, func(r *rig) {
		if !validating {
			r.Skip(validationLayer + " is not installed")
		}
		c := fill(r.alloc(driver.DeviceLocal, driver.Alignment), 0)
		recorded, err := r.device.Record(slices.Repeat([]driver.Command{c}, shortCommands+1))
		r.must(err)
		r.device.Discard(recorded)
		if messages := takeValidation(); !strings.Contains(messages, "WRITE_AFTER_WRITE") {
			r.Errorf("fills with no barrier gave %q", messages)
		}
	})
}
