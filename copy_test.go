package weft_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/wefttest"
)

// place is somewhere for a buffer to be.
type place struct {
	dev    *weft.Device
	pinned bool
}

func put[T any](p place, values []T) weft.Buffer[T] {
	if !p.pinned {
		return must(weft.Upload(p.dev, values))
	}
	b := must(weft.AllocHost[T](p.dev, len(values)))
	return must(b, b.Write(values))
}

// eachDirection runs test for copies that dev can run. Other devices are every one
// that is present, and a second opening of dev's own.
func eachDirection(t *testing.T, test func(t *testing.T, dev *weft.Device, to, from place)) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		device, host := place{dev, false}, place{dev, true}
		try := func(name string, to, from place) { t.Run(name, func(t *testing.T) { test(t, dev, to, from) }) }
		try("host to host", host, host)
		try("host to device", device, host)
		try("device to host", host, device)
		try("within", device, device)
		t.Run("with", func(t *testing.T) {
			wefttest.Each(t, func(t *testing.T, other *weft.Device) {
				if other == dev {
					other, _ = wefttest.Open(t, dev)
				}
				t.Run("push", func(t *testing.T) { test(t, dev, place{other, false}, device) })
				t.Run("pull", func(t *testing.T) { test(t, dev, device, place{other, false}) })
			})
		})
	})
}

type layout struct{ dst, src, region weft.Box }

// layouts lists every way to pad each of 0 to 3 axes of the source and the
// destination on neither, either or both sides.
func layouts() (all []layout) {
	unit := weft.Box{Max: [3]int{1, 1, 1}}
	last := []layout{{unit, unit, unit}}
	all = last
	for axis, size := range []int{4, 5, 2} {
		var next []layout
		for _, l := range last {
			for pads := range 16 {
				lo, hi := 3*axis-2, 3*axis-2+size
				l.region.Min[axis], l.region.Max[axis] = lo, hi
				l.dst.Min[axis], l.dst.Max[axis] = lo-pads&1, hi+pads&2
				l.src.Min[axis], l.src.Max[axis] = lo-2*(pads>>2&1), hi+pads>>3
				next = append(next, l)
			}
		}
		all, last = append(all, next...), next
	}
	return all
}

func volume(b weft.Box) int {
	return (b.Max[0] - b.Min[0]) * (b.Max[1] - b.Min[1]) * (b.Max[2] - b.Min[2])
}

func copyBoxOnHost[T any](dst, src []T, l layout) {
	index := func(b weft.Box, x, y, z int) int {
		return ((z-b.Min[2])*(b.Max[1]-b.Min[1])+y-b.Min[1])*(b.Max[0]-b.Min[0]) + x - b.Min[0]
	}
	for z := l.region.Min[2]; z < l.region.Max[2]; z++ {
		for y := l.region.Min[1]; y < l.region.Max[1]; y++ {
			for x := l.region.Min[0]; x < l.region.Max[0]; x++ {
				dst[index(l.dst, x, y, z)] = src[index(l.src, x, y, z)]
			}
		}
	}
}

func counting[T any](n int, element func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = element(i)
	}
	return values
}

// checkLayouts copies all of them in one Run, between neighbouring parts of two buffers.
func checkLayouts[T comparable](t *testing.T, dev *weft.Device, to, from place, all []layout, element func(i int) T) {
	var dstLen, srcLen int
	for _, l := range all {
		dstLen, srcLen = dstLen+volume(l.dst), srcLen+volume(l.src)
	}
	want, values := counting(dstLen, func(i int) T { return element(-i) }), counting(srcLen, element)
	dst, src := put(to, want), put(from, values)
	defer dst.Free()
	defer src.Free()
	var ops []weft.Op
	var d, s int
	for _, l := range all {
		dEnd, sEnd := d+volume(l.dst), s+volume(l.src)
		ops = append(ops, weft.CopyBox(dst.Slice(d, dEnd), l.dst, src.Slice(s, sEnd), l.src, l.region))
		copyBoxOnHost(want[d:], values[s:], l)
		d, s = dEnd, sEnd
	}
	check(t, dev.Run(ops...))
	wantContents(t, dst, want...)
}

