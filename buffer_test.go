package weft_test

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testdev"
)

func TestAllocZeroesReusedMemory(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, n := range []int{0, 1, 3, 257, 1<<20 + 1} {
			must(weft.Upload(dev, slices.Repeat([]byte{0xff}, n))).Free()
			b := must(weft.Alloc[byte](dev, n))
			wantContents(t, b, make([]byte, n)...)
			b.Free()
		}
		wantContents(t, must(weft.Alloc[struct{}](dev, 3)).Slice(1, 3), struct{}{}, struct{}{})
	})
}

func TestOverlap(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		b := must(weft.Alloc[uint32](dev, 4))
		bytes := must(weft.Reinterpret[byte](b))
		got := []bool{
			weft.Overlap(b, b), weft.Overlap(b.Slice(1, 2), bytes.Slice(7, 9)), weft.Overlap(b.Slice(1, 2), bytes.Slice(8, 9)),
			weft.Overlap(b, b.Slice(2, 2)), weft.Overlap(b, must(weft.Alloc[uint32](dev, 4))), weft.Overlap(weft.Buffer[int]{}, weft.Buffer[int]{}),
		}
		if want := []bool{true, true, false, false, false, false}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestCopyActsAsGos(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, n := range []int{11, 20<<20 + 3} {
			model := make([]byte, n)
			for i := range model {
				model[i] = byte(i % 251)
			}
			b := must(weft.Upload(dev, model))
			var ops []weft.Op
			for _, c := range [][3]int{{1, 0, n - 1}, {0, 3, n - 3}, {7, 1, 3}, {2, 2, 5}, {n, 0, 0}} {
				to, from, size := c[0], c[1], c[2]
				ops = append(ops, weft.Copy(b.Slice(to, to+size), b.Slice(from, from+size)))
				copy(model[to:to+size], model[from:])
			}
			check(t, dev.Run(ops...))
			check(t, b.Slice(1, 9).Slice(2, 5).Write([]byte{7, 8, 9}))
			copy(model[3:], []byte{7, 8, 9})
			wantContents(t, b, model...)
			b.Free()
		}
	})
}

func TestBadSlicePanicsAsGosDoes(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		b, s := must(weft.Alloc[int32](dev, 5)).Slice(0, 3), make([]int32, 3)
		panicOf := func(f func()) (text string) {
			defer func() { text = fmt.Sprint(recover()) }()
			f()
			return ""
		}
		for _, c := range [][2]int{{0, 4}, {-1, 2}, {2, 1}, {3, 3}} {
			if got, want := panicOf(func() { b.Slice(c[0], c[1]) }), panicOf(func() { _ = s[c[0]:c[1]] }); got != want {
				t.Errorf("%v: got %s, want %s", c, got, want)
			}
		}
	})
}

func TestReinterpret(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		b := must(weft.Upload(dev, []byte{9, 9, 9, 9, 0, 0, 0x80, 0x3f, 9}))
		wantContents(t, must(weft.Reinterpret[float32](b.Slice(4, 8))), 1)
		wantErrors(t, map[string]error{
			"9 bytes do not divide": failure(weft.Reinterpret[uint32](b)),
			"starts at byte 1":      failure(weft.Reinterpret[uint32](b.Slice(1, 5))),
			"elements of 0":         failure(weft.Reinterpret[struct{}](b)),
			"cannot hold pointers":  failure(weft.Reinterpret[*int](b.Slice(0, 8))),
		})
	})
}

func TestMisuseIsAnError(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		other := must(weft.Open(weft.WithIndex(dev.Info().Index)))
		defer other.Close()
		b, foreign := must(weft.Alloc[int32](dev, 3)), must(weft.Alloc[int32](other, 3))
		var zero weft.Buffer[int32]
		zero.Free()
		wantErrors(t, map[string]error{
			"negative length":                    failure(weft.Alloc[int32](dev, -1)),
			"cannot hold pointers, as string":    failure(weft.Alloc[[2]struct{ Name string }](dev, 1)),
			"did not come from Open":             failure(weft.Alloc[int32](nil, 1)),
			"Read: the slice has 2 elements":     b.Read(make([]int32, 2)),
			"Write: the slice has 4 elements":    b.Write(make([]int32, 4)),
			"Read: the Buffer did not come from": zero.Read(nil),
			"source: the Buffer did not come":    dev.Run(weft.Copy(b.Slice(0, 0), zero)),
			"has 2 elements, but its source has": dev.Run(weft.Copy(b.Slice(0, 2), b)),
			"neither of the copy's buffers":      dev.Run(weft.Copy(foreign, foreign)),
			"Fill: the buffer belongs to":        dev.Run(weft.Fill(foreign, 1)),
			"the zero Op":                        dev.Run(weft.Op{}),
		})
		check(t, dev.Run())

		part := b.Slice(1, 2)
		op := weft.Copy(part, part)
		b.Free()
		part.Free()
		wantAll(t, weft.ErrFreed, b.Read(make([]int32, 3)), part.Write([]int32{1}), dev.Run(op))
	})
}

func TestTooLargeIsOutOfMemory(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		wantAll(t, weft.ErrOutOfMemory,
			failure(weft.Alloc[byte](dev, 1<<50)),
			failure(weft.Alloc[byte](dev, math.MaxInt)),
			failure(weft.Alloc[int64](dev, 1<<61+1)))
		wantContents(t, must(weft.Upload(dev, []int{4})), 4)
	})
}

func TestGoroutinesShareABuffer(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		const workers, rounds = 8, 50
		shared := must(weft.Alloc[int16](dev, workers))
		var wg sync.WaitGroup
		for w := range workers {
			wg.Go(func() {
				mine := shared.Slice(w, w+1)
				for i := range int16(rounds) {
					wantContents(t, mine, i)
					next := must(weft.Upload(dev, []int16{i + 1}))
					check(t, dev.Run(weft.Copy(mine, next)))
					next.Free()
				}
			})
		}
		wg.Wait()
	})
}
