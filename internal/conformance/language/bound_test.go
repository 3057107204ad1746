package language

import (
	"errors"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

type source = func(i int) int32

//weft:func bind=src,stride
func every[T gpu.Integer](src []T, stride, i int) int32 { return int32(src[i*stride]) }

//weft:func bind=a,b,shift const=shift
func shiftedDifference(a, b source, shift uint8, i int) (difference int32) {
	return (a(i) - b(i)) << shift
}

//weft:func bind=dst
func put(dst []int32, i int, v int32) { dst[i] = v }

//weft:func
func ownIndex(i int) int32 { return int32(i) }

//weft:kernel const=add
func pipe(it gpu.Item, to func(int, int32), add int32, from source) { to(it.X(), from(it.X())+add) }

func TestBoundFuncs(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		bytes, words, out := rig.Upload(t, dev, []int8{1, -2, 3, -4, 5}), rig.Upload(t, dev, []int32{10, 20, 30}), rig.Alloc[int32](t, dev, 3)
		odd, all := everyFn(bytes, 2), everyFn(words, 1)
		shared := shiftedDifferenceFn(all, odd, 0)
		for _, c := range []struct {
			from weft.Func[source]
			want []int32
		}{
			{odd, []int32{101, 103, 105}},
			{shiftedDifferenceFn(all, ownIndexFn, 1), []int32{120, 138, 156}},
			{shiftedDifferenceFn(all, ownIndexFn, 2), []int32{140, 176, 212}},
			// These have the same functions in the same order, and differ in which are shared.
			{shiftedDifferenceFn(all, all, 0), []int32{100, 100, 100}},
			{shiftedDifferenceFn(all, everyFn(words, 0), 0), []int32{100, 110, 120}},
			{shiftedDifferenceFn(shared, shiftedDifferenceFn(odd, shared, 1), 0), []int32{125, 145, 165}},
		} {
			rig.Run(t, dev, pipeOp(weft.Grid(3), putFn(out), 100, c.from))
			rig.Holds(t, out, c.want...)
		}
	})
}

func TestBoundBuffersOrderABatch(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		a, b := rig.Upload(t, dev, []int32{1, 2, 3, 4}), rig.Alloc[int32](t, dev, 4)
		batch, err := dev.Record(
			pipeOp(weft.Grid(4), putFn(b), 1, everyFn(a, 1)),
			pipeOp(weft.Grid(4), putFn(b), 10, everyFn(b, 1)),
			pipeOp(weft.Grid(2), putFn(a), 100, everyFn(b, 3)))
		rig.Must(t, err)
		defer batch.Free()
		rig.Run(t, dev, batch.Op(), batch.Op())
		rig.Holds(t, a, 223, 115, 3, 4)
	})
}

func TestBoundFuncsReportMistakes(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		x, out := rig.Alloc[int32](t, dev, 3), rig.Alloc[int32](t, dev, 3)
		var fault *weft.Fault
		if err := dev.Run(pipeOp(weft.Grid(3), putFn(out), 0, everyFn(x, 2))); !errors.As(err, &fault) ||
			fault.Func != "every" || fault.Msg != "index out of range [4] with length 3" {
			t.Errorf("a bad stride gave %v", err)
		}
		for want, from := range map[string]weft.Func[source]{
			"argument src of every":           everyFn(weft.Buffer[int32]{}, 1),
			"argument b of shiftedDifference": shiftedDifferenceFn(ownIndexFn, weft.Func[source]{}, 0),
		} {
			if err := dev.Run(pipeOp(weft.Grid(3), putFn(out), 0, from)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error about %s", err, want)
			}
		}
	})
}