func TestCopyBoxInEveryLayoutAndDirection(t *testing.T) {
	all := layouts()
	if len(all) != 4369 {
		t.Fatalf("there are %d layouts", len(all))
	}
	eachDirection(t, func(t *testing.T, dev *weft.Device, to, from place) {
		checkLayouts(t, dev, to, from, all, func(i int) int32 { return int32(i) })
	})
}

func TestCopyBoxOfAnyElementAndShape(t *testing.T) {
	some := layouts()[:40]
	for _, size := range [][3]int{{1, 1031, 3}, {300, 7, 2}, {17, 2, 70_000}, {3, 1, 9}} {
		some = append(some, layout{
			dst: weft.Box{Min: [3]int{-1, 0, 0}, Max: [3]int{size[0], size[1] + 1, size[2]}},
			src: weft.Box{Max: [3]int{size[0] + 2, size[1], size[2]}}, region: weft.Box{Max: size},
		})
	}
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		p := place{dev: dev}
		checkLayouts(t, dev, p, p, some, func(i int) byte { return byte(i % 251) })
		checkLayouts(t, dev, p, p, some[:42], func(i int) [3]uint16 { return [3]uint16{uint16(i), 1, 2} })
		checkLayouts(t, dev, p, p, some[:42], func(i int) complex128 { return complex(float64(i), 1) })
		checkLayouts(t, dev, p, p, some[:42], func(int) struct{} { return struct{}{} })
	})
}

func TestCopyBoxMayOverlap(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, shift := range [][3]int{{1, 1, 0}, {-1, 0, 0}, {0, -2, 0}, {}} {
			l := layout{src: weft.Box{Max: [3]int{40, 30, 1}}, region: weft.Box{Min: [3]int{2, 2, 0}, Max: [3]int{38, 28, 1}}}
			l.dst = weft.Box{Min: shift, Max: [3]int{40 + shift[0], 30 + shift[1], 1}}
			want := counting(1200, func(i int) int { return i })
			b := must(weft.Upload(dev, want))
			copyBoxOnHost(want, slices.Clone(want), l)
			check(t, dev.Run(weft.CopyBox(b, l.dst, b, l.src, l.region)))
			wantContents(t, b, want...)
		}
	})
}

func TestContiguousBoxIsOneCopy(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		dev, spy := wefttest.Open(t, like)
		whole, planes := weft.Box{Max: [3]int{4, 4, 4}}, weft.Box{Min: [3]int{0, 0, 1}, Max: [3]int{4, 4, 3}}
		dst, src := must(weft.AllocUninit[int32](dev, 32)), must(weft.AllocUninit[int32](dev, 64))
		check(t, dev.Run(weft.CopyBox(dst, planes, src, whole, planes)))
		wantCommands(t, spy, wefttest.Submit, "copy")
	})
}

func TestInvalidBoxes(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		a, b := must(weft.Alloc[int32](dev, 6)), must(weft.Alloc[int32](dev, 6))
		wide, tall := weft.Box{Max: [3]int{3, 2, 1}}, weft.Box{Max: [3]int{2, 3, 1}}
		wantErrors(t, map[string]error{
			"not within the source's box":                                          dev.Run(weft.CopyBox(a, wide, b, tall, wide)),
			"not within the destination's box":                                     dev.Run(weft.CopyBox(a, wide, b, tall, tall)),
			"source's box {[0 0 0] [2 3 1]} has 6 positions, but its buffer has 5": dev.Run(weft.CopyBox(a, tall, b.Slice(0, 5), tall, tall)),
			"ends before it starts":                                                dev.Run(weft.CopyBox(a, tall, b, tall, weft.Box{Max: [3]int{-1, 1, 1}})),
			"has more positions than":                                              dev.Run(weft.CopyBox(a, tall, b, tall, weft.Box{Min: [3]int{math.MinInt}, Max: [3]int{1, 1, 1}})),
		})
		check(t, dev.Run(weft.CopyBox(a, wide, b, tall, weft.Box{Min: [3]int{9, 9, 9}, Max: [3]int{9, 10, 10}})))
	})
}

