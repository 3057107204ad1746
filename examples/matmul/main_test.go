package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster"
	"github.com/weft-gpu/weft/cluster/plan"
	"github.com/weft-gpu/weft/internal/mpitest"
	"github.com/weft-gpu/weft/wefttest"
)

func TestMain(m *testing.M) { mpitest.Main(m, main) }

const size = 50

func expected() string {
	var largest float32
	for i := range size * size {
		var sum float32
		for k := range size {
			sum += element(k, i/size, 1) * element(i%size, k, 2)
		}
		largest = max(largest, sum)
	}
	return fmt.Sprintf("the diagonal is right, and the largest element is %v\n", largest)
}

func TestFourDevicesFetchOnlyTheirRowsAndColumns(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		copied := 0
		count := cluster.WithPlans(func(p *plan.Plan) {
			for _, c := range p.Copies {
				if p.Task == "multiply" {
					copied += c.Box.Volume()
				}
			}
		})
		var out strings.Builder
		d := weft.WithIndex(dev.Info().Index)
		if err := run(&out, size, cluster.WithDevices(d, d, d, d), count); err != nil || out.String() != expected() || copied != 2*size*size {
			t.Errorf("got %q, %v after copying %d elements; want %q", &out, err, copied, expected())
		}
	})
}

func TestRanks(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		if got := l.Program(t, 4, fmt.Sprint("-size=", size)); !strings.Contains(got, expected()) {
			t.Errorf("got %q, want %q", got, expected())
		}
	})
}
