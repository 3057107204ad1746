package weft_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testdev"
)

func Example() {
	dev, err := weft.Open()
	if err != nil {
		panic(err)
	}
	defer dev.Close()

	b, err := weft.Upload(dev, []int32{1, 2, 3, 4})
	if err != nil {
		panic(err)
	}
	if err := dev.Run(weft.Copy(b.Slice(1, 4), b.Slice(0, 3))); err != nil {
		panic(err)
	}
	out := make([]int32, b.Len())
	if err := b.Read(out); err != nil {
		panic(err)
	}
	fmt.Println(out)
	// Output: [1 1 2 3]
}

func TestInfoMatchesDevices(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		if info := dev.Info(); info != must(weft.Devices())[info.Index] || info.Name != dev.Name() {
			t.Errorf("%s has the info %+v", dev.Name(), info)
		}
	})
}

func TestOptionsComeBeforeTheEnvironment(t *testing.T) {
	t.Setenv("WEFT_DEVICE", "no such device")
	wantErrors(t, map[string]error{
		`WEFT_DEVICE: no device's name contains "no such device"`: failure(weft.Open()),
		"  cpu: ": failure(weft.Open(weft.WithName(""))),
	})
	dev := must(weft.Open(weft.WithIndex(-1), weft.WithName("CPU")))
	defer dev.Close()
	if kind := dev.Info().Kind; kind != weft.CPU {
		t.Errorf("opened a device of kind %v", kind)
	}
}

func TestCloseWithWorkInFlight(t *testing.T) {
	testdev.Each(t, func(t *testing.T, shared *weft.Device) {
		dev := must(weft.Open(weft.WithIndex(shared.Info().Index)))
		b := must(weft.Alloc[byte](dev, 1<<20))
		op := weft.Copy(b.Slice(0, 1<<19), b.Slice(1<<19, 1<<20))
		var started, ended sync.WaitGroup
		for range 4 {
			started.Add(1)
			ended.Go(func() {
				err := dev.Run(op)
				for started.Done(); err == nil; {
					err = dev.Run(op)
				}
				wantAll(t, weft.ErrClosed, err)
			})
		}
		started.Wait()
		check(t, errors.Join(dev.Close(), dev.Close()))
		ended.Wait()
		wantAll(t, weft.ErrClosed, b.Read(make([]byte, b.Len())), failure(weft.Alloc[byte](dev, 1)))
		b.Free()
		wantContents(t, must(weft.Upload(shared, []int{1})), 1)
	})
}

func TestFaultText(t *testing.T) {
	for function, where := range map[string]string{"saxpy": "saxpy", "load": "load in saxpy"} {
		f := &weft.Fault{Kernel: "saxpy", Func: function, File: "main.go", Line: 16, Global: [3]int{7}, Local: [3]int{3}, Msg: "boom"}
		if want := "main.go:16: boom (" + where + ", item [7 0 0], local [3 0 0])"; f.Error() != want {
			t.Errorf("got %q, want %q", f, want)
		}
	}
}