func TestLongCopiesInEveryDirection(t *testing.T) {
	const n = 13<<20 + 5 // more than the staging ring holds
	values := counting(n, func(i int) int32 { return int32(i) })
	eachDirection(t, func(t *testing.T, dev *weft.Device, to, from place) {
		dst, src := put(to, values), put(from, values)
		defer dst.Free()
		defer src.Free()
		check(t, dev.Run(weft.Copy(dst.Slice(0, n-1), src.Slice(1, n))))
		wantContents(t, dst.Slice(0, n-1), values[1:]...)
	})
}

// On some devices such a copy is a kernel.
func TestLongAlignedCopyReplacesFailedData(t *testing.T) {
	const n = 5<<20 + 5
	values := counting(n, func(i int) int32 { return int32(i) })
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		dst, src, q := must(weft.Alloc[int32](dev, n+4)), must(weft.Upload(dev, values)), newQueue(t, dev)
		defer dst.Free()
		defer src.Free()
		failed := q.Submit(addOp(weft.Grid(2), dst.Slice(4, 5), 1))
		q.Submit(weft.Copy(dst.Slice(4, n+4), src))
		wantContents(t, dst, append(make([]int32, 4), values...)...)
		wantFault(t, failed.Wait(t.Context()), "add")
	})
}

func TestCopiesAreInOrderWithBothDevices(t *testing.T) {
	eachDirection(t, func(t *testing.T, dev *weft.Device, to, from place) {
		here, atDst, atSrc := newQueue(t, dev), newQueue(t, to.dev), newQueue(t, from.dev)
		box, column := weft.Box{Max: [3]int{2, 2, 1}}, weft.Box{Max: [3]int{1, 2, 1}}
		dst, src, sum := put(to, make([]int32, 4)), put(from, make([]int32, 4)), must(weft.Alloc[int32](to.dev, 4))
		ops := []weft.Op{weft.Copy(dst.Slice(1, 2), src.Slice(1, 2)), weft.CopyBox(dst, box, src, box, column)}
		batch := must(dev.Record(ops...))
		defer batch.Free()
		var want int32
		for i := range int32(40) {
			atSrc.Submit(addOp(weft.Grid(4), src, 1))
			if i%2 == 0 {
				here.Submit(ops...)
			} else {
				here.Submit(batch.Op())
			}
			atDst.Submit(mixOp(weft.Grid(4), sum, dst, 0))
			want = 3*want + i + 1
		}
		wantContents(t, sum, 0, want, want, want)

		atSrc.Submit(addOp(weft.Grid(5), src, 1))
		here.Submit(ops...)
		wantFault(t, dst.Read(make([]int32, 4)), "add")
	})
}

func TestOppositeCopiesDoNotDeadlock(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		other, _ := wefttest.Open(t, dev)
		a, b := must(weft.Upload(dev, []int32{7, 7})), must(weft.Upload(other, []int32{7, 7}))
		var wg sync.WaitGroup
		for _, d := range []*weft.Device{dev, other, dev, other} {
			wg.Go(func() {
				for range 100 {
					check(t, d.Run([]weft.Op{weft.Copy(a, b), weft.Copy(b, a)}[rand.IntN(2)]))
				}
			})
		}
		wg.Wait()
		wantContents(t, a, 7, 7)
	})
}

func TestClosingTheOtherDevice(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		other, _ := wefttest.Open(t, dev)
		q, near, far := newQueue(t, dev), must(weft.Alloc[int32](dev, 2)), must(weft.Upload(other, []int32{1, 2}))
		batch := must(dev.Record(weft.Copy(near, far)))
		gate, open := hold(weft.Writes(near))
		q.Submit(gate, batch.Op())
		closed := make(chan error)
		go func() { closed <- other.Close() }()
		open()
		check(t, <-closed)
		wantContents(t, near, 1, 2)
		wantAll(t, weft.ErrClosed, dev.Run(weft.Copy(near, far)), dev.Run(batch.Op()))
	})
}

