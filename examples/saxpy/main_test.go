package main

import (
	"errors"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testdev"
)

func Example() {
	main()
	// Output: [2 4 6]
}

func upload(t *testing.T, dev *weft.Device, values []float32) weft.Buffer[float32] {
	t.Helper()
	buffer, err := weft.Upload(dev, values)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(buffer.Free)
	return buffer
}

func TestSaxpy(t *testing.T) {
	const n, a = 1001, 2.5
	var x, y, want []float32
	for i := range n {
		x, y = append(x, float32(i)), append(y, float32(7-3*i))
		want = append(want, y[i]+a*x[i])
	}
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		result := upload(t, dev, y)
		if err := dev.Run(saxpyOp(weft.Grid(n), result, upload(t, dev, x), a)); err != nil {
			t.Fatal(err)
		}
		got := make([]float32, n)
		if err := result.Read(got); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestAGridTooLargeFaults(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		three := []float32{1, 2, 3}
		err := dev.Run(saxpyOp(weft.Grid(4), upload(t, dev, three), upload(t, dev, three), 2))
		fault, ok := errors.AsType[*weft.Fault](err)
		if !ok || fault.Msg != "index out of range [3] with length 3" || fault.Global != [3]int{3, 0, 0} {
			t.Errorf("got %v, want item 3's index out of range", err)
		}
	})
}
