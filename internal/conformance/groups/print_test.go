package groups

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// printed runs ops and returns what they wrote to standard output, and their error.
func printed(t *testing.T, dev *weft.Device, ops ...weft.Op) (string, error) {
	file, err := os.CreateTemp(t.TempDir(), "stdout")
	rig.Must(t, err)
	defer file.Close()
	stdout := os.Stdout
	os.Stdout = file
	runErr := dev.Run(ops...)
	os.Stdout = stdout
	text, err := os.ReadFile(file.Name())
	rig.Must(t, err)
	return string(text), runErr
}

type level int8

func (level) String() string { return "never called" }

//weft:kernel
func printEveryKind(_ gpu.Item, in []int64, x float32) {
	n := in[0]
	gpu.Printf("100%% plain\n")
	gpu.Printf("%d %d %d %d %x %v\n", int8(n), uint8(n), int16(n), uint32(n), uint64(n), level(n))
	gpu.Printf("%v %.2f %g %5t|%-4s|%c %T\n", x, float64(x)*10, x/0, n < 0, "go", 'é', uint16(n))
}

func TestPrintfFormatsAsFmt(t *testing.T) {
	const want = "100% plain\n-2 254 -2 4294967294 fffffffffffffffe -2\n0.1 1.00 +Inf  true|go  |é uint16\n"
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		got, err := printed(t, dev, printEveryKindOp(weft.Grid(1), rig.Upload(t, dev, []int64{-2}), 0.1))
		if got != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	})
}

//weft:kernel
func count(it gpu.Item, upTo, failAt int) {
	for i := range upTo {
		gpu.Assert(i != failAt)
		gpu.Printf("%d %d\n", it.X(), i)
	}
}

// countsIn checks that each item counted in order, and returns how far each got.
func countsIn(t *testing.T, text string, items int) []int {
	counts := make([]int, items)
	for line := range strings.Lines(text) {
		var item, i int
		if _, err := fmt.Sscanf(line, "%d %d\n", &item, &i); err != nil || item >= items || i != counts[item] {
			t.Fatalf("line %q is broken or out of order", line)
		}
		counts[item]++
	}
	return counts
}

func TestPrintfKeepsEachItemsOrder(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		text, err := printed(t, dev, countOp(weft.Grid(500), 7, -1))
		rig.Must(t, err)
		rig.Equal(t, countsIn(t, text, 500), slices.Repeat([]int{7}, 500))
	})
}

func TestPrintfStopsAtAFault(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		text, err := printed(t, dev, countOp(weft.Grid(1), 5, 2))
		if fault := new(weft.Fault); !errors.As(err, &fault) || text != "0 0\n0 1\n" {
			t.Errorf("got %q and %v, want two lines and a fault", text, err)
		}
	})
}

func TestPrintfSaysWhenItDrops(t *testing.T) {
	const items, each = 1000, 60
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		text, err := printed(t, dev, countOp(weft.Grid(items), each, -1))
		rig.Must(t, err)
		text, notice, _ := strings.Cut(text, "weft: ")
		if kept := sum(countsIn(t, text, items)); kept < items*each/2 || (kept < items*each) != strings.Contains(notice, "dropped") {
			t.Errorf("kept %d lines of %d, with the notice %q", kept, items*each, notice)
		}
		if text, err := printed(t, dev, countOp(weft.Grid(1), 1, -1)); text != "0 0\n" || err != nil {
			t.Errorf("the next launch gave %q and %v", text, err)
		}
	})
}