func checkFill[T comparable](t *testing.T, p place, old, value T) {
	t.Helper()
	for _, part := range [][2]int{{0, 3000}, {1, 2998}, {4, 8}, {5, 6}, {7, 7}} {
		want := slices.Repeat([]T{old}, 3000)
		b, again := put(p, want), put(p, want)
		batch := must(p.dev.Record(weft.Fill(again.Slice(part[0], part[1]), value)))
		check(t, p.dev.Run(weft.Fill(b.Slice(part[0], part[1]), value), batch.Op()))
		copy(want[part[0]:], slices.Repeat([]T{value}, part[1]-part[0]))
		wantContents(t, b, want...)
		wantContents(t, again, want...)
		batch.Free()
		b.Free()
		again.Free()
	}
}

func TestFill(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		dev, _ := wefttest.Open(t, like, weft.WithDebug())
		for _, p := range []place{{dev, false}, {dev, true}} {
			checkFill[byte](t, p, 1, 2)
			checkFill[uint16](t, p, 1, 0x203)
			checkFill[float32](t, p, 1, 2.5)
			checkFill[int64](t, p, 1, 0)
			checkFill[int64](t, p, 1, 1<<40+3)
			checkFill(t, p, [3]byte{}, [3]byte{1, 2, 1})
			checkFill(t, p, [3]uint16{}, [3]uint16{0x102, 0x102, 0x102})
			checkFill(t, p, [70]float32{}, [70]float32{0: 1, 69: 2})
			checkFill(t, p, struct{}{}, struct{}{})
		}
	})
}

func TestSlicesAsOps(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		a, b, slice := must(weft.Alloc[int32](dev, 2)), must(weft.Alloc[int32](dev, 2)), []int32{1, 2}
		double := weft.Host(func(*weft.Task) error { slice[0], slice[1] = 2*slice[0], 2*slice[1]; return nil })
		ops := []weft.Op{a.WriteOp(slice), addOp(weft.Grid(2), a, 1), a.ReadOp(slice), double, b.WriteOp(slice)}
		q, batch := newQueue(t, dev), must(dev.Record(ops...))
		q.Submit(ops...)
		q.Submit(batch.Op())
		q.Submit(batch.Op())
		wantContents(t, b, 22, 30)
		wantErrors(t, map[string]error{"Read: the slice has 1": dev.Run(a.ReadOp(slice[:1]))})
	})
}

func TestManyTransfersShareStaging(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		dev, spy := wefttest.Open(t, like)
		values := counting(1<<20, func(i int) int32 { return int32(i) })
		b, got := must(weft.Alloc[int32](dev, len(values))), make([]int32, len(values))
		check(t, dev.Run(slices.Repeat([]weft.Op{b.WriteOp(values), b.ReadOp(got)}, 40)...))
		if n := count(spy, wefttest.Alloc); n > 6 || !slices.Equal(got, values) {
			t.Errorf("there were %d allocations, or the data differs", n)
		}
	})
}

func TestDebugMode(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, like *weft.Device) {
		dev, _ := wefttest.Open(t, like, weft.WithDebug())
		raw, zeroed := must(weft.AllocUninit[int32](dev, 2)), must(weft.Alloc[int32](dev, 2))
		wantContents(t, raw, -1, -1)
		wantContents(t, zeroed, 0, 0)
		check(t, dev.Run(weft.Compose(func(c *weft.Composer) error {
			c.Add(weft.Copy(zeroed, must(weft.Scratch[int32](c, 2))))
			return nil
		})))
		wantContents(t, zeroed, -1, -1)
		raw.Free()
		raw.Free()
		zeroed.Slice(0, 1).Free()

		_, leaked := must(weft.Upload(dev, []int32{1, 2, 3})), here()
		wantErrors(t, map[string]error{
			fmt.Sprintf("never freed:\n1 of 12 bytes in all, allocated at\n\t%s\n", leaked): dev.Close(),
		})
	})
}
