package weft_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testdev"
)

// swap exchanges the contents of two buffers.
func swap[T any](a, b weft.Buffer[T]) weft.Op {
	return weft.Compose(func(c *weft.Composer) error {
		spare, err := weft.Scratch[T](c, a.Len())
		if err != nil {
			return err
		}
		c.Add(weft.Copy(spare, a), weft.Copy(a, b), weft.Copy(b, spare))
		return nil
	})
}

func ExampleCompose() {
	dev := must(weft.Open())
	defer dev.Close()
	a, b := must(weft.Upload(dev, []int32{1, 2})), must(weft.Upload(dev, []int32{3, 4}))

	swap := weft.Compose(func(c *weft.Composer) error {
		spare, err := weft.Scratch[int32](c, a.Len())
		if err != nil {
			return err
		}
		c.Add(weft.Copy(spare, a), weft.Copy(a, b), weft.Copy(b, spare))
		return nil
	})
	out := make([]int32, 2)
	fmt.Println(dev.Run(swap), a.Read(out), out)
	// Output: <nil> <nil> [3 4]
}

func TestComposedOpsNest(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		x := must(weft.Upload(dev, []int{1, 2, 3}))
		rotate := weft.Sequence(swap(x.Slice(0, 1), x.Slice(1, 2)), swap(x.Slice(1, 2), x.Slice(2, 3)))
		check(t, dev.Run(rotate, weft.Sequence(), rotate))
		wantContents(t, x, 3, 1, 2)
	})
}

func TestScratchEndsWithItsSubmission(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		var spare weft.Buffer[int]
		check(t, dev.Run(weft.Compose(func(c *weft.Composer) (err error) {
			if spare, err = weft.Scratch[int](c, 1); c.Device() != dev || spare.Device() != dev {
				t.Error("the composer or its scratch names another device")
			}
			return err
		})))
		wantAll(t, weft.ErrFreed, spare.Read(make([]int, 1)))
	})
}

func TestInvalidCompositionsRunNothing(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		x := must(weft.Upload(dev, []int{1, 2}))
		after := func(op weft.Op) error { return dev.Run(weft.Copy(x.Slice(0, 1), x.Slice(1, 2)), op) }
		wantErrors(t, map[string]error{
			"op 1: refused":           after(weft.Compose(func(*weft.Composer) error { return errors.New("refused") })),
			"op 1: op 0: the zero Op": after(weft.Sequence(weft.Op{}, weft.Op{})),
			"has 1 elements":          after(swap(x.Slice(0, 1), x)),
			"is nil":                  after(weft.Compose(nil)),
			"negative length":         after(weft.Compose(func(c *weft.Composer) error { return failure(weft.Scratch[int](c, -1)) })),
		})
		wantContents(t, x, 1, 2)
	})
}

func TestLimitsArePlausible(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		if l := dev.Limits(); l.SubgroupSize < 1 || l.MaxGroupItems < 128 || l.MaxSharedBytes < 16<<10 || l.ComputeUnits < 1 || l.MaxAlloc < 1<<27 {
			t.Errorf("got %+v", l)
		}
	})
}
